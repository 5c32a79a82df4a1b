package route_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/route"
)

func TestAnAllowanceIsLeftBeforeItsRefusal(t *testing.T) {
	limits := pool + "\n" + `limits = [{requests = 3, per = "hour"}, {requests = 2, per = "hour", each_model = true}]`
	within(t, free("a", limits, "m", "n")+paid("b", limits, "m")+group("a/m", "a/n", "b/m"), func(t *testing.T, w *world) {
		for _, want := range []string{"a/m", "a/m", "a/n", "b/m", "b/m", "b/m'", "b/m'"} {
			w.succeeds(need("g"), want)
		}
		e := w.fails(patient("g"), "", llm.Limited, "spent its allowance")
		between(t, "RetryAfter", e.RetryAfter, time.Hour, 61*time.Minute)
		if a := w.Status().Allowances[0]; a != (route.Allowance{Route: "a", Unit: "requests", Per: "1h", Limit: 3, Reset: a.Reset}) {
			t.Errorf("got %+v", a)
		}
		time.Sleep(e.RetryAfter)
		w.succeeds(need("g"), "a/m")
	})
}

func TestWhatIsLeftFollowsTheLimitsInForce(t *testing.T) {
	const hourly, ofModel = `{requests = 1, per = "hour"}`, `{requests = 5, per = "hour", each_model = true, free_only = true}`
	within(t, free("a", "limits = ["+hourly+","+ofModel+"]", "m"), func(t *testing.T, w *world) {
		w.succeeds(need("a/m"), "a/m")
		for limits, want := range map[string]string{
			hourly + "," + ofModel:           "a 0/1; a/m 4/5; ",
			`{requests = 9, per = "hour"}`:   "a 8/9; ",
			ofModel:                          "a/m 4/5; ",
			`{requests = 9, per = "minute"}`: "",
		} {
			w.configure(free("a", "limits = ["+limits+"]", "m"))
			var got string
			for _, a := range w.Status().Allowances {
				got += fmt.Sprintf("%s %d/%d; ", a.Route, a.Left, a.Limit)
			}
			if got != want {
				t.Errorf("under %s: got %q, want %q", limits, got, want)
			}
		}
	})
}

func TestAnAllowanceResetsOnTheProvidersClock(t *testing.T) {
	within(t, free("a", `limits = [{requests = 1, per = "day", zone = "Asia/Shanghai"}]`, "m"), func(t *testing.T, w *world) {
		w.succeeds(need("a/m"), "a/m")
		between(t, "RetryAfter", w.fails(agent("a/m"), "", llm.Limited).RetryAfter, 16*time.Hour, 16*time.Hour+time.Second)
	})
}

func TestRateLimitHeadersAreHeeded(t *testing.T) {
	for _, header := range [][]string{
		{"x-ratelimit-remaining-requests", "1", "x-ratelimit-reset-requests", "15h59m60s"},
		{"x-ratelimit-remaining-tokens", "150", "x-ratelimit-reset-tokens", "16h"},
		{"x-ratelimit-remaining-requests-day", "1", "x-ratelimit-reset-requests-day", "57600.0"},
		{"x-ratelimit-remaining-tokens-minute", "150", "x-ratelimit-reset-tokens-minute", "57600"},
		{"x-ratelimit-remaining", "1", "x-ratelimit-reset", "946742400000"},
		{"anthropic-ratelimit-requests-remaining", "1", "anthropic-ratelimit-requests-reset", "2000-01-01T16:00:00Z"},
		{"anthropic-ratelimit-tokens-remaining", "150", "anthropic-ratelimit-tokens-reset", "2000-01-01T16:00:00Z"},
		{"modelscope-ratelimit-requests-remaining", "1"},
		{"modelscope-ratelimit-model-requests-remaining", "1"},
	} {
		within(t, one, func(t *testing.T, w *world) {
			w.script("a/m", withHeader(route.Result{}, header...), ok)
			w.succeeds(need("a/m"), "a/m")
			w.succeeds(need("a/m"), "a/m")
			between(t, header[0], w.fails(need("a/m"), "", llm.Limited).RetryAfter, 16*time.Hour, 16*time.Hour)
			w.skip(16 * time.Hour)
			w.succeeds(need("a/m"), "a/m")
		})
	}
}

func TestCountsAndCooldownsSurviveAKill(t *testing.T) {
	within(t, free("a", `limits = [{requests = 2, per = "day"}]`, "m")+free("b", "", "m")+free("c", "", "m")+group("a/m", "b/m", "c/m"), func(_ *testing.T, w *world) {
		w.succeeds(need("g"), "a/m")
		w.script("b/m", refusal(429, "", "Retry-After", "600"), ok)
		w.fails(need("b/m"), "b/m", llm.Limited)
		time.Sleep(time.Second)
		synctest.Wait()
		w.kill()
		w.succeeds(need("g"), "a/m")
		w.must(w.Close()) // and a clean stop loses nothing at all
		w.kill()
		w.succeeds(need("g"), "c/m")
		time.Sleep(10 * time.Minute)
		w.succeeds(need("g"), "b/m")
	})
}

// At these prices 1,000 tokens either way cost ten cents.
const dear = "m = {input_price = 100.0, output_price = 100.0}"

func costly(model string) route.Need { return route.Need{Model: model, Tokens: 1000, MaxOutput: 1000} }

func TestBudgetsHoldAcrossRestartsAndResetByTheCalendar(t *testing.T) {
	settings := paid("a", "", dear) + free("b", "", "m") + group("a/m", "b/m") + "budget = {daily = 0.3}\n[budget]\ndaily = 0.5\nmonthly = 0.7\n"
	within(t, settings, func(t *testing.T, w *world) {
		w.skip(48 * time.Hour) // into the month, whatever the local zone
		w.script("a/m", using(1000, 1000))
		w.succeeds(costly("g"), "a/m")
		time.Sleep(2 * time.Second)
		w.kill()
		w.succeeds(costly("g"), "b/m")
		w.succeeds(costly("a/m"), "a/m")
		w.fails(costly("a/m"), "", llm.Denied, "$0.1000 is left of the daily budget")
		w.skip(24 * time.Hour)
		w.succeeds(costly("g"), "a/m")
		w.fails(costly("a/m"), "", llm.Denied, "monthly budget")
		between(t, "the month's spending", w.Status().Budgets[1].Spent, 0.599, 0.601)
		w.skip(31 * 24 * time.Hour)
		w.succeeds(costly("a/m"), "a/m")
	})
}

func TestABudgetCountsRequestsUnderWay(t *testing.T) {
	within(t, paid("a", "", dear)+"[budget]\ndaily = 1.05\n", func(t *testing.T, w *world) {
		var crowd sync.WaitGroup
		for range 20 {
			crowd.Go(func() {
				n := costly("a/m")
				n.Patience = time.Minute
				_ = w.Run(t.Context(), n, func(context.Context, route.Target) route.Result { // most are refused
					time.Sleep(time.Second)
					return using(1000, 0)
				})
			})
		}
		crowd.Wait()
		between(t, "the spending", w.Status().SpentToday, 0.899, 0.901)
	})
}

func TestABudgetLowersTheOutputLimitToWhatItCanPay(t *testing.T) {
	within(t, paid("a", "", dear)+"[budget]\ndaily = 1.0\n", func(t *testing.T, w *world) {
		between(t, "the output limit", w.succeeds(route.Need{Model: "a/m", Tokens: 1000}, "a/m").MaxOutput, 8999, 9000)
	})
}

func TestAnUnknownPriceIsRefusedOnlyUnderABudget(t *testing.T) {
	within(t, paid("a", "", "m"), func(t *testing.T, w *world) {
		w.script("a/m", using(10, 10))
		w.succeeds(need("a/m"), "a/m")
		if last, err := w.ledger.Recent(t.Context(), 1); err != nil || !last[0].Unpriced {
			t.Errorf("got %+v, %v", last, err)
		}
		w.configure(paid("a", "", "m") + "[budget]\nmonthly = 100.0\n")
		w.fails(need("a/m"), "", llm.Denied, "input_price")
	})
}

func TestNoRequestIsSentThatTheKnownBalanceCannotPay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var balance atomic.Value
		balance.Store("0.3")
		settings := paid("openrouter", `key_env = "ONE"`, dear, `"m:free"`)
		w := newWorld(t, settings, transport(func(r *http.Request) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/key") {
				return page(`{"data":{"limit_remaining":` + balance.Load().(string) + `}}`)
			}
			return emptyDirectories(r)
		}))
		w.succeeds(costly("openrouter/m"), "openrouter/m")
		synctest.Wait()
		w.script("openrouter/m", using(1000, 1000))
		w.succeeds(costly("openrouter/m"), "openrouter/m")
		w.fails(costly("openrouter/m"), "", llm.Denied, "$0.1000 is left of the balance", "Top up")
		w.succeeds(costly("openrouter/m:free"), "openrouter/m:free")

		balance.Store("10")
		time.Sleep(20 * time.Second)
		n := costly("openrouter/m")
		n.Patience = time.Minute
		w.succeeds(n, "openrouter/m")
	})
}

func TestASharedGatewaysAdviceFitsWhoAsks(t *testing.T) {
	within(t, "[people.ann]\ntoken_sha256 = '"+strings.Repeat("a", 64)+"'\nbudget.daily = 0.0\n"+paid("p", "", "m")+free("team", "", "m"), func(t *testing.T, w *world) {
		ann := need("p/m")
		ann.Person = "ann"
		told := w.fails(ann, "", llm.Denied, "Ask whoever runs this gateway to set its input_price").Message
		w.script("team/m", refusal(403, told))
		if passedOn := w.fails(need("team/m"), "team/m", llm.Denied, told).Message; passedOn != "team/m was refused by the shared gateway (403: "+told+")" {
			t.Errorf("the laptop adds advice of its own: %s", passedOn)
		}
	})
}
