package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/process"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/shield"
	"outrigger/internal/workspace/skill"
)

func (l *Local) guardFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "guard", Effect: tool.Reads, Rare: true, Feature: "command_policy",
				Description: "Say whether a shell command would be allowed, without running it.",
			}, l.guardTool),
			tool.Declare(tool.Tool{
				Name: planTool, Effect: tool.Records, Feature: "plan_mode",
				Description: "Enter plan mode when the user wants a plan before any change: files then cannot be changed. Exit puts your plan to the user.",
			}, l.planTool),
		},
		steps: []hook.Step{
			{Name: "guard", On: []hook.Kind{hook.BeforeTool}, Guard: true, Run: l.guard},
			{Name: "plan mode", On: []hook.Kind{hook.Start, hook.Prompt, hook.AfterTool}, Run: l.followPlan},
			{Name: "list of approvals", On: []hook.Kind{hook.AfterTool}, Run: l.answered},
			{Name: "folder trust", On: []hook.Kind{hook.Start, hook.Prompt}, Run: l.trustNotice},
		},
		standing: []hook.Standing{{Name: planSection, Guidance: planGuidance, Text: l.planContext}},
	}
}

// guard judges a call, and tells the steps after it what the call may do.
func (l *Local) guard(_ context.Context, e *hook.Event) (hook.Decision, error) {
	g, err := l.guardOf(e.Caller())
	if err != nil {
		return hook.Decision{}, err
	}
	action := e.Call.Action
	if t, ours := l.ownTool(e.Call.Tool); ours && guard.Harmless(t.Effect) {
		action.Verb = hook.Other
	} else if !ours && action.Verb == "" {
		action.Paths = guard.NamedPaths(e.Call.Input)
	}
	j := g.Judge(e.Folder, action)
	if j.Decision != policy.Forbidden {
		plan, err := l.judgeInPlan(e, &j)
		if err != nil {
			return hook.Decision{}, err
		}
		j.Tighten(plan)
	}
	e.Call.Impact, e.Call.Paths, e.Call.Repositories = j.Impact(), append(e.Call.Paths, j.Changes...), j.Repositories
	return j.Answer(), nil
}

// answered notices a command or a plan that the user approved in the host's own prompt.
// Judging it again costs less than opening the store after every call.
func (l *Local) answered(_ context.Context, e *hook.Event) (d hook.Decision, _ error) {
	if !e.CanAsk || e.Call.Failed {
		return d, nil
	} else if e.Call.Verb != hook.Shell {
		return hook.Decision{Answered: l.proposal(e) != ""}, nil
	}
	g, err := l.Guard(e.Folder)
	return hook.Decision{Answered: err == nil && g.Judge(e.Folder, e.Call.Action).Decision == policy.Prompt}, err
}

// ownTool returns the tool of ours that a host calls by that name.
func (l *Local) ownTool(name string) (tool.Tool, bool) {
	name = strings.TrimPrefix(name, "mcp__outrigger__")
	if !strings.HasPrefix(name, tool.Prefix) {
		return tool.Tool{}, false
	}
	t, err := l.Tools().Deferring().Find(strings.TrimPrefix(name, tool.Prefix)) // OpenCode puts the server's name first
	return t, err == nil
}

// Guard returns the guard of work in folder, under the user's settings and those of
// the trusted projects around it.
func (l *Local) Guard(folder string) (*guard.Guard, error) {
	settings, err := l.Settings()
	if err != nil {
		return nil, err
	}
	projects, err := l.projects(folder)
	if err != nil {
		return nil, err
	}
	own := &settings.Guard
	g := &guard.Guard{
		Policy:  policy.Policy{User: own.Rules, ReadOnly: own.ReadOnly, Executables: own.Executables, LookPath: exec.LookPath},
		NoRules: !settings.Features.CommandPolicy, Tools: l.Tools, Environment: os.Environ(),
	}
	if g.UserHome, err = os.UserHomeDir(); err != nil {
		return nil, err
	}
	if g.Home, err = filepath.Abs(l.Home); err != nil {
		return nil, err
	}
	for _, h := range Hosts() { // an agent can start another host
		if h.Guarded != nil {
			g.Settings = append(g.Settings, h.Guarded(os.Getenv, g.UserHome)...)
		}
	}
	credentials := shield.Shield{Home: filepath.ToSlash(g.UserHome), Also: own.Credentials, Except: own.NotCredentials}
	for _, p := range projects {
		g.Policy.Projects = append(g.Policy.Projects, p.Guard.Rules)
		credentials.Project = append(credentials.Project, p.Guard.Credentials...)
	}
	if settings.Features.CredentialShield {
		g.Credential = credentials.Covers
	}
	return g, nil
}

// guardOf returns the guard of an agent's commands, which run in its environment.
func (l *Local) guardOf(caller tool.Caller) (*guard.Guard, error) {
	g, err := l.Guard(caller.Folder)
	if err != nil {
		return nil, err
	}
	if g.InRun = caller.Run != ""; caller.Env != nil {
		g.Environment, g.Policy.LookPath = caller.Env, func(program string) (string, error) { return process.Find(caller.Env, program) }
	}
	return g, nil
}

// readable returns the absolute form of a path, unless the guard would keep an agent from reading it.
func (l *Local) readable(folder, path string) (string, error) {
	g, err := l.Guard(folder)
	if err != nil {
		return "", err
	}
	path = files.Disk{Root: folder}.Locate(path)
	if j := g.Judge(folder, hook.Action{Verb: hook.Read, Paths: []string{path}}); j.Decision != policy.Allow {
		return "", errors.New(j.Why)
	}
	return path, nil
}

// Shielded returns a function that says whether a slash path, absolute or within
// the project, is a file whose content no tool may show.
func (l *Local) Shielded(folder string) (func(path string) bool, error) {
	g, err := l.Guard(folder)
	if err != nil {
		return nil, err
	}
	home, offered := filepath.ToSlash(g.Home)+"/", filepath.ToSlash(skill.Offered(g.Home))+"/"
	return func(path string) bool {
		return strings.HasPrefix(path, home) && !strings.HasPrefix(filepath.ToSlash(filepath.Clean(path)), offered) || g.Credential != nil && g.Credential(path)
	}, nil
}

// MayWrite returns a function that says whether an agent may write the file at a path.
func (l *Local) MayWrite(folder string) (func(path string) bool, error) {
	g, err := l.Guard(folder)
	if err != nil {
		return nil, err
	}
	return func(path string) bool {
		return g.Judge(folder, hook.Action{Verb: hook.Write, Paths: []string{path}}).Decision == policy.Allow
	}, nil
}

// CheckCommand says what the guard would make of a command in folder.
func (l *Local) CheckCommand(folder, command string, powerShell bool) (guard.Judgement, error) {
	g, err := l.Guard(folder)
	if err != nil {
		return guard.Judgement{}, err
	}
	j := g.Judge(folder, hook.Action{Verb: hook.Shell, Command: command, PowerShell: powerShell})
	if j.Rule == "" {
		j.Why = "No rule objects to it."
	}
	return j, nil
}

type guardInput struct {
	Command string `json:"command"`
}

func (l *Local) guardTool(_ context.Context, caller tool.Caller, in guardInput) (string, error) {
	j, err := l.CheckCommand(caller.Folder, in.Command, false)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s: %s", j.Decision, j.Why)
	if j.Decision != policy.Forbidden && j.Effect > policy.Checks {
		text += " It is not known to be read-only, so plan mode refuses it."
	}
	return text, nil
}

// A SourcedRule is a rule of the command policy, and whose it is.
type SourcedRule struct {
	Source string `json:"source"`
	policy.Rule
}

// Rules returns the rules in force in folder: none, if the policy is switched off.
func (l *Local) Rules(folder string) ([]SourcedRule, error) {
	all := []SourcedRule{}
	g, err := l.Guard(folder)
	if err != nil || g.NoRules {
		return all, err
	}
	add := func(source string, rules []policy.Rule) {
		for _, rule := range rules {
			all = append(all, SourcedRule{source, rule})
		}
	}
	add(policy.FromUser, g.Policy.User)
	for _, rules := range g.Policy.Projects {
		add(policy.FromProject, rules)
	}
	add(policy.FromBuiltIn, policy.BuiltIn())
	return all, nil
}
