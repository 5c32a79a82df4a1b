package route

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A gauge is what a provider's headers last said was left of an allowance, less
// what has been sent since. Unlike a meter, it sees other programs' use.
type gauge struct {
	scope
	Header string    `json:"header"`
	Tokens bool      `json:"tokens,omitzero"`
	Left   int       `json:"left"`
	Reset  time.Time `json:"reset"`

	tick uint64 // of the attempt that brought the reading
}

func (g *gauge) amount(tokens int) int { return measure{Tokens: g.Tokens}.amount(tokens) }

// A dial is a pair of headers that report an allowance.
type dial struct {
	left, reset string // in canonical form
	tokens      bool
	shared      bool   // by the provider's models
	zone        string // at whose midnight it resets, if no header says
}

var dials = sync.OnceValue(func() []dial {
	return []dial{
		{left: "X-Ratelimit-Remaining-Requests", reset: "X-Ratelimit-Reset-Requests"},
		{left: "X-Ratelimit-Remaining-Tokens", reset: "X-Ratelimit-Reset-Tokens", tokens: true},
		{left: "X-Ratelimit-Remaining-Requests-Day", reset: "X-Ratelimit-Reset-Requests-Day"},
		{left: "X-Ratelimit-Remaining-Tokens-Minute", reset: "X-Ratelimit-Reset-Tokens-Minute", tokens: true},
		{left: "X-Ratelimit-Remaining", reset: "X-Ratelimit-Reset", shared: true},
		{left: "Anthropic-Ratelimit-Requests-Remaining", reset: "Anthropic-Ratelimit-Requests-Reset"},
		{left: "Anthropic-Ratelimit-Tokens-Remaining", reset: "Anthropic-Ratelimit-Tokens-Reset", tokens: true},
		{left: "Modelscope-Ratelimit-Requests-Remaining", shared: true, zone: "Asia/Shanghai"},
		{left: "Modelscope-Ratelimit-Model-Requests-Remaining", zone: "Asia/Shanghai"},
	}
})

// readGauges takes the readings in a response's headers, which came at the given time.
func (r *Router) readGauges(a *attempt, h http.Header, came time.Time) {
	for _, d := range dials() {
		values := h[d.left]
		if len(values) == 0 {
			continue
		}
		left, err := strconv.Atoi(values[0])
		reset := moment(h.Get(d.reset), came)
		if d.zone != "" {
			reset = nextReset(came, day, r.zone(d.zone))
		}
		if err != nil || left < 0 || reset.IsZero() || reset.Sub(came) > longestAllowance {
			continue
		}
		owner := a.record
		if d.shared {
			owner = a.account
		}
		reading := gauge{a.allowanceScope(a.key.ID), d.left, d.tokens, left, reset, a.tick}
		i := slices.IndexFunc(owner.Gauges, func(g *gauge) bool { return g.scope == reading.scope && g.Header == d.left })
		switch {
		case i < 0:
			owner.Gauges = append(owner.Gauges, new(reading))
		case owner.Gauges[i].tick < a.tick: // a long reply must not bring back an old reading
			*owner.Gauges[i] = reading
		}
		r.touch(owner)
	}
}

// zone returns a time zone by name, reading it only once. The caller holds mu.
func (r *Router) zone(name string) *time.Location {
	if name == "" {
		return nil
	}
	if r.zones[name] == nil {
		zone, err := time.LoadLocation(name)
		if err != nil {
			r.log.Error("a limit names an unknown time zone, so it resets by UTC", "zone", name)
			zone = time.UTC
		}
		r.zones[name] = zone
	}
	return r.zones[name]
}
