package dsh

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
)

const token = "the-agents-token"

func request(t *testing.T) host.Request {
	main := host.Model{ID: "a/m"}
	return host.Request{
		URL: "http://127.0.0.1:1", Token: token, Self: "/bin/outrigger", Home: t.TempDir(), UserHome: t.TempDir(), Dir: filepath.Join(t.TempDir(), "a b#c"),
		Lineup: host.Lineup{Main: main, Small: host.Model{ID: "auto-fast"}, Subagent: main}, Getenv: func(string) string { return "" },
	}
}

func want(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheOverlayGoesWhereDshReadsIt(t *testing.T) {
	for given, expected := range map[string]string{
		"":                        "web --patch P",
		"--port 1":                "web --patch P --port 1",
		"web --no-open":           "web --patch P --no-open",
		"--profile headless task": "--patch P --profile headless task",
		"--profile=tui":           "--patch P --profile=tui",
		"plugin --profile web ls": "plugin --profile web ls",
		"--version":               "--version",
	} {
		want(t, strings.Join(arguments(strings.Fields(given), "P"), " "), expected)
	}
}

func TestALaunchWritesOnlyOurFolderAndNoToken(t *testing.T) {
	for _, ownLogin := range []bool{false, true} {
		r := request(t)
		r.OwnLogin = ownLogin
		launch, err := attach(r)
		must(t, err)
		var overlay string
		for _, f := range launch.Files {
			want(t, []bool{strings.HasPrefix(f.Path, r.Dir), bytes.Contains(f.Data, []byte(token))}, []bool{true, false})
			if f.Path == launch.Args[2] {
				overlay = string(f.Data)
			}
		}
		want(t, strings.Contains(overlay, "a%20b%23c"), true)
		want(t, strings.Contains(overlay, `"start":{"model":"a/m","provider":"outrigger-a"}`), !ownLogin)
	}
}

func TestTheTarballIsAWholePackage(t *testing.T) {
	r := request(t)
	c, err := connect(r)
	must(t, err)
	zipped, err := gzip.NewReader(bytes.NewReader(c.Files[0].Data))
	must(t, err)
	files, archive := map[string]string{}, tar.NewReader(zipped)
	for header, err := archive.Next(); err != io.EOF; header, err = archive.Next() {
		must(t, err)
		data, err := io.ReadAll(archive)
		must(t, err)
		files[header.Name] = string(data)
	}
	for name, part := range map[string]string{
		"package.json": `"name": "` + PackageName + `"`, "index.js": `"./relay.js"`, "relay.js": "execFile", patchName: `"binary":"/bin/outrigger"`,
	} {
		want(t, []any{name, strings.Contains(files["package/"+name], part)}, []any{name, true})
	}

	again, err := connect(r)
	must(t, err)
	want(t, again.Files, c.Files)
	r.Main.ID = "b/m"
	other, err := connect(r)
	must(t, err)
	want(t, other.Files[0].Path == c.Files[0].Path, false)
}

func TestConnectTakesOnlyProfiles(t *testing.T) {
	r := request(t)
	r.Args = []string{"--port", "1"}
	if _, err := connect(r); err == nil {
		t.Error("a flag was taken for a profile")
	}
}

func TestAModelsNameStaysTextInTheBlock(t *testing.T) {
	r := request(t)
	r.Menu = []host.Model{{ID: "a/x\" }\n  evil: !!js 1"}}
	block := providerBlock(r)
	want(t, []bool{strings.Contains(block, `id: "a/x\" }\n  evil: !!js 1",`), strings.Contains(block, token)}, []bool{true, false})
}

func TestToolsMapToActions(t *testing.T) {
	read, write := hook.Action{Verb: hook.Read, Paths: []string{"p"}}, hook.Action{Verb: hook.Write, Paths: []string{"p"}}
	for call, expected := range map[string]hook.Action{
		`read {"file_path":"p"}`:                              read,
		`read_image {"file_path":"p"}`:                        read,
		`grep {"pattern":"x","path":"p"}`:                     {Verb: hook.Read, Paths: read.Paths, Pattern: "x"},
		`glob {"pattern":"x"}`:                                {Verb: hook.Read, Paths: []string{"."}, NamesOnly: true},
		`write {"file_path":"p"}`:                             write,
		`edit {"file_path":"p"}`:                              write,
		`str_replace_editor {"command":"view","path":"p"}`:    read,
		`str_replace_editor {"command":"insert","path":"p"}`:  write,
		`bash {"command":"ls","workdir":"d"}`:                 {Verb: hook.Shell, Command: "ls", Dir: "d"},
		`pwsh {"command":"dir"}`:                              {Verb: hook.Shell, Command: "dir", PowerShell: true},
		`run_code {"code":"1"}`:                               {},
		`mcp__other__tool {"command":["anything"],"path":{}}`: {},
	} {
		tool, input, _ := strings.Cut(call, " ")
		got, err := actionOf(tool, []byte(input))
		must(t, err)
		want(t, got, expected)
	}
	if _, err := actionOf("bash", []byte(`{"command":["rm"]}`)); err == nil {
		t.Error("a command that cannot be read was let through")
	}
}

func TestGuardedFollowsDshHome(t *testing.T) {
	for value, home := range map[string]string{"": "/u/.dsh", " ": "/u/.dsh", "~/d": "/u/d", "/x/": "/x"} {
		paths := guarded(func(string) string { return value }, "/u")
		want(t, slices.Contains(paths, filepath.Join(home, "profiles")), true)
	}
}
