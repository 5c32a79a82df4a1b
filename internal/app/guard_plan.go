package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/pattern"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
	"outrigger/internal/base/tool"
	"outrigger/internal/host"
	"outrigger/internal/workspace/guard"
)

const (
	planTool    = "plan"
	planSection = "plan-mode"
	longestPlan = 64 << 10

	planGuidance = "This conversation is in plan mode. Read, search and run the project's checks, but change no file: such calls are refused. " +
		"Being told to go ahead does not end it. When your plan is ready, call outrigger_plan with the action \"exit\" and the plan, for the user to approve."
)

// Plans returns the record of which conversations are in plan mode.
func (l *Local) Plans() conversation.Plans { return conversation.Plans{Home: l.Home} }

// planOf returns the record that puts a conversation in plan mode, unless that
// feature is off.
func (l *Local) planOf(id string) (conversation.Plan, error) {
	settings, err := l.Settings()
	if err != nil || !settings.Features.PlanMode || id == "" {
		return conversation.Plan{}, err
	}
	return l.Plans().InForce(id)
}

// planAt is planOf for an event, once what that tells is recorded: the host's own
// mode, and whose subagent this is. If nothing has changed, nothing is written.
func (l *Local) planAt(e *hook.Event) (conversation.Plan, error) {
	if settings, err := l.Settings(); err != nil || !settings.Features.PlanMode || e.Conversation == "" {
		return conversation.Plan{ByHost: err == nil && settings.Features.PlanMode && e.Mode == hook.Planning}, err
	}
	own, err := l.Plans().Get(e.Conversation)
	if err != nil {
		return own, err
	}
	above, err := l.planOf(cmp.Or(e.Parent, own.Parent))
	if err != nil {
		return own, err
	}
	follow := func(p *conversation.Plan) {
		if e.Mode != "" {
			p.ByHost = e.Mode == hook.Planning
		}
		if p.On() || above.On() {
			p.Host, p.Folder, p.Parent = e.Host, e.Folder, cmp.Or(e.Parent, p.Parent)
		}
		if e.Kind != hook.AfterTool {
			p.Asked = p.Held && e.CanAsk && l.proposal(e) != ""
		}
	}
	before := own
	if follow(&own); own != before {
		err = l.Plans().Change(e.Conversation, follow)
	}
	if own.On() {
		return own, err
	}
	return above, err
}

// proposal returns the plan, if the event is a call that asks to leave plan mode.
func (l *Local) proposal(e *hook.Event) string {
	var in planInput
	if t, _ := l.ownTool(e.Call.Tool); t.Name != planTool || host.Unmarshal(e.Call.Input, &in) != nil || in.action() != "exit" {
		return ""
	}
	return strings.TrimSpace(in.Plan)
}

// judgeInPlan refuses what may change files, if the conversation is in plan mode.
func (l *Local) judgeInPlan(e *hook.Event, j *guard.Judgement) (policy.Finding, error) {
	plan, err := l.planAt(e)
	if err != nil || !plan.On() {
		return policy.Finding{}, err
	}
	settings, err := l.Settings()
	if err != nil {
		return policy.Finding{}, err
	}
	f := policy.Finding{Decision: policy.Forbidden, Rule: planSection}
	switch _, ours := l.ownTool(e.Call.Tool); {
	case plan.Asked && plan.Conversation == e.Conversation:
		f.Decision, f.Why = policy.Prompt, "Approve this plan, and let the agent change files?\n\n"+l.proposal(e)+"\n\n"
	case j.Effect <= policy.Checks, plan.ByHost && writesPlanFile(e):
		return policy.Finding{}, nil
	case e.Call.Verb == hook.Shell && j.Cause != "":
		f.Why = planRefusal(plan, "`"+j.Cause+"` is not known to be read-only")
	case e.Call.Verb == hook.Shell:
		f.Why = planRefusal(plan, "this command is not known to be read-only")
	case e.Call.Verb == hook.Write || ours:
		f.Why = planRefusal(plan, e.Call.Tool+" changes files")
	case pattern.Any(settings.Guard.ReadOnlyTools, e.Call.Tool):
		return policy.Finding{}, nil
	default:
		f.Decision, f.Why = policy.Prompt, "This conversation is in plan mode, and "+e.Call.Tool+" is not known to be read-only."
	}
	return f, nil
}

func planRefusal(plan conversation.Plan, cause string) string {
	way := "put your plan to the user with outrigger_plan"
	if !plan.Held {
		way = "have the user approve your plan in the usual way"
	}
	return "This conversation is in plan mode, and " + cause + ". Keep to reading, searching and running checks, and then " + way + "."
}

// writesPlanFile reports whether a call writes only where its host keeps plans.
func writesPlanFile(e *hook.Event) bool {
	return e.Call.Verb == hook.Write && len(e.Call.Paths) > 0 && slices.ContainsFunc(Hosts(), func(h host.Host) bool {
		return h.Command == e.Host && !slices.ContainsFunc(e.Call.Paths, func(path string) bool {
			return !doublestar.MatchUnvalidated(h.PlanFiles, filepath.ToSlash(filepath.Clean(shell.Join(e.Folder, path))))
		})
	})
}

// admit holds our own tools to plan mode, however they are called.
func (l *Local) admit(_ context.Context, t tool.Tool, caller tool.Caller) error {
	if guard.Harmless(t.Effect) {
		return nil
	}
	plan, err := l.planOf(caller.Conversation)
	if err == nil && plan.On() {
		err = errors.New(planRefusal(plan, tool.Prefix+t.Name+" changes files"))
	}
	return err
}

// followPlan keeps the record current, and has the model told at once when our tool
// has changed the mode.
func (l *Local) followPlan(_ context.Context, e *hook.Event) (d hook.Decision, err error) {
	if t, _ := l.ownTool(e.Call.Tool); t.Name == planTool {
		d.Changed = planSection
	} else if e.Kind == hook.AfterTool && e.Mode == "" {
		return d, nil
	}
	if _, err := l.Settings(); err != nil {
		return d, nil // the standing context reports it
	}
	_, err = l.planAt(e)
	return d, err
}

// planContext is silent about a host's own plan mode, which that host explains.
func (l *Local) planContext(_ context.Context, e *hook.Event) (string, error) {
	plan, err := l.planOf(e.Conversation)
	if err != nil || !plan.Held {
		return "", err
	} else if plan.Conversation != e.Conversation {
		return "The conversation that you serve is in plan mode. Read, search and run the project's checks, but change no file.", nil
	}
	return planGuidance, nil
}
