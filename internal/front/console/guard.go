package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"outrigger/internal/app"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/trust"
)

// guardPage needs no feature: the guard of Outrigger's own switches is always on.
func (c *Console) guardPage() *page {
	return &page{
		path: "guards", en: "Guards", zh: "防护", icon: "M12 3l8 3v6c0 4.5-3.2 7.8-8 9-4.8-1.2-8-4.5-8-9V6zM9 12l2 2 4-4",
		view:    c.guards,
		parts:   map[string]view{"call": c.waitingCall, "check": c.checkCommand},
		actions: map[string]action{"approve": c.approve, "plan": c.switchPlanMode, "trust": c.setTrust},
	}
}

// guardState is what the page shows.
type guardState struct {
	project   project
	approvals []conversation.Approval
	plans     []conversation.Plan
	trusted   []trust.Folder
	trusts    bool     // the project
	skipped   []string // its settings, if not
	rules     []app.SourcedRule
	problem   error // with the rules, which must not hide the way to stop trusting them
}

func (c *Console) guards(r *http.Request) (_ templ.Component, err error) {
	var s guardState
	l := c.app.Local
	if s.project, err = c.project(r); err != nil {
		return nil, err
	}
	var errs [5]error
	s.approvals, errs[0] = l.Approvals(r.Context())
	s.plans, errs[1] = l.Plans().List()
	s.trusted, errs[2] = l.TrustedFolders()
	if s.project.folder != "" {
		s.trusts, errs[3] = l.Trusted(s.project.folder)
		_, s.skipped, errs[4] = l.Skipped(s.project.folder)
	}
	s.rules, s.problem = l.Rules(guardFolder(s.project))
	return guardsView(s), cmp.Or(errs[:]...)
}

// guardFolder is where commands are judged. With no project, that is one with nothing in it.
func guardFolder(p project) string {
	return cmp.Or(p.folder, "/project")
}

func (c *Console) waitingCall(r *http.Request) (templ.Component, error) {
	waiting, err := c.app.Local.Approvals(r.Context())
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(waiting, func(a conversation.Approval) bool { return a.ID == field(r, "id") })
	if i < 0 {
		return nil, errors.New(t(r.Context(), "This no longer waits.", "该请求已不再等待。"))
	}
	return waitingCallView(waiting[i]), nil
}

func (c *Console) checkCommand(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil {
		return nil, err
	}
	j, err := c.app.Local.CheckCommand(guardFolder(p), typed(r, "command"), field(r, "shell") == "powershell")
	return judgementView(j), err
}

func (c *Console) approve(r *http.Request) (string, error) {
	a, err := c.app.Local.Approve(r.Context(), field(r, "id"))
	switch {
	case err != nil:
		return "", err
	case a.Plan:
		return t(r.Context(), "The plan is approved. Tell the agent to go ahead.", "计划已批准。请让智能体继续。"), nil
	}
	return t(r.Context(), "Permitted once. Tell the agent to try again.", "已允许一次。请让智能体重试。"), nil
}

// switchPlanMode ends a conversation's plan mode, or starts it for a project's latest.
func (c *Console) switchPlanMode(r *http.Request) (string, error) {
	if id := field(r, "end"); id != "" {
		_, err := c.app.Local.EndPlan(id, "")
		return "", err
	}
	p, err := c.project(r)
	if err == nil {
		_, err = c.app.Local.StartPlan(r.Context(), "", p.folder)
	}
	return "", err
}

func (c *Console) setTrust(r *http.Request) (string, error) {
	if folder := field(r, "remove"); folder != "" {
		_, err := c.app.Local.Distrust(folder)
		return "", err
	}
	folder, err := c.namedFolder(r)
	if err == nil {
		_, err = c.app.Local.Trust(folder)
	}
	return "", err
}

var (
	decisionWords = gloss{policy.Allow: {"Allowed", "允许"}, policy.Prompt: {"Asks", "询问"}, policy.Forbidden: {"Forbidden", "禁止"}}
	decisionTones = map[string]string{policy.Allow: "good", policy.Prompt: "warn", policy.Forbidden: "bad"}
	sourceWords   = gloss{policy.FromBuiltIn: {"Built in", "内置"}, policy.FromUser: {"Yours", "你的"}, policy.FromProject: {"The project's", "项目的"}}
)
