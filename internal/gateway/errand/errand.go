// Package errand takes requests that are no conversation, such as for an image or a search,
// through the router: so they have the same keys, consent, failure table, budgets and ledger.
package errand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/wire"
)

const (
	patience = 30 * time.Second // for a cooling route
	longest  = 10 * time.Minute // for one attempt
)

// ErrUnsure marks a request that failed after it may have arrived.
var ErrUnsure = errors.New("it may have arrived and be charged for, so it was not sent again: look at the provider's site before you retry")

// A Runner runs errands.
type Runner struct {
	Router    *route.Router
	Providers *provider.Registry
	Catalog   *catalog.Catalog
	Masker    *secret.Masker
}

// An Errand is one request.
type Errand struct {
	route.Need
	Naming string // how to name a model for it, told if the name is unknown
	// Once says whether a route must not get the request twice. After any failure
	// but a plain refusal, no other route is tried either. It may be nil.
	Once func(*catalog.Model) bool
}

// Run calls do for each route that the router picks, until one succeeds, and returns that call.
func (r Runner) Run(ctx context.Context, e Errand, do func(context.Context, *Call) error) (c *Call, err error) {
	var unsure bool
	var last error
	e.Patience = patience
	err = r.Router.Run(ctx, e.Need, func(ctx context.Context, t route.Target) route.Result {
		c = r.Call(t.Provider, t.Key)
		if c.Model = t.Model; t.Masked {
			c.secrets = r.Masker.Begin(r.Providers.Secrets())
		}
		ctx, cancel := context.WithTimeout(ctx, longest)
		defer cancel()
		began := time.Now()
		last = do(ctx, c)
		unsure = last != nil && c.sent && e.Once != nil && e.Once(t.Model) && !refused(last)
		return route.Result{Err: last, Header: c.answered, Started: unsure, FirstOutput: time.Since(began), Usage: c.Usage}
	})
	if unsure && ctx.Err() == nil {
		err = fmt.Errorf("%s failed (%s); %w", c.Model.Route(), r.Providers.Scrub(last.Error()), ErrUnsure)
	} else if told, is := errors.AsType[*llm.Error](err); is && c == nil && told.Kind == llm.NotFound { // whose advice is for chat
		err = llm.Errorf(llm.NotFound, "%q is not the name of one route or group: %s", e.Model, e.Naming)
	}
	return c, err
}

// refused reports whether an error shows that the provider took on no work.
func refused(err error) bool {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusRequestTimeout
	}
	return provider.Undialled(err) || errors.Is(err, provider.ErrNoKey)
}

// Cannot is the error of a request that a route's contract has no way to put.
func (c *Call) Cannot(what string, args ...any) error {
	return llm.Errorf(llm.Invalid, "%s cannot %s: choose another model, or set the provider's contract in config.toml",
		cmp.Or(c.Title, c.Name), fmt.Sprintf(what, args...))
}
