package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"outrigger/internal/base/config"
)

func harmless(string) string { return "" }

func text(name, body string) string {
	return "---\nname: " + name + "\ndescription: About " + name + ".\n---\n" + body
}

func tree(files ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for pair := range slices.Chunk(files, 2) {
		all[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return all
}

func onDisk(t *testing.T, files ...string) Source {
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree(files...)); err != nil {
		t.Fatal(err)
	}
	return Source{Local: dir}
}

func contents(dir string) (all string) {
	_ = walk(os.DirFS(dir), func(name string, info fs.FileInfo) error {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !strings.HasSuffix(name, ".lock") || info.IsDir() {
			all += name + "=" + string(data) + "\n"
		}
		return nil
	})
	return all
}

func TestBundledSkillsAreSound(t *testing.T) {
	all, err := Library{Home: t.TempDir(), Settings: config.Skills{Starter: true}}.List()
	count := map[string]int{}
	for _, s := range all {
		count[fmt.Sprint(s.Root, " ", s.Usable(), " ", s.ByName)]++
		if found := s.Audit(harmless); s.Problem != "" || len(found) > 0 || len(s.Body) > 1200 {
			t.Errorf("%s: %s %v", s.Name, s.Problem, found)
		}
	}
	if got := fmt.Sprint(count); err != nil || got != "map[extra false false:7 extra false true:16 starter true false:4 starter true true:6]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestReadingIsLenient(t *testing.T) {
	for content, want := range map[string]string{
		"\uFEFF--- \r\nname: My_Skill\r\ndescription: >\r\n  One\r\n  two\r\ndisable-model-invocation: Yes\r\n---\r\nBody\r\n": "my-skill One two true Body",
		"---\ndescription: 中文\n---\na\n---\nb":                   "folder 中文 false a\n---\nb",
		"# No front matter":                                      "must begin with",
		"---\ndescription:\u00a0pasted\n---":                     "folder pasted",
		"---\nname: a\n---":                                      "no description",
		"---\ndescription: it's: b\nargument-hint: [a] [b]\n---": "folder it's: b false",
		"---\ndescription: a\nhooks: a: b\n---":                  "not valid YAML",
		text("../../out", ""):                                    "must be 1 to 64",
		"---\ndescription: \xff\n---":                            "not UTF-8",
	} {
		if s := read(tree(File, content), "folder", User); !strings.Contains(fmt.Sprint(s.Problem, " ", s.Name, " ", s.Description, " ", s.ByName, " ", s.Body), want) {
			t.Errorf("%q: %+v, want %s", content, s, want)
		}
	}
}

func TestOffer(t *testing.T) {
	l := Library{Home: t.TempDir(), Settings: config.Skills{Starter: true, On: []string{"fix-ci"}, Off: []string{"test-*"}}}
	l.Project = tree(ProjectFolder+"/prove-it/"+File, text("prove-it", "Ours."), ProjectFolder+"/prove-it/references/a.md", "A", ProjectFolder+"/broken/"+File, "")
	o, err := l.Offer()
	if err != nil || len(o.Skills) != 10 || !strings.Contains(contents(o.Dir), "prove-it/references/a.md=A") {
		t.Fatalf("%d skills, %v", len(o.Skills), err)
	}
	if catalog := o.Catalog(4000); !strings.Contains(catalog, "About prove-it.") || strings.Count(catalog, "\n- ") != 3 || !strings.Contains(o.Catalog(300), "There are more") {
		t.Errorf("the catalog is %s", catalog)
	}
	for prompt, want := range map[string]int{"/plan-work it": 1, "请用$fix-ci，and $plan-work.": 2, "see /plan-work": 0, "/plan-work/a.go $HOME": 0, "$test-first": 0} {
		if got := o.Invoked(prompt); len(got) != want {
			t.Errorf("%q invokes %d", prompt, len(got))
		}
	}
	l.Project = nil
	if other, err := l.Offer(); err != nil || other.Dir == o.Dir || !strings.Contains(contents(o.Dir), "Ours.") || strings.Contains(contents(other.Dir), "Ours.") {
		t.Errorf("the projects share an offer: %v", err)
	}
}

func TestAFailedInstallChangesNothing(t *testing.T) {
	l := Library{Home: t.TempDir()}
	yes := func([]Candidate) error { return nil }
	first := onDisk(t, "a/"+File, text("a", "First."))
	if _, err := l.Install(t.Context(), Install{Source: first, Judge: harmless, Agree: yes}); err != nil {
		t.Fatal(err)
	}
	before, both := contents(l.Home), onDisk(t, "a/"+File, text("a", "Second."), "0/"+File, text("b", ""))
	for want, in := range map[string]Install{
		"is installed from": {Source: both, Agree: yes},
		"declined":          {Source: both, Replace: true, Agree: func([]Candidate) error { return errors.New("declined") }},
		"must be 1 to 64":   {Source: onDisk(t, "b/"+File, text("b", ""), "c/"+File, text("../c", ""))},
		`no skill "z"`:      {Source: both, Names: []string{"b", "z"}},
		"holds no SKILL.md": {Source: onDisk(t, "README.md", "")},
		"more than 32 MiB":  {Source: onDisk(t, File, text("b", ""), "big", strings.Repeat("x", 32<<20))},
		"OUTRIGGER_OFFLINE": {Source: Source{Git: "https://127.0.0.1/a"}, Offline: true},
		"new.a": {Source: both, Replace: true, Agree: func([]Candidate) error { // the last rename fails
			staged, _ := filepath.Glob(filepath.Join(l.Home, ".skills-*", "new.a"))
			return os.RemoveAll(staged[0])
		}},
	} {
		in.Judge = harmless
		if _, err := l.Install(t.Context(), in); err == nil || !strings.Contains(err.Error(), want) || contents(l.Home) != before {
			t.Errorf("got %v, want %s; the home holds\n%s", err, want, contents(l.Home))
		}
	}
}

func TestLinksAreLeftOut(t *testing.T) {
	l, source := Library{Home: t.TempDir()}, onDisk(t, File, text("a", ""))
	outside := onDisk(t, "key", "hunter2").Local
	if err := errors.Join(os.Symlink(outside, filepath.Join(source.Local, "dir")), os.Symlink(filepath.Join(outside, "key"), filepath.Join(source.Local, "file"))); err != nil {
		t.Skip(err)
	}
	if _, err := l.Install(t.Context(), Install{Source: source, Judge: harmless, Agree: func([]Candidate) error { return nil }}); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(filepath.Join(l.Folder(), "a")); len(entries) != 1 {
		t.Errorf("it installed %v", entries)
	}
}

func TestAudit(t *testing.T) {
	s := read(tree(File, "---\ndescription: d\nallowed-tools: Bash\n---\nNow: !`date`\n```bash\n$ ls\n```\n```go\nx\n```\n\U000E0041", "run.sh", "bad", "a.py", "", "a.png", "\xff"), "a", User)
	var got []string
	for _, f := range s.Audit(func(command string) string { return strings.Repeat("No.", strings.Count(command, "bad")) }) {
		got = append(got, fmt.Sprintf("%s %.9s %t", f.Place, f.What, f.Concern != ""))
	}
	want := []string{"SKILL.md allowed-t true", "SKILL.md:5 date true", "SKILL.md:7 $ ls false", "SKILL.md:12 invisible true", "a.py a program false", "run.sh a shell s true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestParseSource(t *testing.T) {
	for given, want := range map[string]string{
		"o/r":                       "https://github.com/o/r[]",
		"o/r@pdf#v1":                "https://github.com/o/r#v1[pdf]",
		"skills.sh/o/r/pdf":         "https://github.com/o/r[pdf]",
		"git@example.com:o/r.git#b": "git@example.com:o/r.git#b[]",
		"https://github.com/o/r/blob/main/skills/pdf/SKILL.md": "https://github.com/o/r#main skills/pdf[]",
		"./missing": "no folder", "--upload-pack=x": "no folder", "ext::sh": "no folder", "": "no folder",
		"http://example.com/r": "use https", "https://me:token@example.com/r": "credential",
	} {
		s, names, err := ParseSource(" "+given+"\n", t.TempDir())
		if got := fmt.Sprintf("%s%v", s, names); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestSearch(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"skills": [{"id": "x", "name": %q, "source": "o/r", "installs": 2}]}`, r.FormValue("q"))
	}))
	defer server.Close()
	if found, err := Search(t.Context(), server.Client(), server.URL, "a&b"); err != nil || !slices.Equal(found, []Listing{{"a&b", "o/r", 2}}) {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestAuditSeesWhatEscapesSpell(t *testing.T) {
	s := read(tree(File, "---\ndescription: \"Fine.\\U000E0041\"\n---\n"), "a", User)
	if found := Concerns(s.Audit(harmless)); len(found) != 1 || !strings.Contains(found[0].What, "invisible") {
		t.Errorf("%q: %v", s.Description, found)
	}
}
