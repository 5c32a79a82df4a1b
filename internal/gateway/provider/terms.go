package provider

import (
	"cmp"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/pattern"
)

// Terms are how one model is reached and what using it costs the user.
type Terms struct {
	Protocol dialect.Protocol
	Quirks   dialect.Quirk
	Local    bool
	Free     bool
	Trains   bool
	Blocked  string // if not empty, why this model needs a yes that its provider does not
}

// Claims are what a provider's directory says about one model. The zero value
// claims nothing.
type Claims struct {
	Free, Priced bool // never both
	Trains       bool
	Protocol     dialect.Protocol
}

// Terms weighs the user's settings, the preset, the model's family and the
// directory's claims. In doubt, a model is paid, and trains if its provider does.
func (p *Provider) Terms(id string, claims Claims) Terms {
	own := p.Settings.Models[id]
	name := strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])
	t := Terms{Protocol: p.Protocol, Quirks: dialect.Join(p.Preset.Quirks), Local: p.Local}
	for i := range p.Preset.Rules {
		if r := &p.Preset.Rules[i]; r.fits(name) {
			t.Protocol = cmp.Or(r.Protocol, t.Protocol)
			t.Quirks |= dialect.Join(r.Quirks)
			t.Local = t.Local && !r.Remote
			t.Trains = t.Trains || r.Trains
		}
	}
	if p.Preset.Mixed {
		t.Protocol = cmp.Or(claims.Protocol, t.Protocol)
	}
	t.Protocol = cmp.Or(own.Protocol, p.Settings.Protocol, t.Protocol)
	t.Quirks |= dialect.Join(p.Settings.Quirks) | dialect.Join(own.Quirks)
	t.Quirks |= familyQuirks(name, t.Protocol) &^ harmful(t.Quirks)

	t.Free = p.free(id, claims, t.Local)
	if own.InputPrice != nil && own.OutputPrice != nil {
		t.Free = *own.InputPrice == 0 && *own.OutputPrice == 0
	}
	if own.UnitPrice != nil {
		t.Free = *own.UnitPrice == 0
	}
	t.Local = t.Local && t.Free
	t.Trains = t.Trains || p.trains(claims, t.Free)
	if t.Trains && p.Settings.Allowed == nil {
		t.Blocked = p.Title + " trains on the prompts of this model: run `outrigger provider allow " + p.Name + "` to accept that"
	}
	return t
}

func (r *Rule) fits(name string) bool {
	return r.Match.Has(name) && !r.Except.Has(name)
}

func familyQuirks(name string, protocol dialect.Protocol) (q dialect.Quirk) {
	families := known().Families
	for i := range families {
		if f := &families[i]; (f.On == "" || f.On == protocol) && f.fits(name) {
			q |= dialect.Join(f.Quirks)
		}
	}
	return q
}

// harmful returns the family quirks that would add a field which a server with
// the given quirks refuses, or that contradict those.
func harmful(server dialect.Quirk) (q dialect.Quirk) {
	const thinking = dialect.AdaptiveThinking | dialect.BudgetThinking
	if server.Has(dialect.KnownFieldsOnly) {
		q |= dialect.CacheMarks
	}
	if server.Has(dialect.KnownFieldsOnly | dialect.ReasoningField | dialect.NoReasoningReplay) {
		q |= dialect.ReasoningRequired
	}
	if server.Has(thinking) {
		q |= thinking
	}
	return q
}

func (p *Provider) free(id string, claims Claims, local bool) bool {
	switch price := p.Settings.Price; {
	case price == "paid":
		return false
	case p.Contract == "searxng": // wherever it runs
		return true
	case p.Preset.ListsPrices && (claims.Free || claims.Priced):
		return claims.Free
	case p.Local:
		return local && !claims.Priced
	case pattern.Any(p.Preset.Free, id):
		return true
	case len(p.Preset.Plan) > 0:
		return price == "free" && pattern.Any(p.Preset.Plan, id)
	default: // the user's word counts for a server of their own choosing, unless it lists a price
		return price == "free" && p.Settings.BaseURL != "" && !claims.Priced
	}
}

func (p *Provider) trains(claims Claims, free bool) bool {
	switch {
	case p.Settings.Trains != nil:
		return *p.Settings.Trains
	case claims.Trains:
		return true
	case p.Preset.Trains == "free":
		return free || !claims.Priced
	}
	return p.Trains
}
