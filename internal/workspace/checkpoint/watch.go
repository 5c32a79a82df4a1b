package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/store"
	"outrigger/internal/workspace/tree"
)

// A hook waits for a project well within the time that any host allows. After it
// has waited in vain, those that follow wait less for a while.
const (
	patience     = 20 * time.Second
	latePatience = 2 * time.Second
	lateFor      = 5 * time.Minute
)

// A Watcher follows conversations through their hooks: it makes the automatic
// checkpoints, and keeps the journal.
type Watcher struct {
	Home  string
	Brief bool // as in [Store]
	// Settings is called only for an event that may need a checkpoint.
	Settings func() (*config.Settings, error)
	// Prepare starts [Store.Prepare] for a folder, apart from this process.
	Prepare func(folder string) error
}

// Watch does what an event calls for. It never objects to a call.
func (w Watcher) Watch(ctx context.Context, e *hook.Event) (hook.Decision, error) {
	s := Store{Home: w.Home, Brief: w.Brief}
	var open []string
	switch e.Kind {
	case hook.BeforeTool:
		if e.Call.Impact == hook.OnlyLooks || e.Call.Verb == hook.Read {
			return hook.Decision{}, nil
		}
	case hook.AfterTool:
		if _, err := os.Stat(s.callFile(e)); err != nil {
			return hook.Decision{}, nil
		}
	case hook.Stop:
		if open = s.callFiles(e.Conversation); open == nil {
			return hook.Decision{}, nil
		}
	}
	settings, err := w.Settings()
	if err != nil || !settings.Features.Checkpoints {
		return hook.Decision{}, err
	}
	s.Limits = settings.Checkpoints
	if e.Kind == hook.Start || e.Kind == hook.Prompt {
		return hook.Decision{}, w.noteTurn(s, e)
	}

	return w.record(ctx, s, e, open)
}

// record does the work that needs a project. open are the notes of calls that a stop cuts short.
func (w Watcher) record(ctx context.Context, s Store, e *hook.Event, open []string) (hook.Decision, error) {
	conversation, note, err := s.turnOf(e)
	if err != nil {
		return hook.Decision{}, err
	}
	wait, late := patience, time.Since(note.Late) < lateFor
	if late {
		wait = latePatience
	}
	warning, err := patiently(ctx, wait, func(ctx context.Context) (string, error) {
		switch e.Kind {
		case hook.BeforeTool:
			return s.begin(ctx, e, conversation, note)
		case hook.AfterTool:
			return "", s.finish(ctx, []string{s.callFile(e)}, func(p *Project, number int64) error { return p.End(ctx, number, e.Call.Failed) })
		}
		return "", s.finish(ctx, open, func(p *Project, _ int64) error { return p.Abandon(ctx, e.Conversation) })
	})
	if errors.Is(err, context.DeadlineExceeded) {
		if warning, err = "Outrigger is still saving this project in the background, so `outrigger undo` will not cover this call.", nil; !late {
			_, err = s.changeNote(conversation, func(n *turnNote) { n.Late = time.Now() })
			err = errors.Join(err, w.Prepare(note.Folder))
		}
	}
	if err != nil {
		err = fmt.Errorf("`outrigger undo` will not cover this call: %w", err)
	}
	return hook.Decision{Warning: warning}, err
}

// patiently returns in time even if work is stuck in the system, as on a network
// drive that has gone. The hook's process then ends, which is as safe as a kill.
func patiently(ctx context.Context, wait time.Duration, work func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		text, err := work(ctx)
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s Store) callFile(e *hook.Event) string {
	return s.noteFile(e.Conversation, key(e.Call.Tool+" "+callID(e))+".call")
}

// callID tells calls apart by their input where a host gives no id.
func callID(e *hook.Event) string {
	if e.Call.ID != "" {
		return e.Call.ID
	}
	return key(string(e.Call.Input))
}

// noteTurn begins a turn at a prompt. A subagent's prompts are its parent's work.
func (w Watcher) noteTurn(s Store, e *hook.Event) error {
	var prepare bool
	note, err := s.changeNote(e.Conversation, func(n *turnNote) {
		if n.Parent = e.Parent; n.Folder == "" || e.Kind == hook.Start { // it may be resumed elsewhere
			n.Folder = e.Folder
		}
		if e.Kind == hook.Prompt {
			n.Turn, n.Label = newID(), excerpt(e.Text)
		}
		if prepare = e.Parent == "" && time.Since(n.Prepared) > time.Hour; prepare {
			n.Prepared = time.Now()
		}
	})
	if err != nil || !prepare {
		return err
	}
	if _, err := tree.Root(note.Folder); err != nil {
		return nil // the user is told if the agent comes to change anything
	}
	return w.Prepare(note.Folder)
}

// changeNote is safe beside the hooks of parallel calls.
func (s Store) changeNote(conversation string, change func(*turnNote)) (n turnNote, err error) {
	file := s.noteFile(conversation, turnFile)
	unlock, err := store.Lock(file)
	if err != nil {
		return n, err
	}
	defer unlock()
	readNote(file, &n)
	change(&n)
	return n, writeNote(file, n)
}

// turnOf returns the conversation whose turn an event belongs to, and its note.
func (s Store) turnOf(e *hook.Event) (conversation string, n turnNote, err error) {
	const deepest = 16
	conversation = cmp.Or(e.Parent, e.Conversation)
	for range deepest {
		n = turnNote{}
		if readNote(s.noteFile(conversation, turnFile), &n); n.Parent == "" {
			break
		}
		conversation = n.Parent
	}
	if n.Turn == "" { // no prompt was seen
		n, err = s.changeNote(conversation, func(n *turnNote) { n.Turn, n.Folder = cmp.Or(n.Turn, newID()), cmp.Or(n.Folder, e.Folder) })
	}
	return conversation, n, err
}

// Prepare does the slow work before any hook needs it: a project's first capture,
// and the tidying.
func (s Store) Prepare(ctx context.Context, folder string) error {
	err := s.With(ctx, folder, func(p *Project) error {
		present, err := p.observe(ctx, false)
		if err == nil {
			err = p.addIfNew(Checkpoint{Cause: Start, Label: "as work began", Scope: p.Scope}, present)
		}
		if err != nil {
			return err
		}
		return p.Tidy(ctx, time.Now(), true)
	})
	return errors.Join(err, s.Sweep(ctx, time.Now()))
}
