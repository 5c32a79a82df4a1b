// Package cmdhook is what Claude Code and Codex share: hooks that are shell
// commands, with the same settings, input and output.
package cmdhook

import (
	"cmp"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/action"
)

// A Style is where one host differs from the other.
type Style struct {
	Host   string // as `outrigger hook` names it
	Tools  action.Tools
	CanAsk bool
	// Subagent returns the id that a subagent's model requests carry.
	Subagent func(session, agent string) string
	// ReportsFailure means that a failed call has an event of its own.
	ReportsFailure bool
}

// The hosts' names for the events that need more than a kind.
const (
	beforeTool = "PreToolUse"
	toolFailed = "PostToolUseFailure"
)

func kinds() map[string]hook.Kind {
	return map[string]hook.Kind{
		"SessionStart": hook.Start, "SubagentStart": hook.Start, "UserPromptSubmit": hook.Prompt,
		beforeTool: hook.BeforeTool, "PostToolUse": hook.AfterTool, toolFailed: hook.AfterTool,
		"Stop": hook.Stop, "SubagentStop": hook.Stop,
	}
}

type named struct {
	Event string `json:"hook_event_name"`
}

// Dialect returns how the host speaks to `outrigger hook`.
func (s Style) Dialect() host.Dialect {
	return host.Dialect{Decode: s.decode, Encode: encode, Shell: shellEvent}
}

func shellEvent(command string) []byte {
	input, _ := host.Encode(host.Object{"hook_event_name": beforeTool, "tool_name": "Bash", "tool_input": host.Object{"command": command}}) // it is all text
	return input
}

func (s Style) decode(input []byte) (e hook.Event, err error) {
	var in struct {
		named
		Session  string         `json:"session_id"`
		Agent    string         `json:"agent_id"`
		Folder   string         `json:"cwd"`
		Source   string         `json:"source"`
		Mode     string         `json:"permission_mode"`
		Prompt   string         `json:"prompt"`
		Last     string         `json:"last_assistant_message"`
		Call     string         `json:"tool_use_id"`
		Tool     string         `json:"tool_name"`
		Input    jsontext.Value `json:"tool_input"`
		Response jsontext.Value `json:"tool_response"`
		Error    jsontext.Value `json:"error"`
	}
	if err := host.Unmarshal(input, &in); err != nil {
		return e, err
	}
	if in.Event == "" {
		return e, errors.New("the input has no hook_event_name")
	}
	e = hook.Event{
		Kind: kinds()[in.Event], Conversation: in.Session, Folder: in.Folder, CanAsk: s.CanAsk,
		Text: cmp.Or(in.Prompt, in.Last, text(in.Response), text(in.Error)),
	}
	if in.Mode != "" {
		e.Mode = host.Mode(in.Mode == "plan")
	}
	if in.Agent != "" {
		e.Conversation, e.Parent = s.Subagent(in.Session, in.Agent), in.Session
	}
	switch {
	case e.Kind == hook.Start && in.Source == "compact":
		e.Kind = hook.Compacted
	case e.Kind != hook.BeforeTool && e.Kind != hook.AfterTool:
	case in.Tool == "":
		err = errors.New("the event names no tool")
	default:
		e.Call = hook.Call{ID: in.Call, Tool: in.Tool, Input: in.Input, Failed: in.Event == toolFailed}
		e.Call.Action, err = s.Tools.Of(in.Tool, in.Input)
	}
	return e, err
}

// text returns a string's content, and any other value as JSON.
func text(value jsontext.Value) (s string) {
	if host.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

// encode never says "allow", which would skip the host's own approval.
func encode(input []byte, e hook.Event, d hook.Decision) ([]byte, error) {
	out, specific := host.Object{}, host.Object{}
	switch {
	case d.Verdict == hook.NoObjection:
	case e.Kind == hook.BeforeTool && d.Verdict == hook.Ask && e.CanAsk:
		specific["permissionDecision"], specific["permissionDecisionReason"] = "ask", d.Reason
	case e.Kind == hook.BeforeTool:
		specific["permissionDecision"], specific["permissionDecisionReason"] = "deny", cmp.Or(d.Reason, "Outrigger refused this call.")
	case e.Kind == hook.Stop && d.Verdict == hook.Continue, (e.Kind == hook.Prompt || e.Kind == hook.AfterTool) && d.Verdict == hook.Deny:
		out["decision"], out["reason"] = "block", d.Reason
	}
	if d.Context != "" && e.Kind != hook.Stop && e.Kind != hook.BeforeTool {
		specific["additionalContext"] = d.Context
	}
	if d.Warning != "" {
		out["systemMessage"] = d.Warning
	}
	if len(specific) > 0 {
		var in named
		if err := host.Unmarshal(input, &in); err != nil {
			return nil, err
		}
		specific["hookEventName"], out["hookSpecificOutput"] = in.Event, specific
	}
	if len(out) == 0 {
		return nil, nil
	}
	return host.Encode(out)
}
