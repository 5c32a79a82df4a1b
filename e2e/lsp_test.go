package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// withGopls gives the world a Go project, and a gopls that has read it.
func (w *world) withGopls() {
	t := w.t
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	must(t, os.Symlink(filepath.Join(strings.TrimSpace(string(goRoot)), "bin", "go"), filepath.Join(w.home, "bin", "go")))
	must(t, os.Symlink(installed(t, "gopls/bin/gopls"), filepath.Join(w.home, "bin", "gopls")))
	w.env = append(w.env, "GOPROXY=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0")
	w.write(".config/go/telemetry/mode", "off")
	w.writeProject("go.mod", "module boat\n\ngo 1.24\n")
	w.writeProject("keel.go", "package boat\n\nfunc Keel() int { return 1 }\n")
	w.writeProject("hull.go", "\ufeffpackage boat\r\n\r\nvar 船, Hull = \"😀\", Keel()\r\n")
	wantAll(t, "the definition", w.lsp("definition", "hull.go", "Keel"), "keel.go:3: func Keel() int")
}

// lsp calls the tool on the third line of a file.
func (w *world) lsp(action, path, name string) string {
	o := w.outrigger("tool", "call", "lsp", encode(object{"action": action, "path": path, "line": 3, "name": name}))
	return o.stdout + o.stderr
}

func TestGoplsFollowsChangesMadeByAnyMeans(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withGopls()
	wantAll(t, "a sound file", w.lsp("diagnostics", "hull.go", ""), "gopls reports none.")
	w.writeProject("mast.go", "package boat\n\nvar Mast = Keel()\n")
	wantAll(t, "the references", w.lsp("references", "keel.go", "Keel"), "hull.go:3: var 船", "mast.go:3: var Mast")
	must(t, os.Remove(filepath.Join(w.work, "keel.go")))
	wantAll(t, "a file that lost its neighbour", w.lsp("diagnostics", "hull.go", ""), "hull.go:3: undefined: Keel")
}

// breakACaller has an agent rename a function, and wants it told of the call in another file.
func (w *world) breakACaller(p *scripted.Provider, a guarded) {
	w.withGopls()
	keel := filepath.Join(w.work, "keel.go")
	steps := []scripted.Call{a.read(keel), a.edit(keel, "func Keel() int { return 1 }", "func Fin() int { return 1 }")}
	p.Answer = func(r scripted.Request) scripted.Reply {
		if !isStep(r) || len(steps) == 0 {
			return scripted.Reply{Text: finished}
		}
		next := steps[0]
		steps = steps[1:]
		return toolStep(next)
	}
	a.run()
	wantAll(w.t, "the step after the edit", stepsOf(w.t, p, 3)[2], "gopls reports these errors", "hull.go:3: undefined: Keel")
}

func TestAgentHearsOfTheErrorsThatItsEditMade(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		w.breakACaller(p, guarded{read: a.read, edit: a.edit, run: func() { w.prompt(a, "only/m", a.task, "Rename it.").answered(t, finished) }})
	})
}

func TestDshHearsOfTheErrorsThatItsEditMade(t *testing.T) {
	t.Parallel()
	p, table := startProvider(t, "only", dialect.Chat)
	w := newWorld(t, table).installDsh()
	w.breakACaller(p, guarded{read: dshRead, edit: dshEdit, run: func() { wantAnswer(t, w.dshTask("Rename it.", "-m", "only/m"), finished) }})
}
