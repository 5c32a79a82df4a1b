package tool

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The names of the two tools that stand for the withheld ones.
const (
	SearchName = "tool_search"
	CallName   = "tool_call"
)

// OutsidePrefix begins the name of another program's tool: mcp__SERVER__TOOL, as hosts spell it.
const OutsidePrefix = "mcp__"

// A Relay is the input of [CallName].
type Relay struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments,omitzero"` // as they were written, since a long number would not survive decoding
}

// Input returns the arguments as the target takes them.
func (r Relay) Input() jsontext.Value {
	if r.Arguments.Kind() != '{' {
		return jsontext.Value("{}")
	}
	return r.Arguments
}

// Outside is the tools of other programs, which depend on the caller and are never listed.
// The zero value has none.
type Outside struct {
	// List also returns what a model should know of those that are missing.
	List func(context.Context, Caller) (tools []Listing, note string)
	Call func(context.Context, Caller, Relay) (string, error)
}

type searchInput struct {
	Query string `json:"query" jsonschema:"Keywords; +word to require it in the name; select:A,B; list:PREFIX or list:all"`
}

// relayTool is declared once, since every relayed call is checked against its schema.
var relayTool = sync.OnceValue(func() Tool {
	return Declare[struct {
		Name      string         `json:"name"`
		Arguments map[string]any `json:"arguments,omitempty"`
	}](Tool{
		Name: CallName, Effect: Records, // the target's own effect is judged by the hooks, and by any gate
		Description: "Call a tool that " + Prefix + SearchName + " found.",
	}, nil)
})

// Deferring returns the table with its rare tools withheld from [Table.Listings], and
// with a tool to find them and one to call them. The words of those two name no tool, so
// that what a model is sent, and its cache, stay the same whatever is switched on.
func (table Table) Deferring() Table { return table.Relaying(Outside{}, true) }

// Relaying is [Table.Deferring] with tools from outside too. Rare ones stay listed unless withhold is set.
func (table Table) Relaying(outside Outside, withhold bool) Table {
	all := slices.Clone(table)
	for i := range all {
		all[i].withheld = withhold && all[i].Rare
	}
	find := Declare(Tool{
		Name: SearchName, Effect: Reads,
		Description: "Find more tools and get their schemas: those of the user's MCP servers and plugins, and Outrigger's for subagents, teams, " +
			"review, documents, media, checkpoints and more. Search before deciding that you lack a tool.",
	}, func(ctx context.Context, caller Caller, in searchInput) (string, error) {
		var others []Listing
		var note string
		if outside.List != nil {
			others, note = outside.List(ctx, caller)
		}
		rare := slices.DeleteFunc(slices.Clone(table), func(t Tool) bool { return !t.Rare || !withhold })
		found, err := search(append(rare.Listings(), others...), in.Query)
		if note != "" {
			found += "\n" + note
		}
		return found, err
	})
	call := relayTool()
	call.run = func(ctx context.Context, caller Caller, input jsontext.Value) (string, error) {
		var in Relay
		if err := json.Unmarshal(input, &in); err != nil {
			return "", err
		} else if outside.Call != nil && strings.HasPrefix(in.Name, OutsidePrefix) {
			return outside.Call(ctx, caller, in)
		}
		target, err := table.Find(in.Name)
		if err != nil {
			return "", err
		}
		return target.Call(ctx, caller, in.Input())
	}
	return append(all, find, call)
}

// Showing returns the table with one tool listed, though it is rare.
func (table Table) Showing(name string) Table {
	all := slices.Clone(table)
	for i := range all {
		all[i].withheld = all[i].withheld && all[i].Name != name
	}
	return all
}
