package trim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/condense"
	"outrigger/internal/gateway/recall"
)

// A talk is an agent's conversation through a trimmer.
type talk struct {
	t        rapid.TB
	store    *recall.Store
	trimmer  *Trimmer
	settings *config.Settings
	route    Route
	req      llm.Request
}

func openStore(t *testing.T) *recall.Store {
	store, err := recall.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

var talks int

func newTalk(t rapid.TB, store *recall.Store) *talk {
	talks++
	k := &talk{t: t, store: store, settings: config.Default(), route: Route{Name: "a/m", Prices: Usual, Window: 100_000}}
	k.req = llm.Request{Conversation: fmt.Sprint(talks), Tools: []llm.Tool{{Name: "mcp__x__outrigger_recall"}}}
	k.say(llm.System, source("system", 20))
	k.say(llm.User, source("task", 20))
	k.restart()
	return k
}

func (k *talk) restart() {
	k.trimmer = New(func() (*recall.Store, error) { return k.store, nil }, []byte("key"))
}

func (k *talk) must(err error) {
	if k.t.Helper(); err != nil {
		k.t.Fatal(err)
	}
}

func source(name string, functions int) (text string) {
	for i := range functions {
		text += fmt.Sprintf("func %s%d() {\n%s}\n", name, i, strings.Repeat(fmt.Sprintf("\tuse(%q, %d, \"<é\\n>\")\n", name, i), 8))
	}
	return text
}

func (k *talk) say(role llm.Role, text string) {
	k.req.Messages = append(slices.Clip(k.req.Messages), llm.Message{Role: role, Parts: []llm.Part{{Text: rawjson.Quote(text)}}})
}

func (k *talk) call(tool string, arguments map[string]string, result string) {
	encoded, err := json.Marshal(arguments, json.Deterministic(true))
	k.must(err)
	k.req.Messages = append(slices.Clip(k.req.Messages), // every call has one id, as with some providers
		llm.Message{Role: llm.Assistant, Parts: []llm.Part{
			{Kind: llm.ReasoningPart, Text: llm.Text(strings.Repeat("hm ", 70)), Seal: llm.Seal{Kind: llm.Signature, Data: "s"}},
			{Kind: llm.CallPart, ID: "0", Name: tool, Text: rawjson.Quote(string(encoded))},
		}},
		llm.Message{Parts: []llm.Part{{Kind: llm.ResultPart, ID: "0", Parts: []llm.Part{{Text: rawjson.Quote(result)}}}}})
}

func (k *talk) read(name string, functions int) {
	k.call("Read", map[string]string{"file_path": "/p/" + name + ".go"}, source(name, functions))
}

func (k *talk) run(n int) {
	k.call("Bash", map[string]string{"command": "make"}, fmt.Sprint("built ", n))
}

func (k *talk) try() Trimmed {
	trimmed, err := k.trimmer.For(context.Background(), &k.req, k.settings, k.route)
	k.must(err)
	return trimmed
}

func (k *talk) send() Trimmed {
	trimmed := k.try()
	k.must(trimmed.Accepted(context.Background()))
	return trimmed
}

func (t Trimmed) text() (all string) {
	for _, m := range t.Request.Messages {
		for _, p := range m.Parts {
			for _, p := range append(slices.Clip(p.Parts), p) {
				all += p.Text.Plain() + "\n"
			}
		}
	}
	return all
}

func TestAnyConversationOnlyGrowsBetweenRewritesAndCanBeRecalled(t *testing.T) {
	store := openStore(t)
	rapid.Check(t, func(t *rapid.T) {
		k, file := newTalk(t, store), rapid.SampledFrom([]string{"a", "b", "c", "d"})
		k.route.Window = 30_000
		last := k.send()
		for turn := range rapid.IntRange(1, 25).Draw(t, "turns") {
			switch name := file.Draw(t, "file"); rapid.IntRange(0, 7).Draw(t, "step") {
			case 0, 1:
				k.read(name, rapid.IntRange(1, 60).Draw(t, "size"))
			case 2:
				k.call("Write", map[string]string{"file_path": name + ".go", "content": source(name, 30)}, source(name, 10))
			case 3:
				k.call("Edit", map[string]string{"file_path": name + ".go", "old_string": source(name, 3), "new_string": source("new", 3)}, "ok")
			case 4:
				k.call("Bash", map[string]string{"command": "go test"}, strings.Repeat("--- PASS: T\n", 90)+source(fmt.Sprint("log", turn), 40))
			case 5:
				k.say(llm.Assistant, "Done with "+name+".go.")
				k.say(llm.User, source(name, 5))
			case 6:
				k.restart()
			}
			k.route.Room = rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 6000}).Draw(t, "room")
			before := fmt.Sprint(k.req.Messages)
			next := k.send()
			if sent := last.Request.Messages; next.Rewrite == "" && !cmp.Equal(sent, next.Request.Messages[:len(sent)]) {
				t.Fatalf("what was sent has changed: %s", cmp.Diff(sent, next.Request.Messages[:len(sent)]))
			}
			if last = next; fmt.Sprint(k.req.Messages) != before {
				t.Fatal("the client's request was changed")
			}
		}
		k.checkNothingIsLost(last)
	})
}

func (k *talk) checkNothingIsLost(t Trimmed) {
	recalled := func(shown, original string) {
		if shown, _, _ = strings.Cut(shown, "\n\n[Outrigger: "); shown == original {
			return
		}
		match := condense.Marker().FindStringSubmatch(shown)
		if match == nil {
			k.t.Fatalf("there is no marker in %q", shown)
		}
		if got, err := k.store.Original(context.Background(), match[1]); got != original {
			k.t.Fatalf("%s gives %q and %v", match[0], got, err)
		}
	}
	for m, message := range k.req.Messages {
		for i, p := range message.Parts {
			switch shown := t.Request.Messages[m].Parts[i]; {
			case p.Kind == llm.ResultPart:
				recalled(shown.Parts[0].Text.Plain(), p.Parts[0].Text.Plain())
			case p.Kind == llm.CallPart:
				var before, after map[string]string
				k.must(json.Unmarshal([]byte(p.Text.Plain()), &before))
				k.must(json.Unmarshal([]byte(shown.Text.Plain()), &after))
				for name := range before {
					recalled(after[name], before[name])
				}
			case !cmp.Equal(p, shown):
				k.t.Fatalf("%q was changed", p.Text)
			}
		}
	}
}

func TestOldReadsGoWhenThatPaysAndTheWorkingSetStays(t *testing.T) {
	for name, c := range map[string]struct {
		prices   Prices
		rewrites bool
	}{"usual": {Usual, true}, "a cache that is nearly free": {Prices{Write: 1, Read: 0.001}, false}} {
		k := newTalk(t, openStore(t))
		k.route.Prices = c.prices
		k.read("old", 200)
		k.read("hot", 20)
		var rewrites []int
		var last Trimmed
		for turn := range 30 {
			k.call("Edit", map[string]string{"file_path": "/p/hot.go", "old_string": "x", "new_string": source(fmt.Sprint("n", turn), 1)}, "ok")
			if last = k.send(); last.Rewrite != "" {
				rewrites = append(rewrites, turn)
			}
		}
		if text := last.text(); !strings.Contains(text, source("hot", 20)) || strings.Contains(text, `use("old"`) == c.rewrites || len(rewrites) > 2 {
			t.Errorf("%s: after rewrites at %v, it is %d bytes", name, rewrites, len(text))
		}
	}
}

func TestAColdCacheIsClearedForNothingOnceItsRouteAccepts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTalk(t, openStore(t))
		k.route.Prices.Read = 0.001
		k.read("old", 200)
		k.read("other", 100)
		for turn := range 9 {
			k.run(turn)
			k.send()
		}
		warm := k.send().text()
		k.route.Name = "b/m"
		if refused := k.try(); refused.Rewrite != Cold || !strings.Contains(refused.text(), "func old199() {\n[lines 1992-2000 hidden") {
			t.Errorf("another route is sent, as %q: %s", refused.Rewrite, refused.text())
		}
		if k.route.Name = "a/m"; k.send().text() != warm {
			t.Error("a route that failed has cost the first its cache")
		}
		time.Sleep(2 * time.Hour)
		k.restart()
		if cold := k.send(); cold.Rewrite != Cold || len(cold.text()) > len(warm)*2/3 {
			t.Errorf("after two hours, %d bytes are sent as %q", len(cold.text()), cold.Rewrite)
		}
	})
}

func TestWhatAPointerReferredToIsShownAgainWhenItGoes(t *testing.T) {
	k := newTalk(t, openStore(t))
	k.call("Bash", map[string]string{"command": "print"}, source("same", 50))
	for turn := range 5 {
		k.run(turn)
	}
	k.read("same", 50)
	if text := k.trimmedOnce(func() { k.settings.Context.ClearOld = false }); !strings.Contains(text, "as shown earlier") {
		t.Fatal("nothing points")
	}
	k.route.Name = "b/m"
	if text := k.trimmedOnce(func() { k.settings.Context.ClearOld = true }); strings.Contains(text, "as shown earlier") || !strings.Contains(text, source("same", 50)) {
		t.Errorf("the read is now: %s", text)
	}
}

func (k *talk) trimmedOnce(setting func()) string {
	setting()
	return k.send().text()
}

func TestSomeThingsAreNeverShortened(t *testing.T) {
	k, log := newTalk(t, openStore(t)), strings.Repeat("--- PASS: TestSomething\n", 50)
	k.call("outrigger_recall", nil, log+"recalled")
	k.call("Skill", nil, log+"skill")
	k.call("Bash", nil, "<system-reminder>"+log+"the user says")
	k.call("Write", map[string]string{"path": "a.go", "content": strings.Repeat("signed ", 99)}, "ok")
	k.req.Messages[len(k.req.Messages)-2].Parts[1].Seal = llm.Seal{Kind: llm.Thought, Data: "s"}
	k.call("Write", map[string]string{"path": "b.go", "content": strings.Repeat("signed before ", 99)}, "ok")
	k.req.Messages[len(k.req.Messages)-2].Parts[0].Seal.Kind = llm.Thought
	for turn := range 300 {
		k.run(turn)
	}
	if got := k.send(); !cmp.Equal(got.Request.Messages[:12], k.req.Messages[:12]) {
		t.Error(cmp.Diff(k.req.Messages[:12], got.Request.Messages[:12]))
	}
	for _, req := range []llm.Request{{}, {Tools: []llm.Tool{{Name: "recall"}}, Recall: llm.RecallLater}} {
		if Applies(&req, k.settings) {
			t.Errorf("%+v has no way back", req)
		}
	}
}

func TestARequestIsMadeToFit(t *testing.T) {
	k := newTalk(t, openStore(t))
	k.read("a", 300)
	k.call("Bash", nil, source("out", 300)+"Exit code 2")
	tokens, least, err := k.trimmer.Size(t.Context(), &k.req, k.settings)
	k.must(err)
	k.route.Room = least + 1000
	got := k.send()
	if size := got.Request.Tokens(); tokens < 30_000 || size > k.route.Room || !strings.Contains(got.text(), "func out0") || !strings.Contains(got.text(), "Exit code 2") {
		t.Errorf("%d tokens became %d, with room for %d", tokens, size, k.route.Room)
	}
	k.checkNothingIsLost(got)
}

func TestTheModelSeesAndSteersItsBudget(t *testing.T) {
	k := newTalk(t, openStore(t))
	k.route.Window = 40_000
	k.read("a", 280)
	k.send()
	k.call("Write", map[string]string{"file_path": "b.go", "content": source("b", 100)}, "ok")
	if text := k.send().text(); strings.Count(text, "[Outrigger: ") != 2 || !strings.Contains(text, "over 50% full") || !strings.Contains(text, "ok\n\n[Outrigger: the context is over 70% full") {
		t.Errorf("it is told %q", text[len(text)-200:])
	}
	k.trimmer.Counted(k.req.Conversation, 30_000)
	for _, c := range []struct {
		Order
		want string
	}{
		{Order{Action: "budget"}, "30000 tokens, as the provider counted them. That is 75% of its window of 40000"},
		{Order{Action: "prompt"}, "\n  calls and results: 2"},
		{Order{Action: "prompt"}, "\n    turn 1 Read a.go: "},
		{Order{Action: "snip", From: 1, To: 3}, "would be parted from it"},
		{Order{Action: "compact", From: 1, To: 2, Summary: "Read a.go and c.go, which has `a279` and `zebra`."}, "leaves out: b.go. Names that the history lacks: c.go, zebra"},
		{Order{Action: "compact", From: 2, To: 2, Summary: "Wrote b.go."}, "Turns 2-2 are hidden"},
		{Order{Action: "snip", From: 1, To: 1}, "repays its cache miss in 0 requests"},
	} {
		if said, err := k.trimmer.Steer(t.Context(), k.req.Conversation, c.Order); !strings.Contains(fmt.Sprint(said, err), c.want) {
			t.Errorf("%+v gives %q and %v", c.Order, said, err)
		}
	}
	k.restart()
	k.run(0)
	if got := k.send(); got.Request.Tokens() > 5000 || !strings.Contains(got.text(), "under 30% full") {
		t.Errorf("after both, there are %d tokens", got.Request.Tokens())
	}
}

func TestRepeatedCallsAreWarnedOfAndThenStopped(t *testing.T) {
	for name, c := range map[string]struct {
		step          func(k *talk, turn int)
		warned, stops int
	}{
		"the same":   {func(k *talk, _ int) { k.run(0) }, 3, 8},
		"a cycle":    {func(k *talk, turn int) { k.run(turn % 2) }, 6, 16},
		"progress":   {(*talk).run, 0, 0},
		"polling":    {func(k *talk, _ int) { k.call("Bash", map[string]string{"command": "sleep 5; curl x"}, "down") }, 0, 0},
		"a job":      {func(k *talk, _ int) { k.call("job_output", nil, "running") }, 0, 0},
		"a script":   {func(k *talk, _ int) { k.call("Bash", map[string]string{"command": "python -c time.sleep(5)"}, "") }, 0, 0},
		"when asked": {func(k *talk, _ int) { k.say(llm.User, "Again."); k.run(0) }, 0, 0},
	} {
		k, warned, stops := newTalk(t, openStore(t)), 0, 0
		for turn := 1; turn <= 30 && stops == 0; turn++ {
			c.step(k, turn)
			if _, _, err := k.trimmer.Size(t.Context(), &k.req, k.settings); err != nil {
				stops = turn
			} else if strings.Contains(k.send().text(), LoopGuidance) && warned == 0 {
				warned = turn
			}
		}
		k.say(llm.User, "Try another way.")
		if _, _, err := k.trimmer.Size(t.Context(), &k.req, k.settings); warned != c.warned || stops != c.stops || err != nil {
			t.Errorf("%s: warned at %d, stopped at %d, and then %v", name, warned, stops, err)
		}
	}
}
