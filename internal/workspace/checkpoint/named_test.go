package checkpoint

import (
	"fmt"
	"testing"

	"outrigger/internal/base/hook"
)

// naming runs a script as a command that is known to change those paths.
func (a *agent) naming(script string, paths ...string) {
	a.calls++
	c := hook.Call{ID: fmt.Sprint("call", a.calls), Tool: "shell", Action: hook.Action{Verb: hook.Shell, Paths: paths}}
	a.fire(hook.BeforeTool, c)
	a.sh(script)
	a.end(c)
}

func TestWhatIsIgnoredInANamedFolderComesBack(t *testing.T) {
	for script, paths := range map[string][]string{
		"rm -r data":             {"data"},
		"rm -r data/deep":        {"data/deep"},
		"mv data moved":          {"data", "moved"},
		"rm -r conf":             {"conf"},
		"mv conf cfg":            {"conf", "cfg"},
		"rm -r data conf/*local": {"."},
	} {
		r := newRig(t, ".gitignore", "data\nconf/*.local\n", "data/deep/db", "1", "conf/a.local", "2", "conf/a", "3")
		want := r.state("")
		r.agent("one", "").naming(script, paths...)
		r.undo()
		r.wantState("", want)
	}
}

func TestWhatABuildMakesAgainIsNotSaved(t *testing.T) {
	r := newRig(t, ".gitignore", "node_modules\n", "web/node_modules/a", "1", "web/b", "2")
	r.agent("one", "").naming("rm -r web", "web")
	r.undo()
	r.want("web/b", "2", "web/node_modules", gone)
}

func TestUndoKeepsTheOnlyCopyOfWhatWasMovedIn(t *testing.T) {
	r := newRig(t, ".gitignore", "data\ndist\n", "data/db", "1", "dist/a", "2", "../outside", "3", "saved", "4")
	a := r.agent("one", "")
	a.shell("mv data first; mv saved renamed").shell("mv first second").shell("rm -r dist; echo 5 >made")
	a.naming("mv ../outside inside", "../outside", "inside")
	a.naming("echo 6 >../scratch; mv ../scratch written", "../scratch", "written")
	r.undo()
	r.want("second/db", "1", "inside", "3", "saved", "4", "renamed", gone, "made", gone, "written", gone)
}
