package gateway

import (
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/capture"
	"outrigger/internal/gateway/route"
)

// A tap gathers one attempt for the capture log. It takes the reply as whole
// parts, because a stream may split a secret where no detector would see it.
type tap struct {
	sent    string
	reply   llm.Reply
	refusal string
}

func (c *tap) before(next llm.Emit) llm.Emit {
	return func(e llm.Event) error {
		_ = c.reply.Add(e) // it never fails
		return next(e)
	}
}

func (g *Gateway) keep(c *tap, t route.Target) {
	secrets := g.Masker.Begin(g.Providers.Secrets())
	sent, received := secrets.Mask(c.sent, 1), []string{}
	for _, part := range c.reply.Parts {
		received = append(received, strings.TrimSpace(part.Name+" "+secrets.Mask(part.Text.Plain(), 0)))
	}
	received = append(received, secrets.Mask(c.refusal, 1))
	g.Captures.Add(capture.Exchange{Request: t.Request, Route: t.Model.Route(), Sent: sent, Received: strings.TrimSpace(strings.Join(received, "\n\n"))})
}
