package app

import (
	"context"
	"os"
	"path/filepath"

	"outrigger/internal/base/hook"
	"outrigger/internal/workspace/guard"
)

func (l *Local) guardFeature() feature {
	return feature{steps: []hook.Step{{Name: "guard", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.guard}}}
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
