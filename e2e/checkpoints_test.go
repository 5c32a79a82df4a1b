package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// rampage changes the project in ways that no host's own undo sees, and then fails.
const rampage = "echo made > made.txt; rm doomed.txt; echo more >> local.ini; chmod +x run.sh; exit 3"

// beforeTheTurn is a project with nothing committed, and a file that git ignores.
func (w *world) beforeTheTurn() {
	for name, text := range map[string]string{
		"notes.txt": "before\nmiddle\nend\n", "doomed.txt": "precious\n", "run.sh": "true\n", "local.ini": "mine\n", ".gitignore": "*.ini\n",
	} {
		w.writeProject(name, text)
	}
}

func (w *world) wantProject(files map[string]string) {
	w.t.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(w.work, name)); string(got) != want || want == "" && err == nil {
			w.t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

// undoTheTurn checks the journal of an edit and a rampage, and takes both back
// after the user has made an edit of their own.
func (w *world) undoTheTurn(knowsFailure bool) {
	w.t.Helper()
	w.wantProject(map[string]string{"notes.txt": "after\nmiddle\nend\n", "made.txt": "made\n", "doomed.txt": "", "local.ini": "mine\nmore\n"})
	var hunks []struct {
		Path, Call, Doubt string
		Failed            bool
	}
	listed := w.outrigger("hunk", "list", "--json")
	must(w.t, json.Unmarshal([]byte(listed.stdout), &hunks))
	calls := map[string]string{}
	for _, h := range hunks {
		if calls[h.Path] = h.Call; h.Doubt != "" || h.Failed != (knowsFailure && h.Path != "notes.txt") {
			w.t.Errorf("the journal has %+v", h)
		}
	}
	if len(calls) != 5 || calls["notes.txt"] == calls["made.txt"] || calls["made.txt"] != calls["doomed.txt"] {
		w.t.Errorf("the journal has %v", listed)
	}

	w.writeProject("notes.txt", "after\nmiddle\nmy end\n")
	if o := w.outrigger("undo", "--yes"); o.err != nil || !strings.Contains(o.stdout, "Make a mess.") || strings.Contains(o.stdout, "Left alone") {
		w.t.Errorf("undo: %v", o)
	}
	w.wantProject(map[string]string{"notes.txt": "before\nmiddle\nmy end\n", "made.txt": "", "doomed.txt": "precious\n", "local.ini": "mine\n"})
	if info, err := os.Stat(filepath.Join(w.work, "run.sh")); err != nil || info.Mode() != 0o600 {
		w.t.Errorf("run.sh: %v, %v", info, err)
	}
}

func TestUndoTakesAnAgentsTurnBack(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		w.beforeTheTurn()
		notes := filepath.Join(w.work, "notes.txt")
		p.Queue(inTurn(a.read(notes), a.edit(notes, "before", "after"), a.shell(rampage))...)
		w.prompt(a, "only/m", a.task, "Make a mess.").answered(t, "ok")
		w.undoTheTurn(a.name != "codex") // it gives a hook no exit code
	})
}

func TestUndoTakesADshTurnBackWithItsSubagents(t *testing.T) {
	t.Parallel()
	p, table := startProvider(t, "only", dialect.Chat)
	w := newWorld(t, table).installDsh()
	w.beforeTheTurn()
	scriptSteps(p,
		toolStep(call("read", object{"file_path": "notes.txt"})),
		toolStep(call("edit", object{"file_path": "notes.txt", "old_string": "before", "new_string": "after"})),
		toolStep(call("subagent", object{"description": "Help", "prompt": "Go on.", "run_in_background": false})),
		toolStep(dshShell(rampage)),
		scripted.Reply{Text: "Helped."},
		scripted.Reply{Text: finished})
	wantAnswer(t, w.dshTask("Make a mess.", "-m", "only/m"), finished)
	w.undoTheTurn(true)
}
