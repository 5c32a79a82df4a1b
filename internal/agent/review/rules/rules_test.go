package rules_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"outrigger/internal/agent/review/rules"
)

// load takes a project's paths and contents in turn.
func load(home, custom string, files ...string) (*rules.Set, error) {
	project := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		project[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return rules.Load(rules.Sources{Project: project.ReadFile, Custom: custom, Home: home, Shielded: func(string) bool { return false }})
}

func TestFirstLayerWithAMatchWins(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range map[string]string{
		".opencodereview/rule.json": `{"exclude":["**"],"rules":[{"path":"**/*.{go,py}","rule":"mine.md"}]}`, ".opencodereview/mine.md": "Global.\r\n",
		"custom.json": `{"rules":[{"path":"cmd/**","rule":"Custom."}]}`,
	} {
		_ = os.MkdirAll(filepath.Join(home, ".opencodereview"), 0o700)
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set, err := load(home, filepath.Join(home, "custom.json"),
		".dsh/review.json", "\uFEFF{\r\n"+`"Include":["x"], "exlude":["y"], "rules":[{"path":"a.go","rule":""},{"path":" *.GO ","rule":"Project."},
			{"path":"one/*","rule":"More.","mergeSystemRule":true},{"path":"two/*","rule":"More.","merge_system_rule":true},{"path":"cmd/*","rule":"Lost."}]}`,
		".freecodego/review.json", `{"rules":[{"path":"**","rule":"Never read."}]}`)
	if err != nil {
		t.Fatal(err)
	}
	baseline, _ := load(t.TempDir(), "")
	system := strings.TrimSpace(baseline.For("a.rs").Text)
	for path, want := range map[string]string{
		"cmd/a.go": "custom Custom.", "a.go": "project Project.", "lib/a.go": "global Global.", "a.rs": "system " + system,
		"one/a.rs": "project " + system + "\nMore.", "two/a.rs": "project " + system + "\nMore.",
	} {
		if r := set.For(path); r.Layer+" "+r.Text != want || !strings.Contains(system, "Rust") {
			t.Errorf("%s: %+v", path, r)
		}
	}
	if excluded, included := set.Filter("x"); excluded != "" || included != "x" {
		t.Errorf("the filters of two layers were merged: %q, %q", excluded, included)
	}
	if len(set.Warnings) != 1 || !strings.Contains(set.Warnings[0], `"exlude"`) {
		t.Errorf("warnings: %q", set.Warnings)
	}
}

func TestMistakeNamesItsPlace(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for text, want := range map[string]string{
		"{\n  \"exclude\": [\"a\",]\n}": ":2:",
		`{"exclude":"a"}`:               ":1:12: the value /exclude must be a list",
		`[]`:                            ":1:1: the value must be an object",
		``:                              ":1:1: ",
		`{"rules":[],"rules":[]}`:       ":1:13: duplicate",
		`{"include":["a","[b"]}`:        `: include[1]: "[b" is not a glob`,
		`{"rules":[{"rule":"x"}]}`:      ": rules[0].path",
	} {
		if _, err := load(t.TempDir(), "", ".opencodereview/rule.json", text); err == nil || !strings.HasPrefix(err.Error(), ".opencodereview/rule.json"+want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func TestAFolderIsAllThatIsInIt(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	set, err := load(t.TempDir(), "", ".dsh/review.json", `{"exclude":["docs/"],"rules":[{"path":"/pay/","rule":"Cents."}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if by, _ := set.Filter("docs/a/b.md"); by == "" || set.For("pay/a.go").Text != "Cents." {
		t.Errorf("excluded by %q, under %+v", by, set.For("pay/a.go"))
	}
}
