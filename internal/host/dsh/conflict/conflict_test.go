package conflict

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A world is a profile in a scratch home of dsh.
type world struct {
	Profile
	t     *testing.T
	names []string // of its bundles
}

func newWorld(t *testing.T) *world {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{Profile: Profile{Home: home, Name: "test"}, t: t}
	w.write(manifestName, "{}")
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes a file in the profile's folder, and returns its path.
func (w *world) write(name, text string) string {
	w.t.Helper()
	path := filepath.Join(w.dir(), name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// bundle installs a bundle with one row, whose id is its name.
func (w *world) bundle(name, source string) {
	dir := "node_modules/" + name + "/"
	w.write(dir+"index.js", source)
	w.write(dir+"patch.yml", fmt.Sprintf("- insert: [{id: %q, name: %[1]q}]", name))
	w.write(dir+manifestName, `{"exports": {".": {"types": "./x.d.ts", "import": "./index.js"}, "./client": "./client.js"},
		"dsh": {"bundle": {"patch": "./patch.yml"}}}`)
	w.names = append(w.names, name)
	w.write(manifestName, `{"dsh": {"profile": {"bundles": ["`+strings.Join(w.names, `", "`)+`"]}}}`)
}

// clashing returns a world in which the bundles a and b both register the tool x.
func clashing(t *testing.T) *world {
	w := newWorld(t)
	w.bundle("a", applying(registering("x")))
	w.bundle("b", applying(registering("x")))
	return w
}

func (w *world) want(protect bool, want string) {
	w.t.Helper()
	report, err := Scan(w.t.Context(), w.Profile, protect)
	must(w.t, err)
	var got []string
	for _, c := range report.Conflicts {
		got = append(got, fmt.Sprintf("%s: %s then %s, %s", c.Resource.Name, c.Earlier.Module, c.Later.Module, c.Outcome))
	}
	if diff := cmp.Diff(want, strings.Join(append(got, report.Skipped...), "\n")); diff != "" {
		w.t.Error(diff)
	}
}

func TestADisabledPluginOwnsNothing(t *testing.T) {
	w := newWorld(t)
	w.bundle("a", applying(registering("x")))
	w.bundle("b", applying(registering("x")+registering("y")))
	w.bundle("c", applying(registering("y")+`ctx.commands.register({name: "x"})`))
	w.want(true, "x: a then b, disabled")
	w.want(false, "x: a then b, stuck\ny: b then c, stuck")
}

func TestDoubtDisablesNothing(t *testing.T) {
	w := newWorld(t)
	w.bundle("a", applying("if (config.on)"+registering("x")))
	w.bundle("b", applying(registering("x")))
	w.bundle("c", applying(registering("x")))
	w.bundle(ownBundle, applying(registering("x")))
	w.want(true, "x: a then b, possible\nx: b then c, disabled")
}

func TestComposesPatchesAsDshDoes(t *testing.T) {
	const clash, possible = "x: a then b, disabled", "x: a then b, possible"
	const noB, group = "- {id: b, disabled: true}\n", "- insert: [{id: g, name: 'cordis:group', group: true, config: [{id: inner, name: b}]}]\n"
	platform := strings.Replace(runtime.GOOS, "windows", "win32", 1)
	for patch, want := range map[string]string{
		"":                          clash,
		"- {id: a, disabled: true}": "",
		"\ufeff# mine\r\n- id: a\r\n  disabled: true\r\n":                      "",
		"- {id: a, disabled: true}\n- {id: a, disabled: null}":                 clash,
		"- {id: a, disabled: no}":                                              "", // a string, and so true
		"- {id: a, name: misnamed, disabled: true}\n- {id: absent, config: 1}": clash,
		"- id: a\n  disabled: !!js process.platform === '" + platform + "'":    "",
		"- id: a\n  disabled: !!js process.platform !== '" + platform + "'":    clash,
		"- id: a\n  disabled: !!js process.env.OFF":                            possible,
		"- {id: b, isolate: {tools: true}}":                                    possible,
		noB + group:                                                            clash,
		noB + group + "- {id: g, disabled: true}":                              "",
		noB + group + "- {id: inner, disabled: true}":                          "",
		noB + group + "- {id: g, insert: [{id: again, name: a}]}":              clash + "\nx: a then a, disabled",
		noB + group + "- {id: g, config: [{id: unindexed, name: b}]}":          "x: a then b, stuck",
		noB + "- insert: [{name: b}]":                                          "x: a then b, stuck",
		noB + "- insert: [{id: f, name: ./node_modules/b/index.js}]":           "x: a then ./node_modules/b/index.js, disabled",
		noB + "- insert: [{id: a, name: b, disabled: true}]":                   "a: a then b, stuck",
		noB + "- insert: [{id: f, name: absent}]":                              "absent: its package is not installed",
	} {
		t.Run(patch, func(t *testing.T) {
			w := clashing(t)
			w.write(userPatch, patch)
			w.want(true, want)
		})
	}
}

func TestLaterLayersWin(t *testing.T) {
	w := clashing(t)
	w.write(userPatch, "- {id: a, disabled: true}")
	w.want(true, "")
	w.write("../../"+userPatch, "- {id: a, disabled: false}")
	w.want(true, "x: a then b, disabled")
	w.Overlays = []string{w.write("overlay.json", `[{"id": "b", "disabled": true}]`)}
	w.want(true, "")
}

func TestRoutesAndSlotsNeedAWebServer(t *testing.T) {
	w := newWorld(t)
	for name, id := range map[string]string{"a": "same", "b": "other", "c": "same"} {
		w.write("node_modules/"+name+"/client.js", applying(`ctx.slots.register({name: "tabs", id: "`+id+`"})`))
	}
	for _, name := range []string{"a", "b", "c"} {
		w.bundle(name, "")
		w.write("node_modules/"+name+"/"+manifestName,
			`{"exports": {".": "./index.js", "./*": "./*.js"}, "dsh": {"bundle": {"patch": "patch.yml"}, "client": {"platform": "web"}}}`)
	}
	for _, name := range []string{"d", "e"} {
		w.bundle(name, applying(`ctx.inject(["webServer"], ctx => ctx.webServer.register({kind: "exact", path: "/x"}))`))
	}
	w.write(userPatch, "- insert: [{id: twice, name: a}]")
	w.want(true, "")
	w.bundle(webServer, "")
	w.want(true, "tabs, id same: a then c, disabled\n/x (exact): d then e, disabled")
}

func TestAProfileThatCannotBeComposedIsAnError(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		userPatch + ": yaml":     func(w *world) { w.write(userPatch, "- {") },
		"more than 4096 rows":    func(w *world) { w.write(userPatch, "- insert: &rows [{group: true, config: *rows}]") },
		"is not a bundle":        func(w *world) { w.write("node_modules/a/"+manifestName, "{}") },
		"--profile test install": func(w *world) { must(t, os.RemoveAll(filepath.Join(w.dir(), "node_modules"))) },
		`no profile "absent"`:    func(w *world) { w.Name = "absent" },
		"cannot name a profile":  func(w *world) { w.Name = "../profiles/test" },
		"not an ordinary file":   func(w *world) { w.Overlays = []string{w.Home} },
	} {
		w := clashing(t)
		spoil(w)
		if _, err := Scan(t.Context(), w.Profile, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnInterruptedScanReportsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Scan(ctx, clashing(t).Profile, true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzPatch checks that any patch is survived, and yields a bounded profile.
func FuzzPatch(f *testing.F) {
	f.Add("- insert: &r [{id: g, group: true, config: [{id: a, name: a}]}]\n- {id: g, insert: *r}\n- id: a\n  disabled: !!js process.platform === 'x'")
	f.Fuzz(func(t *testing.T, patch string) {
		var rows tree
		if rows.apply([]byte(patch), "fuzz") == nil && len(rows.entries(rows.roots, true)) > mostRows {
			t.Error("too many rows")
		}
	})
}
