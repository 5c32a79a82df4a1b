package app

import (
	"context"

	"outrigger/internal/workspace/relay"
)

type loan struct {
	Run   string
	Tools []relay.Tool
}

type errandResult struct {
	ID     string
	Result relay.Result
}

// Lend offers a host's tools to a conversation that we run, until ctx ends. Each call goes to
// do, and must be answered with [Local.AnswerErrand].
func (l *Local) Lend(ctx context.Context, run string, tools []relay.Tool, do func(relay.Errand)) error {
	if _, err := onServer(ctx, l, (*App).lend, loan{run, tools}); err != nil || len(tools) == 0 {
		return err
	}
	go func() {
		for {
			errand, err := onServer(ctx, l, (*App).nextErrand, run)
			if err != nil { // the loan is over
				return
			}
			do(errand)
		}
	}()
	return nil
}

func (a *App) lend(_ context.Context, in loan) (none, error) {
	a.loans.Lend(in.Run, in.Tools)
	return none{}, nil
}

func (a *App) nextErrand(ctx context.Context, run string) (relay.Errand, error) {
	return a.loans.Next(ctx, run)
}

// AnswerErrand gives the result of a call that [Local.Lend] passed on.
func (l *Local) AnswerErrand(ctx context.Context, id string, r relay.Result) error {
	_, err := onServer(ctx, l, (*App).answerErrand, errandResult{id, r})
	return err
}

func (a *App) answerErrand(_ context.Context, in errandResult) (none, error) {
	a.loans.Answer(in.ID, in.Result)
	return none{}, nil
}
