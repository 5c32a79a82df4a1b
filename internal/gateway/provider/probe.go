package provider

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const probeTimeout = 4 * time.Second

// A Sighting says whether one of a provider's sites answers from this machine.
type Sighting struct {
	Provider  string `json:"provider"`
	Region    string `json:"region,omitzero"`
	Reachable bool   `json:"reachable"`
	Millis    int64  `json:"ms"`
}

// Probe tries the wanted providers' sites at once, sending no key and no prompt. That
// is also how local servers are noticed. Providers that the user switched off, those
// with no chat models, and those that being offline rules out are not contacted and not reported.
func (r *Registry) Probe(ctx context.Context, wanted func(*Provider) bool) []Sighting {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	var sightings []Sighting
	var bases []string
	for _, p := range r.All() {
		switch {
		case p.State == Offline || p.State == Refused || p.Preset.NoChat || !wanted(p):
		case p.Preset.China != nil && p.Settings.BaseURL == "":
			sightings = append(sightings, Sighting{Provider: p.Name}, Sighting{Provider: p.Name, Region: China})
			bases = append(bases, p.Preset.BaseURL, p.Preset.China.BaseURL)
		default:
			sightings, bases = append(sightings, Sighting{Provider: p.Name}), append(bases, p.BaseURL)
		}
	}
	var wg sync.WaitGroup
	for i := range sightings {
		wg.Go(func() {
			s, began := &sightings[i], time.Now()
			s.Reachable = r.answers(ctx, bases[i], r.Get(s.Provider))
			s.Millis = time.Since(began).Milliseconds()
		})
	}
	wg.Wait()
	return sightings
}

// answers takes any status from a hosted service as a sign of life. A local
// server's usual port may belong to anything, so it must list models.
func (r *Registry) answers(ctx context.Context, base string, p *Provider) bool {
	u, err := url.Parse(strings.Replace(base, accountMark, "0", 1))
	if err != nil {
		return false
	}
	u.User, u.RawQuery = nil, ""
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.JoinPath("models").String(), nil)
	if err != nil {
		return false
	}
	resp, err := r.roundTrip(req)
	if err != nil {
		return false
	}
	if p == nil || !p.Preset.Local || p.Written {
		_ = resp.Body.Close()
		return true
	}
	var list struct {
		Data []jsontext.Value `json:"data"`
	}
	return r.read(resp, &list) == nil && len(list.Data) > 0
}
