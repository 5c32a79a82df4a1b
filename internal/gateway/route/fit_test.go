package route_test

import (
	"testing"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/route"
)

func sized(model string, tokens, maxOutput int) route.Need {
	return route.Need{Model: model, Conversation: "c", Tokens: tokens, MaxOutput: maxOutput}
}

var windows = free("a", "", "small = {window = 32000, max_output = 8000}", "large = {window = 100000}", "unknown")

func TestOnlyRoutesThatFitAreChosen(t *testing.T) {
	within(t, windows+group("a/small", "a/large"), func(t *testing.T, w *world) {
		between(t, "the output limit", w.succeeds(sized("g", 1000, 64000), "a/small").MaxOutput, 8000, 8000)
		between(t, "no output limit", w.succeeds(sized("g", 1000, 0), "a/small").MaxOutput, 0, 0)
		between(t, "what the window leaves", w.succeeds(sized("g", 80_000, 64000), "a/large").MaxOutput, 10_000, 20_000)
		w.succeeds(sized("g", 110_000, 0), "a/large") // a near miss is for the provider to judge
		e := w.fails(sized("g", 130_000, 0), "", llm.Overflow, "130000 tokens; it takes 100000", "Compact")
		if e.Tokens != 130_000 || e.Window != 100_000 {
			t.Errorf("got %+v", e)
		}
	})
}

func TestALocalServerIsNeverSentWhatItWouldCutShort(t *testing.T) {
	within(t, free("ollama", "", "m = {window = 4096}"), func(_ *testing.T, w *world) {
		w.succeeds(sized("ollama/m", 4000, 0), "ollama/m")
		w.fails(sized("ollama/m", 4200, 0), "", llm.Overflow)
	})
}

func TestReportedUsageCalibratesTheEstimate(t *testing.T) {
	within(t, windows+group("a/small", "a/large"), func(_ *testing.T, w *world) {
		w.script("a/small", using(20_000, 1))
		w.succeeds(sized("g", 10_000, 0), "a/small")
		other := sized("g", 16_000, 0)
		other.Conversation = "other"
		w.succeeds(other, "a/small")
		w.succeeds(sized("g", 16_000, 0), "a/large")
		w.succeeds(sized("g", 90_000, 0), "a/large") // a wrong scale can never lock a conversation out
	})
}

func TestAnOverflowReachesTheClientAsOneWithItsFigures(t *testing.T) {
	within(t, windows, func(t *testing.T, w *world) {
		w.script("a/unknown", refusal(400, `{"error":{"code":"context_length_exceeded","message":"This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."}}`), ok)
		n := agent("a/unknown")
		if e := w.fails(n, "a/unknown", llm.Overflow); e.Tokens != 9000 || e.Window != 8192 || e.RetryAfter != 0 {
			t.Errorf("got %+v", e)
		}
		w.succeeds(n, "a/unknown") // the compacted conversation meets no cooldown
	})
}

func TestAnOverflowMovesToALargerRouteAndTeachesTheWindow(t *testing.T) {
	within(t, windows+group("a/unknown", "a/small", "a/large"), func(_ *testing.T, w *world) {
		w.script("a/unknown", refusal(400, `{"error":{"message":"prompt is too long: 45000 tokens > 40000 maximum"}}`), ok)
		w.succeeds(sized("g", 25_000, 0), "a/unknown a/large")
		fresh := route.Need{Model: "g", Tokens: 45_000}
		w.succeeds(fresh, "a/large")
		w.succeeds(route.Need{Model: "a/unknown", Tokens: 90_000}, "a/unknown") // it may have been restarted larger
		time.Sleep(time.Hour)
		w.succeeds(fresh, "a/unknown")
	})
}

func TestAnOverflowWithoutFiguresDoesNotShortenReplies(t *testing.T) {
	within(t, windows+group("a/unknown", "a/large"), func(t *testing.T, w *world) {
		w.script("a/unknown", refusal(413, ""), ok)
		w.succeeds(route.Need{Model: "g", Tokens: 9000, MaxOutput: 32000}, "a/unknown a/large")
		w.succeeds(route.Need{Model: "g", Tokens: 9500}, "a/large")
		between(t, "the output limit", w.succeeds(route.Need{Model: "g", Tokens: 8000, MaxOutput: 32000}, "a/unknown").MaxOutput, 32000, 32000)
	})
}

func TestAnOverflowCausedByTheOutputLimitIsRetriedLower(t *testing.T) {
	within(t, windows, func(t *testing.T, w *world) {
		w.script("a/unknown", refusal(400, `{"message":"This model's maximum context length is 32768 tokens. However, you requested 40000 tokens (8000 in the messages, 32000 in the completion)."}`), ok)
		between(t, "the output limit", w.succeeds(sized("a/unknown", 7000, 32000), "a/unknown a/unknown").MaxOutput, 20_000, 32768-8000)
	})
}

func TestATokenAllowanceBoundsARequest(t *testing.T) {
	within(t, free("groq", `key_env = "ONE"`, "m = {window = 131072}")+free("b", "", "m")+group("groq/m", "b/m"), func(t *testing.T, w *world) {
		w.succeeds(route.Need{Model: "g", Tokens: 20_000}, "b/m")
		w.fails(route.Need{Model: "groq/m", Tokens: 20_000}, "", llm.Overflow, "8000", "token allowance")
		w.script("groq/m", using(3000, 2500))
		n := route.Need{Model: "g", Tokens: 3000, MaxOutput: 32000}
		between(t, "the output limit", w.succeeds(n, "groq/m").MaxOutput, 4000, 5000)
		w.succeeds(n, "b/m") // the reply's tokens counted too
		time.Sleep(62 * time.Second)
		w.succeeds(n, "groq/m")
	})
}
