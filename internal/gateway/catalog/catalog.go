package catalog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
)

// Options configure a [Catalog].
type Options struct {
	Offline bool         // never fetch models.dev
	Log     *slog.Logger // nil discards
}

// A Catalog keeps the rows of every usable provider up to date. It is safe for
// concurrent use.
type Catalog struct {
	db           database
	providers    *provider.Registry
	offline      bool
	log          *slog.Logger
	snapshotRows func() map[string][]facts // catwalk, decoded on first use
	fetcher      fetcher

	current atomic.Pointer[Snapshot]
	workers sync.WaitGroup

	mu       sync.Mutex // guards what follows, and the sources' changing fields
	settings *config.Settings
	all      []*provider.Provider
	sources  map[string]*source // of the usable providers; nil once closed
}

// Open opens the catalog stored at path. It has no rows until it is configured.
func Open(path string, providers *provider.Registry, o Options) (*Catalog, error) {
	db, err := openDatabase(path)
	if err != nil {
		return nil, err
	}
	c := &Catalog{
		db: db, providers: providers, offline: o.Offline,
		log:          cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		snapshotRows: sync.OnceValue(offlineRows),
		fetcher:      fetcher{turn: make(chan struct{}, 1)},
		settings:     config.Default(), sources: map[string]*source{},
	}
	c.publish()
	return c, nil
}

// Configure takes on the settings and the registry's present providers. Stored
// rows are available when it returns; what is new or stale is listed behind.
func (c *Catalog) Configure(s *config.Settings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sources == nil {
		return
	}
	c.settings, c.all = s, c.providers.All()
	before := c.sources
	c.sources = map[string]*source{}
	for _, p := range c.all {
		if p.Blocked != "" {
			continue
		}
		src := before[p.Name]
		if src != nil && src.identity == identify(p) {
			delete(before, p.Name)
		} else {
			src = c.start(p)
		}
		src.provider = p
		src.shelf = newShelf(p, s.Models, src.listing.models)
		c.sources[p.Name] = src
	}
	for _, src := range before {
		src.stop()
	}
	c.publish()
}

// publish makes a new snapshot current. The caller holds mu.
func (c *Catalog) publish() {
	s := &Snapshot{
		Settings: c.settings, replaced: make(chan struct{}),
		providers: map[string]*provider.Provider{}, shelves: map[string]*shelf{},
	}
	for _, p := range c.all {
		s.providers[p.Name] = p
		if src := c.sources[p.Name]; src != nil {
			s.shelves[p.Name], s.Models = src.shelf, append(s.Models, src.shelf.models...)
			s.Media = append(s.Media, src.shelf.media...)
			if src.patience.After(s.patience) {
				s.patience = src.patience
			}
		}
	}
	if old := c.current.Swap(s); old != nil {
		close(old.replaced)
	}
}

// Snapshot returns the catalog as it stands. Any change of rows, providers or
// settings gives a new pointer, so callers may cache by it. It waits, for a few
// seconds at most, only while a provider is being listed for the first time.
func (c *Catalog) Snapshot(ctx context.Context) *Snapshot {
	for {
		s := c.current.Load()
		if s.patience.IsZero() || time.Until(s.patience) <= 0 {
			return s
		}
		select {
		case <-s.replaced:
		case <-time.After(time.Until(s.patience)):
		case <-ctx.Done():
			return s
		}
	}
}

// Refresh lists the named usable providers again, or all of them, and waits for
// the outcome. A provider that fails keeps its rows.
func (c *Catalog) Refresh(ctx context.Context, names ...string) error {
	c.mu.Lock()
	sources := maps.Clone(c.sources)
	c.mu.Unlock()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(sources))
	}
	errs := make([]error, len(names))
	var wg sync.WaitGroup
	for i, name := range names {
		switch src, p := sources[name], c.providers.Get(name); {
		case src != nil:
			wg.Go(func() { errs[i] = src.ask(ctx) })
		case p != nil:
			errs[i] = errors.New(cmp.Or(p.Blocked, p.Title+" is not in the catalog yet: try again"))
		default:
			errs[i] = provider.Unknown(c.current.Load().Settings, name)
		}
	}
	wg.Wait()
	return errors.Join(errs...)
}

// A Standing says how a provider's directory is doing.
type Standing struct {
	Listed  time.Time `json:"listed,omitzero"`  // when it last answered
	Problem string    `json:"problem,omitzero"` // why the latest try failed
}

// Standing returns the zero value for a provider that is not usable.
func (c *Catalog) Standing(name string) Standing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if src := c.sources[name]; src != nil {
		return Standing{Listed: src.listing.listed, Problem: src.problem}
	}
	return Standing{}
}

// Close stops the refreshing and closes the database.
func (c *Catalog) Close() error {
	c.mu.Lock()
	for _, src := range c.sources {
		src.stop()
	}
	c.sources = nil
	c.mu.Unlock()
	c.workers.Wait()
	return c.db.Close()
}
