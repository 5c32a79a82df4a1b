package route

import (
	"slices"
	"time"
)

const day = 24 * time.Hour

// A record is what the router has learned about a provider, or about one of its
// models. The exported fields are saved.
type record struct {
	Cooldowns []*cooldown `json:"cooldowns,omitempty"`
	Meters    []*meter    `json:"meters,omitempty"`
	Gauges    []*gauge    `json:"gauges,omitempty"`
	Health    health      `json:"health,omitzero"`

	id      recordID
	unsaved bool
	lesson  lesson            // of a model
	streak  streak            // of a provider
	purses  map[string]*purse // of a provider, by key
}

// A recordID has no model if the record is the provider's own.
type recordID struct{ provider, model string }

func (id recordID) String() string {
	if id.model == "" {
		return id.provider
	}
	return id.provider + "/" + id.model
}

func (r *Router) record(id recordID) *record {
	rec := r.records[id]
	if rec == nil {
		rec = &record{id: id}
		r.records[id] = rec
	}
	return rec
}

func (rec *record) blank() bool {
	return len(rec.Cooldowns)+len(rec.Meters)+len(rec.Gauges) == 0 && rec.Health == health{} && rec.lesson == lesson{}
}

// prune drops what no longer bears on any choice.
func (rec *record) prune(now time.Time) {
	rec.Cooldowns = slices.DeleteFunc(rec.Cooldowns, func(cd *cooldown) bool { return cd.forgotten(now) })
	rec.Gauges = slices.DeleteFunc(rec.Gauges, func(g *gauge) bool { return !now.Before(g.Reset) })
	if now.Sub(rec.Health.Seen) > 30*day {
		rec.Health = health{}
	}
	rec.Meters = slices.DeleteFunc(rec.Meters, func(m *meter) bool { return m.used(now) == 0 })
}

// A tier separates a provider's free models from those that it charges for.
type tier string

const (
	freeTier tier = "free"
	paidTier tier = "paid"
)

// A scope narrows an entry in a record to one key, one tier, or both.
type scope struct {
	Key  string `json:"key,omitzero"`
	Tier tier   `json:"tier,omitzero"`
}

func (s scope) covers(t tier, key string) bool {
	return (s.Key == "" || s.Key == key) && (s.Tier == "" || s.Tier == t)
}

// health is a moving average of how a model has answered.
type health struct {
	Latency float64   `json:"latency"` // seconds to the first output; zero if it has never answered
	Failure float64   `json:"failure"` // the share of attempts that failed, as of Seen
	Seen    time.Time `json:"seen"`
}

const (
	healthWeight = 0.3 // of the latest attempt
	degraded     = 0.25
)

// failure fades with time, so that a route that was passed over gets another chance.
func (h *health) failure(now time.Time) float64 {
	return h.Failure * min(max(1-now.Sub(h.Seen).Hours(), 0), 1)
}

func (h *health) answered(firstOutput time.Duration, now time.Time) {
	latency := max(firstOutput, time.Millisecond).Seconds()
	if h.Latency > 0 {
		latency = h.Latency + healthWeight*(latency-h.Latency)
	}
	*h = health{latency, h.failure(now) * (1 - healthWeight), now}
}

func (h *health) failed(now time.Time) {
	*h = health{h.Latency, h.failure(now)*(1-healthWeight) + healthWeight, now}
}

// delay is the seconds that a request can expect to lose here. An untried model
// is assumed middling, so it is explored only when the known ones are poor.
func (h *health) delay(now time.Time) float64 {
	const untried, perFailure = 5, 30
	latency := h.Latency
	if latency == 0 {
		latency = untried
	}
	return latency + perFailure*h.failure(now)
}

// A lesson is what an overflow taught about a model. It lapses, because a server
// may be restarted with a larger window.
type lesson struct {
	window  int // as the provider stated it
	ceiling int // a prompt that was too long, if no window was stated
	lapses  time.Time
}

func (l lesson) at(now time.Time) lesson {
	if now.Before(l.lapses) {
		return l
	}
	return lesson{}
}
