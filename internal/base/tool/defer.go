package tool

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The names of the two tools that stand for the withheld ones.
const (
	SearchName = "tool_search"
	CallName   = "tool_call"
)

// A Relay is the input of [CallName].
type Relay struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments,omitempty"`
}

// Input returns the arguments as the target takes them.
func (r Relay) Input() jsontext.Value {
	input, _ := json.Marshal(r.Arguments, json.Deterministic(true)) // it was read from JSON
	return input
}

type searchInput struct {
	Query string `json:"query" jsonschema:"Keywords; +word to require it in the name; select:A,B; list:PREFIX or list:all"`
}

// Deferring returns the table with its rare tools withheld from [Table.Listings], and
// with a tool to find them and one to call them. The words of those two name no tool, so
// that what a model is sent, and its cache, stay the same whatever is switched on.
func (table Table) Deferring() Table {
	all := slices.Clone(table)
	for i := range all {
		all[i].withheld = all[i].Rare
	}
	rare := slices.DeleteFunc(slices.Clone(table), func(t Tool) bool { return !t.Rare })
	return append(all,
		Declare(Tool{
			Name: SearchName, Effect: Reads,
			Description: "Find more of Outrigger's tools, such as for checkpoints and undo, the context window and the command policy, and get their schemas.",
		}, func(_ context.Context, _ Caller, in searchInput) (string, error) {
			return search(rare.Listings(), in.Query)
		}),
		Declare(Tool{
			Name: CallName, Effect: Records, // the target's own effect is judged by the hooks, and by any gate
			Description: "Call a tool that " + Prefix + SearchName + " found.",
		}, func(ctx context.Context, caller Caller, in Relay) (string, error) {
			target, err := table.Find(in.Name)
			if err != nil {
				return "", err
			}
			return target.Call(ctx, caller, in.Input())
		}),
	)
}

// Showing returns the table with one tool listed, though it is rare.
func (table Table) Showing(name string) Table {
	all := slices.Clone(table)
	for i := range all {
		all[i].withheld = all[i].withheld && all[i].Name != name
	}
	return all
}
