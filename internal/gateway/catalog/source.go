package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/pattern"
	"outrigger/internal/gateway/provider"
)

const (
	listTimeout   = 20 * time.Second
	firstPatience = 3 * time.Second // how long a request waits for a first listing
	firstRetry    = 250 * time.Millisecond

	// How long a listing is good for, and the longest pause after failures. Asking
	// this machine costs nothing, and its servers come and go.
	hostedLife    = time.Hour
	hostedRetry   = 5 * time.Minute
	unlistedRetry = 30 * time.Second // for a hosted provider that has never answered
	loopbackLife  = time.Minute
	loopbackRetry = 2 * time.Second
)

// An identity is what a listing depends on. Rows from another origin are no use;
// those seen with other keys serve until the new keys have been tried.
type identity struct{ origin, keys string }

func identify(p *provider.Provider) identity {
	var ids []string
	for _, key := range p.Keys {
		ids = append(ids, key.ID)
	}
	return identity{origin: provider.KeyID(p.BaseURL), keys: strings.Join(ids, " ")}
}

// A source is one usable provider, with the goroutine that keeps it listed.
type source struct {
	identity
	requests chan chan error // each asks for a listing now
	stopped  <-chan struct{}
	stop     context.CancelFunc

	// Ollama's descriptions of its models, which belong to the goroutine.
	shown      map[string]facts
	shownUntil time.Time

	// Guarded by the catalog's mutex.
	provider *provider.Provider
	listing  listing
	shelf    *shelf
	problem  string
	patience time.Time
}

// start loads what is stored of p and begins to follow it. The caller holds mu.
func (c *Catalog) start(p *provider.Provider) *source {
	ctx, stop := context.WithCancel(context.Background())
	src := &source{identity: identify(p), requests: make(chan chan error), stopped: ctx.Done(), stop: stop}
	var err error
	if src.listing, err = c.db.listing(ctx, p.Name, src.origin); err != nil {
		c.log.Warn("reading stored models; listing them again", "provider", p.Name, "error", err)
	}
	var wait time.Duration
	if age := time.Since(src.listing.listed); src.listing.listed.IsZero() {
		src.patience = time.Now().Add(firstPatience)
	} else if src.listing.keys == src.keys && age >= 0 && !p.Loopback() {
		wait = hostedLife - age
	}
	c.workers.Go(func() { c.follow(ctx, src, wait) })
	return src
}

func (src *source) ask(ctx context.Context) error {
	outcome := make(chan error, 1)
	select {
	case src.requests <- outcome:
	case <-src.stopped:
		return errors.New("the provider's settings changed meanwhile: try again")
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// follow lists the provider whenever that is due or asked for, until ctx ends.
func (c *Catalog) follow(ctx context.Context, src *source, wait time.Duration) {
	for backoff := firstRetry; ; {
		outcome := make(chan error, 1)
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case outcome = <-src.requests:
			src.shownUntil = time.Time{}
		}
		if time.Now().After(src.shownUntil) {
			src.shown, src.shownUntil = map[string]facts{}, time.Now().Add(hostedLife)
		}
		c.mu.Lock()
		p, last := src.provider, src.listing
		c.mu.Unlock()

		err := c.list(ctx, src, p, last)
		outcome <- err
		wait = pause(p, last, err, backoff)
		if backoff = min(2*backoff, hostedLife); err == nil {
			backoff = firstRetry
		}
	}
}

// pause returns how long to wait after a listing that ended with err.
func pause(p *provider.Provider, last listing, err error, backoff time.Duration) time.Duration {
	life, longest := hostedLife, hostedRetry
	if p.Loopback() {
		life, longest = loopbackLife, loopbackRetry
	} else if last.listed.IsZero() {
		longest = unlistedRetry
	}
	var refusal *provider.StatusError
	switch {
	case err == nil:
		return life
	case errors.Is(err, provider.ErrNoKey): // each try may raise a password manager's prompt
		return hostedLife
	case errors.As(err, &refusal) && refusal.Status < http.StatusInternalServerError: // it is up, and means it
		return min(8*backoff, life)
	}
	return min(backoff, longest)
}

// list reads p's directory and publishes the outcome with the facts at hand. It
// does not wait for models.dev: if that brings newer ones, p is listed again.
func (c *Catalog) list(ctx context.Context, src *source, p *provider.Provider, last listing) error {
	edition := c.fetcher.edition.Load()
	live, err := c.ownRows(ctx, src, p, last)
	next := last
	if err == nil || last.listed.IsZero() {
		next = listing{keys: src.keys, models: merge(p, live, c.reference(ctx, p))}
	}
	if err == nil {
		next.listed = time.Now()
	} else {
		err = fmt.Errorf("listing the models of %s: %w", p.Title, err)
	}
	c.adopt(ctx, src, next, err)

	if !c.offline && (p.Site.ModelsDev != "" || p.Custom() && !p.Loopback()) {
		c.workers.Go(func() {
			if c.updateModelsDev(ctx); c.fetcher.edition.Load() != edition {
				_ = src.ask(ctx) // recorded like any other listing's
			}
		})
	}
	return err
}

// ownRows returns the provider's own list, or nil if there is none to be had.
func (c *Catalog) ownRows(ctx context.Context, src *source, p *provider.Provider, last listing) ([]facts, error) {
	if !p.Preset.HasDirectory() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	live, err := c.readDirectory(ctx, p, src.shown)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("no answer within %s", listTimeout)
	case err != nil:
		return nil, err
	case len(live) == 0 && !p.Preset.Local: // a hosted service's hiccup, or a server still starting
		return nil, errors.New("it lists no models")
	}
	for i, f := range live { // a window read while the model was loaded beats a guess
		if !f.Assumed {
			continue
		}
		if j := slices.IndexFunc(last.models, func(old facts) bool { return old.ID == f.ID && !old.Assumed }); j >= 0 {
			live[i].Window, live[i].Assumed = last.models[j].Window, false
		}
	}
	return live, nil
}

// merge completes the usable rows of a directory. With no directory, the preset's
// roster and the public catalogs stand in.
func merge(p *provider.Provider, live []facts, ref reference) (merged []facts) {
	if live == nil && !p.Custom() {
		for _, id := range p.Preset.Roster {
			if known, ok := ref[id]; !ok || known.Unusable {
				live = append(live, facts{ID: id})
			}
		}
		live = append(live, ref.usable()...)
	}
	for _, f := range live {
		if f.Makes != "" {
			merged = append(merged, f)
		} else if !f.Unusable && !notForChat(f.ID) && !pattern.Any(p.Preset.Exclude, f.ID) {
			merged = append(merged, f.over(stated(p.Preset.Models[f.ID])).over(ref[f.ID]))
		}
	}
	return append(merged, presetMedia(p)...)
}

// notForChat goes by the name, which is all that many directories give.
func notForChat(id string) bool {
	return slices.ContainsFunc(words(id), func(word string) bool {
		switch word {
		case "whisper", "tts", "transcribe", "moderation", "dall", "imagen", "image", "sora", "veo", "flux", "sdxl", "bge", "ocr":
			return true
		}
		return strings.HasPrefix(word, "embed") || strings.HasPrefix(word, "rerank")
	})
}

// adopt records the outcome of a listing, and publishes it if it changes the rows.
func (c *Catalog) adopt(ctx context.Context, src *source, next listing, failure error) {
	c.mu.Lock()
	if ctx.Err() != nil { // the source was replaced, or the catalog closed
		c.mu.Unlock()
		return
	}
	p, last, problem := src.provider, src.listing, ""
	changed := !reflect.DeepEqual(last.models, next.models)
	if failure != nil {
		if problem = c.providers.Scrub(failure.Error()); src.problem == "" {
			c.log.Warn("a directory failed; its last rows stay", "error", problem)
		}
	}
	src.listing, src.problem = next, problem
	if changed || !src.patience.IsZero() {
		src.shelf, src.patience = newShelf(p, c.settings.Models, next.models), time.Time{}
		c.publish()
	}
	c.mu.Unlock()

	if failure == nil && (changed || last.listed.IsZero() || !p.Loopback()) {
		// Saved even if the catalog closes meanwhile: the rows have been served.
		if err := c.db.saveListing(context.WithoutCancel(ctx), p.Name, src.origin, next); err != nil {
			c.log.Warn("storing models", "provider", p.Name, "error", err)
		}
	}
}
