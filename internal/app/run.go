package app

import (
	"context"
	"time"

	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
)

// runFeature is the conversations that we run on engines.
func (l *Local) runFeature() feature {
	return feature{operations: []Operation{
		serves((*App).send), serves((*App).watchRun), serves((*App).awaitRun), serves((*App).answer), serves((*App).stopRun),
		serves((*App).getRun), serves((*App).latestOfRun), serves((*App).listRuns), serves((*App).deleteRun),
	}}
}

// Runs returns the manager of conversations, which opens on first use.
func (a *App) Runs() (*run.Manager, error) {
	return a.runs.get(func() (*run.Manager, error) {
		decide := func(ctx context.Context, e *hook.Event) hook.Decision { return a.Local.Pipeline().Decide(ctx, e) }
		return run.Open(run.Options{Path: a.path("runs.db"), Start: a.startEngine, Decide: decide, Scrub: a.withoutKeys})
	})
}

// Send begins a turn, in a new conversation if the request names none, or steers the turn
// under way. A new conversation with no engine gets the default one.
func (l *Local) Send(ctx context.Context, r run.Request) (run.Receipt, error) {
	return onServer(ctx, l, (*App).send, r)
}

func (a *App) send(ctx context.Context, r run.Request) (_ run.Receipt, err error) {
	if r.ID == "" || r.Engine != "" {
		if r.Engine, err = a.chooseEngine(r.Engine); err != nil {
			return run.Receipt{}, err
		}
	}
	return with(a.Runs, func(runs *run.Manager) (run.Receipt, error) {
		if info, err := runs.Get(ctx, r.ID); err == nil {
			if err := a.Local.reenter(ctx, info.Folder); err != nil {
				return run.Receipt{}, err
			}
		}
		return runs.Send(ctx, r)
	})
}

// WatchRun returns a conversation's entries after a cursor, and waits a while if there are none yet.
func (l *Local) WatchRun(ctx context.Context, at run.Cursor) (run.Update, error) {
	return onServer(ctx, l, (*App).watchRun, at)
}

func (a *App) watchRun(ctx context.Context, at run.Cursor) (run.Update, error) {
	return with(a.Runs, func(runs *run.Manager) (run.Update, error) { return runs.Watch(ctx, at, 5*time.Second) })
}

// AwaitRun returns the outcome of the turn after a cursor. If the context or this process
// ends first, so does the turn.
func (l *Local) AwaitRun(ctx context.Context, at run.Cursor) (run.Outcome, error) {
	return onServer(ctx, l, (*App).awaitRun, at)
}

func (a *App) awaitRun(ctx context.Context, at run.Cursor) (run.Outcome, error) {
	return with(a.Runs, func(runs *run.Manager) (run.Outcome, error) { return runs.Await(ctx, at, nil) })
}

type answering struct {
	ID, Question string
	Yes          bool
}

// Answer gives the user's word on a question of a conversation's.
func (l *Local) Answer(ctx context.Context, id, question string, yes bool) error {
	_, err := onServer(ctx, l, (*App).answer, answering{id, question, yes})
	return err
}

func (a *App) answer(_ context.Context, in answering) (none, error) {
	return with(a.Runs, func(runs *run.Manager) (none, error) { return none{}, runs.Answer(in.ID, in.Question, in.Yes) })
}

// StopRun interrupts a conversation's turn, and ends its engine.
func (l *Local) StopRun(ctx context.Context, id string) (run.Info, error) {
	return onServer(ctx, l, (*App).stopRun, id)
}

func (a *App) stopRun(ctx context.Context, id string) (run.Info, error) {
	return with(a.Runs, func(runs *run.Manager) (run.Info, error) {
		if err := runs.Close(ctx, id); err != nil {
			return run.Info{}, err
		}
		return runs.Get(ctx, id)
	})
}

// GetRun describes a conversation.
func (l *Local) GetRun(ctx context.Context, id string) (run.Info, error) {
	return onServer(ctx, l, (*App).getRun, id)
}

func (a *App) getRun(ctx context.Context, id string) (run.Info, error) {
	return with(a.Runs, func(runs *run.Manager) (run.Info, error) { return runs.Get(ctx, id) })
}

type latest struct {
	ID   string
	Most int
}

// Transcript returns a conversation with about so many of its last steps.
func (l *Local) Transcript(ctx context.Context, id string, most int) (run.Update, error) {
	return onServer(ctx, l, (*App).latestOfRun, latest{id, most})
}

func (a *App) latestOfRun(ctx context.Context, in latest) (run.Update, error) {
	return with(a.Runs, func(runs *run.Manager) (run.Update, error) { return runs.Latest(ctx, in.ID, in.Most) })
}

// ListRuns returns conversations, the latest first.
func (l *Local) ListRuns(ctx context.Context, f run.Filter) ([]run.Info, error) {
	return onServer(ctx, l, (*App).listRuns, f)
}

func (a *App) listRuns(ctx context.Context, f run.Filter) ([]run.Info, error) {
	return with(a.Runs, func(runs *run.Manager) ([]run.Info, error) { return runs.List(ctx, f) })
}

// DeleteRun closes a conversation and removes it, and reports whether it was there.
func (l *Local) DeleteRun(ctx context.Context, id string) (bool, error) {
	return onServer(ctx, l, (*App).deleteRun, id)
}

func (a *App) deleteRun(ctx context.Context, id string) (bool, error) {
	return with(a.Runs, func(runs *run.Manager) (bool, error) { return runs.Delete(ctx, id) })
}
