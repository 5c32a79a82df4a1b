package app

import (
	"context"

	"outrigger/internal/base/config"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/route"
)

// An Overview is what the server knows that tools report.
type Overview struct {
	Menu    []route.Entry
	Routing route.Status
	Recent  []ledger.Attempt // newest first
}

// Overview returns the state of the gateway.
func (a *App) Overview(ctx context.Context) (Overview, error) {
	const attempts = 200
	if err := a.Ledger.Flush(); err != nil {
		return Overview{}, err
	}
	recent, err := a.Ledger.Recent(ctx, attempts)
	return Overview{Menu: a.Router.Menu(ctx, false), Routing: a.Router.Status(), Recent: recent}, err
}

// Tools returns the tools that are now on, to be run inside the server.
func (a *App) Tools() tool.Table {
	settings := a.State().Settings
	return Tools(settings, a.Overview).Enabled(settings.Features.On)
}

// Tools returns every tool, on or off. They may run in any process, so they reach
// the server through overview.
func Tools(settings *config.Settings, overview func(context.Context) (Overview, error)) tool.Table {
	r := reporter{settings, overview}
	return tool.Table{
		tool.Declare(tool.Tool{
			Name: "status", Effect: tool.Reads, Feature: "status",
			Description: "Show Outrigger's state: features that are on, usable routes, cooldowns, allowances, spending, " +
				"and how this conversation recovered from provider failures. Use it when replies are slow or failing.",
		}, r.status),
		tool.Declare(tool.Tool{
			Name: "models", Effect: tool.Reads, Feature: "subagent_models",
			Description: "List the models that a subagent may use, with price class, window, abilities and health.",
		}, r.models),
	}
}
