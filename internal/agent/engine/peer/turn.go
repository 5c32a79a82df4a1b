package peer

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// longestStop is how long an interrupted turn may take to end, before the program is ended.
const longestStop = 10 * time.Second

type turn struct {
	ctx     context.Context
	outcome chan error
}

// Turn calls begin, and waits for [Peer.Finish]. If the context ends first, it calls
// interrupt, and waits only a little longer.
func (p *Peer) Turn(ctx context.Context, begin func() error, interrupt func()) error {
	if err := errors.Join(ctx.Err(), context.Cause(p.life)); err != nil {
		return err
	}
	questions, withdraw := context.WithCancel(p.life)
	defer withdraw()
	t := &turn{questions, make(chan error, 1)}
	p.setTurn(t)
	defer p.setTurn(nil)
	p.work.Go(func() {
		if err := begin(); err != nil {
			t.finish(err)
		}
	})
	for {
		select {
		case <-p.heard:
		case err := <-t.outcome:
			return err
		case <-p.life.Done():
			return context.Cause(p.life)
		case <-time.After(p.Silence):
			return p.Abandon("said nothing for %v, which is the setting engines.silence", p.Silence)
		case <-ctx.Done():
			p.work.Go(func() {
				interrupt() // first, or the engine would carry on from a refusal
				withdraw()
			})
			return p.awaitStop(t, ctx.Err())
		}
	}
}

func (p *Peer) awaitStop(t *turn, cause error) error {
	select {
	case <-t.outcome:
		return cause
	case <-p.life.Done():
	case <-time.After(min(longestStop, p.Patience)):
	}
	return fmt.Errorf("%w: %w", cause, p.Abandon("did not stop when asked, so it was ended"))
}

func (p *Peer) setTurn(t *turn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.turn = t
}

func (t *turn) finish(err error) {
	select {
	case t.outcome <- err:
	default:
	}
}

// Finish ends the turn under way, if there is one.
func (p *Peer) Finish(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turn != nil {
		p.turn.finish(err)
		p.turn = nil
	}
}

// Busy reports whether a turn is under way.
func (p *Peer) Busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.turn != nil
}

// Serve answers one of the program's requests, beside its other messages. The context
// ends with the turn.
func (p *Peer) Serve(answer func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx := p.life
	if p.turn != nil {
		ctx = p.turn.ctx
	}
	p.work.Go(func() { answer(ctx) })
}

// Confirm waits for proof that our hooks run, if they are attached.
func (p *Peer) Confirm(ctx context.Context) error {
	if p.Hooked == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.Patience)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	if err := p.Hooked(ctx); err == nil || errors.Is(err, context.Canceled) && p.life.Err() == nil {
		return err
	}
	return p.Unhooked()
}

// Unhooked ends a program in which our hooks do not run.
func (p *Peer) Unhooked() error {
	return p.Abandon("does not run Outrigger's hooks, so nothing would guard it: update it, or ask your administrator to allow hooks")
}
