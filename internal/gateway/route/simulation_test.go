package route_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
	"outrigger/internal/gateway"
	"outrigger/internal/scripted"
)

// A quota is a limit as its provider publishes it, counted here with no help from
// the presets or the router.
type quota struct {
	most  int
	per   time.Duration
	fixed bool // resets on UTC's clock; otherwise it rolls
	taken []time.Time

	refused time.Time // the latest 429
}

func (q *quota) sameWindow(then, now time.Time) bool {
	if q.fixed {
		return then.Truncate(q.per).Equal(now.Truncate(q.per))
	}
	return now.Sub(then) < q.per
}

// A service is a free provider that enforces its quotas, and fails at random.
type service struct {
	scripted.Provider
	quotas  []*quota
	refusal string

	answered, faults, refusals, repeats int
}

type internet struct {
	services  map[string]*service
	faultRate float64

	mu     sync.Mutex
	random *rand.Rand
}

func newInternet(faultRate float64, seed uint64) *internet {
	const day = 24 * time.Hour
	n := &internet{faultRate: faultRate, random: rand.New(rand.NewPCG(seed, 1)), services: map[string]*service{}}
	add := func(name, refusal string, models []string, quotas ...*quota) {
		s := &service{quotas: quotas, refusal: refusal}
		s.Models, s.Answer = models, func(scripted.Request) scripted.Reply { return n.answer(s) }
		n.services[name] = s
	}
	add("openrouter", `{"error":{"code":429,"message":"Rate limit exceeded: free-models-per-day"}}`,
		[]string{"moonshotai/kimi-k3:free", "z-ai/glm-5.3:free"}, &quota{most: 20, per: time.Minute}, &quota{most: 50, per: day, fixed: true})
	add("kilo", `{"error":"Rate limit exceeded","message":"Free model usage limit reached."}`,
		[]string{"z-ai/glm-5.2:free", "kilo-auto/free", "poolside/laguna-s-2.1:free"}, &quota{most: 200, per: time.Hour})
	add("nvidia", `{"status":429,"title":"Too Many Requests"}`,
		[]string{"z-ai/glm-5.3-flash", "google/gemma-4-31b-it"}, &quota{most: 40, per: time.Minute})
	add("logfare", `{"error":{"message":"Too many requests"}}`, []string{"step-3.7-flash", "gemma-4-26b"},
		&quota{most: 40, per: time.Minute}, &quota{most: 1000, per: time.Hour}, &quota{most: 5000, per: day})
	return n
}

func (n *internet) RoundTrip(r *http.Request) (*http.Response, error) {
	return n.services[strings.Split(r.URL.Path, "/")[1]].RoundTrip(r)
}

func (n *internet) answer(s *service) scripted.Reply {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := time.Now()
	for _, q := range s.quotas {
		for len(q.taken) > 0 && !q.sameWindow(q.taken[0], now) {
			q.taken = q.taken[1:]
		}
		if len(q.taken) >= q.most {
			if s.refusals++; !q.refused.IsZero() && q.sameWindow(q.refused, now) {
				s.repeats++
			}
			q.refused = now
			return scripted.Reply{Status: http.StatusTooManyRequests, Body: s.refusal}
		}
	}
	for _, q := range s.quotas {
		q.taken = append(q.taken, now)
	}
	if n.random.Float64() < n.faultRate {
		s.faults++
		faults := []scripted.Reply{
			{Status: 500}, {Status: 502, Body: "<html>Bad Gateway</html>"}, {Status: 503},
			{Fault: scripted.Stall}, {Fault: scripted.ErrorFirst, Text: "x"}, {Body: ": nothing follows\n\n"},
		}
		return faults[n.random.IntN(len(faults))]
	}
	s.answered++
	return scripted.Reply{Text: "done", Gap: time.Duration(100+n.random.IntN(400)) * time.Millisecond}
}

// spend uses part of a provider's first long quota, as another program would.
func (n *internet) spend(name string, requests int) {
	quotas := n.services[name].quotas
	for q := quotas[len(quotas)-1]; requests > 0; requests-- {
		q.taken = append(q.taken, time.Now())
	}
}

// check fails the test if any quota refused twice in one window.
func (n *internet) check(t *testing.T, names ...string) (refusals int) {
	for _, name := range names {
		s := n.services[name]
		t.Logf("%-10s answered %4d, faults %3d, 429s %d", name, s.answered, s.faults, s.refusals)
		if refusals += s.refusals; s.repeats > 0 || s.answered == 0 {
			t.Errorf("%s answered %d requests, and sent %d more 429s in a window that had had one", name, s.answered, s.repeats)
		}
	}
	return refusals
}

// connect returns the whole pipeline over the named presets. Only their addresses
// are changed, and Kilo has no key.
func (n *internet) connect(t *testing.T, names ...string) llm.Func {
	var settings string
	for _, name := range names {
		settings += paid(name, cmp.Or(map[string]string{"kilo": "# keyless"}[name], `key_env = "ONE"`))
	}
	w := newWorld(t, settings, n)
	w.skip(6 * time.Hour) // so that a day crosses midnight UTC
	return gateway.New(gateway.Options{
		Router: w.Router, Providers: w.providers, Catalog: w.catalog, Masker: secret.NewMasker(nil), Log: slog.New(slog.DiscardHandler),
	}).Complete
}

// work plays an agent that sends its requests one after another, and never retries.
func work(t *testing.T, complete llm.Func, task string, requests int) {
	for i := range requests {
		req := &llm.Request{
			Model: "auto", Stream: true, Unattended: true, Conversation: task,
			Messages: []llm.Message{{Parts: []llm.Part{{Text: llm.Text(fmt.Sprint(task, " step ", i))}}}},
		}
		var text llm.Text
		err := complete(t.Context(), req, func(e llm.Event) error {
			if e.Kind == llm.TextDelta {
				text += e.Text
			}
			return nil
		})
		if err != nil || text != "done" {
			t.Errorf("%s, request %d: got %q, %v", task, i, text, err)
			return
		}
	}
}

// The day is five bursts, in each of which eight agents make 50 requests at once:
// fast enough to run out of allowances by the minute, the hour and the day.
func TestASimulatedDay(t *testing.T) {
	for name, shared := range map[string]bool{"alone": false, "sharing allowances with another program": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				names := []string{"openrouter", "kilo", "nvidia", "logfare"}
				n := newInternet(0.10, 1)
				complete := n.connect(t, names...)
				for burst := range 5 {
					start := time.Now()
					if shared {
						n.spend("kilo", 150)
						n.spend("openrouter", 20)
					}
					var agents sync.WaitGroup
					for i := range 8 {
						agents.Go(func() { work(t, complete, fmt.Sprint("task-", burst, "-", i), 50) })
					}
					agents.Wait()
					between(t, "the time for a burst", time.Since(start), 0, time.Hour)
					time.Sleep(24*time.Hour/5 - time.Since(start))
				}
				if refusals := n.check(t, names...); (refusals > 0) != shared {
					t.Errorf("met %d refusals", refusals)
				}
			})
		})
	}
}

func TestALongTaskWaitsOutKilosResets(t *testing.T) {
	for _, faultRate := range []float64{0, 0.10} {
		synctest.Test(t, func(t *testing.T) {
			n := newInternet(faultRate, 2)
			complete := n.connect(t, "kilo")
			start := time.Now()
			work(t, complete, "task", 500)
			t.Logf("with %.0f%% faults, 500 requests took %v", 100*faultRate, time.Since(start).Round(time.Second))
			between(t, "429s", n.check(t, "kilo"), 0, 0)
			between(t, "the time taken", time.Since(start), 2*time.Hour, 150*time.Minute)
		})
	}
}
