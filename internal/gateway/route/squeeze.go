package route

import "time"

// worthWaiting is how long a route that takes the whole prompt is waited for, before
// part of the prompt is hidden to fit another.
const worthWaiting = 30 * time.Second

// maySqueeze reports whether the routes that fit have had their chance.
func (q *request) maySqueeze(best option, hope prospect, now time.Time) bool {
	soon := !hope.returns.IsZero() && hope.returns.Sub(now) <= worthWaiting && !hope.returns.After(q.deadline)
	spent := best.candidate == nil && !hope.retry || q.round > 0 && (best.candidate == nil || best.why == whyProbe)
	return q.need.Least > 0 && q.need.Least < q.need.Tokens && spent && !soon
}

// squeeze returns an option that the request can be made to fit, and adds to hope
// when one returns.
func (q *request) squeeze(hope *prospect, now time.Time) option {
	whole := q.tokens
	defer func() { q.tokens = whole }()
	for _, c := range q.lineup.candidates {
		window := c.window(now)
		room := window - q.headroom(window)
		if window == 0 || room >= whole || room < q.memory.tokens(q.need.Least) {
			continue
		}
		q.tokens = room
		for _, key := range c.provider.Keys {
			o := option{candidate: c, key: key, why: whySqueezed, room: room}
			in := q.assess(&o, now)
			if hope.note(in); in.state == open {
				return o
			}
		}
	}
	return option{}
}
