package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/base/hook"
)

func (r *rig) wantNoTurn() {
	r.t.Helper()
	if plan, err := r.plan("", (*Project).PlanUndo, "", Options{}); !errors.Is(err, ErrNoTurn) {
		r.t.Fatalf("got %+v, %v", plan, err)
	}
}

func TestUndoGoesBackATurnAtATime(t *testing.T) {
	r := newRig(t, "a", "0")
	a := r.agent("one", "").edit("a", "1").edit("new/deep/b", "1")
	a.prompt().shell("printf 2 > a; mv new old")
	a.prompt().shell("true") // a turn that changes nothing is passed over
	second := r.undo()
	r.want("a", "1", "new/deep/b", "1", "old", gone)
	r.undo()
	r.want("a", "0", "new", gone)
	r.wantNoTurn()

	r.restore(second.Saved)
	r.want("a", "2")
	r.undo()
	r.want("a", "1")
}

func TestUndoKeepsTheUsersEdits(t *testing.T) {
	r := newRig(t, "merged", "a\nb\nc\n", "clash", "a\n", "mine", "0", "mode", "0")
	a := r.agent("one", "").edit("merged", "A\nb\nc\n").edit("clash", "A\n").edit("made/f", "A").edit("made/g", "A").edit("mode", "A")
	r.write("between", "calls")
	c := a.begin("written")
	r.write("written", "A", "during", "a write")
	a.end(c)
	a.fire(hook.Stop, hook.Call{})
	r.write("merged", "A\nb\nU\n", "clash", "U\n", "mine", "U", "made/g", "U").sh("chmod 755 mode")

	plan := r.undo()
	r.want("merged", "a\nb\nU\n", "clash", "U\n", "mine", "U", "made/f", gone, "made/g", "U", "written", gone, "mode", "0")
	r.wantKept(plan, "between", "no call", "clash", "someone else", "during", "no call", "made/g", "someone else", "mine", "no call")
	r.sh("test -x mode")

	r.do("", (*Project).PlanUndo, plan.Checkpoint.ID, Options{Force: true})
	r.want("clash", "a\n", "made", gone, "mine", "U", "between", "calls", "during", "a write")
}

func TestTheUsersEditBetweenTwoOfTheAgentsIsKept(t *testing.T) {
	r := newRig(t, "f", "a\nb\nc\nd\ne\n")
	a := r.agent("one", "").edit("f", "A\nb\nc\nd\ne\n")
	r.write("f", "A\nb\nU\nd\ne\n")
	a.edit("f", "A\nb\nU\nd\nE\n").undo()
	r.want("f", "a\nb\nU\nd\ne\n")
}

func TestACallWithNoEndIsFlaggedAndBlocksNoOther(t *testing.T) {
	r := newRig(t, "cut", "0", "later", "0")
	r.agent("interrupted", "").begin()
	r.write("cut", "1")
	r.agent("next", "").shell("printf 1 > later")
	if plan := r.undo(); len(plan.Changes) != 1 || !strings.Contains(plan.Changes[0].Note, "another agent may") {
		t.Errorf("changed %+v", plan.Changes)
	}
	plan := r.undo()
	r.wantKept(plan, "cut", "never reported")
	r.want("cut", "1", "later", "0")
	r.do("", (*Project).PlanUndo, plan.Checkpoint.ID, Options{Force: true})
	r.want("cut", "0")
}

func TestStopEndsACallThatWasRefused(t *testing.T) {
	r := newRig(t, "a", "0")
	a := r.agent("one", "")
	a.begin("a")
	a.shell("printf 1 > a").fire(hook.Stop, hook.Call{})
	r.write("mine", "U")
	r.wantKept(r.undo(), "mine", "no call")
	r.want("a", "0")
}

func TestASubagentsWorkIsItsParentsTurn(t *testing.T) {
	r := newRig(t)
	r.agent("parent", "").edit("a", "1")
	for child, parent := range map[string]string{"child": "parent", "other": "parent"} {
		sub := &agent{r, hook.Event{Conversation: child, Parent: parent, Folder: r.root}}
		sub.prompt().edit(child, "1")
	}
	(&agent{r, hook.Event{Conversation: "grandchild", Parent: "child", Folder: r.root}}).shell("touch deep")
	r.undo()
	r.wantState("", map[string]string{})
	if len(r.prepared) != 1 {
		t.Errorf("the background ran for %q", r.prepared)
	}
}

func TestTwoAgentsInOneFolder(t *testing.T) {
	r := newRig(t)
	one, two := r.agent("one", ""), r.agent("two", "")
	shell, write := one.begin(), two.begin("by two")
	r.write("by one", "", "by two", "")
	one.end(shell)
	two.end(write)
	shell, other := one.begin(), two.begin()
	r.write("by either", "")
	two.end(other)
	one.end(shell)
	r.wantKept(r.undo(), "by either", "another agent", "by one", "no call")
	r.want("by two", gone, "by one", "")
	r.wantKept(r.undo(), "by either", "another agent")
	r.want("by one", gone, "by either", "")
}

func TestUndoLeavesASiblingFolderAlone(t *testing.T) {
	r := newRig(t, "a/f", "0", "b/f", "0", "c/f", "0", "shared", "0")
	r.sh("git init -q")
	inA := r.agent("one", "a").shell("printf 1 | tee a/f b/f").edit("shared", "1")
	inA.Folder = r.root // the scope is where it began
	inA.shell("printf 2 > b/f")
	r.agent("two", "c").edit("c/f", "1")
	r.wantKept(r.do("a", (*Project).PlanUndo, "", Options{}), "b/f", "outside a", "c/f", "no call")
	r.want("a/f", "0", "shared", "0", "b/f", "2", "c/f", "1")
}

func TestParallelCallsEachGetTheirOwnHunks(t *testing.T) {
	r := newRig(t)
	a := r.agent("one", "")
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			name := fmt.Sprint("f", i)
			c := hook.Call{ID: name, Tool: "write", Action: hook.Action{Verb: hook.Write, Paths: []string{name}}}
			a.fire(hook.BeforeTool, c)
			r.write(name, "x\n")
			a.end(c)
		})
	}
	calls.Wait()
	paths := map[string]bool{}
	for _, h := range r.hunks(Filter{}) {
		if paths[h.Path] = true; h.Call != h.Path {
			t.Errorf("%s was put down to %s", h.Path, h.Call)
		}
	}
	if len(paths) != 8 || len(r.list()) != 1 {
		t.Errorf("hunks in %v, and checkpoints %+v", paths, r.list())
	}
	r.undo()
	r.wantState("", map[string]string{})
}

func TestAnIgnoredFileThatACallNamesIsSaved(t *testing.T) {
	r := newRig(t, ".gitignore", "local/\n*.ini\n", "local/a", "0", "local/other", "0", "my.ini", "0", "real.ini", "0")
	r.sh("ln -s real.ini link")
	before := r.state("")
	r.agent("one", "").edit("code", "1").edit("local/a", "1").edit("local/new/b", "1").edit("link", "1").edit("my.ini", "1")
	r.do("", (*Project).PlanRestore, r.list()[0].ID, Options{Paths: []string{"my.ini"}})
	r.want("my.ini", "0")
	r.undo()
	r.wantState("", before)
}

func TestUndoAfterTheTurnChangedTheIgnoreRules(t *testing.T) {
	r := newRig(t, ".gitignore", "data/\n", "data/set", "0", "notes/a", "0")
	before := r.state("")
	r.agent("one", "").edit("notes/a", "1").edit(".gitignore", "notes/\n").shell("echo >> .gitignore; echo data.x >> .gitignore")
	r.undo()
	r.wantState("", before)

	r.agent("two", "").shell("echo notes/ > .gitignore").undo()
	r.wantState("", before)
}

func TestUndoSaysWhatItCannotBringBack(t *testing.T) {
	r := newRig(t, ".gitignore", "cache/\n", "cache/x", "0", "../elsewhere", "0")
	r.agent("one", "").shell("rm -r cache").edit("../elsewhere", "1")
	r.wantKept(r.undo(), r.at("../elsewhere"), "outside the project", "cache", "not saved")
}

func TestAWriteInAnotherRepositoryIsUndoneThere(t *testing.T) {
	r := newRig(t, "../other/f", "0")
	r.sh("git -C ../other init -q")
	r.agent("one", "").edit("../other/f", "1").edit("../other/new/g", "1")
	r.do("../other", (*Project).PlanUndo, "", Options{})
	r.want("../other/f", "0", "../other/new", gone)
}

func TestUndoAfterEverythingWasDeleted(t *testing.T) {
	r := newRig(t, "src/a", "0", ".gitignore", "*.o")
	before := r.state("")
	r.sh("git init -q")
	r.agent("one", "").shell("rm -rf .git .gitignore src").undo()
	r.wantState("", before)

	r.agent("two", "").shell("cd ..; rm -r project")
	r.must(os.Mkdir(r.root, 0o755))
	r.undo()
	r.wantState("", before)

	r.sh("git init -q")
	r.agent("three", "src").shell("rm -r src").edit(".gitignore", "").undo()
	r.want("src/a", "0", ".gitignore", "*.o")
}

func TestHunks(t *testing.T) {
	r := newRig(t, "f", "a\r\nb\r\nc\r\nd\r\ne\r\n")
	a := r.agent("one", "")
	failed := a.begin()
	r.write("f", "A\r\nb\r\nc\r\nD\r\ne\r\n", "image", "\x00")
	failed.Failed = true
	a.end(failed)
	a.edit("f", "top\r\nA\r\nb\r\nc\r\nD\r\ne\r\n").edit("f", "top\r\nA\r\nb\r\nc\r\nDD\r\ne\r\n")

	first := r.hunks(Filter{Call: failed.ID, Show: func(string) bool { return true }})
	var got []string
	for _, h := range first {
		got = append(got, fmt.Sprintf("%s:%d %v %q", h.Path, h.Line, h.Failed, h.Patch))
	}
	if want := `f:1 true "-a\r\n+A\r\n"; f:4 true "-d\r\n+D\r\n"; image:0 true ""`; strings.Join(got, "; ") != want {
		t.Fatalf("got %s", got)
	}
	revert := func(h Hunk, refusal error) string {
		t.Helper()
		plan, err := r.plan("", (*Project).PlanRevert, h.ID, Options{})
		if !errors.Is(err, refusal) {
			t.Fatalf("%s: got %v, want %v", h.ID, err, refusal)
		} else if err == nil {
			r.must(r.apply(plan))
		}
		return fmt.Sprint(err)
	}
	last := r.hunks(Filter{Most: 1})[0]
	if said := revert(first[1], ErrSuperseded); !strings.Contains(said, "hunk "+last.ID) {
		t.Errorf("got %s", said)
	}
	revert(last, nil)
	revert(first[1], nil)
	revert(first[1], ErrDrifted)
	r.want("f", "top\r\nA\r\nb\r\nc\r\nd\r\ne\r\n")
	r.write("f", "x\r\ny\r\nA\r\nz\r\nA\r\n")
	revert(first[0], ErrDrifted)
	revert(first[2], nil)
	r.want("image", gone)

	r.agent("two", "").edit("d/g", "1\n")
	made := r.hunks(Filter{Most: 1})[0]
	r.must(errors.Join(os.Rename(r.at("d"), r.at("../d")), os.Symlink("../d", r.at("d"))))
	revert(made, ErrDrifted)
	r.want("../d/g", "1\n")
}
