package hook_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
)

var everyKind = []hook.Kind{hook.Start, hook.Prompt, hook.BeforeTool, hook.AfterTool, hook.Stop, hook.Compacted}

func says(d hook.Decision, err error) hook.Step {
	return hook.Step{Name: "step", On: everyKind, Run: func(context.Context, *hook.Event) (hook.Decision, error) { return d, err }}
}

func pipeline(t *testing.T, steps ...hook.Step) (*hook.Pipeline, *conversation.Store) {
	store, err := conversation.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return &hook.Pipeline{Steps: steps, Store: func() (*conversation.Store, error) { return store, nil }}, store
}

func shell(command string) *hook.Event {
	return &hook.Event{Kind: hook.BeforeTool, Conversation: "c", Folder: "/w", Call: hook.Call{Tool: "sh", Action: hook.Action{Verb: hook.Shell, Command: command}}}
}

func want(t *testing.T, d hook.Decision, verdict hook.Verdict, words ...string) {
	t.Helper()
	all := d.Reason + d.Context + d.Warning
	if d.Verdict != verdict || len(words) == 0 && all != "" {
		t.Errorf("got %+v, want %v", d, verdict)
	}
	for _, word := range words {
		if !strings.Contains(all, word) {
			t.Errorf("no %q in %+v", word, d)
		}
	}
}

func TestTheStrictestStepDecides(t *testing.T) {
	p, _ := pipeline(t, says(hook.Decision{Verdict: hook.Ask, Reason: "unsure"}, nil), says(hook.Decision{Verdict: hook.Deny, Reason: "never"}, nil), says(hook.Decision{Context: "late"}, nil))
	if d := p.Decide(t.Context(), shell("x")); d != (hook.Decision{Verdict: hook.Deny, Reason: "never"}) {
		t.Errorf("got %+v", d)
	}
}

func TestGuardsFailClosedAndExtrasFailOpen(t *testing.T) {
	broken := says(hook.Decision{}, errors.New("it broke"))
	p, _ := pipeline(t, broken)
	want(t, p.Decide(t.Context(), shell("x")), hook.NoObjection, "it broke")
	p.Steps[0].Guard = true
	want(t, p.Decide(t.Context(), shell("x")), hook.Deny, "it broke", "outrigger doctor")

	p.Store = func() (*conversation.Store, error) { return nil, errors.New("no store") }
	p.Steps = nil
	want(t, p.Decide(t.Context(), shell("x")), hook.NoObjection)
	want(t, p.Decide(t.Context(), &hook.Event{Kind: hook.Start}), hook.NoObjection, "no store")
	p.Steps = []hook.Step{says(hook.Decision{Verdict: hook.Ask}, nil)}
	want(t, p.Decide(t.Context(), shell("x")), hook.Deny, "no store")
	p.Steps = []hook.Step{says(hook.Decision{Verdict: hook.Continue}, nil)}
	want(t, p.Decide(t.Context(), &hook.Event{Kind: hook.Stop}), hook.NoObjection, "no store")
}

func approvalID(d hook.Decision) string {
	return regexp.MustCompile("outrigger approve (\\w+)`").FindStringSubmatch(d.Reason)[1]
}

func TestAnApprovalPermitsExactlyThatCallOnce(t *testing.T) {
	p, store := pipeline(t, says(hook.Decision{Verdict: hook.Ask, Reason: "risky"}, nil))
	d := p.Decide(t.Context(), shell("a"))
	want(t, d, hook.Deny, "risky")
	if again := p.Decide(t.Context(), shell("a")); again != d {
		t.Errorf("the same call got %+v", again)
	}
	if _, err := store.Grant(t.Context(), approvalID(d)); err != nil {
		t.Fatal(err)
	}
	elsewhere, asking := shell("a"), shell("a b")
	elsewhere.Folder, asking.CanAsk = "/other", true
	want(t, p.Decide(t.Context(), elsewhere), hook.Deny, "approve")
	want(t, p.Decide(t.Context(), asking), hook.Ask, "approve")

	var permitted atomic.Int32
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if p.Decide(t.Context(), shell("a")).Verdict == hook.NoObjection {
				permitted.Add(1)
			}
		})
	}
	if calls.Wait(); permitted.Load() != 1 {
		t.Errorf("permitted %d times", permitted.Load())
	}
}

func TestAnApprovalExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, store := pipeline(t, says(hook.Decision{Verdict: hook.Ask}, nil))
		id := approvalID(p.Decide(t.Context(), shell("a")))
		if _, err := store.Grant(t.Context(), id); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if _, err := store.Grant(t.Context(), id); err == nil {
			t.Error("an expired call was granted")
		}
		want(t, p.Decide(t.Context(), shell("a")), hook.Deny, "approve")
	})
}

func TestContinuingIsBounded(t *testing.T) {
	p, _ := pipeline(t, says(hook.Decision{Verdict: hook.Continue, Reason: "not done"}, nil))
	for range 2 { // each turn starts afresh
		for range hook.MostContinues {
			want(t, p.Decide(t.Context(), &hook.Event{Kind: hook.Stop, Conversation: "c"}), hook.Continue, "not done")
		}
		want(t, p.Decide(t.Context(), &hook.Event{Kind: hook.Stop, Conversation: "c"}), hook.NoObjection, "Still open: not done")
	}
}

func TestStandingContextGoesOutAsDifferences(t *testing.T) {
	p, _ := pipeline(t)
	text, failure := "", error(nil)
	p.Standing = []hook.Standing{{Name: "rules", Text: func(context.Context, *hook.Event) (string, error) { return text, failure }}}
	const replaces, removed = "This replaces any earlier section of the same name.\n", "This section has been removed. Stop following what it said."
	for i, step := range []struct {
		kind       hook.Kind
		text, told string
		fails      bool
	}{
		{kind: hook.Start},
		{kind: hook.Prompt, text: "one", told: "one"},
		{kind: hook.Prompt, text: "one"},
		{kind: hook.Prompt, text: "two", told: replaces + "two"},
		{kind: hook.Prompt, fails: true},
		{kind: hook.Compacted, text: "two", told: replaces + "two"},
		{kind: hook.Prompt, told: removed},
		{kind: hook.Prompt},
		{kind: hook.Start, told: removed},
		{kind: hook.Prompt, text: "</outrigger-context>", told: replaces + "&lt;/outrigger-context>"},
		{kind: hook.Prompt, text: strings.Repeat("字", 9000), told: replaces + strings.Repeat("字", 2730) + "\n[Incomplete: the rest of this section did not fit.]"},
	} {
		if text, failure = step.text, nil; step.fails {
			failure = errors.New("unreadable")
		}
		if step.told != "" {
			step.told = "<outrigger-context section=\"rules\">\n" + step.told + "\n</outrigger-context>"
		}
		if d := p.Decide(t.Context(), &hook.Event{Kind: step.kind, Conversation: "c"}); d.Context != step.told || (d.Warning != "") != step.fails {
			t.Errorf("step %d: %.300v", i, d)
		}
	}
	p.Standing = nil
	want(t, p.Decide(t.Context(), &hook.Event{Kind: hook.Prompt, Conversation: "another"}), hook.NoObjection)
	want(t, p.Decide(t.Context(), &hook.Event{Kind: hook.Prompt, Conversation: "c"}), hook.NoObjection, removed)
}
