package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"charm.land/catwalk/pkg/embedded"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
	"outrigger/internal/gateway/provider"
)

// Two public catalogs know what directories leave unsaid: models.dev, which is
// fetched and kept in the database, and catwalk, which is compiled in.

const (
	modelsDevURL     = "https://models.dev/api.json"
	modelsDevLife    = 24 * time.Hour
	modelsDevRetry   = 10 * time.Minute
	modelsDevTimeout = 30 * time.Second
	modelsDevMaxSize = 64 << 20
)

// A reference is what the public catalogs say of one provider's models, by id.
type reference map[string]facts

// reference merges models.dev, as last fetched, over the offline snapshot.
func (c *Catalog) reference(ctx context.Context, p *provider.Provider) reference {
	ref := reference{}
	if p.Preset.Catwalk != "" {
		for _, f := range c.snapshotRows()[p.Preset.Catwalk] {
			ref[f.ID] = f
		}
	}
	fetched, err := c.db.modelsDev(ctx, p.Site.ModelsDev, p.BaseURL)
	if err != nil && ctx.Err() == nil {
		c.log.Warn("reading the stored copy of models.dev", "error", err)
	}
	for _, f := range fetched {
		ref[f.ID] = f.over(ref[f.ID])
	}
	return ref
}

// usable lists the models that can still be called, in order of id.
func (ref reference) usable() (list []facts) {
	for _, id := range slices.Sorted(maps.Keys(ref)) {
		if !ref[id].Unusable {
			list = append(list, facts{ID: id})
		}
	}
	return list
}

// offlineRows decodes catwalk. Only facts about models are taken: its endpoints
// and headers belong to another program.
func offlineRows() map[string][]facts {
	rows := map[string][]facts{}
	for _, p := range embedded.GetAll() {
		id := string(p.ID)
		if id == "" || !slices.ContainsFunc(provider.Presets(), func(preset *provider.Preset) bool { return preset.Catwalk == id }) {
			continue
		}
		for _, m := range p.Models {
			// Its two cache prices do not mean the same for every provider, but a
			// read is always the cheaper, and only a write costs more than input.
			price := &Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: cmp.Or(m.CostPer1MOutCached, m.CostPer1MInCached)}
			if m.CostPer1MInCached > m.CostPer1MIn {
				price.CacheWrite, price.CacheRead = m.CostPer1MInCached, m.CostPer1MOutCached
			}
			rows[id] = append(rows[id], facts{
				ID: m.ID, Name: m.Name, Price: price, Window: int(m.ContextWindow), MaxOutput: int(m.DefaultMaxTokens),
				Images: ability(&m.SupportsImages), Reasoning: ability(&m.CanReason),
			})
		}
	}
	return rows
}

// A fetcher keeps the stored copy of models.dev fresh, for all providers at once.
type fetcher struct {
	turn    chan struct{} // holds a value during a fetch, which the others wait for
	next    time.Time     // when to look again; belongs to whoever has the turn
	edition atomic.Int64  // counts the copies stored
}

// updateModelsDev fetches models.dev if the stored copy is old.
func (c *Catalog) updateModelsDev(ctx context.Context) {
	f := &c.fetcher
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return
	}
	if f.next.IsZero() {
		f.next = c.db.modelsDevFetched(context.WithoutCancel(ctx)).Add(modelsDevLife)
	}
	now := time.Now()
	if left := f.next.Sub(now); left > 0 && left <= modelsDevLife { // or else the clock was set back
		return
	}
	switch err := c.fetchModelsDev(ctx); {
	case err == nil:
		f.next = now.Add(modelsDevLife)
		f.edition.Add(1)
	case ctx.Err() == nil:
		f.next = now.Add(modelsDevRetry)
		c.log.Warn("fetching models.dev; the stored facts stay", "error", c.providers.Scrub(err.Error()))
	}
}

func (c *Catalog) fetchModelsDev(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, modelsDevTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, modelsDevURL, nil)
	if err != nil {
		return err
	}
	resp, err := c.providers.Client().Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", resp.StatusCode)
	}
	entries, err := parseModelsDev(io.LimitReader(resp.Body, modelsDevMaxSize))
	if err != nil {
		return err
	}
	return c.db.saveModelsDev(ctx, entries)
}

// An entry is one provider at models.dev, with its models ready to store.
type entry struct {
	id, api string
	models  []byte
}

// parseModelsDev decodes one provider at a time, since the whole is many times
// the server's usual memory.
func parseModelsDev(r io.Reader) (entries []entry, err error) {
	dec := jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, errors.New("its answer is not a JSON object")
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		e := entry{id: name.String()}
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		p := decodeRow(value)
		models, _ := p["models"].(map[string]any)
		var list []facts
		for id, m := range models {
			if m, ok := m.(map[string]any); ok && config.ValidModelID(id) {
				list = append(list, row(m).modelsDev(id))
			}
		}
		if e.models, err = pack(list); err == nil && len(list) > 0 {
			e.api = strings.TrimRight(p.text("api"), "/")
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("its answer holds no models")
	}
	return entries, nil
}

func (r row) modelsDev(id string) facts {
	f := facts{
		ID: id, Name: r.text("name"), Window: r.count("limit.context"), MaxOutput: r.count("limit.output"),
		Tools: r.flag("tool_call"), Reasoning: r.flag("reasoning"),
		Images:   r.includes([]string{"image"}, "modalities.input"),
		Unusable: r.text("status") == "deprecated" || r.includes([]string{"text"}, "modalities.output") == No,
	}
	cost := func(kind string) float64 { n, _ := asNumber(r.at("cost." + kind)); return max(n, 0) }
	if r["cost"] != nil {
		f.Price = &Price{Input: cost("input"), Output: cost("output"), CacheRead: cost("cache_read"), CacheWrite: cost("cache_write")}
	}
	f.Protocol = map[string]dialect.Protocol{
		"@ai-sdk/openai": dialect.Responses, "@ai-sdk/anthropic": dialect.Messages, "@ai-sdk/openai-compatible": dialect.Chat,
	}[r.text("provider.npm")]
	return f
}
