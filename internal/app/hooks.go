package app

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/claude"
	"outrigger/internal/host/codex"
	"outrigger/internal/host/dsh"
	"outrigger/internal/host/magpie"
	"outrigger/internal/host/opencode"
	"outrigger/internal/workspace/guard"
)

// Hosts lists every host.
func Hosts() []host.Host {
	return []host.Host{
		claude.Host(),
		codex.Host(),
		dsh.Host(),
		opencode.Host(),
		magpie.Host(),
	}
}

// Local is the part of the product that needs no server. It opens nothing until
// that is used, because a hook runs before every tool call.
type Local struct {
	Home          string
	Settings      func() (*config.Settings, error)
	Conversations func() (*conversation.Store, error)
	// Open reports whether an agent may choose a model, which only the server knows.
	Open func(ctx context.Context, model string) (bool, error)

	opened *conversation.Store
}

// NewLocal returns the local parts of a home.
func NewLocal(home string) *Local {
	l := &Local{Home: home}
	l.Settings = sync.OnceValues(func() (*config.Settings, error) { return config.Load(home) })
	l.Conversations = sync.OnceValues(func() (_ *conversation.Store, err error) {
		l.opened, err = conversation.Open(home)
		return l.opened, err
	})
	return l
}

// Close closes what was opened.
func (l *Local) Close() error {
	if l.opened == nil {
		return nil
	}
	return l.opened.Close()
}

// Pipeline orders the steps of every hook.
func (l *Local) Pipeline() *hook.Pipeline {
	return &hook.Pipeline{
		Store: l.Conversations,
		Steps: []hook.Step{
			{Name: "guard", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.guard},
			{Name: "check of a subagent's model", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.spending},
		},
		Standing: []hook.Standing{{Name: "subagent-models", Text: l.subagentModels}},
	}
}

func (l *Local) guard(_ context.Context, e *hook.Event) (hook.Decision, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return hook.Decision{}, err
	}
	g := guard.Guard{UserHome: userHome}
	if g.Home, err = filepath.Abs(l.Home); err != nil {
		return hook.Decision{}, err
	}
	for _, h := range Hosts() { // an agent can start another host
		if h.Guarded != nil {
			g.Settings = append(g.Settings, h.Guarded(os.Getenv, userHome)...)
		}
	}
	return g.Judge(e.Folder, e.Call.Action), nil
}

func (l *Local) spending(ctx context.Context, e *hook.Event) (hook.Decision, error) {
	if !strings.Contains(e.Call.Model, "/") { // only a route can be paid without the user's say
		return hook.Decision{}, nil
	}
	if open, err := l.Open(ctx, e.Call.Model); open || err != nil {
		return hook.Decision{}, err
	}
	return hook.Decision{Verdict: hook.Ask, Reason: e.Call.Model + " is a paid model that the user has not named for agents. " +
		"Leave the model out, or take one from outrigger_models."}, nil
}

func (l *Local) subagentModels(_ context.Context, e *hook.Event) (string, error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.SubagentModels || e.Parent != "" {
		return "", err
	}
	return "Where you can choose a subagent's model, the tool outrigger_models lists the choices. " +
		"Without a reason to choose, leave the default.", nil
}
