package app

import (
	"context"
	"fmt"

	"outrigger/internal/agent/engine"
)

func (l *Local) engineFeature() feature { return feature{} }

func (a *App) chooseEngine(name string) (string, error) {
	if name != "" && name != engine.BuiltIn {
		return "", fmt.Errorf("there is no engine %q", name)
	}
	return engine.BuiltIn, nil
}

func (a *App) startEngine(ctx context.Context, spec engine.Spec, client engine.Client) (engine.Session, error) {
	return a.startBuiltIn(ctx, spec, client)
}
