package loop

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/files"
)

// declare gives a tool its function, and says what a call of it does.
func declare[In any](t tool.Tool, action func(In) hook.Action, run func(context.Context, tool.Caller, In) (string, error)) Tool {
	return Tool{Tool: tool.Declare(t, run), action: func(input jsontext.Value) hook.Action { return action(checked[In](input)) }}
}

func composite[In any](t tool.Tool, chain bool, split func(In) []call) Tool {
	return Tool{Tool: tool.Declare[In](t, nil), chain: chain, split: func(input jsontext.Value) []call { return split(checked[In](input)) }}
}

// checked reads an input that has passed its schema.
func checked[In any](input jsontext.Value) (in In) {
	_ = json.Unmarshal(input, &in) // if it fails, so does the call, which reads it the same way
	return in
}

func calls[In any](name string, inputs ...In) (all []call) {
	for _, in := range inputs {
		input, _ := json.Marshal(in) // it was read from JSON
		all = append(all, call{name: name, input: input})
	}
	return all
}

// An inspection is several looks at once.
type inspection struct {
	Read []files.Reading  `json:"read,omitempty"`
	Glob []files.Globbing `json:"glob,omitempty"`
	Grep []files.Grepping `json:"grep,omitempty"`
}

// Reading returns the tools that only look.
func Reading(view files.View) []Tool {
	return []Tool{
		declare(tool.Tool{Name: "read", Effect: tool.Reads, Description: "Read a text file, as numbered lines."},
			func(in files.Reading) hook.Action { return hook.Action{Verb: hook.Read, Paths: []string{in.Path}} },
			func(_ context.Context, _ tool.Caller, in files.Reading) (string, error) { return view.Read(in) }),
		declare(tool.Tool{Name: "glob", Effect: tool.Reads, Description: "List the project's files that match a pattern."},
			func(in files.Globbing) hook.Action {
				return hook.Action{Verb: hook.Read, NamesOnly: true, Filter: in.Pattern, Paths: []string{"."}}
			},
			func(ctx context.Context, _ tool.Caller, in files.Globbing) (string, error) { return view.Glob(ctx, in) }),
		// It passes over credential files by itself, so the guard need not refuse a search that would meet one.
		declare(tool.Tool{Name: "grep", Effect: tool.Reads, Description: "Search the project's files for lines that match."},
			func(in files.Grepping) hook.Action {
				return hook.Action{Verb: hook.Read, Pattern: in.Pattern, Paths: []string{cmp.Or(in.Path, ".")}, Discreet: true}
			},
			func(ctx context.Context, _ tool.Caller, in files.Grepping) (string, error) { return view.Grep(ctx, in) }),
		composite(tool.Tool{Name: "inspect", Effect: tool.Reads, Description: "Do several reads, globs and greps in one call."}, false,
			func(in inspection) []call {
				return append(append(calls("read", in.Read...), calls("glob", in.Glob...)...), calls("grep", in.Grep...)...)
			}),
	}
}

// Running returns the tool that runs commands.
func Running() Tool {
	return declare(tool.Tool{Name: "shell", Effect: tool.Runs, Description: "Run a command in the working folder, with no terminal or input. " +
		"Each starts afresh, and what it leaves running is ended."},
		func(in command) hook.Action {
			return hook.Action{Verb: hook.Shell, Command: in.Command, PowerShell: powerShell}
		}, runCommand)
}

type editAndRun struct {
	Edits []files.Editing `json:"edits"`
	command
}

// Writing returns the tools that change files. They need [Running] beside them.
func Writing(disk files.Disk) []Tool {
	writes := func(path string) hook.Action { return hook.Action{Verb: hook.Write, Paths: []string{path}} }
	return []Tool{
		declare(tool.Tool{Name: "edit", Effect: tool.Writes, Description: "Replace text in a file."},
			func(in files.Editing) hook.Action { return writes(in.Path) },
			func(_ context.Context, _ tool.Caller, in files.Editing) (string, error) { return disk.Edit(in) }),
		declare(tool.Tool{Name: "write", Effect: tool.Writes, Description: "Create a file, or replace all of one."},
			func(in files.Writing) hook.Action { return writes(in.Path) },
			func(_ context.Context, _ tool.Caller, in files.Writing) (string, error) { return disk.Write(in) }),
		composite(tool.Tool{Name: "edit_and_run", Effect: tool.Runs, Description: "Make edits in order and, if all succeed, run a command such as the tests."}, true,
			func(in editAndRun) []call { return append(calls("edit", in.Edits...), calls("shell", in.command)...) }),
	}
}
