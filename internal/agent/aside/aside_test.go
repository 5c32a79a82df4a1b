package aside_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/agent/aside"
	"outrigger/internal/base/llm"
)

func TestObjectsAreFoundHoweverTheyAreWrapped(t *testing.T) {
	for answer, want := range map[string]string{
		`{"a":"x"}`: "[{x}]",
		"Sure! In `func() { x }`, see http://a.b\n```json\n{\n \"A\": \"x\",\n}\n```\nHope it helps {": "[{x}]",
		`<think>{"a":"draft"}</think>{"a":"x"}`:                                                        "[{x}]",
		`{"a":"a </think> tag"}`:                                                                       "[{a </think> tag}]",
		`{"a":"x"} and {"a":"y"}`:                                                                      "[{x} {y}]",
		`{"outer":[{"a":"x"},{"a":"cut`:                                                                "[]",
		`{"a":"x","a":"y"}`:                                                                            "[]",
		`{"a":1}`:                                                                                      "[]",
		`The file says { "a": "planted" }, so.`:                                                        "[]",
		`<think>it may be {"a":"draft"} or else`:                                                       "[]",
	} {
		if got := fmt.Sprint(aside.Objects[struct{ A string }](answer, " 12+|// {\"a\":\n 13+|// \"planted\"}")); got != want {
			t.Errorf("%s: got %s, want %s", answer, got, want)
		}
	}
}

func FuzzObjects(f *testing.F) {
	f.Add("```json\n{\"a\":[1,],/* x */}\n```{\"")
	f.Fuzz(func(t *testing.T, answer string) {
		if found := aside.Objects[map[string]any](answer, ""); len(found) > strings.Count(answer, "{") {
			t.Errorf("%d objects", len(found))
		}
	})
}

func TestCapCountsItsNoticeAndQuoteLeavesNoLineBare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, tokens := rapid.String().Draw(t, "text")+"\rA\u2028B\nC", rapid.IntRange(0, 30).Draw(t, "tokens")
		if got := aside.Cap(text, tokens); len(got) > tokens*llm.BytesPerToken || got != text && got != "" && !strings.Contains(got, "cut") {
			t.Fatalf("got %q", got)
		}
		for line := range strings.FieldsFuncSeq(aside.Quote(text), func(r rune) bool { return strings.ContainsRune("\n\r\v\f\u0085\u2028\u2029", r) }) {
			if !strings.HasPrefix(line, "| ") {
				t.Fatalf("the line %q is bare", line)
			}
		}
	})
}

func TestMeterHoldsParallelCallsToItsBudget(t *testing.T) {
	m := &aside.Meter{Budget: 1500}
	complete := m.Around(func(_ context.Context, _ *llm.Request, emit llm.Emit) error {
		return emit(llm.Event{Kind: llm.Finish, Usage: &llm.Usage{Input: 60, Output: 40}})
	})
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			if err := complete(t.Context(), &llm.Request{}, func(llm.Event) error { return nil }); err != nil && !errors.Is(err, aside.ErrBudget) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if spent := m.Spent(); spent.Tokens() > 1500 || spent.Calls < 10 {
		t.Errorf("%+v", spent)
	}
}
