package app

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"outrigger/internal/agent/chain"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/worktree"
)

func (l *Local) chainFeature() feature {
	return feature{steps: []hook.Step{{Name: "hook chains", On: []hook.Kind{hook.AfterTool, hook.Stop, hook.Compacted}, Run: l.fireChains}}}
}

// Chains returns the rules in force in folder: the user's, and then those of the trusted project.
func (l *Local) Chains(folder string) ([]chain.Rule, error) {
	rules := []chain.Rule{}
	settings, err := l.Settings()
	if err != nil || !settings.Features.HookChains {
		return rules, err
	}
	for _, c := range settings.Chains.Rules {
		rules = append(rules, chain.Rule{Chain: c})
	}
	if folder == "" {
		return rules, nil
	}
	list, err := trust.Load(l.Home)
	from := governing(list, folder)
	if err != nil || !list.Trusts(from) {
		return rules, err
	}
	top := list.Around(from)[0]
	project, err := config.LoadChains(top)
	if err != nil {
		return nil, err
	} else if from != folder { // its commands run where the agent works
		top, _, _ = worktree.Around(trust.Resolve(folder))
	}
	for _, c := range project {
		if !slices.ContainsFunc(rules, func(own chain.Rule) bool { return own.Name == c.Name }) {
			rules = append(rules, chain.Rule{Chain: c, Project: top})
		}
	}
	return rules, nil
}

func (l *Local) fireChains(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	folder := e.Folder
	if e.Kind == hook.AfterTool && !e.Call.Failed {
		folder = "" // a project has no chain on this, so nothing is read for it
	}
	rules, err := l.Chains(folder)
	if err != nil || len(rules) == 0 {
		return d, err
	}
	settings, err := l.Settings()
	if err != nil {
		return d, err
	}
	return chain.Runner{
		Rules: rules, Depth: settings.Chains.Depth, Cooldown: settings.Chains.Cooldown.Duration,
		Log: chain.Log{Home: l.Home}, Env: e.Caller().Environ(),
		Permit: func(dir, command string) error { return l.permitChain(ctx, *e, dir, command) },
	}.Answer(ctx, e)
}

// permitChain judges a chain's command as one of the agent's, in plan mode and behind a fence too.
// Nobody is there to ask.
func (l *Local) permitChain(ctx context.Context, e hook.Event, dir, command string) error {
	e.Kind, e.Call = hook.BeforeTool, hook.Call{Tool: "chain", Action: hook.Action{Verb: hook.Shell, Command: command, Dir: dir, PowerShell: runtime.GOOS == "windows"}}
	for _, judge := range []func(context.Context, *hook.Event) (hook.Decision, error){l.guard, l.fence} {
		if d, err := judge(ctx, &e); err != nil {
			return err
		} else if d.Verdict != hook.NoObjection {
			return errors.New(d.Reason)
		}
	}
	return nil
}
