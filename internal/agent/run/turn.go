package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
)

const (
	idleFor      = 10 * time.Minute // how long an engine that is kept open waits for a prompt
	interruptFor = 5 * time.Second  // how long it has to heed an interruption, before it is ended
)

// A conversation is one that is live. Its goroutine, serve, owns the engine.
type conversation struct {
	*Manager
	open  context.Context
	close context.CancelFunc
	turns chan *turn
	gone  chan struct{} // closed once the engine has ended

	mu        sync.Mutex
	info      Info
	env       []string
	turn      *turn // nil between turns
	session   engine.Session
	started   Plan // what the session was started with
	questions []*question
	transcript
}

type turn struct {
	Request
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}
	calls  int
}

var errBusy = errors.New("a turn is under way")

// begin hands a turn to serve. The manager's lock is held.
func (c *conversation) begin(r Request) (Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case r.Engine != "" && r.Engine != c.info.Engine:
		return Receipt{}, fmt.Errorf("that conversation runs on %s, and keeps its engine: `outrigger handoff` carries its work to another", c.info.Engine)
	case r.OwnLogin && !c.info.OwnLogin:
		return Receipt{}, errors.New("that conversation runs on Outrigger's models, and cannot move to the engine's own sign-in")
	case c.turn != nil || c.open.Err() != nil:
		return Receipt{}, errBusy
	case r.OnlySteer:
		return Receipt{}, engine.ErrIdle
	}
	info := c.info
	info.Model, info.State, info.Fence = cmp.Or(r.Model, info.Model), Running, info.Fence.Narrowed(r.Fence)
	receipt := Receipt{Cursor: Cursor{info.ID, c.last}}
	if err := c.write(&info, Entry{Event: engine.Event{Kind: Prompt, Text: r.Prompt}}); err != nil {
		return receipt, err
	}
	if c.info, c.activity, c.unsaved = info, Starting, nil; r.Env != nil {
		c.env = r.Env
	}
	c.turn = &turn{Request: r, done: make(chan struct{})}
	c.turn.ctx, c.turn.cancel = context.WithCancelCause(c.open)
	c.turns <- c.turn
	return receipt, nil
}

func (c *conversation) steer(ctx context.Context, r Request) (Receipt, error) {
	c.mu.Lock()
	session, receipt, info, idle := c.session, Receipt{Cursor{c.info.ID, c.last}, true}, c.info, c.turn == nil || c.activity == Starting
	c.mu.Unlock()
	switch narrowed := info.Fence.Narrowed(r.Fence); {
	case idle || session == nil:
		return receipt, engine.ErrIdle
	case cmp.Or(r.Model, info.Model) != info.Model || !narrowed.Same(info.Fence):
		return receipt, errors.New("a turn is under way, and its model and limits cannot change: wait for it, or stop it")
	}
	err := session.Steer(ctx, r.Prompt)
	if errors.Is(err, errors.ErrUnsupported) {
		return receipt, fmt.Errorf("a turn is under way, and %s cannot be steered: wait for it, or stop it", info.Engine)
	} else if err == nil {
		c.record(Entry{Event: engine.Event{Kind: Prompt, Text: r.Prompt}})
	}
	return receipt, err
}

// serve runs turns until the conversation is closed, or has been idle for long.
func (c *conversation) serve() {
	defer close(c.gone)
	defer c.close()
	for {
		select {
		case t := <-c.turns:
			c.run(t)
			if t.KeepOpen {
				continue
			}
		case <-time.After(idleFor):
		case <-c.open.Done():
		}
		if c.endEngine(); c.retire() {
			return
		}
	}
}

// retire makes the conversation no longer live, unless a turn has just been handed to it.
func (c *conversation) retire() bool {
	c.Manager.mu.Lock()
	defer c.Manager.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.turn != nil {
		return false
	}
	c.retired = true
	c.announce()
	delete(c.live, c.info.ID)
	return true
}

func (c *conversation) run(t *turn) {
	err := c.prompt(t)
	if !t.KeepOpen || errors.Is(err, engine.ErrEnded) {
		c.endEngine() // first, so that no process outlasts the turn
	}
	end := Entry{Event: engine.Event{Kind: End}, State: Done}
	switch cause := context.Cause(t.ctx); {
	case err == nil && (cause == nil || errors.Is(cause, context.Canceled)):
	case c.life.Err() != nil:
		end.State, end.Text = Interrupted, errStopping.Error()
	case errors.Is(cause, context.Canceled):
		end.State = Interrupted
	default:
		end.State, end.Text = Failed, cmp.Or(cause, err).Error()
	}
	t.cancel(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	c.info.State, c.turn = end.State, nil
	c.unsaved = c.write(&c.info, end)
	c.announce()
	close(t.done)
}

func (c *conversation) prompt(t *turn) error {
	session, preface, err := c.engine(t.ctx)
	if err != nil {
		return err
	}
	// An engine that does not heed an interruption is ended.
	var ending sync.WaitGroup
	returned, stop := context.WithCancel(context.Background())
	ending.Go(func() {
		if wait(returned, t.ctx.Done()) != nil {
			return
		}
		select {
		case <-time.After(interruptFor):
			c.endEngine()
		case <-returned.Done():
		}
	})
	defer ending.Wait()
	defer stop()
	return session.Prompt(t.ctx, preface+t.Prompt)
}

// engine returns the running engine, which it starts if need be. One that has forgotten the
// conversation is reminded by the preface.
func (c *conversation) engine(ctx context.Context) (session engine.Session, preface string, err error) {
	c.mu.Lock()
	session, info, env := c.session, c.info, c.env
	changed := c.started.Model != info.Model || !c.started.Fence.Same(info.Fence)
	c.mu.Unlock()
	if session == nil || changed {
		c.endEngine()
		spec := engine.Spec{
			Run: info.ID, Engine: info.Engine, Folder: info.Folder, Env: env,
			Model: info.Model, OwnLogin: info.OwnLogin, Instructions: info.Instructions, Fence: info.Fence,
		}
		if info.Facts.Resumes {
			spec.Resume = info.Facts.ID
		} else if info.Facts.ID != "" {
			if preface, err = c.recap(ctx, info.ID); err != nil {
				return nil, "", err
			}
			c.emit(engine.Event{Kind: engine.Notice, Text: info.Engine + " cannot resume a conversation, so it starts anew from a record of this one."})
		}
		if session, err = c.Start(ctx, spec, c.client(info, env)); err != nil {
			return nil, "", err
		}
	}
	facts := session.Facts()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session, c.started, c.info.Facts, c.activity = session, info.Plan, facts, Thinking
	c.announce()
	return session, preface, c.write(&c.info)
}

func (c *conversation) client(info Info, env []string) engine.Client {
	return engine.Client{
		Emit: c.emit,
		Approve: func(ctx context.Context, q engine.Question) bool {
			return c.Ask(ctx, info.ID, q) == hook.Yes
		},
		Decide: func(ctx context.Context, e *hook.Event) hook.Decision {
			e.Run, e.Host, e.Folder, e.Env, e.Conversation = info.ID, info.Engine, info.Folder, env, cmp.Or(e.Conversation, info.ID)
			return c.Decide(ctx, e)
		},
	}
}

func (c *conversation) endEngine() {
	c.mu.Lock()
	session := c.session
	c.session = nil
	c.mu.Unlock()
	if session == nil {
		return
	}
	facts := session.Facts() // some are confirmed only by a turn
	if err := session.Close(); err != nil {
		c.emit(engine.Event{Kind: engine.Notice, Text: "Ending the engine: " + err.Error()})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.info.Facts = facts
}
