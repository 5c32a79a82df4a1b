package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"outrigger/internal/agent/consolidate"
	"outrigger/internal/agent/loop"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
	"outrigger/internal/workspace/memory"
	"outrigger/internal/workspace/tree"
)

// ConsolidationJob is the kind of job whose result is a [consolidate.Report], as JSON.
const ConsolidationJob = "consolidation"

// observe keeps what is said, if consolidation is on, and starts a pass when one is due. At a
// conversation's start it tells the user of memory that this folder may have lost.
func (l *Local) observe(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.Memory || e.Parent != "" || e.Folder == "" {
		return d, err
	}
	if e.Kind == hook.Start {
		// Recall reports any other failure.
		if displaced, ok := errors.AsType[memory.Displaced](l.Memory().With(e.Folder, func(*memory.Project) error { return nil })); ok {
			d.Warning = "Outrigger: " + displaced.Error() + "."
		}
		return d, nil
	}
	stage := settings.Memory.Consolidation
	if stage == config.ConsolidationOff || e.Text == "" {
		return d, nil
	}
	due := false
	err = l.Memory().Create(e.Folder, func(p *memory.Project) error {
		if e.Kind == hook.Prompt {
			return p.Observe(ctx, memory.Observation{Speaker: memory.User, Text: e.Text})
		}
		err := p.Observe(ctx, memory.Observation{Speaker: memory.Agent, Text: e.Text})
		if err == nil && stage != config.RecordOnly {
			due, err = p.Due(ctx)
		}
		return err
	})
	switch {
	case errors.Is(err, tree.ErrBroad):
		return d, nil
	case due && l.Detach != nil:
		return d, l.Detach("memory", "consolidate", "--folder", e.Folder)
	case due:
		_, err = l.Consolidate(ctx, e.Folder)
	}
	return d, err
}

// Consolidate starts a pass over the project around an absolute folder.
func (l *Local) Consolidate(ctx context.Context, folder string) (job.Job, error) {
	settings, err := l.Settings()
	if err != nil {
		return job.Job{}, err
	}
	if stage := settings.Memory.Consolidation; stage != config.Shadow && stage != config.Active {
		return job.Job{}, fmt.Errorf("consolidation is at the stage %s, which asks no model: `outrigger config set memory.consolidation shadow` tries it, and active saves its drafts", stage)
	}
	if err := l.Memory().With(folder, func(*memory.Project) error { return nil }); err != nil {
		return job.Job{}, err
	}
	return onServer(ctx, l, (*App).consolidateMemory, folder)
}

func (a *App) consolidateMemory(_ context.Context, folder string) (job.Job, error) {
	jobs, err := a.Jobs()
	if err != nil {
		return job.Job{}, err
	}
	a.Sync(nil) // the stage may have been set a moment ago
	settings := a.State().Settings
	return jobs.Start(job.Job{Kind: ConsolidationJob, Title: "Consolidate memory", Folder: folder}, func(ctx context.Context, h *job.Handle) (string, error) {
		ask := func(ctx context.Context, system, prompt string) (string, error) {
			h.Printf("Asking %s.", settings.SecondModel())
			answer, err := loop.Ask(ctx, a.Gateway.Complete, loop.Question{Model: settings.SecondModel(), Conversation: "consolidation-" + h.ID, System: system, Prompt: prompt})
			return answer.Text, err
		}
		var report consolidate.Report
		err := a.Local.Memory().With(folder, func(p *memory.Project) (err error) {
			report, err = consolidate.Run(ctx, p, ask, settings.Memory.Consolidation != config.Active)
			return err
		})
		if err != nil {
			return "", err
		}
		if !report.Shadow { // a job's record outlives a memory that is forgotten
			for i, r := range report.Drafts {
				report.Drafts[i] = memory.Record{ID: r.ID, State: r.State, Source: r.Source, Created: r.Created}
			}
		}
		result, err := json.Marshal(report)
		return string(result), err
	})
}
