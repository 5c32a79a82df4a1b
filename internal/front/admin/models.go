package admin

import (
	"context"
	"strings"
	"time"

	"outrigger/internal/base/pattern"
	"outrigger/internal/gateway/catalog"
)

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

// Models lists the catalog.
func (s *Service) Models(ctx context.Context, in Listing) (out Models, err error) {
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

// A Filter is the models that a person asked to see.
type Filter struct {
	Words, Providers                        []string
	Free, Tools, Images, Reasoning, Private bool
	Window                                  int
}

// Admits reports whether m is one of them.
func (f *Filter) Admits(m Model) bool {
	for _, word := range f.Words {
		if !pattern.Match("*"+word+"*", m.Route+" "+m.Name) {
			return false
		}
	}
	return (len(f.Providers) == 0 || pattern.Any(f.Providers, m.Provider)) && m.Window >= f.Window &&
		(!f.Free || m.Class != catalog.Paid) && (!f.Private || !m.Trains) && (!f.Tools || m.Tools == catalog.Yes) &&
		(!f.Images || m.Images == catalog.Yes) && (!f.Reasoning || m.Reasoning == catalog.Yes)
}
