package dsh

import (
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/action"
)

// actionOf says what a call of one of dsh's tools does. run_code has no action of
// its own: each tool that its program calls comes here as a call in its own right.
func actionOf(tool string, input jsontext.Value) (hook.Action, error) {
	file, path := []string{"file_path"}, []string{"path"}
	a, err := action.Tools{
		"read": {Verb: hook.Read, Paths: file}, "read_image": {Verb: hook.Read, Paths: file},
		"write": {Verb: hook.Write, Paths: file}, "edit": {Verb: hook.Write, Paths: file},
		"str_replace_editor": {Verb: hook.Write, Paths: path},
		"glob":               {Verb: hook.Read, Paths: path, NamesOnly: true},
		"grep":               {Verb: hook.Read, Paths: path, Filter: "include", Pattern: "pattern"},
		"bash":               {Verb: hook.Shell, Command: "command", Dir: "workdir"},
		"pwsh":               {Verb: hook.Shell, Command: "command", Dir: "workdir", PowerShell: true},
	}.WithOthers(`ask_user_question exit_plan_mode todo_write skill web_search web_fetch job_list job_output job_kill create_goal
		get_goal update_goal subagent subagent_fork list_agents send_message interrupt_agent report workflow ralph`).Of(tool, input)
	var editor struct {
		Command string `json:"command"`
	}
	if tool == "str_replace_editor" && host.Unmarshal(input, &editor) == nil && editor.Command == "view" {
		a.Verb = hook.Read
	}
	return a, err
}
