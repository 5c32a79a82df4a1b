package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/miss"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/shape"
	"outrigger/internal/gateway/wire"
)

// An exchange is one client request, through all of its attempts.
type exchange struct {
	*Gateway
	req      *llm.Request // nil once output has begun, so that a slow reply does not hold the prompt
	emit     llm.Emit
	asked    string // the model's name in it
	tokens   int    // estimated, of the prompt as it is sent
	least    int    // the fewest that it could be made
	trims    bool
	mustSee  bool // it asks about an image, so a route that reads only text will not do
	settings *config.Settings
	tap      *tap // of the present attempt; nil unless bodies are captured

	suspected   map[string]dialect.Quirk // by route: quirks that its refusals suggest
	adaptations int
}

const (
	mostAdaptations = 4
	longestRefusal  = 64 << 10
)

// try is a [route.Try].
func (x *exchange) try(ctx context.Context, t route.Target) route.Result {
	conversation, name := x.req.Conversation, t.Model.Route()
	learned := x.shaper.Learned(conversation, t.Model.Provider, t.Model.ID) | x.suspected[name]
	to := x.routeFor(t, learned)
	var descriptions map[llm.Text]llm.Text
	if to.Quirks.Has(dialect.TextOnly) {
		if x.mustSee {
			return route.Result{Err: llm.Errorf(llm.Invalid, "%s reads only text", name)}
		}
		descriptions = x.describe(ctx, t)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out := &gate{exchange: x, route: name, stream: x.req.Stream, watch: newWatchdog(x.limits(t), cancel)}
	defer out.watch.stop()
	if x.settings.Features.LoopGuard && x.req.Person == "" && len(x.req.Tools) > 0 {
		out.echo = new(echo)
	}

	add := out.add
	if x.settings.Console.Capture {
		x.tap = new(tap)
		add = x.tap.before(add)
		defer x.keep(x.tap, t)
	}
	trimmed := x.trimmed(ctx, t, to)
	shaped, err := x.shaper.Shape(described(trimmed.Request, descriptions), to, add)
	if err != nil {
		body := new(rawjson.Writer).Object("").Plain("message", err.Error()).End().Bytes
		return route.Result{Err: &wire.Refusal{Status: http.StatusBadRequest, Body: string(body)}}
	}
	if len(shaped.Removed) > 0 {
		x.Log.LogAttrs(ctx, slog.LevelInfo, "left out what the route does not take", slog.String("route", name), slog.Any("removed", shaped.Removed))
	}
	sent := sending{conversation: conversation, began: time.Now().Round(0), main: len(x.req.Tools) > 0, tokens: x.tokens}
	if sent.main {
		if shaped.Request.Betas != "" {
			shaped.Request.Betas = x.misses.Betas(conversation, name, shaped.Request.Betas)
		}
		sent.shape = miss.ShapeOf(shaped.Request)
		sent.shape.Route, sent.shape.Key, sent.shape.Rewrite = name, t.Key.ID, trimmed.Rewrite
	}
	accepted := trimmed.Accepted
	repair, native := shaped.Repair, x.req.Origin == to.Protocol
	resp, err := x.send(ctx, t, shaped.Request, to.Quirks)
	if err != nil {
		return route.Result{Err: cause(ctx, err), Usage: out.usage(new(llm.Usage), false, ctx.Err() != nil)}
	}
	defer resp.Body.Close()
	result := route.Result{Header: resp.Header, Tokens: sent.tokens}
	if resp.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, longestRefusal)) // the status says enough without it
		refusal := &wire.Refusal{Status: resp.StatusCode, Body: string(body)}
		if resp.StatusCode == http.StatusBadRequest {
			x.misses.Refused(conversation)
		}
		if x.tap != nil {
			x.tap.refusal = refusal.Body
		}
		result.Err, result.Adapted = refusal, x.adapt(name, shaped.Request, to, refusal)
		return result
	}

	if accepted != nil {
		if err := accepted(ctx); err != nil {
			x.Log.Error("what was hidden may change after a restart", "error", err)
		}
	}
	finish, err := wire.Read(out.reader(resp.Body), codecFor(to.Protocol).NewDecoder(repair.Add, native))
	if err == nil {
		err = repair.Finish(&finish)
	}
	if err == nil {
		err = out.finish(finish)
	}
	if err == nil {
		if x.suspected[name] != 0 {
			x.shaper.Learn(conversation, t.Model.Provider, t.Model.ID, learned)
		}
		out.drain(resp.Body)
	}
	result.Err, result.Started, result.FirstOutput = cause(ctx, err), out.started, out.firstOutput
	result.Usage = out.usage(finish.Usage, err == nil, ctx.Err() != nil)
	if err == nil {
		result.Miss = x.attribute(&sent, t, result.Usage)
	}
	return result
}

func (x *exchange) routeFor(t route.Target, learned dialect.Quirk) shape.Route {
	m := t.Model
	r := shape.Route{
		Provider: m.Provider, Model: m.ID, Account: t.Key.ID, Protocol: m.Protocol, Quirks: m.Quirks | learned,
		MaxOutput: t.MaxOutput, Capacity: m.MaxOutput, Free: m.Class == catalog.Free, Unsealed: t.Unsealed,
	}
	if m.Images == catalog.No {
		r.Quirks |= dialect.TextOnly
	}
	if m.Reasoning == catalog.No {
		r.Quirks |= dialect.NoEffort
	}
	if t.Masked {
		r.Secrets = x.Masker.Begin(x.Providers.Secrets())
	}
	return r
}

func (x *exchange) limits(t route.Target) limits {
	timeouts := x.settings.Timeouts
	l := limits{first: timeouts.FirstOutput.Duration, stall: timeouts.Stall.Duration, reasoning: timeouts.Reasoning.Duration}
	if t.Provider.FirstOutput > 0 {
		l.first = t.Provider.FirstOutput
	}
	if !x.req.Stream {
		l.first *= 3 // its first output is the whole reply
	}
	return l
}

func (x *exchange) send(ctx context.Context, t route.Target, req *llm.Request, quirks dialect.Quirk) (*http.Response, error) {
	body := newBody(x.tokens)
	defer body.release()
	codecFor(t.Model.Protocol).WriteRequest(body.Writer, req, quirks)
	if x.tap != nil {
		x.tap.sent = strings.Join(body.Pieces(), "")
	}
	call := provider.Call{
		Provider: t.Provider, Key: t.Key, Protocol: t.Model.Protocol, Conversation: req.Conversation,
		Body: body.open, Length: body.Len(),
	}
	if req.Betas != "" {
		call.Header = http.Header{"Anthropic-Beta": {req.Betas}}
	}
	return x.Providers.Send(ctx, call)
}

// adapt reports whether a refusal names something that the next attempt can do without.
func (x *exchange) adapt(name string, sent *llm.Request, to shape.Route, refusal *wire.Refusal) bool {
	if x.adaptations == mostAdaptations || refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity &&
		!strings.Contains(refusal.Body, "image input") { // llama.cpp and OpenRouter say this with other statuses
		return false
	}
	quirk := shape.Suspect(sent, to, refusal.Body)
	if quirk == 0 {
		return false
	}
	if x.suspected == nil {
		x.suspected = map[string]dialect.Quirk{}
	}
	x.suspected[name] |= quirk
	x.adaptations++
	x.Log.Info("a route refused part of a request; trying without it", "route", name, "quirk", quirk.String())
	return true
}

// cause tells our own watchdog's cancellation from the client's.
func cause(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	if errors.Is(context.Cause(ctx), wire.ErrStalled) {
		return wire.ErrStalled
	}
	return context.Canceled
}

// drainTime is how long a provider gets to end its response after the last event.
const drainTime = 200 * time.Millisecond
