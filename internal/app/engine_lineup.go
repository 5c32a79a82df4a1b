package app

import (
	"cmp"
	"context"

	"outrigger/internal/gateway/route"
	"outrigger/internal/host"
)

// A Choice names the models for a launch. Empty names take their defaults.
type Choice struct{ Main, Small, Subagent string }

// Lineup resolves a choice.
func (a *App) Lineup(ctx context.Context, in Choice) (host.Lineup, error) {
	settings := a.State().Settings
	describe := func(name string) (host.Model, error) {
		entry, err := a.Router.Describe(ctx, name)
		return hostModel(entry), err
	}
	out := host.Lineup{Wait: settings.Timeouts.Wait.Duration}
	var err error
	if out.Main, err = describe(cmp.Or(in.Main, settings.DefaultModel)); err != nil {
		return host.Lineup{}, err
	}
	if out.Subagent, err = describe(cmp.Or(in.Subagent, out.Main.ID)); err != nil {
		return host.Lineup{}, err
	}
	if out.Small, err = describe(cmp.Or(in.Small, route.AutoFast)); err != nil {
		if in.Small != "" {
			return host.Lineup{}, err
		}
		out.Small = out.Main
	}
	for _, entry := range a.Router.Menu(ctx, false) {
		if entry.Kind != route.KindRoute {
			if _, err := describe(entry.ID); err != nil {
				continue // nothing could serve it
			}
		}
		out.Menu = append(out.Menu, hostModel(entry))
	}
	return out, nil
}

func hostModel(e route.Entry) host.Model {
	return host.Model{ID: e.ID, Window: e.Window, MaxOutput: e.MaxOutput, Images: e.Images, Reasoning: e.Reasoning}
}
