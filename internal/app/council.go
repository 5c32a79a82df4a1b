package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/agent/council"
	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/route"
	"outrigger/internal/host"
)

func (l *Local) councilFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "council", Effect: tool.Records, Rare: true, Feature: "council",
				Description: "Have other agents review a plan, for the user to approve.",
			}, l.councilTool),
			tool.Declare(tool.Tool{
				Name: "council_export", Effect: tool.Writes, Rare: true, Feature: "council",
				Description: "Write an approved plan to specs/.",
			}, l.councilExportTool),
		},
		steps:      []hook.Step{{Name: "council", On: []hook.Kind{hook.AfterTool}, Run: l.afterHostPlan}},
		operations: []Operation{serves((*App).convene)},
	}
}

type councilInput struct {
	Action     string `json:"action" jsonschema:"review, show, cancel or implemented"`
	ID         string `json:"id,omitempty"`
	Objective  string `json:"objective,omitempty"`
	Text       string `json:"text,omitempty" jsonschema:"the plan, or what was implemented"`
	Background bool   `json:"background,omitempty"`
}

func (l *Local) councilTool(ctx context.Context, caller tool.Caller, in councilInput) (_ string, err error) {
	action := strings.ToLower(strings.TrimSpace(in.Action))
	// It changes no file, so plan mode admits it. But it starts agents, which a fence may forbid.
	if action != "show" {
		if err := l.fenced(ctx, tool.Tool{Name: "council", Effect: tool.Runs}, caller); err != nil {
			return "", err
		}
	}
	var c council.Council
	switch action {
	case "review":
		return l.reviewPlan(ctx, caller, in)
	case "show":
		c, err = l.Council(ctx, caller.Folder, in.ID)
	case "cancel":
		c, err = l.CancelCouncil(ctx, caller.Folder, in.ID)
	case "implemented":
		c, err = l.MarkImplemented(ctx, caller.Folder, in.ID, in.Text)
	default:
		err = fmt.Errorf("there is no action %q: use review, show, cancel or implemented. Only the user approves or rejects", in.Action)
	}
	if err != nil {
		return "", err
	} else if action != "show" {
		return fmt.Sprintf("%s is %s. %s", c.ID, c.Standing(), c.Next()), nil
	}
	return c.Text(), nil
}

func (l *Local) reviewPlan(ctx context.Context, caller tool.Caller, in councilInput) (string, error) {
	caller.Env = caller.Environ()
	j, err := l.Convene(ctx, Summons{Caller: caller, Motion: council.Motion{Objective: in.Objective, Plan: in.Text}})
	if err != nil || in.Background {
		return stillRunning(j), err
	}
	text, err := l.jobAnswer(ctx, caller, j.ID)
	if ctx.Err() != nil { // its caller was interrupted
		_, err = l.CancelCouncil(context.WithoutCancel(ctx), caller.Folder, j.ID)
		return "", cmp.Or(err, errors.New("the council was cancelled"))
	}
	return text, err
}

type councilID struct {
	ID string `json:"id,omitempty"`
}

func (l *Local) councilExportTool(ctx context.Context, caller tool.Caller, in councilID) (string, error) {
	paths, err := l.ExportCouncil(ctx, caller.Folder, in.ID, "")
	return "Wrote " + strings.Join(paths, ", ") + ".", err
}

// A Summons asks for a council. Only the user's own may depart from the settings.
type Summons struct {
	Caller tool.Caller
	council.Motion
	Members      []string
	Quorum       int
	CrossExamine *bool
}

// Convene starts a review, as a job whose id is the council's.
func (l *Local) Convene(ctx context.Context, s Summons) (job.Job, error) {
	return onServer(ctx, l, (*App).convene, s)
}

func (a *App) convene(ctx context.Context, s Summons) (j job.Job, err error) {
	sitting := council.Sitting{Settings: a.State().Settings.Council, Env: s.Caller.Environ()}
	c, err := a.constitute(ctx, s, sitting.Settings)
	if err != nil {
		return j, err
	} else if sitting.Store, err = a.Local.councils(); err != nil {
		return j, err
	} else if sitting.Runs, err = a.Runs(); err != nil {
		return j, err
	}
	for _, t := range a.Local.Tools() {
		if t.Effect != tool.Reads {
			sitting.Deny = append(sitting.Deny, tool.Prefix+t.Name)
		}
	}
	recorded := make(chan error, 1) // the job gives the id, and the caller may look it up at once
	j, err = with(a.Jobs, func(jobs *job.Registry) (job.Job, error) {
		return jobs.Start(job.Job{Kind: "council", Title: c.Title(), Folder: c.Root, Conversation: c.Conversation}, func(ctx context.Context, h *job.Handle) (string, error) {
			c.ID, sitting.Progress = h.ID, h.Printf
			release, err := sitting.Store.Hold(ctx, c.ID)
			if err == nil {
				defer release()
				err = sitting.Store.Add(ctx, c)
			}
			if recorded <- err; err != nil {
				return "", err
			}
			ended, err := sitting.Hear(ctx, c.ID)
			if err != nil {
				return "", err
			} else if ended.State == council.Failed {
				err = errors.New(ended.Why())
			}
			return ended.Text(), err
		})
	})
	if err == nil {
		select {
		case err = <-recorded:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return j, err
}

// constitute returns a council that is ready to sit, but for its id.
func (a *App) constitute(ctx context.Context, s Summons, settings config.Council) (c council.Council, err error) {
	if s.Motion, err = s.Tidy(); err != nil {
		return c, err
	}
	project, err := a.Local.fingerprinted(s.Caller.Folder)
	if err != nil {
		return c, err
	}
	if settings.Quorum = cmp.Or(s.Quorum, settings.Quorum); len(s.Members) > 0 {
		settings.Members = s.Members
	}
	pool := council.Pool{Model: a.State().Settings.SecondModel(), Routes: a.freeRoutes(ctx)}
	if pool.Engines, err = a.Local.candidates(ctx, s.Caller.Environ(), settings.Members); err != nil {
		return c, err
	}
	members, err := pool.Seat(settings)
	if err != nil {
		return c, err
	}
	now, err := a.Local.present(ctx, project, project.Keep)
	if err != nil {
		return c, err
	}
	c = council.New(project.Root, s.Motion, now)
	c.Conversation, c.Members, c.Quorum, c.CrossExamine = s.Caller.Conversation, members, settings.Quorum, *cmp.Or(s.CrossExamine, &settings.CrossExamine)
	return c, nil
}

// candidates says which engines could sit, of those named or else of all. It spares them the
// handshake of [Local.Engines], which a member's start is about to make anyway.
func (l *Local) candidates(ctx context.Context, env, members []string) (all []roster.Status, _ error) {
	engines, err := l.Roster()
	if err != nil {
		return nil, err
	}
	for _, e := range engines.All() {
		s := roster.Status{Name: e.Name, Guarded: e.Hosted()}
		named := slices.ContainsFunc(members, func(m string) bool { name, _ := config.Seat(m); return name == e.Name })
		if s.Guarded && (named || len(members) == 0) {
			program, err := engines.Program(e, env, l.Home)
			if err == nil {
				_, err = engines.Version(ctx, e, program)
			}
			if s.Ready = err == nil; !s.Ready {
				s.Problem = err.Error()
			}
		}
		all = append(all, s)
	}
	return all, nil
}

// freeRoutes returns those on which an agent can work now at no cost, the likeliest first.
func (a *App) freeRoutes(ctx context.Context) (routes []string) {
	menu := slices.DeleteFunc(a.Router.Menu(ctx, false), func(e route.Entry) bool {
		return e.Model == nil || e.Model.Class == catalog.Paid || e.Model.Tools == catalog.No || e.Health == route.HealthCooling
	})
	slices.SortStableFunc(menu, func(x, y route.Entry) int { return y.Window - x.Window })
	for _, e := range menu {
		if _, err := a.Router.Describe(ctx, e.ID); err == nil {
			routes = append(routes, e.ID)
		}
	}
	return routes
}

// afterHostPlan notices a plan that the user has approved in a host's own plan mode.
func (l *Local) afterHostPlan(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	var in planInput
	if strings.EqualFold(strings.ReplaceAll(e.Call.Tool, "_", ""), "exitplanmode") && !e.Call.Failed && host.Unmarshal(e.Call.Input, &in) == nil {
		d.Context = l.autoConvene(ctx, e.Caller(), in.Plan)
	}
	return d, nil
}

// autoConvene has an approved plan reviewed if the settings say so, and returns what to tell
// its agent. A failure does not undo the approval.
func (l *Local) autoConvene(ctx context.Context, caller tool.Caller, plan string) string {
	if s, err := l.Settings(); err != nil || !s.Features.Council || !s.Council.AutoRun || strings.TrimSpace(plan) == "" {
		return ""
	}
	caller.Env = caller.Environ()
	heading, _, _ := strings.Cut(strings.TrimLeft(plan, "# \t\r\n"), "\n")
	j, err := l.Convene(ctx, Summons{Caller: caller, Motion: council.Motion{Objective: fmt.Sprintf("%.200s", heading), Plan: plan}})
	if err != nil {
		return "Tell the user that the council which was to review this plan could not start: " + err.Error()
	}
	return "By the user's settings, a council now reviews this plan. Change no file until they have approved its report. " + stillRunning(j)
}

// tell leaves a conversation a letter, if there is anything to say.
func (l *Local) tell(id, text string) error {
	if id == "" || text == "" {
		return nil
	}
	return l.Inbox().Post(id, conversation.Letter{Text: text})
}
