package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/persona"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
)

// mostGenerations is how deep subagents may nest.
const mostGenerations = 3

func (l *Local) subagentFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "subagent", Effect: tool.Runs, Rare: true, Feature: "subagents",
			Description: "Give a task to another agent, which sees none of this conversation, and get its report. With no task, list the personas.",
		}, l.subagentTool)},
		operations: []Operation{serves((*App).startSubagent)},
	}
}

type subagentInput struct {
	Task       string            `json:"task,omitempty"`
	Persona    string            `json:"persona,omitempty"`
	Inputs     map[string]string `json:"inputs,omitempty"`
	Model      string            `json:"model,omitempty"`
	Isolation  string            `json:"isolation,omitempty" jsonschema:"none or worktree"`
	Background bool              `json:"background,omitempty"`
}

type delegation struct {
	Caller tool.Caller
	Input  subagentInput
}

func (l *Local) subagentTool(ctx context.Context, caller tool.Caller, in subagentInput) (string, error) {
	if strings.TrimSpace(in.Task) == "" {
		all, err := l.Personas(caller.Folder)
		return listPersonas(all), err
	}
	caller.Env = caller.Environ()
	j, err := onServer(ctx, l, (*App).startSubagent, delegation{caller, in})
	if err != nil || in.Background {
		return stillRunning(j), err
	}
	return l.ownJobAnswer(ctx, caller, j.ID)
}

func listPersonas(all []persona.Persona) string {
	var lines []string
	for _, p := range all {
		line := fmt.Sprintf("%s (may %s): %s", p.Name, cmp.Or(p.Reach, "write"), p.Description)
		for _, term := range p.Inputs {
			line += fmt.Sprintf("\n  input %s (required: %t) %s", term.Name, term.Required, term.Description)
		}
		if p.Problem != nil {
			line = p.Name + " cannot be used: " + p.Problem.Error()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (a *App) startSubagent(ctx context.Context, d delegation) (job.Job, error) {
	in := d.Input
	r, err := a.childOf(ctx, d.Caller, in.Model)
	if err != nil {
		return job.Job{}, err
	}
	inherited := r.Model
	r.Prompt, r.Model = in.Task, in.Model
	jobs, err := a.Jobs()
	if err != nil {
		return job.Job{}, err
	}
	cast, err := a.Local.Cast(ctx, r, Casting{in.Persona, in.Inputs, in.Isolation})
	if err != nil {
		return job.Job{}, err
	}
	cast.OwnLogin, cast.Model = cast.OwnLogin && cast.Model == "", cmp.Or(cast.Model, inherited)
	j := job.Job{Kind: "subagent", Title: in.Task, Folder: d.Caller.Folder, Conversation: d.Caller.Conversation}
	return jobs.Start(j, func(ctx context.Context, h *job.Handle) (string, error) {
		out, err := with(a.Runs, func(runs *run.Manager) (run.Outcome, error) { return runs.Do(ctx, cast.Request, narrate(h)) })
		report := append([]string{out.Text, ""}, cast.Notices...)
		report = append(append(report, out.Notices...), a.Local.Conclude(ctx, cast, out)...)
		if err == nil {
			report = append(report, fmt.Sprintf("[Conversation %s on %s; may %s, enforced by: %s]", out.ID, out.Engine, cmp.Or(cast.Fence.Reach, "write"), out.EnforcedBy))
		}
		return strings.TrimSpace(strings.Join(report, "\n")), cmp.Or(err, out.Err())
	})
}

// narrate writes a turn's calls as a job's output.
func narrate(h *job.Handle) func(run.Entry) {
	return func(e run.Entry) {
		if e.Kind == engine.Call {
			h.Printf("> %s %.200s", e.Tool, e.Text)
		}
	}
}

// childOf returns the request for an agent that a caller starts. It has the caller's engine,
// folder and environment, and its model unless another is named.
func (a *App) childOf(ctx context.Context, caller tool.Caller, model string) (r run.Request, err error) {
	r.Folder, r.Env, r.Parent, r.Delegated, r.Model = caller.Folder, caller.Env, caller.Run, true, model
	if open, _ := a.OpenToAgents(ctx, model); !open && strings.Contains(model, "/") {
		return r, errors.New(paidModel(model))
	}
	if caller.Run == "" {
		r.Engine, err = a.chooseEngine(a.hostOf(ctx, caller.Conversation))
		return r, err
	}
	if b, err := a.boundsOf(ctx, caller.Run); err != nil || len(b.Fences) > mostGenerations {
		return r, cmp.Or(err, errors.New("subagents nest no deeper: do this task yourself"))
	}
	parent, err := a.getRun(ctx, caller.Run)
	if r.Engine = parent.Engine; model == "" {
		r.Model, r.OwnLogin = parent.Model, parent.OwnLogin
	}
	return r, err
}

// hostOf returns the host of a conversation, or nothing if no hook has said.
func (a *App) hostOf(ctx context.Context, conversation string) string {
	store, err := a.Local.Conversations()
	if err != nil || conversation == "" {
		return ""
	}
	info, _ := store.Find(ctx, conversation, "")
	return info.Host
}
