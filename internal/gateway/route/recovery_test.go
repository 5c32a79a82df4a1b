package route_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/wire"
)

var (
	one   = free("a", `key_env = "ONE"`, "m")
	two   = one + free("b", "", "m") + group("a/m", "b/m")
	stall = route.Result{Err: wire.ErrStalled}
)

func TestOneStrayFailureNeverLocksTheOnlyRoute(t *testing.T) {
	for _, status := range []int{404, 500} {
		within(t, one, func(_ *testing.T, w *world) {
			w.script("a/m", refusal(status, ""), ok)
			w.succeeds(need("a/m"), "a/m a/m")
		})
	}
	within(t, one, func(t *testing.T, w *world) {
		w.script("a/m", refusal(404, ""))
		w.fails(patient("a/m"), "a/m a/m", llm.NotFound, "outrigger models")
		w.script("a/m", refusal(500, "boom"))
		e := w.fails(patient("a/m"), "a/m a/m a/m", llm.Unavailable, "500: boom")
		between(t, "RetryAfter", e.RetryAfter, time.Second, 5*time.Second)
		w.script("a/m", ok)
		w.succeeds(need("a/m"), "a/m")
		if s := w.Status(); len(s.Cooldowns) > 0 {
			t.Errorf("a success left %+v", s.Cooldowns)
		}
	})
}

func TestCooldownsGrowOnRepeatsButNotWithACrowd(t *testing.T) {
	within(t, two, func(t *testing.T, w *world) {
		w.script("a/m", refusal(503, ""))
		var crowd sync.WaitGroup
		for range 10 {
			crowd.Go(func() {
				w.must(w.Run(t.Context(), need("g"), func(ctx context.Context, target route.Target) route.Result {
					if target.Provider.Name == "a" {
						time.Sleep(time.Second)
					}
					return w.try(ctx, target)
				}))
			})
		}
		crowd.Wait()
		for _, want := range []time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second} {
			between(t, "the cooldown", time.Until(w.Status().Cooldowns[0].Until), want, want)
			w.succeeds(need("g"), "b/m")
			time.Sleep(want)
			w.succeeds(need("g"), "a/m b/m")
		}
	})
}

func TestAProviderThatFailsOnModelAfterModelYieldsToOthers(t *testing.T) {
	within(t, free("a", "", "m1", "m2", "m3", "m4")+free("b", "", "m")+group("a/m1", "a/m2", "a/m3", "a/m4", "b/m"), func(_ *testing.T, w *world) {
		for _, name := range []string{"a/m1", "a/m2", "a/m3"} {
			w.script(name, stall)
		}
		w.succeeds(need("g"), "a/m1 a/m2 a/m3 b/m")
		w.script("b/m", refusal(429, ""))
		w.succeeds(need("g"), "b/m a/m4")
	})
}

func TestClientsLeavingNeverCountAgainstARoute(t *testing.T) {
	within(t, two, func(t *testing.T, w *world) {
		w.script("a/m", route.Result{Err: fmt.Errorf("writing: %w", context.Canceled), Started: true, Usage: llm.Usage{Output: 7}})
		for range 10 {
			if err := w.ask(need("g"), "a/m"); !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
		}
		last, err := w.ledger.Recent(t.Context(), 1)
		if err != nil || last[0].Outcome != "cancelled" || last[0].Usage.Output != 7 || len(w.Status().Cooldowns) > 0 {
			t.Errorf("got %+v, %v, %+v", last, err, w.Status())
		}
	})
}

func TestAnAbsurdRetryAfterFailsOverAndIsProbedAgain(t *testing.T) {
	within(t, two, func(t *testing.T, w *world) {
		w.script("a/m", refusal(429, "", "Retry-After", "200000"))
		start := time.Now()
		w.succeeds(patient("g"), "a/m b/m")
		w.script("b/m", refusal(429, "", "Retry-After", "120"))
		e := w.fails(patient("g"), "b/m", llm.Limited, "a/m is rate limited", "b/m is rate limited", "Try again at")
		between(t, "RetryAfter", e.RetryAfter, 2*time.Minute, 2*time.Minute)
		between(t, "the time taken", time.Since(start), 0, 0)

		w.script("b/m", ok)
		time.Sleep(15 * time.Minute)
		w.succeeds(need("g"), "a/m b/m")
		w.script("a/m", ok)
		time.Sleep(30 * time.Minute)
		w.succeeds(need("g"), "a/m")
	})
}

func TestOnlyAnAgentWaitsOutRateLimitsForLong(t *testing.T) {
	within(t, one, func(t *testing.T, w *world) {
		limited := refusal(429, "", "Retry-After", "7")
		w.script("a/m", limited)
		between(t, "RetryAfter", w.fails(patient("a/m"), "a/m a/m a/m", llm.Limited).RetryAfter, 7*time.Second, 7*time.Second)
		w.script("a/m", limited, limited, limited, limited, refusal(500, ""), stall, ok)
		w.succeeds(agent("a/m"), "a/m a/m a/m a/m a/m a/m a/m")

		w.script("a/m", refusal(429, "", "Retry-After", "0"))
		w.targets = nil
		start := time.Now()
		if w.Run(t.Context(), agent("a/m"), w.try) == nil {
			t.Fatal("it succeeded")
		}
		between(t, "the time taken", time.Since(start), 69*time.Minute, 70*time.Minute)
		between(t, "attempts, although told to return at once", len(w.targets), 10, 130)
	})
}

func TestADeadServerIsReportedToAnAgentWithinAMinuteOrSo(t *testing.T) {
	within(t, free("a", `limits = [{requests = 3, per = "day"}]`, "m"), func(t *testing.T, w *world) {
		w.script("a/m", route.Result{Err: &net.OpError{Op: "dial", Err: errors.New("connection refused")}})
		start := time.Now()
		// What never arrived uses no allowance.
		w.fails(agent("a/m"), strings.TrimSpace(strings.Repeat("a/m ", 8)), llm.Unavailable, "connection refused", "provider test a")
		between(t, "the time taken", time.Since(start), 20*time.Second, 90*time.Second)
	})
}

func TestAStallIsNotRepeatedForSomeoneWhoIsWaiting(t *testing.T) {
	within(t, free("a", pool, "m"), func(_ *testing.T, w *world) {
		w.script("a/m", stall, ok)
		w.fails(patient("a/m"), "a/m", llm.Unavailable, "went silent", "[timeouts]")
		w.succeeds(patient("a/m"), "a/m")
	})
}

func TestNothingIsRetriedOnceOutputHasBegun(t *testing.T) {
	within(t, two, func(_ *testing.T, w *world) {
		w.script("a/m", route.Result{Err: wire.ErrTruncated, Started: true})
		w.fails(agent("g"), "a/m", llm.Unavailable, "incomplete")
		w.succeeds(agent("g"), "b/m")
	})
}

func TestASuspendedAccountIsNeverRetriedUntilTheUserActs(t *testing.T) {
	within(t, one, func(_ *testing.T, w *world) {
		w.script("a/m", refusal(403, `{"error":"Your account has been suspended."}`), ok)
		w.fails(agent("a/m"), "a/m", llm.Denied, "suspended")
		w.skip(400 * 24 * time.Hour)
		w.kill()
		w.fails(agent("a/other"), "", llm.Denied, "suspended", "provider test a")
		w.Forget("a")
		w.succeeds(agent("a/m"), "a/m")
	})
}

func TestAProvidersRefusalOfItsKeyIsNotOurs(t *testing.T) {
	within(t, one, func(t *testing.T, w *world) {
		w.script("a/m", refusal(401, `{"error":{"message":"\u001b[2Jbad key first-dummy-key`+strings.Repeat(" and more", 500)+`"}}`), ok)
		e := w.fails(agent("a/m"), "a/m", llm.Denied, "401", "provider add a")
		if strings.Contains(e.Message, "dummy") || strings.Contains(e.Message, "\x1b") || len(e.Message) > 700 {
			t.Errorf("unsafe to show: %q", e.Message)
		}
		w.succeeds(agent("a/m"), "a/m")
	})
}

func TestARefusedSignatureIsRetriedOnceWithout(t *testing.T) {
	within(t, one, func(t *testing.T, w *world) {
		refused := refusal(400, `{"error":{"message":"messages.1.content.0: Invalid signature in thinking block"}}`)
		n := agent("a/m")
		n.Sealed = true
		w.script("a/m", refused)
		w.fails(n, "a/m a/m", llm.Invalid, "Invalid signature")
		w.script("a/m", refused, ok)
		if !w.succeeds(n, "a/m a/m").Unsealed || w.targets[0].Unsealed || !w.succeeds(n, "a/m").Unsealed {
			t.Error("signatures were not dropped from the refusal on")
		}
		if n.Tokens--; w.succeeds(n, "a/m").Unsealed {
			t.Error("signatures were still dropped after compaction")
		}
	})
}

func TestAWrongRequestTriesACoupleOfOtherRoutes(t *testing.T) {
	within(t, free("a", pool, "m1", "m2", "m3", "m4"), func(t *testing.T, w *world) {
		wrong := refusal(400, `{"error":{"message":"tool names must be unique"}}`)
		w.script("a/m1", wrong)
		w.succeeds(agent("auto"), "a/m1 a/m2")
		for _, name := range []string{"a/m2", "a/m3", "a/m4"} {
			w.script(name, wrong)
		}
		w.fails(agent("auto"), "a/m2 a/m1 a/m3", llm.Invalid, "tool names must be unique")
		wrong.Adapted = true
		w.script("a/m1", wrong, wrong, wrong, wrong, ok)
		w.succeeds(need("a/m1"), "a/m1 a/m1 a/m1 a/m1 a/m1")
		if s := w.Status(); len(s.Cooldowns) > 0 {
			t.Errorf("the request's fault cooled %+v", s.Cooldowns)
		}
	})
}

func TestPoolsRotateButNeverStretchAFreeAllowance(t *testing.T) {
	within(t, free("a", pool, "m", "n")+paid("b", pool, "m", "gratis = {input_price = 0.0, output_price = 0.0}")+group("a/m", "a/n", "b/m"), func(_ *testing.T, w *world) {
		for _, status := range []int{500, 429, 401, 402} {
			w.script("a/m", refusal(status, ""), ok)
			w.succeeds(need("a/m"), "a/m a/m'")
			w.Forget("a")
		}
		spent := refusal(429, `{"error":{"message":"Rate limit exceeded: free-models-per-day"}}`)
		w.script("a/m", spent)
		w.script("b/m", spent, refusal(402, ""))
		w.fails(need("g"), "a/m b/m b/m'", llm.Limited)
		w.succeeds(need("b/gratis"), "b/gratis")
	})
}

func TestWaitersReturnOneFirstAndThenTheRest(t *testing.T) {
	within(t, one, func(t *testing.T, w *world) {
		limited := refusal(429, "", "Retry-After", "60")
		w.script("a/m", limited, limited, ok)
		w.fails(need("a/m"), "a/m", llm.Limited)
		w.targets = nil
		var crowd sync.WaitGroup
		for range 50 {
			crowd.Go(func() {
				w.must(w.Run(t.Context(), agent("a/m"), func(ctx context.Context, target route.Target) route.Result {
					res := w.try(ctx, target)
					time.Sleep(100 * time.Millisecond)
					return res
				}))
			})
		}
		time.Sleep(90 * time.Second)
		synctest.Wait()
		between(t, "waiting requests", len(w.Status().Waiting), 50, 50)
		w.mu.Lock()
		between(t, "attempts that met the second refusal", len(w.targets), 1, 1)
		w.mu.Unlock()
		crowd.Wait()
		between(t, "requests left waiting", len(w.Status().Waiting), 0, 0)
	})
}

func TestWaitingEndsWithANewRouteOrWithTheClient(t *testing.T) {
	within(t, one, func(t *testing.T, w *world) {
		w.script("a/m", refusal(429, "", "Retry-After", "3000"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := w.Run(ctx, agent("auto"), w.try); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		start := time.Now()
		time.AfterFunc(time.Minute, func() { w.configure(two) })
		w.succeeds(agent("auto"), "b/m")
		between(t, "the wait", time.Since(start), time.Minute, time.Minute+2*time.Second)
	})
}

func TestTheLedgerTellsWhyAndKeepsNoWords(t *testing.T) {
	within(t, two, func(t *testing.T, w *world) {
		w.script("a/m", refusal(500, "could not parse: the user's private words"))
		w.succeeds(agent("g"), "a/m b/m")
		w.succeeds(agent("g"), "b/m")
		time.Sleep(2 * time.Second)
		all, err := w.ledger.Recent(t.Context(), 10)
		w.must(err)
		var got []string
		for _, a := range all {
			got = append(got, fmt.Sprintln(a.Request-all[0].Request, a.Asked, a.Conversation, a.Route, a.Why, a.Outcome, a.Status))
		}
		if want := "0 g task a/m ranked server-error 500\n0 g task b/m failover ok 0\n1 g task b/m warm ok 0\n"; strings.Join(got, "") != want {
			t.Errorf("got %q", got)
		}
		files, err := filepath.Glob(filepath.Join(w.home, "*.db*"))
		for _, name := range files {
			data, err := os.ReadFile(name)
			if w.must(err); strings.Contains(string(data), "private words") || strings.Contains(string(data), "dummy-key") {
				t.Errorf("%s holds a message or a key", name)
			}
		}
		if len(files) < 3 {
			t.Errorf("looked at %q, %v", files, err)
		}
	})
}
