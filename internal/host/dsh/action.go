package dsh

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
)

// actionOf says what a call of one of dsh's tools does. run_code has no action of
// its own: each tool that its program calls comes here as a call in its own right.
func actionOf(tool string, input jsontext.Value) (a hook.Action, err error) {
	var in struct {
		FilePath string `json:"file_path"`
		Path     string `json:"path"`
		Command  string `json:"command"`
		Workdir  string `json:"workdir"`
		Include  string `json:"include"`
		Pattern  string `json:"pattern"`
	}
	err = host.Unmarshal(input, &in)
	switch tool {
	case "read", "read_image":
		a = hook.Action{Verb: hook.Read, Paths: []string{in.FilePath}}
	case "glob", "grep":
		a = hook.Action{Verb: hook.Read, Paths: []string{cmp.Or(in.Path, ".")}, Filter: in.Include, NamesOnly: tool == "glob"}
		if !a.NamesOnly {
			a.Pattern = in.Pattern
		}
	case "write", "edit":
		a = hook.Action{Verb: hook.Write, Paths: []string{in.FilePath}}
	case "str_replace_editor":
		if a = (hook.Action{Verb: hook.Write, Paths: []string{in.Path}}); in.Command == "view" {
			a.Verb = hook.Read
		}
	case "bash", "pwsh":
		a = hook.Action{Verb: hook.Shell, Command: in.Command, Dir: in.Workdir, PowerShell: tool == "pwsh"}
	case "ask_user_question", "exit_plan_mode", "todo_write", "skill", "web_search", "web_fetch", "job_list", "job_output", "job_kill", "create_goal",
		"get_goal", "update_goal", "subagent", "subagent_fork", "list_agents", "send_message", "interrupt_agent", "report", "workflow", "ralph":
		return hook.Action{Verb: hook.Other}, nil
	default:
		return a, nil // whatever its input is
	}
	if err != nil {
		return hook.Action{}, fmt.Errorf("reading the arguments of %s: %w", tool, err)
	}
	return a, nil
}
