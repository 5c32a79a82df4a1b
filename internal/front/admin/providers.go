package admin

import (
	"cmp"
	"context"

	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
)

// The operations that describe providers and their models.
const (
	OpProviders = "providers" // answers a list of Provider
	OpProbe     = "probe"     // answers a list of provider.Sighting
	OpModels    = "models"    // takes a Listing, and answers Models
)

// A Provider is what people may see of one. It holds no secret.
type Provider struct {
	Name       string         `json:"name"`
	Title      string         `json:"title"`
	State      provider.State `json:"state"`
	Blocked    string         `json:"blocked,omitzero"`
	URL        string         `json:"url"`
	Protocol   string         `json:"protocol"`
	Region     string         `json:"region,omitzero"`
	Price      string         `json:"price,omitzero"`       // what the user said of it
	PlanLapsed bool           `json:"plan_lapsed,omitzero"` // that was said of other keys
	Local      bool           `json:"local"`
	Trains     bool           `json:"trains"`
	Configured bool           `json:"configured"` // config.toml has a table for it
	Keys       []provider.Key `json:"keys"`
	Models     int            `json:"models"`
	FreeModels int            `json:"free_models"`
	KeyPage    string         `json:"key_page,omitzero"`
	TopUpPage  string         `json:"top_up_page,omitzero"`

	catalog.Standing `json:",inline"`
}

// Preset returns the provider's preset, which is the zero value if it has none.
func (p Provider) Preset() *provider.Preset {
	return cmp.Or(provider.FindPreset(p.Name), &provider.Preset{})
}

// PlanUnknown reports whether its models count as paid only because the user has
// not said that they are free.
func (p Provider) PlanUnknown() bool {
	return p.Price == "" && (p.Preset().Name == "" || len(p.Keys) > 0 && len(p.Preset().Plan) > 0)
}

// Providers describes every provider, usable or not.
func (s *Service) Providers(ctx context.Context) []Provider {
	all, free := map[string]int{}, map[string]int{}
	for _, m := range s.app.Catalog.Snapshot(ctx).Models {
		if all[m.Provider]++; m.Class != catalog.Paid {
			free[m.Provider]++
		}
	}
	var views []Provider
	for _, p := range s.app.Providers.All() {
		view := Provider{
			Name: p.Name, Title: p.Title, State: p.State, Blocked: p.Blocked,
			URL: s.app.Scrub(p.BaseURL), Protocol: string(p.Protocol), Region: p.Settings.Region, Price: p.Settings.Price,
			PlanLapsed: p.PlanLapsed, Local: p.Local, Trains: p.Trains, Configured: p.Written, Models: all[p.Name], FreeModels: free[p.Name],
			KeyPage: p.Site.KeyPage, TopUpPage: p.Site.TopUpPage, Standing: s.app.Catalog.Standing(p.Name),
		}
		if p.HasKey() {
			view.Keys = p.Keys
		}
		views = append(views, view)
	}
	return views
}

// Probe says which providers can be reached.
func (s *Service) Probe(ctx context.Context) []provider.Sighting {
	return s.app.Providers.Probe(ctx, func(*provider.Provider) bool { return true })
}
