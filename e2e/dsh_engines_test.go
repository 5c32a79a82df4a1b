package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/scripted"
)

// seePose waits for the companion, which must strike the same pose in its two seats.
func (p *page) seePose(pose string) {
	p.t.Helper()
	p.do("role", "status", "Outrigger: "+pose)
	p.do("role", "img", "Outrigger: "+pose)
}

func TestDshConversationOnCodexFromThePicker(t *testing.T) {
	t.Parallel()
	s, table := newStage(t)
	engine := codex()
	w := newWorld(t, table).installDsh().install(engine)
	must(t, os.WriteFile(filepath.Join(w.work, "boat.txt"), []byte("one oar\n"), 0o600))
	p := w.openDshWeb(binary, "dsh", "--")

	p.do("click", "Standard mode")
	p.do("click", "Outrigger engineer")
	s.calls("On dsh's own loop.")
	p.do("send", "Say where.")
	p.do("see", "On dsh's own loop.")
	if step := s.lastStep(); !strings.Contains(step, "find what calls the code") || strings.Contains(step, `"workflow"`) {
		t.Errorf("the preset is not in force:\n%s", tail(step))
	}

	p.openPicker()
	wantAll(t, "the picker", p.do("see", "Engine: Codex"), "Codex · its own sign-in", "Codex · [free] auto")
	p.do("hover", "Codex · [free] a/m")
	p.screenshot("dsh-engines")
	p.do("click", "Codex · [free] a/m")
	s.calls("Rowed by Codex.", engine.edit("boat.txt", "one oar", "two oars"), engine.shell(needsApproval), engine.shell("git reset -q --hard; touch allowed"))
	p.do("send", "Add an oar.")
	wantAll(t, "the card", p.do("see", "may change .outrigger"), "+two oars", "Waiting for you")
	p.screenshot("dsh-engine-approval")
	p.do("button", "Reject")
	p.do("see", "git reset")
	p.do("button", "Allow once")
	p.do("see", "Rowed by Codex.")
	p.seePose("Resting")
	_, allowed := os.Stat(filepath.Join(w.work, "allowed"))
	if _, refused := os.Stat(filepath.Join(w.work, ".outrigger")); refused == nil || allowed != nil || w.file("boat.txt") != "two oars\n" {
		t.Errorf("the file holds %q; the allowed call: %v; the refused one: %v", w.file("boat.txt"), allowed, refused)
	}
	wantAll(t, "Codex's step", s.lastStep(), "exec_command", "User: Say where.")

	s.play(says(scripted.Reply{Status: http.StatusBadRequest}))
	p.do("send", "Fail.")
	p.seePose("Stuck")

	s.calls("Never.", engine.shell("sleep 600"))
	p.do("send", "Wait here.")
	w.await("the long command", func() bool { return slices.Contains(w.working(), "sleep") })
	p.do("button", "Stop")
	w.await("the command to end", func() bool { return !slices.Contains(w.working(), "sleep") })
	p.seePose("Resting")

	s.calls("Never.", engine.shell("sleep 600"))
	p.do("send", "Wait there.")
	p.seePose("Running a tool")
	p.screenshot("dsh-companion")
	if n := strings.Count(s.lastStep(), "Add an oar."); n != 1 {
		t.Errorf("Codex was told of its own turn %d times", n)
	}
	w.deleteLiveConversation(p)
	if now, _ := os.ReadFile(filepath.Join(w.home, ".codex", "config.toml")); string(now) != codexSettings {
		t.Errorf("Codex's settings have become:\n%s", now)
	}
}

func (w *world) deleteLiveConversation(p *page) {
	t := w.t
	logs := func() []string {
		found, _ := filepath.Glob(filepath.Join(w.home, ".dsh", "sessions", "*", "*", "session.jsonl*"))
		return found
	}
	origin, log := p.do("origin"), logs()[0]
	remove := func(from string) int {
		request, err := http.NewRequest(http.MethodPost, origin+"/outrigger/delete", strings.NewReader(encode(object{"id": filepath.Base(filepath.Dir(log))})))
		must(t, err)
		request.Header.Set("Origin", from)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	if remove("http://elsewhere.test") != http.StatusBadRequest {
		t.Error("another site could delete a conversation")
	}
	p.do("enter", "Delete conversation")
	p.do("miss", "Rowed by Codex.")
	w.await("the log and the engine to go", func() bool {
		return !slices.Contains(logs(), log) && !slices.Contains(w.working(), "codex") && !slices.Contains(w.working(), "sleep")
	})
	p.do("miss", "A title")
	p.screenshot("dsh-deleted")
	if runs := w.outrigger("conversation", "list", "--json").stdout; strings.Contains(runs, "codex") || remove(origin) != http.StatusOK {
		t.Errorf("deleting again failed, or the run is left: %s", runs)
	}
}
