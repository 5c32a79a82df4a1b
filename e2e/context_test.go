package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// A thrifty agent is what differs between hosts in [world.outgrowARoute].
type thrifty struct {
	guarded
	prefix string // of our tools' names
}

const (
	hiddenLine = "--- PASS: TestMast77 "
	smallRoom  = 30_000
)

// outgrowARoute has an agent get a shortened log, recall a line of it, fill a large window,
// lose that route, and finish an edit on a small one.
func (w *world) outgrowARoute(big, small *scripted.Provider, a thrifty) {
	t := w.t
	w.writeProject("notes.txt", "before\n")
	w.writeProject("check.sh", `for i in $(seq 150); do echo "--- PASS: TestMast$i (0.00s)"; done; echo "--- FAIL: TestKeel"`)
	notes, ours := filepath.Join(w.work, "notes.txt"), func(name string, in object) scripted.Call { return call(a.prefix+name, in) }
	marker := regexp.MustCompile(`\[lines \d+-\d+ hidden, recall:(\w{10})\]`)
	var bulk []scripted.Call
	for i := range 14 {
		bulk = append(bulk, a.shell(fmt.Sprintf("seq -f 'plank %d of hull %%g is sound' 300", i)))
	}
	steps := []func(last string) []scripted.Call{
		func(string) []scripted.Call { return []scripted.Call{a.shell("sh check.sh"), a.read(notes)} },
		func(last string) []scripted.Call {
			found := append(marker.FindStringSubmatch(last), "", "")
			return []scripted.Call{
				ours("recall", object{"id": found[1], "search": "Mast77 "}), a.edit(notes, "before", found[0]), ours("tool_search", object{"query": "context window"}),
			}
		},
		func(string) []scripted.Call {
			return append(bulk, ours("tool_call", object{"name": "outrigger_context", "arguments": object{"action": "budget"}}))
		},
		func(string) []scripted.Call { return []scripted.Call{a.shell("true")} },
		func(string) []scripted.Call { return []scripted.Call{a.edit(notes, "before", "after")} },
	}
	var mu sync.Mutex
	var bodies []string
	answer := func(p *scripted.Provider) func(scripted.Request) scripted.Reply {
		return func(r scripted.Request) scripted.Reply {
			mu.Lock()
			defer mu.Unlock()
			switch {
			case !isStep(r):
				return scripted.Reply{Text: "A title"}
			case p == big && len(bodies) == 4:
				return scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3600"}}}
			}
			if bodies = append(bodies, string(r.Body)); len(bodies) > len(steps) {
				return scripted.Reply{Text: finished}
			}
			return toolStep(steps[len(bodies)-1](string(r.Body))...)
		}
	}
	big.Answer, small.Answer = answer(big), answer(small)
	a.run()

	if len(bodies) != len(steps)+1 {
		t.Fatalf("the providers were asked for %d steps, want %d", len(bodies), len(steps)+1)
	}
	if !marker.MatchString(bodies[1]) || strings.Contains(bodies[1], hiddenLine) || !strings.Contains(bodies[1], "FAIL: TestKeel") {
		t.Errorf("the log was not shortened: %s", added(bodies[0], bodies[1]))
	}
	wantAll(t, "the step after the recall", bodies[2], hiddenLine, "stands for text that was hidden from you", "outrigger_context (records)")
	wantAll(t, "the step after the relayed call", bodies[3], "The last prompt to big/m held")
	if whole, fitted := len(bodies[3])/4, len(bodies[4])/4; whole < smallRoom || fitted > smallRoom || len(stepsOf(t, small, 2)) != 2 {
		t.Errorf("a prompt of %d tokens was made %d", whole, fitted)
	}
	if got, err := os.ReadFile(notes); string(got) != "after\n" {
		t.Errorf("the notes hold %q (%v)", got, err)
	}
}

func twoSizes(t *testing.T) (big, small *scripted.Provider, w *world) {
	big, forBig := startProvider(t, "big", dialect.Chat)
	small, forSmall := startProvider(t, "small", dialect.Chat)
	return big, small, newWorld(t, "[groups.both]\nroutes = ['big/m', 'small/m']", forBig, strings.Replace(forSmall, "150000", fmt.Sprint(smallRoom), 1))
}

func TestAgentRecallsAndCarriesOnInASmallerWindow(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		big, small, w := twoSizes(t)
		w.install(a).outgrowARoute(big, small, thrifty{
			guarded{read: a.read, shell: a.shell, edit: a.edit, run: func() { w.prompt(a, "both", a.task, "Mend it.").answered(t, finished) }},
			strings.TrimSuffix(a.statusCall().Name, "status"),
		})
		if got := lastRequest(t, small).Header.Get("Outrigger-Recall"); got != "" {
			t.Errorf("our own header reached a provider: %q", got)
		}
	})
}

func TestDshRecallsAndCarriesOnInASmallerWindow(t *testing.T) {
	t.Parallel()
	big, small, w := twoSizes(t)
	w.installDsh().outgrowARoute(big, small, thrifty{guarded{
		read: dshRead, shell: dshShell, edit: dshEdit, run: func() { wantAnswer(t, w.dshTask("Mend it.", "-m", "both"), finished) },
	}, "outrigger_"})
}

func dshRead(path string) scripted.Call { return call("read", object{"file_path": path}) }

func dshEdit(path, from, to string) scripted.Call {
	return call("edit", object{"file_path": path, "old_string": from, "new_string": to})
}
