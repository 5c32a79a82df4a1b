// Package team has agents work through a project's board, each in a worktree of its own.
//
// A member's agent never sees the board. Its supervisor here claims a task, brings the work
// that it needs into the worktree, runs a conversation on it, commits the result and reports.
// So a member works the same on every engine, and all that a restart loses is a turn.
package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/persona"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
	"outrigger/internal/workspace/board"
	"outrigger/internal/workspace/worktree"
)

const (
	lookEvery = 200 * time.Millisecond // any process may change the board
	idleFor   = 30 * time.Minute       // with no change to it, a member with no task goes off duty
)

// Owner returns the name under which a member claims tasks. Nobody else's begins so.
func Owner(member string) string { return "@" + member }

// A Worker is a member on duty.
type Worker struct {
	board.Member
	Persona   persona.Persona
	Board     *board.Board
	Worktrees *worktree.Set
	Runs      *run.Manager
	Request   run.Request            // what each of its conversations starts from
	Private   func(path string) bool // the files that are never committed
	Log       func(format string, args ...any)
}

func (w *Worker) writes() bool { return hook.Writing.Within(w.Request.Fence.Reach) }

// takes lists whom a task may be kept for. One that is kept for nobody is a writer's.
func (w *Worker) takes() []string {
	if w.writes() {
		return []string{"", w.Role, w.Name}
	}
	return []string{w.Role, w.Name}
}

// Work does tasks until none is left for this member, and returns how many it finished. After
// a failure it stops, since the cause may well fail the next task too.
func (w *Worker) Work(ctx context.Context) (done int, err error) {
	for {
		claim, err := w.next(ctx)
		if errors.Is(err, board.ErrNothingReady) {
			return done, nil
		} else if err != nil {
			return done, err
		}
		w.Log("task %d: %s", claim.ID, claim.Title)
		switch err := w.attend(ctx, claim); {
		case errors.Is(err, errTaken):
			w.Log("task %d: %v", claim.ID, err)
		case err != nil:
			return done, fmt.Errorf("task %d: %w", claim.ID, err)
		default:
			done++
		}
	}
}

// next returns the task that the member held when it was interrupted, or else waits for one.
func (w *Worker) next(ctx context.Context) (board.Claim, error) {
	held, err := w.Board.Held(ctx)
	if err != nil {
		return board.Claim{}, err
	} else if i := slices.IndexFunc(held, func(t board.Task) bool { return t.Owner == Owner(w.Name) }); i >= 0 {
		return w.Board.Renew(ctx, Owner(w.Name), held[i].ID)
	} else if _, err := w.setAside(ctx); err != nil { // what is left of a task that was taken from it
		return board.Claim{}, err
	}
	for {
		seen, err := w.Board.Revision(ctx)
		if err != nil {
			return board.Claim{}, err
		}
		claim, err := w.Board.Claim(ctx, Owner(w.Name), 0, w.takes()...)
		if !errors.Is(err, board.ErrNothingReady) {
			return claim, err
		} else if expects, err := w.Board.Expects(ctx, w.takes()...); err != nil || !expects {
			return claim, cmp.Or(err, board.ErrNothingReady)
		}
		began := time.Now()
		err = poll(ctx, func() (bool, error) {
			now, err := w.Board.Revision(ctx)
			if err == nil && time.Since(began) > idleFor {
				if held, _ := w.Board.Held(ctx); len(held) == 0 {
					err = board.ErrNothingReady
				}
				began = time.Now()
			}
			return now != seen, err
		})
		if err != nil {
			return claim, err
		}
	}
}

// poll returns once done says so, or fails.
func poll(ctx context.Context, done func() (bool, error)) error {
	for tick := time.Tick(lookEvery); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

var errTaken = errors.New("it was cancelled, or given to another")

// attend sees a claim through. An interruption leaves the task claimed, and the worktree as it is.
func (w *Worker) attend(ctx context.Context, claim board.Claim) error {
	owned, release := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		_ = poll(owned, func() (bool, error) {
			t, err := w.Board.Get(owned, claim.ID)
			if err == nil && (t.Owner != claim.Owner || t.Attempts != claim.Attempts) {
				release(errTaken)
			}
			return false, nil
		})
	}()
	job := assignment{Worker: w, claim: claim}
	report, err := job.carryOut(owned)
	cause := context.Cause(owned)
	release(nil)
	<-watched
	if err != nil && (cause != nil || errors.Is(err, errInterrupted)) {
		return cmp.Or(cause, err)
	}
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		aside, asideErr := w.setAside(ctx)
		report = board.Report{State: board.Failed, Note: strings.TrimSpace(errors.Join(err, asideErr).Error() + "\n" + aside)}
	}
	return errors.Join(err, job.report(ctx, report))
}

// setAside clears the worktree, if there is one, and says where its unfinished work went.
func (w *Worker) setAside(ctx context.Context) (said string, err error) {
	tree, exists, err := w.Worktrees.Find(ctx, w.Name)
	if err != nil || !exists {
		return "", err
	}
	desk, err := w.Worktrees.Desk(ctx, tree)
	if err != nil {
		return "", err
	}
	branch, err := desk.SetAside(ctx, w.Private)
	if branch != "" {
		said = "Unfinished work is kept on the branch " + branch + "."
		w.Log("%s", said)
	}
	return said, err
}
