package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const advice = "The user asked for tax to be included, and split.py leaves it out."

// steerATurn has an agent act and then try to stop. The Advisor answers only once the agent
// has taken its next step, so a hook that waited for it would never end.
func steerATurn(t *testing.T, shell func(string) scripted.Call, run func(*world)) {
	p, table := startProvider(t, "only", dialect.Chat)
	second, secondTable := startProvider(t, "second", dialect.Chat)
	w := newWorld(t, table, secondTable, "[advisor]\nenabled = true\nevery = 1\nmodel = \"second/m\"\n")
	const key = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vX7zA9cE1gI3kM5"
	movedOn := make(chan struct{})
	second.Answer = func(scripted.Request) scripted.Reply {
		select {
		case <-movedOn:
		case <-t.Context().Done():
		}
		return scripted.Reply{Text: encode(object{"notes": []object{{"severity": "concern", "note": advice}}})}
	}
	var steps atomic.Int32
	p.Answer = func(r scripted.Request) scripted.Reply {
		if !isStep(r) {
			return scripted.Reply{Text: "A title"}
		}
		switch steps.Add(1) {
		case 1:
			return scripted.Reply{Reasoning: "A private thought.", Calls: []scripted.Call{shell(writeBug + "; echo " + key)}}
		case 2:
			close(movedOn)
			for t.Context().Err() == nil && !strings.Contains(w.outrigger("jobs", "list", "--json").stdout, `"done"`) {
				time.Sleep(50 * time.Millisecond)
			}
			return scripted.Reply{Text: "Done."}
		}
		return scripted.Reply{Text: finished}
	}
	run(w)
	wantAll(t, "the last step", stepsOf(t, p, 3)[2], advice)
	shown := string(second.Requests()[0].Body)
	wantAll(t, "the Advisor's prompt", shown, "Split the bill.", "share = total / count")
	if strings.Contains(shown, key) || strings.Contains(shown, "private thought") {
		t.Errorf("the Advisor was shown a key, or reasoning: %s", shown)
	}
	wantAll(t, "the notes", w.outrigger("advisor", "notes").stdout, "steered", advice)
}

func TestAdvisorSteersAnAgentsTurn(t *testing.T) {
	t.Parallel()
	for _, a := range []agent{claudeCode(), codex()} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			steerATurn(t, a.shell, func(w *world) { w.install(a).prompt(a, "only/m", a.task, "Split the bill.").answered(t, finished) })
		})
	}
}

func TestAdvisorSteersADshTurn(t *testing.T) {
	t.Parallel()
	steerATurn(t, dshShell, func(w *world) { wantAnswer(t, w.installDsh().dshTask("Split the bill.", "-m", "only/m"), finished) })
}
