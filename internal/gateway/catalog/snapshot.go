package catalog

import (
	"maps"
	"slices"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/pattern"
	"outrigger/internal/gateway/provider"
)

// A Snapshot is the catalog at one moment. Nothing in it is ever modified.
type Snapshot struct {
	Settings *config.Settings
	Models   []*Model // the chat models of usable providers, hidden ones too
	Media    []*Model // those that make something else

	providers map[string]*provider.Provider
	shelves   map[string]*shelf
	replaced  chan struct{} // closed when there is a newer one
	patience  time.Time     // if not zero, a first listing is worth waiting for until then
}

// Provider returns the provider of that name, usable or not, or nil.
func (s *Snapshot) Provider(name string) *provider.Provider { return s.providers[name] }

// Model returns a provider's model. One that is not listed gets a row made from
// the provider's defaults; the row is nil only if there is no such provider.
func (s *Snapshot) Model(providerName, id string) (m *Model, listed bool) {
	if shelf := s.shelves[providerName]; shelf != nil && shelf.byID[id] != nil {
		return shelf.byID[id], true
	} else if shelf != nil && shelf.withheld[id] != nil {
		return shelf.withheld[id], false
	}
	if p := s.providers[providerName]; p != nil {
		return new(newModel(p, s.Settings.Models, facts{ID: id})), false
	}
	return nil, false
}

// A shelf is one provider's rows under the current settings.
type shelf struct {
	models []*Model
	media  []*Model
	byID   map[string]*Model
	// withheld are those that need a yes. A row made from the defaults would not know it.
	withheld map[string]*Model
}

func newShelf(p *provider.Provider, visible config.Models, list []facts) *shelf {
	size := len(list) + len(p.Settings.Models)
	s := &shelf{models: make([]*Model, 0, size), byID: make(map[string]*Model, size), withheld: map[string]*Model{}}
	rows := make([]Model, 0, size)
	add := func(f facts) {
		if s.byID[f.ID] != nil || s.withheld[f.ID] != nil {
			return
		}
		m := newModel(p, visible, f)
		_, stated := p.Settings.Models[f.ID]
		locked := p.Preset.Keyless && !p.HasKey() && m.Class == Paid
		if m.Blocked != "" {
			s.withheld[f.ID] = new(m)
		} else if stated || !locked {
			rows = append(rows, m)
			row := &rows[len(rows)-1]
			if s.byID[f.ID] = row; row.Makes == "" && !p.Preset.NoChat {
				s.models = append(s.models, row)
			} else if row.Makes != "" {
				s.media = append(s.media, row)
			}
		}
	}
	for _, f := range list {
		add(f)
	}
	for _, id := range slices.Sorted(maps.Keys(p.Settings.Models)) {
		f := facts{ID: id}
		if p.Settings.Models[id].UnitPrice != nil {
			f.Makes = makesByName(id)
		}
		add(f)
	}
	return s
}

// newModel applies the user's settings and the provider's terms to the facts.
func newModel(p *provider.Provider, visible config.Models, f facts) Model {
	id, terms := f.ID, p.Terms(f.ID, f.Claims)
	own, isStated := p.Settings.Models[id]
	if isStated {
		f = stated(own).over(f)
	}
	m := Model{
		Provider: p.Name, ID: id, Name: f.Name, Class: Paid, Makes: f.Makes, UnitPrice: own.UnitPrice,
		Window: f.Window, MaxOutput: f.MaxOutput, Tools: f.Tools, Images: f.Images, Reasoning: f.Reasoning,
		Trains: terms.Trains, Blocked: terms.Blocked, Protocol: terms.Protocol, Quirks: terms.Quirks,
	}
	switch {
	case terms.Local:
		m.Class = Local
	case terms.Free:
		m.Class = Free
	case f.Price != nil && f.Price.Input+f.Price.Output > 0: // a paid model's zero price is one not known
		m.Price = f.Price
	}
	// A new priced model must not switch itself on, nor one outside a curated list.
	unnamed := len(p.Preset.Named) > 0 && !pattern.Any(p.Preset.Named, id)
	m.Hidden = !isStated && (unnamed || m.Class == Paid && !p.Custom())
	if len(visible.Hide)+len(visible.Show) > 0 {
		route := m.Route()
		if hide, show := pattern.Closest(visible.Hide, route), pattern.Closest(visible.Show, route); hide >= 0 || show >= 0 {
			m.Hidden = hide >= show
		}
	}
	return m
}
