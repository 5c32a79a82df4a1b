package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/pattern"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/tool"
	"outrigger/internal/host"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/relay"
)

// relayFeature comes first, so that every later step sees a relayed call as one of its target.
func (l *Local) relayFeature() feature {
	return feature{steps: []hook.Step{{Name: "check of a relayed call", On: []hook.Kind{hook.BeforeTool, hook.AfterTool}, Guard: true, Run: l.unwrap}}}
}

func (l *Local) unwrap(_ context.Context, e *hook.Event) (d hook.Decision, _ error) {
	var in tool.Relay
	if t, ours := l.ownTool(e.Call.Tool); !ours || t.Name != tool.CallName || host.Unmarshal(e.Call.Input, &in) != nil {
		return d, nil
	} else if strings.HasPrefix(in.Name, tool.OutsidePrefix) {
		return l.unwrapOutside(e, in)
	}
	target, err := l.Tools().Find(in.Name)
	if err != nil {
		return d, nil //nolint:nilerr // the call itself will say so, and do nothing
	}
	e.Call.Tool, e.Call.Input = tool.Prefix+target.Name, in.Input()
	if e.Kind == hook.BeforeTool && !guard.Harmless(target.Effect) && e.Run == "" { // the host sees only the relay, so its own rules cannot ask
		d = hook.Decision{Verdict: hook.Ask, Reason: "This calls " + e.Call.Tool + ", which " + string(target.Effect) + " in your project."}
	}
	return d, nil
}

// unwrapOutside goes by the settings and by what the server last listed, and asks no process.
func (l *Local) unwrapOutside(e *hook.Event, in tool.Relay) (d hook.Decision, _ error) {
	settings, err := l.Settings()
	if err != nil {
		return d, err
	}
	e.Call.Tool, e.Call.Input, e.Call.Action, e.Call.Relayed = in.Name, in.Input(), outsideAction(settings, in), true
	server, name, _ := relay.Split(in.Name)
	if server == config.LentServer || e.Call.Verb == hook.Read { // dsh puts its own tools to its own rules
		return d, nil
	}
	s, err := l.usableServer(e.Folder, server)
	switch {
	case err != nil && e.Kind == hook.BeforeTool:
		return hook.Decision{Verdict: hook.Deny, Reason: err.Error()}, nil
	case err != nil || e.Call.Failed:
	case e.Kind == hook.AfterTool:
		return hook.Decision{Answered: s.Question(l.Home, e.Conversation, name) != ""}, s.Consented(l.Home, e.Conversation, name)
	default:
		if d.Reason = s.Question(l.Home, e.Conversation, name); d.Reason != "" {
			d.Verdict = hook.Ask
		}
	}
	return d, nil
}

// outsideAction is a call of which nothing is known but its paths, unless the user has said that it only reads.
func outsideAction(settings *config.Settings, in tool.Relay) hook.Action {
	action := hook.Action{Paths: guard.NamedPaths(in.Input())}
	if pattern.Any(settings.Guard.ReadOnlyTools, in.Name) {
		action.Verb = hook.Read
	}
	return action
}

// outside returns the tools of MCP servers, and those that dsh lends.
func (l *Local) outside() tool.Outside {
	return tool.Outside{
		List: l.listOutside,
		Call: func(ctx context.Context, caller tool.Caller, in tool.Relay) (string, error) {
			caller.Env = caller.Environ()
			r, err := onServer(ctx, l, (*App).callOutside, outsideCall{caller, in})
			if err == nil && r.Failed {
				return "", errors.New(r.Text)
			}
			for _, image := range r.Images {
				tool.Show(ctx, image)
			}
			return r.Text, err
		},
	}
}

// A survey is the tools from outside, by server.
type survey []struct {
	Name string
	relay.Status
}

func (l *Local) listOutside(ctx context.Context, caller tool.Caller) (tools []tool.Listing, note string) {
	configured, err := l.configuredServers(caller.Folder)
	var all survey
	if caller.Env = caller.Environ(); err == nil && (configured != nil || caller.Run != "") { // otherwise a search needs no server
		all, err = onServer(ctx, l, (*App).surveyServers, caller)
	}
	if err != nil {
		return nil, "The tools of MCP servers are missing: " + err.Error()
	}
	var notes []string
	for _, v := range configured {
		if v.Held != "" && !v.Off {
			notes = append(notes, fmt.Sprintf("The MCP server %s is missing: %s.", v.Name, v.Held))
		}
	}
	for _, s := range all {
		for _, t := range s.Tools {
			tools = append(tools, tool.Listing{Name: relay.Name(s.Name, t.Name), Description: t.Description, Raw: t.Schema, Effect: tool.Unknown})
		}
		if s.State == relay.Failed {
			notes = append(notes, fmt.Sprintf("The MCP server %s last failed: %.300s", s.Name, s.Problem))
		} else if s.State == relay.Starting && len(s.Tools) == 0 {
			notes = append(notes, fmt.Sprintf("The MCP server %s is still starting: search again shortly.", s.Name))
		}
	}
	return tools, strings.Join(notes, "\n")
}

func (a *App) surveyServers(ctx context.Context, caller tool.Caller) (survey, error) {
	configured, err := a.Local.configuredServers(caller.Folder)
	var usable []relay.Server
	for _, v := range configured {
		if v.Held == "" {
			usable = append(usable, v.Server)
		}
	}
	all := make(survey, len(usable)+1)
	all[0].Name, all[0].Tools = config.LentServer, a.loans.Tools(caller.Run)
	if usable == nil {
		return all, err
	}
	return with(a.pool, func(p *relay.Pool) (survey, error) {
		for i, status := range p.Survey(ctx, usable, environ(caller.Env)) {
			all[i+1].Name, all[i+1].Status = usable[i].Name, status
		}
		return all, nil
	})
}

type outsideCall struct {
	Caller tool.Caller
	Relay  tool.Relay
}

func (a *App) callOutside(ctx context.Context, in outsideCall) (relay.Result, error) {
	server, name, ok := relay.Split(in.Relay.Name)
	if !ok {
		return relay.Result{}, fmt.Errorf("there is no tool %q: give a name as %s%s does", in.Relay.Name, tool.Prefix, tool.SearchName)
	} else if err := a.admitOutside(ctx, in.Caller, in.Relay); err != nil {
		return relay.Result{}, err
	} else if server == config.LentServer {
		return a.loans.Call(ctx, in.Caller.Run, name, in.Relay.Input())
	}
	return onPool(a, serverRef{Folder: in.Caller.Folder, Name: server}, func(p *relay.Pool, s relay.Server) (relay.Result, error) {
		return p.Call(ctx, s, environ(in.Caller.Env), name, in.Relay.Input())
	})
}

// admitOutside refuses what a hook would deny, since a call from a shell, or from an engine
// that runs no hooks, has met none.
func (a *App) admitOutside(ctx context.Context, caller tool.Caller, in tool.Relay) error {
	call := hook.Call{Tool: in.Name, Action: outsideAction(a.State().Settings, in)}
	if call.Verb == hook.Read {
		call.Impact = hook.OnlyLooks
	}
	if len(call.Paths) > 0 {
		g, err := a.Local.Guard(caller.Folder)
		if err != nil {
			return err
		} else if j := g.Judge(caller.Folder, call.Action); j.Decision == policy.Forbidden {
			return errors.New(j.Answer().Reason)
		}
	}
	return a.Local.withinFence(ctx, caller, call)
}
