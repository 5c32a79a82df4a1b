package app

import (
	"context"
	"os"
	"path/filepath"

	"outrigger/internal/base/hook"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/shield"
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

// Shielded returns a function that says whether a slash path is a credential file,
// whose content no tool may show.
func (l *Local) Shielded(string) (func(path string) bool, error) { return shield.Credential, nil }
