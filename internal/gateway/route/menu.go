package route

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/catalog"
)

// The states of an [Entry]'s health.
const (
	HealthUnknown  = "unknown"
	HealthOK       = "ok"
	HealthDegraded = "degraded"
	HealthCooling  = "cooling"
)

// An Entry describes one name that a client may send as its model. For "auto" and
// groups, the sizes are those of the first choice, and the rest that of the best.
type Entry struct {
	ID           string
	Kind         string         // KindAuto, KindGroup or KindRoute
	Model        *catalog.Model // nil unless a route
	Window       int            // zero if unknown
	MaxOutput    int            // likewise
	Images       bool
	Reasoning    bool
	Paid, Trains bool           // of any route that it may use
	Price        *catalog.Price // the dearest, if each paid one has a price
	Health       string
	Latency      time.Duration // to the first output; zero if unknown
	Until        time.Time     // when it stops cooling
}

// Menu lists "auto", "auto-fast", the groups, and then the catalog's rows.
func (r *Router) Menu(ctx context.Context, hidden bool) []Entry {
	snapshot := r.catalog.Snapshot(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	now := clock()
	names := append([]string{Auto, AutoFast}, slices.Sorted(maps.Keys(snapshot.Settings.Groups))...)
	menu := make([]Entry, 0, len(names)+len(snapshot.Models))
	for i, name := range names {
		entry := Entry{ID: name, Kind: KindGroup, Health: HealthUnknown}
		if i < 2 {
			entry.Kind = KindAuto
		}
		if l, err := r.lineup(snapshot, name); err == nil {
			entry = l.entry(now)
		}
		menu = append(menu, entry)
	}
	for _, m := range snapshot.Models {
		if hidden || !m.Hidden {
			menu = append(menu, r.candidate(m).entry(now))
		}
	}
	return menu
}

// Describe returns the entry for a model name, or an [*llm.Error] if nothing
// could ever serve it.
func (r *Router) Describe(ctx context.Context, model string) (Entry, error) {
	snapshot := r.catalog.Snapshot(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	l, err := r.lineup(snapshot, model)
	if err != nil {
		return Entry{}, err
	}
	return l.entry(clock()), nil
}

func (l *lineup) entry(now time.Time) Entry {
	if l.kind == KindRoute {
		return l.candidates[0].entry(now)
	}
	// An agent's prompt alone is about this long, so a smaller route is no guide.
	const agentWindow = 32_000
	all := Entry{ID: l.name, Kind: l.kind, Health: HealthCooling}
	sized, unpriced := false, false
	for _, c := range l.candidates {
		e := c.entry(now)
		if !sized && c.model.Tools != catalog.No && e.Window > all.Window {
			all.Window, all.MaxOutput, sized = e.Window, e.MaxOutput, e.Window >= agentWindow
		}
		all.Images, all.Reasoning = all.Images || e.Images, all.Reasoning || e.Reasoning
		all.Paid, all.Trains, unpriced = all.Paid || e.Paid, all.Trains || e.Trains, unpriced || e.Paid && e.Price == nil
		if unpriced {
			all.Price = nil
		} else if p := cmp.Or(all.Price, e.Price); e.Price != nil {
			all.Price = &catalog.Price{Input: max(p.Input, e.Price.Input), Output: max(p.Output, e.Price.Output)}
		}
		if all.Health == HealthCooling && (all.Until.IsZero() || e.Until.Before(all.Until)) {
			all.Health, all.Latency, all.Until = e.Health, e.Latency, e.Until
		}
	}
	return all
}

func (c *candidate) entry(now time.Time) Entry {
	h := &c.record.Health
	e := Entry{
		ID: c.name, Kind: KindRoute, Model: c.model, Window: c.window(now), MaxOutput: c.model.MaxOutput,
		Images: c.model.Images == catalog.Yes, Reasoning: c.model.Reasoning == catalog.Yes,
		Paid: c.tier == paidTier, Trains: c.trains(), Price: c.model.Price,
		Health: HealthOK, Latency: time.Duration(h.Latency * float64(time.Second)),
	}
	for i, key := range c.provider.Keys {
		if until := c.standing(key.ID, 1, now).until; i == 0 || until.Before(e.Until) {
			e.Until = until
		}
	}
	switch {
	case !e.Until.IsZero():
		e.Health = HealthCooling
	case h.failure(now) >= degraded:
		e.Health = HealthDegraded
	case h.Latency == 0:
		e.Health = HealthUnknown
	}
	return e
}

// OpenToAgents reports whether an agent may choose e, as for a subagent. It must
// not choose to spend, so a paid route is open only if the user has named it.
func (e *Entry) OpenToAgents(settings *config.Settings) bool {
	for _, group := range settings.Groups {
		if slices.Contains(group.Routes, e.ID) {
			return true
		}
	}
	return e.Model == nil || e.Model.Class != catalog.Paid || e.ID == settings.DefaultModel
}
