package route

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
)

// An outlay is the US dollars spent under one budget.
type outlay struct {
	today, month float64
	reserved     float64 // the most that attempts under way can cost
}

// spending follows the ledger in memory, by the local calendar.
type spending struct {
	all                outlay
	groups             map[string]*outlay
	dayEnds, monthEnds time.Time
}

func (s *spending) load(ctx context.Context, l *ledger.Ledger, now time.Time) error {
	s.groups = map[string]*outlay{}
	s.advance(now)
	today, err := l.Totals(ctx, ledger.ByAsked, now)
	if err != nil {
		return err
	}
	month, err := l.Totals(ctx, ledger.ByAsked, s.monthEnds.AddDate(0, -1, 0))
	for _, t := range today {
		s.all.today += t.Cost
		s.group(t.Name).today = t.Cost
	}
	for _, t := range month {
		s.all.month += t.Cost
		s.group(t.Name).month = t.Cost
	}
	return err
}

func (s *spending) group(name string) *outlay {
	if s.groups[name] == nil {
		s.groups[name] = &outlay{}
	}
	return s.groups[name]
}

// advance starts a new day or month if one has begun.
func (s *spending) advance(now time.Time) {
	if now.Before(s.dayEnds) {
		return
	}
	reset := func(o *outlay) {
		o.today = 0
		if !now.Before(s.monthEnds) {
			o.month = 0
		}
	}
	reset(&s.all)
	for _, o := range s.groups {
		reset(o)
	}
	s.dayEnds, s.monthEnds = nextReset(now, day, time.Local), nextReset(now, 30*day, time.Local)
}

// outlays returns the overall outlay, and that of the request's group.
func (q *request) outlays() (all, group *outlay) {
	if q.lineup.kind != KindGroup {
		return &q.spending.all, &q.ungrouped
	}
	return &q.spending.all, q.spending.group(q.lineup.name)
}

// A purse is a key's balance, as last looked up and less what was spent since.
type purse struct {
	known    bool
	dollars  float64
	reserved float64
	checked  time.Time
	checking bool
}

// purse returns a key's balance, and starts to look it up if it is older than maxAge.
func (r *Router) purse(c *candidate, key provider.Key, maxAge time.Duration, now time.Time) *purse {
	p := c.account.purses[key.ID]
	if p == nil {
		if c.account.purses == nil {
			c.account.purses = map[string]*purse{}
		}
		p = &purse{}
		c.account.purses[key.ID] = p
	}
	if p.checking || now.Sub(p.checked) < maxAge || r.life.Err() != nil {
		return p
	}
	p.checking = true
	r.lookups.Go(func() {
		ctx, cancel := context.WithTimeout(r.life, 10*time.Second)
		defer cancel()
		dollars, known, err := r.providers.Balance(ctx, c.provider, key)
		r.mu.Lock()
		defer r.mu.Unlock()
		p.dollars, p.known, p.checked, p.checking = dollars, known && err == nil, clock(), false
		r.relief.Add(1)
	})
	return p
}

// A fund is one thing that can run out: a budget or a balance.
type fund struct {
	name           string // of a budget; empty for a balance
	left, reserved float64
}

// tightest returns the fund with least left, and the least that any has left
// once the attempts under way are paid for.
func (q *request) tightest(p *purse) (least fund, free float64, budgeted bool) {
	least, free = fund{left: math.Inf(1)}, math.Inf(1)
	consider := func(f fund) {
		if f.left < least.left {
			least = f
		}
		free = min(free, f.left-f.reserved)
	}
	budget := func(name string, most *float64, spent, reserved float64) {
		if most != nil {
			budgeted = true
			consider(fund{name, *most - spent, reserved})
		}
	}
	all, group := q.outlays()
	overall := q.snapshot.Settings.Budget
	budget("daily budget", overall.Daily, all.today, all.reserved)
	budget("monthly budget", overall.Monthly, all.month, all.reserved)
	budget("group's daily budget", q.lineup.budget.Daily, group.today, group.reserved)
	budget("group's monthly budget", q.lineup.budget.Monthly, group.month, group.reserved)
	if p.known {
		consider(fund{"", p.dollars, p.reserved})
	}
	return least, free, budgeted
}

// afford checks that every fund can pay the most that a paid option may cost,
// lowering its output limit if that makes the difference.
func (q *request) afford(o *option, now time.Time) obstacle {
	const usualAge, emptyAge, assumedOutput = 5 * time.Minute, 15 * time.Second, 32_000
	q.spending.advance(now)
	o.purse = q.purse(o.candidate, o.key, usualAge, now)
	least, free, budgeted := q.tightest(o.purse)
	price := o.model.Price
	switch {
	case price == nil && budgeted:
		return obstacle{state: barred, cause: unpriced}
	case price == nil && least.left > 0, price != nil && *price == catalog.Price{}:
		return obstacle{}
	case price != nil:
		input := float64(q.tokens) * max(price.Input, price.CacheWrite) / 1e6
		output, perToken := cmp.Or(o.maxOutput, o.model.MaxOutput, assumedOutput), price.Output/1e6
		if o.reserve = input + float64(min(output, leastOutput))*perToken; o.reserve > least.left {
			break
		}
		if o.reserve = input + float64(output)*perToken; o.reserve > least.left {
			o.maxOutput, o.reserve = int((least.left-input)/perToken), least.left
		}
		if o.reserve > free+1e-9 { // sums of reservations carry rounding errors
			return obstacle{state: held, cause: committed, until: now.Add(pollEvery)}
		}
		return obstacle{}
	}
	if least.name != "" {
		return obstacle{state: barred, cause: overBudget, fund: least}
	}
	if q.purse(o.candidate, o.key, emptyAge, now).checking { // the user may have topped up
		return obstacle{state: held, cause: noBalance, fund: least, until: now.Add(pollEvery)}
	}
	return obstacle{state: barred, cause: noBalance, fund: least}
}

// book moves an attempt's reservation and cost through every fund.
func (a *attempt) book(reserve, cost float64) {
	for _, o := range a.outlays {
		o.reserved += reserve
		o.today += cost
		o.month += cost
	}
	a.purse.reserved += reserve
	a.purse.dollars -= cost
}

// shortfall says what a fund has left and what the request needs.
func (f fund) shortfall(needed float64) string {
	text := fmt.Sprintf("$%.4f is left of the %s", max(f.left, 0), cmp.Or(f.name, "balance"))
	if needed > 0 {
		text += fmt.Sprintf(", and the request may cost $%.4f", needed)
	}
	return " (" + text + ")"
}
