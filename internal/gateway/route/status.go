package route

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
)

// Status is what now limits the router, for people to read.
type Status struct {
	Cooldowns  []Cooldown  `json:"cooldowns"`
	Allowances []Allowance `json:"allowances"` // those that have been drawn on
	Sending    []Flight    `json:"sending"`
	Waiting    []Waiter    `json:"waiting"`
	Refusals   []Refusal   `json:"-"` // the latest first; they may quote a provider quoting a prompt
	Budgets    []Budget    `json:"budgets"`
	People     []Use       `json:"people,omitempty"`
	SpentToday float64     `json:"spent_today"` // US dollars
	SpentMonth float64     `json:"spent_month"`
}

// A Use is one person's of a shared gateway: this month's, but for Today. Money is in US dollars.
type Use struct {
	Name     string   `json:"name"`
	Requests int64    `json:"requests"`
	Tokens   int64    `json:"tokens"`
	Today    float64  `json:"spent_today"`
	Month    float64  `json:"spent_month"`
	Daily    *float64 `json:"daily_budget"`
	Monthly  *float64 `json:"monthly_budget"`
}

// A Cooldown keeps requests from a route, or from all of a provider's.
type Cooldown struct {
	Route string    `json:"route"`         // provider/model, or the provider alone
	Key   string    `json:"key,omitzero"`  // the key's id, if it holds only one
	Tier  string    `json:"tier,omitzero"` // "free" or "paid", if it holds only such models
	Cause string    `json:"cause"`
	Until time.Time `json:"until,omitzero"` // zero if it lasts until the user acts
}

// An Allowance is what is left of one limit.
type Allowance struct {
	Route string    `json:"route"` // provider/model, or the provider alone
	Key   string    `json:"key,omitzero"`
	Unit  string    `json:"unit"`           // "requests" or "tokens"
	Per   string    `json:"per,omitzero"`   // such as "1h"; empty if the provider reported the figure
	Limit int       `json:"limit,omitzero"` // zero likewise
	Left  int       `json:"left"`
	Reset time.Time `json:"reset"` // when some of it next returns
}

// A Flight is an attempt under way.
type Flight struct {
	Request      int64     `json:"request"` // its id in the ledger
	Model        string    `json:"model"`
	Conversation string    `json:"conversation,omitzero"`
	Route        string    `json:"route"`
	Why          string    `json:"why"`
	Since        time.Time `json:"since"`
}

// A Waiter is a request that waits for a route to return.
type Waiter struct {
	Request      int64     `json:"request"`
	Model        string    `json:"model"`
	Conversation string    `json:"conversation,omitzero"`
	Until        time.Time `json:"until"`
}

// A Refusal is a request that no route answered. It may have made no attempt, and
// so be missing from the ledger.
type Refusal struct {
	Time                time.Time
	Model, Conversation string
	Message             string // what the client was told
}

func (r *Router) noteRefusal(n Need, told *llm.Error) {
	const kept = 20
	latest := Refusal{clock(), fmt.Sprintf("%.200s", n.Model), fmt.Sprintf("%.200s", n.Conversation), fmt.Sprintf("%.2000s", told.Message)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusals = append([]Refusal{latest}, r.refusals[:min(len(r.refusals), kept-1)]...)
}

// A Budget is the spending under one cap, in US dollars.
type Budget struct {
	Group  string  `json:"group,omitzero"` // empty for the overall budget
	Period string  `json:"period"`         // "daily" or "monthly"
	Limit  float64 `json:"limit"`
	Spent  float64 `json:"spent"`
}

// Status reports cooldowns, allowances, requests under way or waiting, and budgets.
func (r *Router) Status() Status {
	atOnce, cancel := context.WithCancel(r.life)
	cancel() // the settings are wanted, and no first listing is worth waiting for
	snapshot := r.catalog.Snapshot(atOnce)
	settings := snapshot.Settings

	r.mu.Lock()
	defer r.mu.Unlock()
	now := clock()
	r.spending.advance(now)
	s := Status{Refusals: r.refusals, SpentToday: r.spending.all.today, SpentMonth: r.spending.all.month}
	for _, rec := range r.records {
		if p := snapshot.Provider(rec.id.provider); p != nil && p.Blocked == "" {
			s.addRecord(rec, p.Limits, now)
		}
	}
	slices.SortStableFunc(s.Cooldowns, func(a, b Cooldown) int { return cmp.Compare(a.Route, b.Route) })
	slices.SortStableFunc(s.Allowances, func(a, b Allowance) int { return cmp.Compare(a.Route, b.Route) })
	for a, q := range r.sending {
		s.Sending = append(s.Sending, Flight{q.id, q.lineup.name, q.memory.conversation, a.name, a.why, a.start})
	}
	slices.SortFunc(s.Sending, func(a, b Flight) int { return cmp.Compare(b.Request, a.Request) })
	s.Waiting = slices.SortedFunc(maps.Values(r.waiting), func(a, b Waiter) int { return a.Until.Compare(b.Until) })
	s.addBudget("", settings.Budget, &r.spending.all)
	for _, name := range slices.Sorted(maps.Keys(settings.Groups)) {
		s.addBudget(name, settings.Groups[name].Budget, r.spending.named(name))
	}
	for _, name := range slices.Sorted(maps.Keys(settings.People)) {
		if p, o := settings.People[name], r.spending.named(personMark+name); !p.Metrics {
			s.People = append(s.People, Use{name, o.requests, o.tokens, o.today, o.month, p.Budget.Daily, p.Budget.Monthly})
		}
	}
	return s
}

func (s *Status) addRecord(rec *record, limits []config.Limit, now time.Time) {
	rec.prune(now)
	for _, cd := range rec.Cooldowns {
		c := Cooldown{rec.id.String(), cd.Key, string(cd.Tier), string(cd.Cause), cd.Until}
		if cd.Cause.policy().first == forever {
			c.Until = time.Time{}
		}
		if now.Before(cd.Until) {
			s.Cooldowns = append(s.Cooldowns, c)
		}
	}
	for _, m := range rec.Meters {
		if most := m.most(limits, rec); most > 0 {
			s.Allowances = append(s.Allowances, Allowance{
				rec.id.String(), m.Key, unit(m.Tokens), brief(m.period()), most, max(most-m.Total, 0), m.Buckets[0].Expires,
			})
		}
	}
	for _, g := range rec.Gauges {
		s.Allowances = append(s.Allowances, Allowance{
			Route: rec.id.String(), Key: g.Key, Unit: unit(g.Tokens), Left: max(g.Left, 0), Reset: g.Reset,
		})
	}
}

func (s *Status) addBudget(group string, b config.Budget, o *outlay) {
	if b.Daily != nil {
		s.Budgets = append(s.Budgets, Budget{group, "daily", *b.Daily, o.today})
	}
	if b.Monthly != nil {
		s.Budgets = append(s.Budgets, Budget{group, "monthly", *b.Monthly, o.month})
	}
}

func unit(tokens bool) string {
	if tokens {
		return "tokens"
	}
	return "requests"
}

// brief writes a duration without its trailing zeros: "1h", not "1h0m0s".
func brief(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
