package app

import (
	"context"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/host"
	"outrigger/internal/workspace/guard"
)

// relayFeature comes first, so that every later step sees a relayed call as one of its target.
func (l *Local) relayFeature() feature {
	return feature{steps: []hook.Step{{Name: "check of a relayed call", On: []hook.Kind{hook.BeforeTool, hook.AfterTool}, Guard: true, Run: l.unwrap}}}
}

func (l *Local) unwrap(_ context.Context, e *hook.Event) (d hook.Decision, _ error) {
	var relay tool.Relay
	if t, ours := l.ownTool(e.Call.Tool); !ours || t.Name != tool.CallName || host.Unmarshal(e.Call.Input, &relay) != nil {
		return d, nil
	}
	target, err := l.Tools().Find(relay.Name)
	if err != nil {
		return d, nil //nolint:nilerr // the call itself will say so, and do nothing
	}
	e.Call.Tool, e.Call.Input = tool.Prefix+target.Name, relay.Input()
	if e.Kind == hook.BeforeTool && !guard.Harmless(target.Effect) && e.Run == "" { // the host sees only the relay, so its own rules cannot ask
		d = hook.Decision{Verdict: hook.Ask, Reason: "This calls " + e.Call.Tool + ", which " + string(target.Effect) + " in your project."}
	}
	return d, nil
}
