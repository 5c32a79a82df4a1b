package route

import "time"

const (
	// maxProbes is how many cooling routes one round tries as a last resort.
	maxProbes = 3
	// maxCompared is how many ready routes of one rank are compared by health.
	maxCompared = 8
)

// Why a route was chosen, as the ledger has it.
const (
	whyNamed    = "named"    // the request asked for it
	whyRanked   = "ranked"   // the best that was ready
	whyWarm     = "warm"     // it holds the conversation's cache
	whyFailover = "failover" // the best that was left after a failure
	whyRetry    = "retry"    // the same again
	whyProbe    = "probe"    // cooling, but there was no other
	whySqueezed = "squeezed" // no route that fits was left, so old turns were hidden
	whyLargest  = "largest"  // the request may not fit, but nowhere is larger
)

// A prospect is what a request with no usable option can hope for.
type prospect struct {
	returns time.Time // when the first held option does
	retry   bool      // some option is paused
}

func (p *prospect) note(in obstacle) {
	p.retry = p.retry || in.state == paused
	if in.state == held && (p.returns.IsZero() || in.until.Before(p.returns)) {
		p.returns = in.until
	}
}

// choose returns the option to try next, or one with no candidate and the prospect.
func (q *request) choose(now time.Time) (option, prospect) {
	if o := q.again; o.candidate != nil {
		q.again, o.why = option{}, whyRetry
		if q.assess(&o, now).state <= shaky {
			return o, prospect{}
		}
	}
	q.lenient = false
	warm := q.warmOption(now)
	if warm.candidate != nil && warm.tier == freeTier && q.blindness(warm.candidate) == 0 {
		return warm, prospect{}
	}
	best, hope := q.search(now)
	// A cache is not worth a picture unseen, nor paying once a free route that
	// stands before it has returned.
	if warm.candidate != nil && (best.why == whyProbe || best.candidate == nil ||
		q.blindness(warm.candidate) <= q.blindness(best.candidate) &&
			(warm.tier == freeTier || best.tier == paidTier || best.rank > warm.rank)) {
		return warm, prospect{}
	}
	if q.maySqueeze(best, hope, now) {
		if o := q.squeeze(&hope, now); o.candidate != nil {
			return o, prospect{}
		}
	}
	if best.candidate == nil && hope == (prospect{}) && q.overflows == 0 {
		q.lenient = true
		return q.search(now)
	}
	return best, hope
}

// warmOption returns the route and key that last answered, if they are ready.
func (q *request) warmOption(now time.Time) option {
	if c := q.memory.warm(q.lineup, now); c != nil {
		for _, key := range c.provider.Keys {
			o := option{candidate: c, key: key, why: whyWarm}
			if key.ID == q.memory.key && q.assess(&o, now).state == open {
				return o
			}
		}
	}
	return option{}
}

// search goes down the lineup, and stops as soon as nothing further on can be better.
func (q *request) search(now time.Time) (best option, hope prospect) {
	var probe option
	var probeFailed time.Time
	compared := 0
	for _, c := range q.lineup.candidates {
		if best.candidate != nil && !q.lenient && (c.rank != best.rank || compared >= maxCompared) {
			if q.blindness(best.candidate) == 0 {
				break
			}
			if q.blindness(c) >= q.blindness(best.candidate) {
				continue
			}
		}
		for _, key := range c.provider.Keys {
			o := option{candidate: c, key: key}
			in := q.assess(&o, now)
			hope.note(in)
			if in.state == open {
				if compared++; best.candidate == nil || q.better(c, best.candidate, now) {
					best = o
				}
				break
			}
			if in.state != shaky {
				continue
			}
			if failed := c.lastFailure(in); probe.candidate == nil || failed.Before(probeFailed) {
				probe, probeFailed = o, failed
			}
		}
	}
	if best.candidate == nil {
		probe.why = whyProbe
		return probe, hope
	}
	best.why = q.reason(&best)
	return best, hope
}

// lastFailure orders probes, so that they go round: first come the models that
// cool only because their provider does.
func (c *candidate) lastFailure(in obstacle) (at time.Time) {
	if in.cause.policy().decision == fail {
		return in.since
	}
	for _, cd := range c.record.Cooldowns {
		at = later(at, cd.Since)
	}
	return at
}

// better reports whether c beats best, which stands before it in the lineup.
func (q *request) better(c, best *candidate, now time.Time) bool {
	if q.lenient {
		return c.window(now) > best.window(now)
	}
	if a, b := q.blindness(c), q.blindness(best); a != b {
		return a < b
	}
	return c.record.Health.delay(now) < best.record.Health.delay(now)
}

// blindness is zero if the route sees all that the request needs it to.
func (q *request) blindness(c *candidate) int {
	if !q.need.Images {
		return 0
	}
	return doubt(c.model.Images)
}

func (q *request) reason(o *option) string {
	switch {
	case q.lenient:
		return whyLargest
	case q.pastOf(o) != nil:
		return whyRetry
	case len(q.tried) > 0:
		return whyFailover
	case q.lineup.kind == KindRoute:
		return whyNamed
	}
	return whyRanked
}
