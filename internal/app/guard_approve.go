package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/tool"
	"outrigger/internal/base/trust"
)

type planInput struct {
	Action string `json:"action" jsonschema:"enter, exit or status"`
	Plan   string `json:"plan,omitempty" jsonschema:"for exit: the whole plan"`
}

func (in planInput) action() string { return strings.ToLower(strings.TrimSpace(in.Action)) }

func (l *Local) planTool(ctx context.Context, caller tool.Caller, in planInput) (string, error) {
	if caller.Conversation == "" {
		return "", errors.New("plan mode belongs to a conversation, and this call names none: launch the agent through Outrigger, or pass --conversation")
	}
	plan, err := l.planOf(caller.Conversation)
	switch action := in.action(); {
	case err != nil:
		return "", err
	case action == "enter":
		return "Plan mode is on.", l.Plans().Change(caller.Conversation, func(p *conversation.Plan) { p.Held, p.Folder = true, cmp.Or(p.Folder, caller.Folder) })
	case action != "exit" && action != "status":
		return "", fmt.Errorf("there is no action %q: use enter, exit or status", in.Action)
	case !plan.On():
		return "Plan mode is off.", nil
	case action == "status":
		return "Plan mode is on.", nil
	case plan.Conversation != caller.Conversation:
		return "", errors.New("only the conversation that you serve can leave its plan mode: report your findings to it")
	case !plan.Held:
		return "", errors.New("this is your host's own plan mode: have the user approve your plan in the usual way")
	case strings.TrimSpace(in.Plan) == "" || len(in.Plan) > longestPlan:
		return "", errors.New("give the plan, in at most 64 KiB, for the user to approve")
	}
	approved := false
	err = l.Plans().Change(caller.Conversation, func(p *conversation.Plan) {
		approved = p.Asked
		p.Held, p.Proposal = p.Held && !approved, in.Plan
		plan = *p
	})
	if err != nil {
		return "", err
	} else if approved {
		return strings.TrimSpace("The user approved the plan. Plan mode is off. " + l.autoConvene(ctx, caller, in.Plan)), nil
	}
	return "Plan mode is still on, and the plan waits for the user. Show it to them, ask them to run `outrigger approve " + plan.ProposalID() +
		"` in their own terminal or to approve it in Outrigger's console, and end your turn.", nil
}

// StartPlan puts a conversation in plan mode. With no id, that is the latest in folder.
func (l *Local) StartPlan(ctx context.Context, id, folder string) (conversation.Plan, error) {
	if settings, err := l.Settings(); err != nil || !settings.Features.PlanMode {
		return conversation.Plan{}, cmp.Or(err, errors.New("plan mode is switched off: run `outrigger config set features.plan_mode true`"))
	}
	store, err := l.Conversations()
	if err != nil {
		return conversation.Plan{}, err
	}
	c, err := store.Find(ctx, id, folder)
	if err != nil {
		return conversation.Plan{}, err
	}
	if err := l.Plans().Change(c.ID, func(p *conversation.Plan) { p.Held, p.Host, p.Folder = true, c.Host, c.Folder }); err != nil {
		return conversation.Plan{}, err
	}
	return l.Plans().Get(c.ID)
}

// EndPlan takes a conversation out of plan mode, given its id or its plan's, and returns
// the record as it was. With no id, it is the only one in folder.
func (l *Local) EndPlan(id, folder string) (conversation.Plan, error) {
	plans, err := l.Plans().List()
	if err != nil {
		return conversation.Plan{}, err
	}
	plans = slices.DeleteFunc(plans, func(p conversation.Plan) bool {
		return !slices.Contains([]string{p.Conversation, p.ID(), p.ProposalID()}, id) && (id != "" || !p.Held || trust.Resolve(p.Folder) != trust.Resolve(folder))
	})
	switch {
	case len(plans) == 0:
		return conversation.Plan{}, errors.New("no such conversation is in plan mode: `outrigger plan` lists those that are")
	case len(plans) > 1:
		return conversation.Plan{}, errors.New("several conversations here are in plan mode: name one, as `outrigger plan` lists them")
	case !plans[0].Held:
		return conversation.Plan{}, fmt.Errorf("that is the plan mode of %s itself: leave it there", plans[0].Host)
	}
	return plans[0], l.Plans().Change(plans[0].Conversation, func(p *conversation.Plan) { p.Held = false })
}

// Approvals returns what waits for the user: plans, councils' reports, and then single calls.
func (l *Local) Approvals(ctx context.Context) ([]conversation.Approval, error) {
	plans, err := l.Plans().List()
	if err != nil {
		return nil, err
	}
	all := []conversation.Approval{}
	for _, p := range plans {
		if p.Proposal != "" {
			all = append(all, conversation.Approval{ID: p.ProposalID(), Host: p.Host, Folder: p.Folder, Call: p.Proposal, Reason: "Approving this plan ends plan mode.", Plan: true})
		}
	}
	reports, err := l.councilApprovals(ctx)
	if err != nil {
		return nil, err
	}
	store, err := l.Conversations()
	if err != nil {
		return nil, err
	}
	calls, err := store.Approvals(ctx)
	return slices.Concat(all, reports, calls), err
}

// Approve gives the user's yes to a plan or a call, and returns it.
func (l *Local) Approve(ctx context.Context, id string) (conversation.Approval, error) {
	waiting, err := l.Approvals(ctx)
	if err != nil {
		return conversation.Approval{}, err
	}
	var a conversation.Approval
	if i := slices.IndexFunc(waiting, func(a conversation.Approval) bool { return a.ID == id }); i >= 0 {
		a = waiting[i]
	}
	if a.Granted = true; a.Host == councilHost {
		_, err := l.ApproveCouncil(ctx, a.Folder, id)
		return a, err
	} else if a.Plan {
		p, err := l.EndPlan(id, "")
		if err == nil {
			err = l.tell(p.Conversation, l.autoConvene(ctx, tool.Caller{Conversation: p.Conversation, Folder: p.Folder}, p.Proposal))
		}
		return a, err
	}
	store, err := l.Conversations()
	if err != nil {
		return a, err
	}
	a.Expires, err = store.Grant(ctx, id)
	return a, err
}
