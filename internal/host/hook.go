package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/hook"
)

// A Dialect is how a host puts an event to `outrigger hook`, and reads the answer.
type Dialect struct {
	// Decode reads standard input. An event of no interest has no Kind.
	Decode func(input []byte) (hook.Event, error)
	// Encode returns standard output, which may be empty. It is given the input
	// too, since a host may want its own name for the event back.
	Encode func(input []byte, e hook.Event, d hook.Decision) ([]byte, error)
	// Shell returns the input that the host sends before it runs a command, for `doctor`.
	Shell func(command string) []byte
}

// Unmarshal reads JSON that a host wrote. Hosts cut text inside surrogate pairs.
func Unmarshal(input []byte, into any) error {
	return json.Unmarshal(input, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// Mode returns the mode of a host that has said whether it is planning.
func Mode(planning bool) hook.Mode {
	if planning {
		return hook.Planning
	}
	return hook.Working
}

// ShellDialect is the dialect of our own JavaScript shells, which pass on what
// their host said and decide nothing. actionOf knows that host's tools.
func ShellDialect(actionOf func(tool string, input jsontext.Value) (hook.Action, error)) Dialect {
	return Dialect{
		Shell: func(command string) []byte {
			input, _ := Encode(Object{"event": hook.BeforeTool, "tool": "bash", "input": Object{"command": command}}) // it is all text
			return input
		},
		Decode: func(input []byte) (hook.Event, error) { return decodeShell(input, actionOf) },
		Encode: func(_ []byte, _ hook.Event, d hook.Decision) ([]byte, error) {
			return Encode(Object{"decision": d.Verdict.String(), "reason": d.Reason, "context": d.Context, "warning": d.Warning})
		},
	}
}

func decodeShell(input []byte, actionOf func(string, jsontext.Value) (hook.Action, error)) (e hook.Event, err error) {
	var in struct {
		Event        hook.Kind      `json:"event"`
		Conversation string         `json:"conversation"`
		Parent       string         `json:"parent"`
		Folder       string         `json:"folder"`
		Text         string         `json:"text"`
		CanAsk       bool           `json:"can_ask"`
		Planning     *bool          `json:"planning"`
		ID           string         `json:"id"`
		Tool         string         `json:"tool"`
		Input        jsontext.Value `json:"input"`
		Failed       bool           `json:"failed"`
	}
	if err := Unmarshal(input, &in); err != nil {
		return e, err
	}
	if !slices.Contains([]hook.Kind{hook.Start, hook.Prompt, hook.BeforeTool, hook.AfterTool, hook.Stop, hook.Compacted}, in.Event) {
		return e, fmt.Errorf("unknown event %q", in.Event)
	}
	e = hook.Event{
		Kind: in.Event, Conversation: in.Conversation, Parent: in.Parent, Folder: in.Folder, Text: in.Text, CanAsk: in.CanAsk,
		Call: hook.Call{ID: in.ID, Tool: in.Tool, Input: in.Input, Failed: in.Failed},
	}
	if in.Planning != nil {
		e.Mode = Mode(*in.Planning)
	}
	if e.Kind == hook.BeforeTool || e.Kind == hook.AfterTool {
		if in.Tool == "" {
			return e, errors.New("the event names no tool")
		}
		e.Call.Action, err = actionOf(in.Tool, in.Input)
	}
	return e, err
}
