package route

import (
	"cmp"
	"time"

	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
)

const (
	// leastOutput is the room for a reply without which a request is not worth sending.
	leastOutput = 4096
	// maxRefusals is how many routes may refuse the request itself, as too long or
	// as wrong, before that is taken for the answer.
	maxRefusals = 3
)

// An option is a candidate with a key, on the terms that it would be tried.
type option struct {
	*candidate
	key       provider.Key
	why       string
	maxOutput int
	room      int     // tokens that the prompt must be made to fit; zero if it fits
	reserve   float64 // the most that it can cost
	purse     *purse  // nil unless it is paid for
}

// A state is how far an option is from being usable.
type state uint8

const (
	open   state = iota
	shaky        // it failed lately: a last resort
	paused       // it failed in this round, and may be tried in the next
	held         // it returns at a known time
	barred       // waiting will not help this request
)

// An obstacle is what stands between a request and an option. The zero value is none.
type obstacle struct {
	state state
	cause cause
	since time.Time // shaky: when it last failed
	until time.Time // held: when it returns
	fund  fund      // what cannot pay
}

// worse returns whichever obstacle keeps a request back longer.
func (o obstacle) worse(other obstacle) obstacle {
	if other.state > o.state || other.state == o.state && other.until.After(o.until) {
		return other
	}
	return o
}

// assess works out an option's terms, and what if anything is in its way.
func (q *request) assess(o *option, now time.Time) obstacle {
	past := q.pastOf(o)
	switch {
	case past != nil && past.final:
		return obstacle{state: barred, cause: past.cause}
	case q.need.Tools && o.model.Tools == catalog.No:
		return obstacle{state: barred, cause: noTools}
	case !q.fits(o.candidate, now):
		return obstacle{state: barred, cause: overflow}
	}
	o.maxOutput = q.output(o.candidate, now)
	in := o.standing(o.key.ID, q.tokens, now)
	if o.tier == paidTier && in.state != barred {
		in = in.worse(q.afford(o, now))
	}
	switch {
	case in.state >= held:
	case in.state == shaky && in.cause.policy().decision == fail && (q.round > 0 || q.probes >= maxProbes):
		in.state = barred // one look for a new key or a top-up is enough
	case past != nil && past.round == q.round:
		in = obstacle{state: paused, cause: past.cause}
	case in.state == shaky && q.probes >= maxProbes:
		in.state = paused
	}
	return in
}

// standing returns the worst of a route's cooldowns and exhausted allowances.
func (c *candidate) standing(key string, tokens int, now time.Time) (in obstacle) {
	for _, rec := range c.records() {
		for _, cd := range rec.Cooldowns {
			until := cd.holds(now)
			if until.IsZero() || !cd.covers(c.tier, key) {
				continue
			}
			state := held
			if p := cd.Cause.policy(); p.probed() {
				state = shaky
			} else if p.decision == fail {
				state = barred
			}
			in = in.worse(obstacle{state: state, cause: cd.Cause, since: cd.Since, until: until})
		}
		for _, g := range rec.Gauges {
			if g.Left < g.amount(tokens) && now.Before(g.Reset) && g.covers(c.tier, key) {
				in = in.worse(obstacle{state: held, cause: spent, until: g.Reset})
			}
		}
	}
	for i := range c.allowances {
		if until := c.allowances[i].opens(c.meterKey(key), tokens, now); !until.IsZero() {
			in = in.worse(obstacle{state: held, cause: spent, until: until})
		}
	}
	return in
}

// stated returns the most tokens that one request may hold, by the catalog and the
// declared limits: a request larger than a whole allowance never has room.
func (c *candidate) stated() int {
	window := c.model.Window
	for i := range c.allowances {
		if a := &c.allowances[i]; a.Tokens {
			window = least(window, a.most)
		}
	}
	return window
}

// window is stated, lowered by what an overflow has taught. Zero is unknown.
func (c *candidate) window(now time.Time) int {
	return least(c.stated(), c.record.lesson.at(now).window)
}

// least returns the lower of two limits, of which zero is none.
func least(a, b int) int {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// headroom is the part of a window that the prompt must leave for the reply.
func (q *request) headroom(window int) int {
	return max(min(cmp.Or(q.need.MaxOutput, leastOutput), leastOutput, window/8), 1)
}

func (q *request) fits(c *candidate, now time.Time) bool {
	if q.lenient {
		// The size is only an estimate, so a provider gets the last word on a near
		// miss. A local server does not: it may cut the prompt short and say nothing.
		most := c.stated()
		if !c.provider.Local {
			most += most / 4
		}
		return most == 0 || min(q.tokens, q.need.Tokens) < most
	}
	if ceiling := c.record.lesson.at(now).ceiling; ceiling > 0 && q.tokens >= ceiling {
		return false
	}
	window := c.window(now)
	if window == 0 {
		return q.overflows < maxRefusals
	}
	return window > q.outgrown && q.tokens+q.headroom(window) <= window
}

// output lowers the client's limit to the model's, and to what the window leaves.
func (q *request) output(c *candidate, now time.Time) int {
	if q.need.MaxOutput <= 0 {
		return 0
	}
	most := least(q.need.MaxOutput, c.model.MaxOutput)
	if window := c.window(now); window > 0 {
		margin := q.tokens / 16 // for the estimate's error
		most = min(most, max(window-q.tokens-margin, q.headroom(window)))
	}
	return most
}
