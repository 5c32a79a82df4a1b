package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/shell"
	"outrigger/internal/base/tool"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/tree"
)

// fenceFeature holds a conversation that we run to its limits, on whichever engine. It
// follows the guard, whose finding of a call's impact it uses.
func (l *Local) fenceFeature() feature {
	return feature{
		steps:      []hook.Step{{Name: "fence", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.fence}},
		operations: []Operation{serves((*App).boundsOf), serves((*App).askInRun)},
	}
}

// bounds are where a conversation works, and its fence with those of the conversations above it.
type bounds struct {
	Folder string
	Fences []hook.Fence
}

func (a *App) boundsOf(ctx context.Context, id string) (b bounds, err error) {
	for id != "" {
		info, err := a.getRun(ctx, id)
		if err != nil && b.Fences == nil {
			return b, err
		}
		b.Folder, b.Fences, id = cmp.Or(b.Folder, info.Folder), append(b.Fences, info.Fence), info.Parent // a deleted parent has no fence
	}
	return b, nil
}

func (b bounds) judge(c *hook.Call) (strictest hook.Decision) {
	for _, f := range b.Fences {
		if d := f.Judge(c); d.Verdict > strictest.Verdict {
			strictest = d
		}
	}
	return strictest
}

func (l *Local) fence(ctx context.Context, e *hook.Event) (hook.Decision, error) {
	if e.Run == "" {
		return hook.Decision{}, nil
	}
	b, err := onServer(ctx, l, (*App).boundsOf, e.Run)
	if err != nil {
		return hook.Decision{}, err
	}
	call := e.Call
	if t, ours := l.ownTool(call.Tool); ours {
		call = asCall(t)
	}
	d := b.judge(&call)
	if d.Verdict == hook.NoObjection && (call.Verb == hook.Write || call.Verb == hook.Shell) {
		if path := outside(b.Folder, cmp.Or(shell.Join(e.Folder, call.Dir), e.Folder), slices.Concat(call.Paths, call.Repositories)); path != "" {
			d = hook.Decision{Verdict: hook.Ask, Reason: "This changes " + path + ", which is outside the project."}
		}
	}
	return d, nil
}

// asCall is a call of one of our tools, as a fence sees it.
func asCall(t tool.Tool) hook.Call {
	call := hook.Call{Tool: tool.Prefix + t.Name}
	if guard.Harmless(t.Effect) {
		call.Verb, call.Impact = hook.Read, hook.OnlyLooks
	}
	return call
}

// outside returns a path that is neither in the project around folder nor a scratch file.
// Where a project lies among the scratch files, what is near it counts as outside.
func outside(folder, dir string, paths []string) string {
	root, err := tree.Root(folder)
	if err != nil {
		root = trust.Resolve(folder)
	}
	scratch := trust.Resolve(os.TempDir())
	within, _ := tree.Within(scratch, root)
	neighbourhood, _, _ := strings.Cut(within, "/")
	for _, path := range paths {
		place := trust.Resolve(shell.Join(dir, path))
		_, inside := tree.Within(root, place)
		rest, isScratch := tree.Within(scratch, place)
		if top, _, _ := strings.Cut(rest, "/"); !inside && (!isScratch || top == neighbourhood) && !strings.HasPrefix(place, "/dev/") {
			return strings.ReplaceAll(path, shell.Unknown, "*")
		}
	}
	return ""
}

// fenced holds our own tools to a fence, even on an engine that runs no hooks.
func (l *Local) fenced(ctx context.Context, t tool.Tool, caller tool.Caller) error {
	return l.withinFence(ctx, caller, asCall(t))
}

// withinFence returns why the caller's fence denies a call, if it does.
func (l *Local) withinFence(ctx context.Context, caller tool.Caller, call hook.Call) error {
	if caller.Run == "" {
		return nil
	}
	b, err := onServer(ctx, l, (*App).boundsOf, caller.Run)
	if d := b.judge(&call); err == nil && d.Verdict == hook.Deny {
		err = errors.New(d.Reason)
	}
	return err
}

type asking struct {
	Run      string
	Question engine.Question
}

// askUser puts a call to whoever watches the conversation that makes it.
func (l *Local) askUser(ctx context.Context, e *hook.Event, call, reason string) (hook.Consent, error) {
	return onServer(ctx, l, (*App).askInRun, asking{e.Run, engine.Question{Call: call, Reason: reason}})
}

func (a *App) askInRun(ctx context.Context, in asking) (hook.Consent, error) {
	return with(a.Runs, func(runs *run.Manager) (hook.Consent, error) { return runs.Ask(ctx, in.Run, in.Question), nil })
}
