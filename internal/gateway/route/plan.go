package route

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/pattern"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
)

// The names that choose among free and local routes.
const (
	Auto     = "auto"
	AutoFast = "auto-fast"
)

// The kinds of model name.
const (
	KindAuto  = "auto"
	KindGroup = "group"
	KindRoute = "route"
)

const (
	maxName    = 512  // bytes in a model name
	maxLineups = 1024 // names whose lineups are kept, as clients may invent any number
)

// A candidate is a route, with everything that choosing it needs at hand.
type candidate struct {
	name       string
	model      *catalog.Model
	provider   *provider.Provider
	tier       tier
	rank       int // in its lineup; health decides between equals
	record     *record
	account    *record // the provider's
	allowances []allowance
}

func (c *candidate) records() [2]*record { return [2]*record{c.record, c.account} }

func (c *candidate) trains() bool { return c.model.Trains || c.provider.Trains }

// meterKey says whose count a request adds to. All keys share a free allowance:
// a pool is for failures, and not for taking more than a provider offers.
func (c *candidate) meterKey(key string) string {
	if c.tier == freeTier || len(c.provider.Keys) == 1 {
		return ""
	}
	return key
}

// allowanceScope is what one spent allowance covers, by the same rule.
func (c *candidate) allowanceScope(key string) scope {
	if c.tier == freeTier {
		return scope{Tier: freeTier}
	}
	return scope{key, paidTier}
}

// A lineup is what a model name stands for: candidates, best first.
type lineup struct {
	name       string
	kind       string
	candidates []*candidate
	budget     config.Budget // a group's own
	absent     []string      // why members of a group cannot be used
}

// A plan holds the lineups of one catalog snapshot, each made when first asked for.
type plan struct {
	*catalog.Snapshot
	lineups map[string]*lineup
}

// lineup resolves a model name. The caller holds mu.
func (r *Router) lineup(snapshot *catalog.Snapshot, name string) (*lineup, *llm.Error) {
	if r.plan == nil || r.plan.Snapshot != snapshot || len(r.plan.lineups) >= maxLineups {
		r.plan = &plan{snapshot, map[string]*lineup{}}
		r.sweep()
	}
	if l := r.plan.lineups[name]; l != nil {
		return l, nil
	}
	if len(name) > maxName || !utf8.ValidString(name) {
		return nil, llm.Errorf(llm.NotFound, "the model name is not text of at most %d bytes; `outrigger models` lists the names", maxName)
	}
	name = strings.Clone(name) // it may be a slice of the request
	l, err := r.resolve(strings.TrimSpace(name))
	if err == nil {
		r.plan.lineups[name] = l
	}
	return l, err
}

// sweep bounds the records that invented names leave behind, by dropping those of
// models that the catalog does not list once there are many.
func (r *Router) sweep() {
	if len(r.records) < len(r.plan.Models)+2*maxLineups {
		return
	}
	maps.DeleteFunc(r.records, func(id recordID, rec *record) bool {
		if _, listed := r.plan.Model(id.provider, id.model); listed || id.model == "" {
			return false
		}
		*rec = record{id: id, unsaved: rec.unsaved}
		r.touch(rec) // blank, so its row goes too
		return true
	})
}

func (r *Router) resolve(name string) (*lineup, *llm.Error) {
	lower := strings.ToLower(name)
	if lower == Auto || lower == AutoFast {
		l := &lineup{name: lower, kind: KindAuto, candidates: r.ranked(lower)}
		if len(l.candidates) == 0 {
			return nil, llm.Errorf(llm.Denied, "%q has no free or local model to use: run `outrigger setup` to add one, "+
				"or name a paid model from `outrigger models`", lower)
		}
		return l, nil
	}
	groups := r.plan.Settings.Groups
	if group, ok := groups[name]; ok {
		return r.group(name, group)
	}
	for groupName, group := range groups {
		if strings.EqualFold(groupName, name) {
			return r.group(groupName, group)
		}
	}
	c, err := r.exact(name)
	if err != nil {
		return nil, err
	}
	return &lineup{name: c.name, kind: KindRoute, candidates: []*candidate{c}}, nil
}

func (r *Router) group(name string, group config.Group) (*lineup, *llm.Error) {
	l := &lineup{name: name, kind: KindGroup, budget: group.Budget}
	seen := map[*record]bool{}
	for _, member := range group.Routes {
		var members []*candidate
		if lower := strings.ToLower(member); lower == Auto || lower == AutoFast {
			members = r.ranked(lower)
		} else if c, err := r.exact(member); err != nil {
			l.absent = append(l.absent, err.Message)
		} else {
			members = []*candidate{c}
		}
		first := 0
		if n := len(l.candidates); n > 0 {
			first = l.candidates[n-1].rank + 1
		}
		for _, c := range members {
			if !seen[c.record] {
				seen[c.record] = true
				c.rank += first
				l.candidates = append(l.candidates, c)
			}
		}
	}
	if len(l.candidates) == 0 {
		return nil, llm.Errorf(llm.Denied, "no route of the group %q can be used: %s", name,
			cmp.Or(strings.Join(l.absent, "; "), "run `outrigger` to set up a free or local model"))
	}
	return l, nil
}

// exact resolves provider/model, or a bare id that only one provider lists.
func (r *Router) exact(name string) (*candidate, *llm.Error) {
	providerName, id, _ := strings.Cut(name, "/")
	if p := r.plan.Provider(strings.ToLower(providerName)); p != nil && id != "" {
		m, _ := r.plan.Model(p.Name, id)
		if blocked := cmp.Or(p.Blocked, m.Blocked); blocked != "" {
			return nil, llm.Errorf(llm.Denied, "%s cannot be used: %s", oneLine(name), blocked)
		}
		return r.candidate(m), nil
	}
	var found *catalog.Model
	var routes []string
	for _, m := range slices.Concat(r.plan.Models, r.plan.Media) {
		if m.ID == name {
			found, routes = m, append(routes, m.Route())
		}
	}
	switch len(routes) {
	case 0:
		return nil, llm.Errorf(llm.NotFound, "there is no model or group named %q: use \"auto\", "+
			"or a name from `outrigger models`, written as provider/model", name)
	case 1:
		return r.candidate(found), nil
	}
	return nil, llm.Errorf(llm.NotFound, "several providers list %q: name one of %s", name, strings.Join(routes, ", "))
}

// ranked returns the candidates of "auto" or "auto-fast".
func (r *Router) ranked(name string) []*candidate {
	own, builtIn := r.plan.Settings.Routing.Prefer, Preference()
	if name == AutoFast {
		own, builtIn = r.plan.Settings.Routing.PreferFast, FastPreference()
	}
	patterns, unsuited := own, specialists()
	if len(own) == 0 {
		patterns = builtIn
	}
	var all []*candidate
	for _, m := range r.plan.Models {
		if m.Hidden || m.Class != catalog.Free && m.Class != catalog.Local {
			continue
		}
		route := m.Route()
		if position(unsuited, m.ID) < len(unsuited) && position(own, route) == len(own) {
			continue
		}
		c := r.candidate(m)
		c.rank = position(patterns, route)
		all = append(all, c)
	}
	// Until health tells equals apart, try first what is known to call tools and to hold most.
	slices.SortStableFunc(all, func(a, b *candidate) int {
		return cmp.Or(a.rank-b.rank, doubt(a.model.Tools)-doubt(b.model.Tools), b.model.Window-a.model.Window)
	})
	return all
}

// position returns the index of the first pattern that matches, or their number.
func position(patterns []string, name string) int {
	for i, p := range patterns {
		if pattern.Match(p, name) {
			return i
		}
	}
	return len(patterns)
}

// doubt orders abilities from present to absent.
func doubt(a catalog.Ability) int {
	switch a {
	case catalog.Yes:
		return 0
	case catalog.No:
		return 2
	default:
		return 1
	}
}

func (r *Router) candidate(m *catalog.Model) *candidate {
	c := &candidate{
		name: m.Route(), model: m, provider: r.plan.Provider(m.Provider), tier: paidTier,
		record: r.record(recordID{m.Provider, m.ID}), account: r.record(recordID{provider: m.Provider}),
	}
	if m.Class == catalog.Free || m.Class == catalog.Local {
		c.tier = freeTier
	}
	for _, l := range c.provider.Limits {
		c.addLimit(l, r.zone(l.Zone))
	}
	return c
}
