package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/route"
)

// An Overview is what the server knows that tools report.
type Overview struct {
	Menu    []route.Entry
	Routing route.Status
	Sides   []gateway.Side
	Recent  []ledger.Attempt // newest first
}

// OpenToAgents reports whether an agent may choose a model.
func (a *App) OpenToAgents(ctx context.Context, model string) (bool, error) {
	entry, err := a.Router.Describe(ctx, model)
	return err != nil || entry.OpenToAgents(a.State().Settings), nil // what nothing can serve costs nothing
}

func (a *App) overview(ctx context.Context, _ none) (Overview, error) {
	const attempts = 200
	recent, err := a.Ledger.Recent(ctx, attempts)
	slices.Reverse(recent)
	return Overview{Menu: a.Router.Menu(ctx, false), Routing: a.Router.Status(), Sides: a.Gateway.Sides.All(), Recent: recent}, err
}

// gatewayFeature is what an agent learns of the gateway, and may do with it.
func (l *Local) gatewayFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "status", Effect: tool.Reads, Feature: "status",
				Description: "Show features, routes, cooldowns, allowances, spending and recoveries. Use it when replies are slow or failing.",
			}, l.status),
			tool.Declare(tool.Tool{
				Name: "models", Effect: tool.Reads, Feature: "subagent_models",
				Description: "List the models that a subagent may use.",
			}, l.models),
		},
		steps:      []hook.Step{{Name: "check of a subagent's model", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.spending}},
		standing:   []hook.Standing{{Name: "subagent-models", Guidance: subagentGuidance, Text: l.subagentModels}},
		operations: []Operation{serves((*App).overview)},
	}
}

func (l *Local) spending(ctx context.Context, e *hook.Event) (hook.Decision, error) {
	if !strings.Contains(e.Call.Model, "/") { // only a route can be paid without the user's say
		return hook.Decision{}, nil
	}
	if open, err := l.Open(ctx, e.Call.Model); open || err != nil {
		return hook.Decision{}, err
	}
	return hook.Decision{Verdict: hook.Ask, Reason: paidModel(e.Call.Model)}, nil
}

func paidModel(model string) string {
	return model + " is a paid model that the user has not named for agents. Leave the model out, or take one from outrigger_models."
}

// RouteWait returns until when a conversation's request waits for a route, or the zero time.
func (l *Local) RouteWait(ctx context.Context, conversation string) time.Time {
	o, _ := onServer(ctx, l, (*App).overview, none{}) // it is only news
	for _, w := range o.Routing.Waiting {
		if w.Conversation == conversation {
			return w.Until
		}
	}
	return time.Time{}
}

const subagentGuidance = "Where you can choose a subagent's model, the tool outrigger_models lists the choices. " +
	"Without a reason to choose, leave the default."

func (l *Local) subagentModels(_ context.Context, e *hook.Event) (string, error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.SubagentModels || e.Parent != "" {
		return "", err
	}
	return subagentGuidance, nil
}
