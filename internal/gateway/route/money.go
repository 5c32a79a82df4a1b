package route

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
)

// An outlay is the US dollars spent under one budget.
type outlay struct {
	name             string // of a group; of a person, after personMark; or empty for the overall one
	today, month     float64
	reserved         float64 // the most that attempts under way can cost
	requests, tokens int64   // a person's, this month
}

const personMark = " " // which no group's name has

// spending follows the ledger in memory, by the local calendar.
type spending struct {
	all                outlay
	groups             map[string]*outlay
	dayEnds, monthEnds time.Time
}

func (s *spending) load(ctx context.Context, l *ledger.Ledger, team bool, now time.Time) error {
	s.groups = map[string]*outlay{}
	s.advance(now)
	for by, mark := range map[ledger.Grouping]string{ledger.ByAsked: "", ledger.ByPerson: personMark} {
		if by == ledger.ByPerson && !team {
			continue
		}
		today, err := l.Totals(ctx, by, now)
		month, monthErr := l.Totals(ctx, by, s.monthEnds.AddDate(0, -1, 0))
		if err = cmp.Or(err, monthErr); err != nil {
			return err
		}
		for _, t := range today {
			s.named(mark + t.Name).today = t.Cost
		}
		for _, t := range month {
			o := s.named(mark + t.Name)
			o.month, o.requests, o.tokens = t.Cost, t.Answered, t.Input+t.Output
		}
		if by == ledger.ByAsked {
			s.all.today, s.all.month = ledger.Sum(today).Cost, ledger.Sum(month).Cost
		}
	}
	return nil
}

func (s *spending) named(name string) *outlay {
	if name == "" {
		return &s.all
	} else if s.groups[name] == nil {
		s.groups[name] = &outlay{name: name}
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
			o.month, o.requests, o.tokens = 0, 0, 0
		}
	}
	reset(&s.all)
	for _, o := range s.groups {
		reset(o)
	}
	s.dayEnds, s.monthEnds = nextReset(now, day, time.Local), nextReset(now, 30*day, time.Local)
}

// outlays returns the overall outlay, and those of the request's group and person, if it has them.
func (q *request) outlays() (all [3]*outlay) {
	if all[0] = &q.spending.all; q.lineup.kind == KindGroup {
		all[1] = q.spending.named(q.lineup.name)
	}
	if q.need.Person != "" {
		all[2] = q.spending.named(personMark + q.need.Person)
	}
	return all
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
	settings := q.snapshot.Settings
	budgets, whose := [3]config.Budget{settings.Budget, q.lineup.budget, settings.People[q.need.Person].Budget}, [3]string{"", "group's ", "person's "}
	for i, o := range q.outlays() {
		if o != nil && budgets[i] != (config.Budget{}) {
			budget(whose[i]+"daily budget", budgets[i].Daily, o.today, o.reserved)
			budget(whose[i]+"monthly budget", budgets[i].Monthly, o.month, o.reserved)
		}
	}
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
	price, byPiece := o.model.Price, q.need.byPiece(o.model)
	if byPiece {
		price = nil
	}
	switch {
	case byPiece && o.model.UnitPrice != nil:
		if o.reserve = *o.model.UnitPrice * float64(q.need.Units); o.reserve > least.left {
			break
		}
		return covered(o.reserve, free, now)
	case price == nil && budgeted && byPiece:
		return obstacle{state: barred, cause: unpricedPiece}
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
		return covered(o.reserve, free, now)
	}
	if least.name != "" {
		return obstacle{state: barred, cause: overBudget, fund: least}
	}
	if q.purse(o.candidate, o.key, emptyAge, now).checking { // the user may have topped up
		return obstacle{state: held, cause: noBalance, fund: least, until: now.Add(pollEvery)}
	}
	return obstacle{state: barred, cause: noBalance, fund: least}
}

// covered holds a reserve back while the attempts under way may need the money.
func covered(reserve, free float64, now time.Time) obstacle {
	if reserve > free+1e-9 { // sums of reservations carry rounding errors
		return obstacle{state: held, cause: committed, until: now.Add(pollEvery)}
	}
	return obstacle{}
}

func (n Need) byPiece(m *catalog.Model) bool {
	return n.Units > 0 && (n.Tokens == 0 || m.UnitPrice != nil)
}

// book moves an attempt's reservation and cost through every fund.
func (r *Router) book(a *attempt, reserve, cost float64) {
	if a.purse == nil {
		return
	}
	for _, o := range a.outlays {
		if o != nil {
			o.reserved, o.today, o.month = o.reserved+reserve, o.today+cost, o.month+cost
			r.share(o)
		}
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
