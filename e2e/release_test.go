package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func long(t *testing.T) {
	if os.Getenv("E2E_LONG") == "" {
		t.Skip("set E2E_LONG=1")
	}
}

// build runs a tool with the developer's own environment, which has the compilers.
func build(t *testing.T, dir string, words ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", words, err, out)
	}
}

// lastBodies returns those of a task's request and of its title's, which come in either order.
func lastBodies(p *scripted.Provider) (text string) {
	requests := p.Requests()
	for _, r := range requests[max(0, len(requests)-2):] {
		text += string(r.Body)
	}
	return text
}

// TestARelease tests what is committed.
func TestARelease(t *testing.T) {
	long(t)
	checkout, err := filepath.Abs("..")
	must(t, err)
	clone, older, newer := t.TempDir(), t.TempDir(), t.TempDir()
	build(t, "", "git", "clone", "-q", "file://"+checkout, clone)
	build(t, clone, "go", "run", "./release", "-version", "0.1.0", "-out", older)
	build(t, clone, "go", "run", "./release", "-version", "0.2.0", "-out", newer)
	build(t, newer, "sha256sum", "--check", "SHA256SUMS")
	source := httptest.NewServer(http.FileServer(http.Dir(newer)))
	defer source.Close()
	answering := func(t *testing.T) (*scripted.Provider, *world) {
		p, table := startProvider(t, "up", dialect.Chat)
		p.Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "Ahoy."} }
		return p, newWorld(t, table).installDsh()
	}

	for way, install := range map[string]func(bin string){
		"archive": func(bin string) {
			build(t, bin, "tar", "xzf", fmt.Sprintf("%s/outrigger_0.1.0_%s_%s.tar.gz", older, runtime.GOOS, runtime.GOARCH), "outrigger")
		},
		"clone": func(bin string) {
			build(t, clone, "go", "build", "-trimpath", "-tags=netgo,osusergo", "-o", bin, "./cmd/outrigger")
		},
	} {
		t.Run(way, func(t *testing.T) {
			p, w := answering(t)
			w.program = filepath.Join(w.home, "bin", "outrigger")
			install(filepath.Dir(w.program))
			do := func(args ...string) string {
				t.Helper()
				o := w.outrigger(args...)
				if o.err != nil {
					t.Fatal(args, o)
				}
				return o.stdout
			}
			works := func(version string) {
				t.Helper()
				wantAnswer(t, w.plainDsh("--profile", "headless", "Why is the hull blue?"), "Ahoy.")
				wantAll(t, "what dsh sent", lastBodies(p), "The hull is blue by tradition")
				wantAll(t, "the stores", do("memory", "search", "hull")+do("conversation")+do("team")+do("status"), "by tradition", "Greet", "Paint it", "version "+version)
			}
			do()
			do("memory", "add", "The hull is blue by tradition")
			do("team", "add", "Paint it")
			do("run", "Greet")
			do("connect", "dsh", "--yes")
			works("0.1.0")
			do("config", "set", "update.source", source.URL+"/releases.json")
			wantAll(t, "the update", do("update", "--yes"), "0.2.0 is installed")
			works("0.2.0")
			wantAll(t, "the rollback", do("update", "--rollback", "--yes"), "0.1.0 is back")
			works("0.1.0")

			do("disconnect", "dsh")
			do("stop")
			must(t, os.RemoveAll(filepath.Join(w.home, ".outrigger")))
			must(t, os.Remove(w.program))
			if o := w.plainDsh("--profile", "headless", "--dump-config"); o.err != nil || strings.Contains(o.stdout, "outrigger-dsh") {
				t.Error(o)
			}
		})
	}

	node := strings.NewReplacer("amd64", "x64").Replace(runtime.GOOS + "-" + runtime.GOARCH)
	t.Run("dsh plugin add", func(t *testing.T) {
		p, w := answering(t)
		must(t, w.plainDsh("plugin", "--profile", "headless", "add", newer+"/outrigger-dsh-0.2.0-"+node+".tgz").err)
		o := w.plainDsh("--profile", "headless", "Greet")
		if wantAnswer(t, o, "Ahoy."); o.stderr != "" {
			t.Error(o)
		}
		wantAll(t, "what dsh sent", lastBodies(p), "outrigger_status")
	})
	t.Run("npm", func(t *testing.T) {
		_, w := answering(t)
		for _, name := range []string{"outrigger-" + node, "outrigger-cli", "opencode-outrigger"} {
			dir := filepath.Join(w.work, "node_modules", name)
			must(t, os.MkdirAll(dir, 0o700))
			build(t, dir, "tar", "xzf", newer+"/npm-"+name+"-0.2.0.tgz", "--strip-components=1")
		}
		program := filepath.Join(w.home, "bin", "node")
		wantAll(t, "the command", w.run(program, "node_modules/outrigger-cli/launch.cjs", "--version").stdout, "outrigger version 0.2.0")
		const asMagpie = `const { auth } = await (await import("opencode-outrigger")).Outrigger({ directory: "." });
			const { baseURL, fetch } = await auth.loader();
			console.log(await (await fetch(baseURL + "/models")).text());`
		wantAll(t, "the plugin's models", w.run(program, "--input-type=module", "-e", asMagpie).String(), `"up/m"`)
	})
}
