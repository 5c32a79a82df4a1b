// Package gateway answers a model request from whichever route can.
//
// A request is decoded once. For each route that the router picks, a copy is
// trimmed, shaped, masked, encoded and sent; the reply is decoded, repaired and passed on.
// Another route is tried only while the client has seen no output.
package gateway

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/capture"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/media"
	"outrigger/internal/gateway/miss"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/search"
	"outrigger/internal/gateway/shape"
	"outrigger/internal/gateway/trim"
	"outrigger/internal/gateway/wire"
	"outrigger/internal/gateway/wire/chat"
	"outrigger/internal/gateway/wire/messages"
	"outrigger/internal/gateway/wire/responses"
)

// Options are the parts that a Gateway works with. All are required.
type Options struct {
	Router    *route.Router
	Providers *provider.Registry
	Catalog   *catalog.Catalog
	Masker    *secret.Masker
	Trimmer   *trim.Trimmer
	Log       *slog.Logger
}

// A Gateway is safe for concurrent use.
type Gateway struct {
	Options
	Captures capture.Log
	Sides    Sides
	Media    media.Studio
	Search   search.Searcher

	shaper shape.Shaper
	misses miss.Tracker
	sights sights
}

// New returns a gateway.
func New(o Options) *Gateway {
	errands := errand.Runner{Router: o.Router, Providers: o.Providers, Catalog: o.Catalog, Masker: o.Masker}
	return &Gateway{Options: o, Media: media.Studio{Runner: errands}, Search: search.Searcher{Runner: errands}}
}

// Complete is an [llm.Func]. Its error is an [*llm.Error], or the context's.
// Unless req asks for a stream, no event comes until the whole reply is in hand.
func (g *Gateway) Complete(ctx context.Context, req *llm.Request, emit llm.Emit) error {
	if query, asked := g.Search.Asked(ctx, req); asked {
		return g.Search.Reply(ctx, query, emit)
	}
	return g.complete(ctx, req, emit, false)
}

func (g *Gateway) complete(ctx context.Context, req *llm.Request, emit llm.Emit, mustSee bool) error {
	own := *req
	own.Conversation = conversation.ID(req)
	x := &exchange{Gateway: g, req: &own, emit: emit, mustSee: mustSee, asked: strings.Clone(req.Model), settings: g.Catalog.Snapshot(ctx).Settings}
	if err := x.measure(ctx); err != nil {
		return err
	}
	return g.Router.Run(ctx, x.need(), x.try)
}

func (x *exchange) need() route.Need {
	n := route.Need{
		Model: x.req.Model, Conversation: x.req.Conversation, Person: x.req.Person, Tokens: x.tokens, Least: x.least, MaxOutput: x.req.MaxOutput,
		Tools:      slices.ContainsFunc(x.req.Tools, func(t llm.Tool) bool { return t.Style != llm.Hosted }),
		Unattended: x.req.Unattended, Patience: patience(x.req, x.settings.Timeouts),
	}
	latest := true
	for i := len(x.req.Messages) - 1; i >= 0 && !n.Sealed; i-- {
		m := &x.req.Messages[i]
		latest = latest && m.Role != llm.Assistant
		n.Images = n.Images || latest && m.Holds(llm.ImagePart)
		// A call may have a seal that the shaper remembers for it.
		n.Sealed = m.Role == llm.Assistant && (m.Holds(llm.ReasoningPart) || m.Holds(llm.CallPart))
	}
	return n
}

// patience returns how long the client can wait for a route to return.
func patience(req *llm.Request, t config.Timeouts) time.Duration {
	switch {
	case req.Unattended && req.Stream: // heartbeats keep it waiting
		return t.Wait.Duration
	case req.Unattended: // agents give up on headers after five minutes
		return min(t.Wait.Duration, 3*time.Minute)
	default: // a program's own timeout is unknown, and it can wait by Retry-After
		return min(t.Wait.Duration, 30*time.Second)
	}
}

func codecFor(p dialect.Protocol) wire.Codec {
	switch p {
	case dialect.Responses:
		return responses.Codec{}
	case dialect.Messages:
		return messages.Codec{}
	default:
		return chat.Codec{}
	}
}
