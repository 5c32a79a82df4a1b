package route_test

import (
	"testing"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/route"
)

var largeThenSmall = free("a", "", "large = {window = 100000}") + free("b", "", "small = {window = 32000}") + group("a/large", "b/small")

// shrinkable is a prompt that only the large route takes whole.
func shrinkable(least int) route.Need {
	n := patient("g")
	n.Tokens, n.Least = 60_000, least
	return n
}

func TestAPromptIsSqueezedOnlyWhenNoRouteTakesItWhole(t *testing.T) {
	for name, c := range map[string]struct {
		large []route.Result
		tried string
		room  int
	}{
		"it answers":       {[]route.Result{ok}, "a/large", 0},
		"it is back soon":  {[]route.Result{refusal(429, "", "Retry-After", "10"), ok}, "a/large a/large", 0},
		"it is back later": {[]route.Result{refusal(429, "", "Retry-After", "600")}, "a/large b/small", 28_000},
		"it is down":       {[]route.Result{refusal(500, "")}, "a/large b/small", 28_000},
	} {
		t.Run(name, func(t *testing.T) {
			within(t, largeThenSmall, func(t *testing.T, w *world) {
				w.script("a/large", c.large...)
				between(t, "the room", w.succeeds(shrinkable(5000), c.tried).Room, c.room, c.room)
			})
		})
	}
}

func TestAPromptThatCannotShrinkEnoughIsNotSqueezed(t *testing.T) {
	for _, least := range []int{0, 30_000} {
		within(t, largeThenSmall, func(_ *testing.T, w *world) {
			n := shrinkable(least)
			n.Model = "b/small"
			w.fails(n, "", llm.Overflow)
		})
	}
}
