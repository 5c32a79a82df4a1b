package admin

import (
	"context"
	"strings"
	"time"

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

func (s *service) providers(ctx context.Context, _ none) ([]Provider, error) {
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
	return views, nil
}

func (s *service) probe(ctx context.Context, _ none) ([]provider.Sighting, error) {
	return s.app.Providers.Probe(ctx), nil
}

// A Listing asks for the catalog.
type Listing struct {
	Refresh bool // ask every directory first
}

// Models is the whole catalog, hidden rows too.
type Models struct {
	Rows     []Model
	Problems []string // of directories whose latest answer was a failure
}

// A Model is a row of the catalog, with how its route has been doing.
type Model struct {
	Route         string `json:"route"`
	catalog.Model `json:",inline"`
	Health        string        `json:"health"`
	Latency       time.Duration `json:"latency,omitzero"`
	Until         time.Time     `json:"cooling_until,omitzero"`
}

func (s *service) models(ctx context.Context, in Listing) (out Models, err error) {
	if in.Refresh {
		_ = s.app.Catalog.Refresh(ctx) // each failure is in its provider's standing
	}
	for _, e := range s.app.Router.Menu(ctx, true) {
		if e.Model != nil {
			row := Model{Route: e.ID, Model: *e.Model, Health: e.Health, Latency: e.Latency, Until: e.Until}
			row.Window = e.Window // the router may have learnt a smaller one
			out.Rows = append(out.Rows, row)
		}
	}
	for _, p := range s.app.Providers.All() {
		if problem := s.app.Catalog.Standing(p.Name).Problem; problem != "" {
			out.Problems = append(out.Problems, strings.ToValidUTF8(problem, "\uFFFD"))
		}
	}
	return out, nil
}
