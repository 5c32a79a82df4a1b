package connect_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"
	"pgregory.net/rapid"

	"outrigger/internal/host"
	"outrigger/internal/host/connect"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// A place is a home, and one settings file of the user's.
type place struct {
	failer
	home, file string
}

func newPlace(t failer, dir, name, text string) place {
	p := place{t, filepath.Join(dir, "home"), filepath.Join(dir, name)}
	p.check(os.RemoveAll(p.home))
	p.write(text)
	return p
}

func (p place) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatalf("%v", err)
	}
}

func (p place) write(text string) { p.check(os.WriteFile(p.file, []byte(text), 0o644)) }

func (p place) read() string {
	data, err := os.ReadFile(p.file)
	p.check(err)
	return string(data)
}

func (p place) connection() *host.Connection {
	return &host.Connection{Files: []host.File{{Path: filepath.Join(connect.Dir(p.home, "h"), "ours.js")}}, Edits: []host.Edit{
		{File: p.file, Path: []string{"model"}, Value: "auto"},
		{File: p.file, Path: []string{"servers", "outrigger"}, Value: host.Object{"args": []string{"a \"b\""}, "timeout": 60}},
		{File: p.file, Path: []string{"hooks", "Before"}, Value: host.Object{"run": "ours"}, Item: true},
	}}
}

func (p place) carryOut(c *host.Connection) *connect.Plan {
	p.Helper()
	plan, err := connect.NewPlan(p.home, "h", c)
	p.check(err)
	p.check(plan.Apply(""))
	return plan
}

// connect connects, and checks with another parser that the edits took.
func (p place) connect() {
	p.Helper()
	p.carryOut(p.connection())
	var got struct {
		Model   string
		Servers map[string]struct{ Timeout int }
		Hooks   map[string][]map[string]any
	}
	if text := []byte(strings.TrimPrefix(p.read(), "\uFEFF")); strings.HasSuffix(p.file, ".toml") {
		p.check(toml.Unmarshal(text, &got))
	} else {
		p.check(json.Unmarshal(jsonc.ToJSON(text), &got))
	}
	if hooks := got.Hooks["Before"]; got.Model != "auto" || got.Servers["outrigger"].Timeout != 60 || hooks[len(hooks)-1]["run"] != "ours" {
		p.Fatalf("after connecting:\n%s", p.read())
	}
}

func (p place) want(text string) {
	p.Helper()
	if diff := cmp.Diff(text, p.read()); diff != "" {
		p.Fatalf("-want +got:\n%s", diff)
	}
}

const theirJSON = `// mine
{
	"model": "gpt", // the usual, with a comma
	"hooks": { "Before": [
		{"run": "theirs"} /* keep */
	] },
	"theme": "dark" // last
}
`

const theirTOML = `# mine
model = 'gpt' # the usual
theme = "dark"

[[hooks.Before]]
run = "theirs"

[servers.other] # keep
timeout = 1`

func TestHandEditsSurviveByteForByte(t *testing.T) {
	for name, original := range map[string]string{"a.json": theirJSON, "a.toml": theirTOML} {
		for form, save := range map[string]func(string) string{
			"plain":    func(s string) string { return s },
			"CRLF BOM": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			t.Run(name+" "+form, func(t *testing.T) {
				p := newPlace(t, t.TempDir(), name, save(original))
				p.connect()
				p.connect()
				if text := p.read(); form != "plain" && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
					t.Errorf("mixed line ends in %q", text)
				}
				edit := strings.NewReplacer("dark", "light", "mine", "very much mine", "keep", "kept", "last", "at last").Replace
				p.write(edit(p.read()))
				p.carryOut(nil)
				p.want(edit(save(original)))
				if left, _ := filepath.Glob(filepath.Join(p.home, "connections", "*.js*[^k]")); len(left) > 0 {
					t.Errorf("left behind: %v", left)
				}
			})
		}
	}
}

func TestWhatTheUserAddsBesideOursStays(t *testing.T) {
	p := newPlace(t, t.TempDir(), "a.json", "{\n  \"a\": 1\n}\n")
	p.connect()
	p.write(strings.NewReplacer("\"ours\"\n      }", "\"ours\"\n      },\n      {\"run\": \"new\"}", "\n}\n", ",\n  \"z\": 2\n}\n").Replace(p.read()))
	p.carryOut(nil)
	p.want("{\n  \"a\": 1,\n  \"hooks\": {\n    \"Before\": [\n      {\"run\": \"new\"}\n    ]\n  },\n  \"z\": 2\n}\n")

	p = newPlace(t, t.TempDir(), "a.toml", "a = 1\n")
	p.connect()
	const added = "\n[[hooks.Before]]\nrun = 'new' # mine\n\n[servers.new]\nx = 1\n"
	p.write(p.read() + added)
	p.carryOut(nil)
	p.want("a = 1\n" + added)
}

func TestAFileThatTheHostRewroteIsStillUndone(t *testing.T) {
	p := newPlace(t, t.TempDir(), "a.json", theirJSON)
	p.connect()
	var tree any
	p.check(json.Unmarshal(jsonc.ToJSON([]byte(p.read())), &tree))
	sorted, _ := json.Marshal(tree)
	p.write(string(sorted))
	p.carryOut(nil)
	p.want(`{"hooks":{"Before":[{"run":"theirs"}]},"model":"gpt","theme":"dark"}`)
}

func TestASettingThatTheUserChangedIsKept(t *testing.T) {
	p := newPlace(t, t.TempDir(), "a.json", theirJSON)
	p.connect()
	p.write(strings.Replace(p.read(), `"auto"`, `"chosen"`, 1))
	if kept := p.carryOut(nil).Kept; len(kept) != 1 || !strings.HasSuffix(kept[0], ": model") {
		t.Errorf("kept = %v", kept)
	}
	p.want(strings.Replace(theirJSON, `"gpt"`, `"chosen"`, 1))
}

func TestAFileThatWeMadeGoesAgain(t *testing.T) {
	for _, name := range []string{"a.json", "a.toml"} {
		p := newPlace(t, t.TempDir(), name, " \n")
		p.connect()
		p.carryOut(nil)
		p.want(" \n")
		p.check(os.Remove(p.file))
		p.connect()
		p.carryOut(nil)
		if _, err := os.Stat(p.file); !os.IsNotExist(err) {
			t.Errorf("%s is still there: %v", name, err)
		}
	}
}

func TestAnUnusableFileIsLeftAlone(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\"a\": oops}", "line 2"}, {"a.json", "[]", "not a JSON object"}, {"a.json", `{"hooks": 1}`, "hooks is not of the kind"},
		{"a.json", "\xff\xfe{\x00", "UTF-8"}, {"a.toml", "a = 1\nb = oops\n", "a.toml:2"},
	} {
		p := newPlace(t, t.TempDir(), c[0], c[1])
		if _, err := connect.NewPlan(p.home, "h", p.connection()); err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), p.file) {
			t.Errorf("%q: err = %v", c[1], err)
		}
		p.want(c[1])
	}
}

func TestAnEditWhileWeAskedIsNotOverwritten(t *testing.T) {
	p := newPlace(t, t.TempDir(), "a.json", "{}")
	plan, err := connect.NewPlan(p.home, "h", p.connection())
	p.check(err)
	p.write(`{"new":1}`)
	if plan.Apply("") == nil {
		t.Error("the plan was applied")
	}
	p.want(`{"new":1}`)
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	p := newPlace(t, t.TempDir(), "dotfile", "{}")
	target := p.file
	p.file += ".json"
	p.check(os.Symlink(target, p.file))
	for secret, want := range [...]os.FileMode{0o644, 0o600} {
		plan, err := connect.NewPlan(p.home, "h", &host.Connection{Edits: []host.Edit{{File: p.file, Path: []string{"key"}, Value: fmt.Sprint("k", secret)}}})
		p.check(err)
		p.check(plan.Apply("k1"))
		data, _ := os.ReadFile(target)
		if info, _ := os.Stat(target); info.Mode().Perm() != want || !strings.Contains(string(data), "key") {
			t.Errorf("mode %v, text %s", info.Mode(), data)
		}
	}
}

func TestAnyJSONComesBackExactly(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		gap := func() string {
			return rapid.SampledFrom([]string{"", " ", "\n", "\r\n\t", " // a, }\n", "/* ], \" */", "\n\n  "}).Draw(t, "gap")
		}
		container := func(open, shut string, members ...string) string {
			var kept []string
			for _, m := range rapid.Permutation(members).Draw(t, "order") {
				if rapid.Bool().Draw(t, "kept") {
					kept = append(kept, gap()+m+gap())
				}
			}
			if len(kept) > 0 && rapid.Bool().Draw(t, "trailing comma") {
				kept = append(kept, "")
			}
			return open + strings.Join(kept, ",") + gap() + shut
		}
		original := gap() + container("{", "}", `"model":`+gap()+rapid.SampledFrom([]string{`"é"`, `null`, `"auto2"`, `1.50`}).Draw(t, "model"), `"x":"//"`,
			`"servers":`+container("{", "}", `"a":{}`), `"hooks":`+container("{", "}", `"Before":`+container("[", "]", `{"run":"a"}`, `{}`))) + gap()
		p := newPlace(t, dir, "a.json", original)
		p.connect()
		p.carryOut(nil)
		p.want(original)
	})
}

// A change must be undone whatever the file holds, and never leave it unreadable.
func FuzzConnectAndDisconnect(f *testing.F) {
	f.Add(theirJSON, false)
	f.Add(theirTOML, true)
	f.Add("hooks.Before = [{run = 'a'}, # c\n]\nservers = {a = {}}\n", true)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		p := newPlace(t, dir, map[bool]string{true: "a.toml", false: "a.json"}[isTOML], text)
		plan, err := connect.NewPlan(p.home, "h", p.connection())
		if err != nil {
			return
		}
		p.check(plan.Apply(""))
		p.carryOut(nil)
		p.want(text)
	})
}

func TestAnItemOfOursIsKnownAfterItsTimeoutIsChanged(t *testing.T) {
	const original = "{\n  \"hooks\": []\n}\n"
	p := newPlace(t, t.TempDir(), "a.json", original)
	c := &host.Connection{Edits: []host.Edit{{File: p.file, Path: []string{"hooks"}, Value: host.Object{"run": "ours", "timeout": 60}, Item: true}}}
	for range 2 {
		p.carryOut(c)
		p.write(strings.Replace(p.read(), "60", "90", 1))
	}
	if n := strings.Count(p.read(), "ours"); n != 1 {
		t.Errorf("%d hooks after connecting twice", n)
	}
	p.carryOut(nil)
	if strings.Contains(p.read(), "ours") {
		t.Errorf("left behind in %s", p.read())
	}
}
