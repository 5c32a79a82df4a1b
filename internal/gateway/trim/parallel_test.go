package trim

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/base/llm"
)

func TestCallsThatShareAnIDKeepTheirOwnResults(t *testing.T) {
	k, log := newTalk(t, openStore(t)), strings.Repeat("--- PASS: TestSomething\n", 50)
	k.call("outrigger_recall", nil, log+"recalled")
	k.call("Bash", nil, strings.ReplaceAll(log, "Some", "Any"))
	m := k.req.Messages[2:]
	k.req.Messages = append(k.req.Messages[:2:2],
		llm.Message{Role: llm.Assistant, Parts: append(m[0].Parts, m[2].Parts...)}, llm.Message{Parts: append(m[1].Parts, m[3].Parts...)})
	if text := k.send().text(); !strings.Contains(text, log) || strings.Count(text, "Anything") != 1 {
		t.Errorf("the model sees: %s", text)
	}
}

func TestAFailureSurvivesBesideAFileThatTheSameCommandPrinted(t *testing.T) {
	for command, kept := range map[string]bool{"go test; cat a.go": true, "make 2>&1 && sed -n 1,999p a.go": true, "cd p && cat a.go 2>&1": false} {
		k := newTalk(t, openStore(t))
		k.call("Bash", map[string]string{"command": command}, source("a", 99)+"\tgot an error\n"+source("b", 99))
		k.route.Room = 3000
		if text := k.send().text(); strings.Contains(text, "got an error") != kept {
			t.Errorf("after %q, the model sees: %s", command, text)
		}
	}
}

func TestWhatIsDecidedWhileARequestIsUnderWayLasts(t *testing.T) {
	k := newTalk(t, openStore(t))
	k.route.Window = 40_000
	k.read("a", 100)
	k.send()
	k.read("b", 100)
	underWay := k.try() // it has a notice, and so decisions of its own
	_, err := k.trimmer.Steer(t.Context(), k.req.Conversation, Order{Action: "snip", From: 1, To: 1})
	k.must(err)
	k.must(underWay.Accepted(t.Context()))
	for _, when := range []string{"next", "after a restart"} {
		if text := k.send().text(); strings.Contains(text, `use("a"`) || !strings.Contains(text, "[Outrigger: ") {
			t.Errorf("%s, the snip or the notice is gone", when)
		}
		k.restart()
	}
}

func TestParallelBranchesOfAConversationCanEachBeRecalled(t *testing.T) {
	trunk := newTalk(t, openStore(t))
	trunk.read("old", 200)
	var all sync.WaitGroup
	for branch := range 4 {
		k := *trunk
		all.Go(func() {
			for turn := range 12 {
				k.read(fmt.Sprint("f", branch, turn), 20)
				k.checkNothingIsLost(k.send())
			}
		})
	}
	all.Wait()
}

func TestACancelledTurnKeepsWhatWasComputed(t *testing.T) {
	for when, end := range map[string]func(*talk) Trimmed{"before the provider answered": (*talk).try, "during its reply": (*talk).send} {
		k := newTalk(t, openStore(t))
		k.read("old", 200)
		for turn := 0; k.try().Rewrite != Priced; turn++ {
			if k.send(); turn == 40 {
				t.Fatal("nothing was hidden")
			}
			k.run(turn)
		}
		cancelled := end(k).text()
		k.say(llm.User, "Do it another way.")
		if next := k.send(); !strings.HasPrefix(next.text(), cancelled) || strings.Contains(cancelled, `use("old"`) {
			t.Errorf("cancelled %s, its prompt is not the start of the next", when)
		}
	}
}
