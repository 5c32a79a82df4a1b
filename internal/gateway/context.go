package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/miss"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/shape"
	"outrigger/internal/gateway/trim"
)

// What an exchange does about the size of its prompt, and about the cache. Trimming is
// an extra: if it fails, the request goes as it came, and the log says so.

// measure sizes the prompt. Its error is a refusal.
func (x *exchange) measure(ctx context.Context) error {
	x.tokens = x.req.Tokens()
	if !trim.Applies(x.req, x.settings) {
		return nil
	}
	tokens, least, err := x.Trimmer.Size(ctx, x.req, x.settings)
	if refusal, refused := errors.AsType[*llm.Error](err); refused {
		return refusal
	} else if err != nil {
		x.Log.Error("sending a request untrimmed", "error", err)
		return nil
	}
	x.trims, x.tokens, x.least = true, tokens, least
	return nil
}

// trimmed returns the request for one route.
func (x *exchange) trimmed(ctx context.Context, t route.Target, to shape.Route) trim.Trimmed {
	if !x.trims {
		return trim.Trimmed{Request: x.req}
	}
	trimmed, err := x.Trimmer.For(ctx, x.req, x.settings, trim.Route{Name: t.Model.Route(), Prices: pricesOf(t.Model, to), Window: t.Window, Room: t.Room})
	if err != nil {
		x.Log.Error("sending a request untrimmed", "error", err)
		return trim.Trimmed{Request: x.req}
	}
	// A secret that is known only by the name beside it must stay masked where it is
	// repeated, though that name is now hidden.
	for i := 0; to.Secrets != nil && i < len(trimmed.Hidden); i++ {
		to.Secrets.Mask(string(trimmed.Hidden[i]), 1)
	}
	x.tokens, trimmed.Hidden = trimmed.Request.Tokens(), nil
	return trimmed
}

func pricesOf(m *catalog.Model, to shape.Route) trim.Prices {
	prices := trim.Usual
	if p := m.Price; p != nil && p.Input > 0 && p.CacheRead > 0 {
		prices = trim.Prices{Write: cmp.Or(p.CacheWrite, p.Input) / p.Input, Read: p.CacheRead / p.Input}
	}
	prices.Marked = to.Protocol == dialect.Messages || to.Quirks.Has(dialect.CacheMarks)
	return prices
}

// A sending is what is kept of an attempt's request, once the prompt has been let go.
type sending struct {
	conversation string
	shape        miss.Shape
	began        time.Time
	main         bool // it offers tools, and so is no title or summary
	tokens       int
}

// attribute returns what an answered request paid again, and why.
func (x *exchange) attribute(s *sending, t route.Target, u llm.Usage) (m ledger.Miss) {
	if !s.main {
		x.Sides.note(x.asked, s.tokens, t.Window)
		return m
	}
	if x.trims && !u.Estimated {
		x.Trimmer.Counted(s.conversation, u.Input)
	}
	m.Tokens, m.Cause = x.misses.Answered(s.conversation, s.shape, s.began, u)
	if p := t.Model.Price; p != nil && m.Tokens > 0 {
		written := min(u.CacheWrite, m.Tokens)
		m.Cost = p.Of(llm.Usage{Input: m.Tokens, CacheWrite: written}) - p.Of(llm.Usage{Input: m.Tokens, CacheRead: m.Tokens})
	}
	return m
}
