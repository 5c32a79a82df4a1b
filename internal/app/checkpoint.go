package app

import (
	"context"
	"path/filepath"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/checkpoint"
)

func (l *Local) checkpointFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "checkpoints", Effect: tool.Records, Rare: true, Feature: "checkpoints",
				Description: "See the checkpoints saved before each turn, what changed since one, and the lines that each tool call changed (hunks).",
			}, l.checkpointsTool),
			tool.Declare(tool.Tool{
				Name: "restore", Effect: tool.Writes, Rare: true, Feature: "checkpoints",
				Description: "Put files back as they were at a checkpoint, or revert one hunk. Preview first: a checkpoint reverts the user's edits too.",
			}, l.restoreTool),
		},
		steps: []hook.Step{{
			Name: "checkpoint", On: []hook.Kind{hook.Start, hook.Prompt, hook.BeforeTool, hook.AfterTool, hook.Stop}, Run: l.watch,
		}},
	}
}

func (l *Local) watch(ctx context.Context, e *hook.Event) (hook.Decision, error) {
	return checkpoint.Watcher{Home: l.Home, Brief: l.Brief, Settings: l.Settings, Prepare: l.prepareCheckpoints}.Watch(ctx, e)
}

func (l *Local) prepareCheckpoints(folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil || l.Detach == nil {
		return err
	}
	return l.Detach("checkpoint", "prepare", folder)
}

// Checkpoints returns the store, under the limits now in force.
func (l *Local) Checkpoints() (checkpoint.Store, error) {
	settings, err := l.Settings()
	if err != nil {
		return checkpoint.Store{}, err
	}
	return checkpoint.Store{Home: l.Home, Limits: settings.Checkpoints}, nil
}

// WithCheckpoints opens the project around folder, which must have been saved before.
func (l *Local) WithCheckpoints(ctx context.Context, folder string, use func(*checkpoint.Project) error) error {
	s, err := l.Checkpoints()
	if err != nil {
		return err
	}
	return s.WithSaved(ctx, folder, use)
}

// Showable returns a function that says whether a patch may show the file at an
// absolute path. Agents can run the commands too, so it binds them as well.
func (l *Local) Showable(folder string) (func(path string) bool, error) {
	shielded, err := l.Shielded(folder)
	return func(path string) bool { return !shielded(filepath.ToSlash(path)) }, err
}
