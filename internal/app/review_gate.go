package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
)

// gateWait leaves the rest of a hook's minute to the other steps.
const gateWait = 40 * time.Second

// gate has a turn reviewed. The findings come by the inbox, so they reach the agent at this
// stop if they are in time, and otherwise at its next step.
func (l *Local) gate(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.Review || settings.Review.Gate == "off" || e.Parent != "" {
		return d, nil // other steps report a mistake in the settings
	} else if !settings.Features.Checkpoints {
		return d, errors.New("it learns what a turn changed from checkpoints, and features.checkpoints is off")
	}
	id, err := onServer(ctx, l, (*App).reviewTurn, e.Conversation)
	if err != nil || id == "" || settings.Review.Gate != "gate" {
		return d, err
	}
	switch j, err := onServer(ctx, l, (*App).collectJob, job.Cursor{ID: id, Patience: gateWait}); {
	case err != nil:
		return d, err
	case j.State == job.Running:
		d.Warning = fmt.Sprintf("Outrigger is still reviewing this turn. The agent gets any findings with your next prompt, and `outrigger review report %s` shows them.", id)
	case j.State != job.Done:
		d.Warning = fmt.Sprintf("Outrigger could not review all of this turn: `outrigger review report %s` says why.", id)
	}
	return d, nil
}

// reviewTurn returns the id of the review that it starts, or "" if the turn calls for none.
func (a *App) reviewTurn(ctx context.Context, conversation string) (string, error) {
	checkpoints, err := a.Local.Checkpoints()
	if err != nil {
		return "", err
	}
	root, touched, err := checkpoints.Touched(ctx, conversation, selection.Largest)
	if err != nil || len(touched) == 0 {
		return "", err
	}
	selector, err := a.Local.Selector(root)
	if err != nil {
		return "", err
	}
	ledger, err := selector.OfTurn(root, touched)
	if err != nil {
		return "", err
	}
	gate := review.Gate{Home: a.Home, Conversation: conversation, Settings: a.State().Settings.Review}
	if admitted, err := gate.Admit(ledger); !admitted {
		return "", err
	}
	j, err := a.review(Commission{Request: review.Request{Scope: selection.Scope{Folder: root}}}, ledger, func(r *report.Report) error {
		letter, err := gate.Letter(r, time.Now())
		if err != nil || letter.Text == "" {
			return err
		}
		return a.Local.Inbox().Post(conversation, letter)
	})
	return j.ID, err
}
