package claude

import (
	"cmp"
	"os"
	"path/filepath"

	driver "outrigger/internal/agent/engine/claude"
	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/action"
	"outrigger/internal/host/cmdhook"
)

func style() cmdhook.Style {
	shell := action.Tool{Verb: hook.Shell, Command: "command"}
	write := action.Tool{Verb: hook.Write, Paths: []string{"file_path", "notebook_path"}}
	return cmdhook.Style{
		Host: "claude", CanAsk: true, ReportsFailure: true,
		Subagent: func(session, agent string) string { return session + "/" + agent },
		Tools: action.Tools{
			"Bash": shell, "Monitor": shell, "PowerShell": {Verb: hook.Shell, Command: "command", PowerShell: true},
			"Write": write, "Edit": write, "MultiEdit": write, "NotebookEdit": write,
			"Agent": {Verb: hook.Other, Model: "model", ModelPrefix: host.ClaudePrefix},
			"Read":  {Verb: hook.Read, Paths: []string{"file_path"}},
			"LSP":   {Verb: hook.Read, Paths: []string{"filePath"}},
			"Grep":  {Verb: hook.Read, Paths: []string{"path"}, Filter: "glob", Pattern: "pattern", Mode: "output_mode"},
			"Glob":  {Verb: hook.Read, Paths: []string{"path", "pattern"}, NamesOnly: true},
		}.WithOthers(`AskUserQuestion EnterPlanMode ExitPlanMode WebFetch WebSearch ToolSearch Skill SendMessage ListAgents StructuredOutput
			Task TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop CronList ScheduleWakeup ListMcpResourcesTool ReadMcpResourceTool`),
	}
}

// hooks are written for sh on every system: on Windows, Claude Code uses Git Bash.
func hooks(r host.Request) []cmdhook.Hook {
	return style().Hooks(r, func(words ...string) string {
		if r.Run != "" {
			return driver.SessionVariable + "= " + cmdhook.Line(words...) // see dialect
		}
		return cmdhook.Line(words...)
	})
}

// dialect has a connection's hooks yield in the conversation of a run, whose own differ
// from them and so would run as well. Any other Claude Code that inherits the variable
// has another id, and stays guarded.
func dialect() host.Dialect {
	d := style().Dialect()
	decode := d.Decode
	d.Decode = func(input []byte) (hook.Event, error) {
		e, err := decode(input)
		if id := os.Getenv(driver.SessionVariable); id != "" && id == cmp.Or(e.Parent, e.Conversation) {
			return hook.Event{}, nil
		}
		return e, err
	}
	return d
}

// addHooks puts ours after those that the settings have.
func addHooks(settings host.Object, r host.Request) {
	settings["disableAllHooks"] = false // or a repository's settings could say true
	theirs, _ := settings["hooks"].(host.Object)
	for _, h := range hooks(r) {
		groups, _ := theirs[h.Event].([]any)
		host.Overlay(settings, host.Object{"hooks": host.Object{h.Event: append(groups, h.Group())}})
	}
}

// toolServer is our entry among the MCP servers. Without alwaysLoad, a model would
// have to search for our tools before it saw them.
func toolServer(r host.Request) host.Object {
	return host.Object{"type": "stdio", "command": r.Self, "args": r.Ours("mcp"), "alwaysLoad": true}
}

// userFiles returns the user's settings, and the file that lists their MCP servers.
func userFiles(getenv func(string) string, userHome string) (settings, state string) {
	dir := getenv("CLAUDE_CONFIG_DIR")
	return filepath.Join(cmp.Or(dir, filepath.Join(userHome, ".claude")), "settings.json"), filepath.Join(cmp.Or(dir, userHome), ".claude.json")
}

func guarded(getenv func(string) string, userHome string) []string {
	settings, state := userFiles(getenv, userHome)
	return []string{settings, state, ".claude/settings.json", ".claude/settings.local.json"}
}
