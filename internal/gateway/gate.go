package gateway

import (
	"context"
	"fmt"
	"io"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/wire"
)

// A gate stands between one attempt and the client. It stays shut, so that the
// attempt can fail unseen, until there is real output; for a client that does not
// stream, until the whole reply is known to be good.
type gate struct {
	exchange *exchange
	route    string
	stream   bool
	watch    *watchdog
	body     io.Reader
	pace     pacer
	echo     *echo // nil unless an agent's reply is watched

	held        []llm.Event
	output      bool // there has been real output
	started     bool // and the client has seen it
	unflushed   bool
	bytes       int
	firstOutput time.Duration
}

// add is the [llm.Emit] of a repaired reply.
func (g *gate) add(e llm.Event) error {
	switch {
	case e.Kind == llm.Reasoning && e.Text == "":
		g.watch.working()
		return nil
	case e.Text == "" && (e.Kind == llm.TextDelta || e.Kind == llm.Arguments):
		if e.Extra == nil {
			return nil
		}
	case e.Kind != llm.Note:
		if g.watch.output(); !g.output {
			g.output, g.firstOutput = true, g.watch.elapsed()
		}
	}
	if g.echo != nil && (e.Kind == llm.TextDelta || e.Kind == llm.Reasoning) {
		if err := g.echo.add(e.Text); err != nil {
			return err
		}
	}
	const eventBytes = 8 // so that empty events count too
	if g.bytes += len(e.Text); g.bytes+len(g.held)*eventBytes > wire.MaxBody {
		return fmt.Errorf("%w: it is larger than %d MiB", wire.ErrMalformed, wire.MaxBody>>20)
	}
	if g.started {
		g.pace.events++
		return g.send(e)
	}
	if g.held = append(g.held, e); g.output && g.stream {
		return g.open()
	}
	return nil
}

func (g *gate) open() error {
	g.started, g.exchange.req = true, nil
	err := g.send(llm.Event{Kind: llm.Start, Name: g.route, Usage: &llm.Usage{Input: g.exchange.tokens, Estimated: true}})
	for i := 0; i < len(g.held) && err == nil; i++ {
		err = g.send(g.held[i])
	}
	g.held = nil
	return err
}

func (g *gate) send(e llm.Event) error {
	g.unflushed = e.Kind != llm.Pause
	if err := g.exchange.emit(e); err != nil {
		return fmt.Errorf("%w: %w", context.Canceled, err)
	}
	return nil
}

func (g *gate) finish(e llm.Event) error {
	// A model that chose to say nothing has still written its end-of-turn token.
	if !g.output && e.Stop == llm.StopEnd && e.Usage.Output == 0 {
		return wire.ErrEmpty
	}
	if !g.started {
		if err := g.open(); err != nil {
			return err
		}
	}
	usage := g.usage(e.Usage, true, false)
	e.Usage = &usage
	return g.send(e)
}

// usage fills in what the provider did not count. Agents decide from it when to
// compact, so it is never left at zero. A prompt that we stopped waiting on may
// still be billed, so budgets count it.
func (g *gate) usage(reported *llm.Usage, complete, abandoned bool) llm.Usage {
	u := *reported
	if u.Input == 0 && (g.output || complete || abandoned) {
		u.Input, u.Estimated = g.exchange.tokens, true
	}
	if written := llm.Tokens(g.bytes); written > u.Output && (u.Output == 0 || !complete) {
		u.Output, u.Estimated = written, true
	}
	return u
}

// reader returns body, read under the watchdog.
func (g *gate) reader(body io.Reader) io.Reader {
	g.body = body
	return g
}

// Read is called when every buffered event has been passed on, so only now is the
// client told to flush.
func (g *gate) Read(p []byte) (_ int, err error) {
	if g.unflushed {
		if err := g.send(llm.Event{Kind: llm.Pause}); err != nil {
			return 0, err
		}
		time.Sleep(g.pace.rest(g.watch.elapsed() - g.firstOutput))
	}
	g.watch.resume()
	defer g.watch.pause()
	g.pace.read, err = g.body.Read(p)
	return g.pace.read, err
}

// drain reads what follows the last event, so that the connection can be reused.
func (g *gate) drain(body io.Reader) {
	g.watch.expireIn(drainTime)
	_, _ = io.Copy(io.Discard, body) // the reply is already complete
}
