// Package tool is the vocabulary of what a model can call. Each tool is declared
// once; the MCP listing, the hosts' native tools and the reference page are all
// views of those declarations.
package tool

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// Prefix goes before each tool's name wherever a model sees it.
const Prefix = "outrigger_"

// An Effect is the most that a tool can do.
type Effect string

// The effects, from least to most.
const (
	Reads   Effect = "reads"   // changes nothing
	Records Effect = "records" // changes only Outrigger's own state
	Writes  Effect = "writes"  // changes the workspace
	Runs    Effect = "runs"    // runs commands
	Unknown Effect = "unknown" // it is another program's
)

// A Caller says where a call comes from. Any field may be unknown.
type Caller struct {
	Conversation string
	Run          string // our id for the conversation, if we run it on an engine
	Folder       string
	Env          []string // the agent's, if that is not this process's
}

// Environ returns the environment in which the caller's commands run.
func (c Caller) Environ() []string {
	if c.Env == nil {
		return os.Environ()
	}
	return c.Env
}

// A Tool is a declaration, and the function behind it.
type Tool struct {
	Name        string // without the prefix
	Description string
	Effect      Effect
	Feature     string // the key under [features] that switches it on
	Rare        bool   // its schema is withheld until it is searched for; see [Table.Deferring]

	withheld bool
	schema   func() *jsonschema.Resolved
	run      func(context.Context, Caller, jsontext.Value) (string, error)
}

// Declare completes t with its function. The input's schema comes from the type
// In: its fields' json tags name them, and their jsonschema tags describe them.
func Declare[In any](t Tool, run func(context.Context, Caller, In) (string, error)) Tool {
	t.schema = schemaOf[In]
	t.run = func(ctx context.Context, caller Caller, input jsontext.Value) (string, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return "", err
		}
		return run(ctx, caller, in)
	}
	return t
}

// derived holds each input type's schema, since the built-in engine declares its tools for every conversation.
var derived sync.Map

func schemaOf[In any]() *jsonschema.Resolved {
	input := reflect.TypeFor[In]()
	if known, is := derived.Load(input); is {
		return known.(*jsonschema.Resolved)
	}
	schema, err := jsonschema.ForType(input, nil)
	var resolved *jsonschema.Resolved
	if err == nil {
		resolved, err = withoutNull(schema).Resolve(nil)
	}
	if err != nil {
		panic(fmt.Sprintf("a tool's input, %v, has no schema: %v", input, err))
	}
	derived.Store(input, resolved)
	return resolved
}

// withoutNull makes a list just a list. Some providers take only one type, and the other costs tokens.
func withoutNull(s *jsonschema.Schema) *jsonschema.Schema {
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	for _, inner := range s.Properties {
		withoutNull(inner)
	}
	if s.Items != nil {
		withoutNull(s.Items)
	}
	return s
}

// unset removes the fields that are null, which is how many models leave one out.
func unset(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return unset(field) == nil })
	case []any:
		for _, item := range value {
			unset(item)
		}
	}
	return value
}

// A Listing is a tool as a model sees it.
type Listing struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Schema      *jsonschema.Schema `json:"schema"`
	Effect      Effect             `json:"effect"`
	Raw         jsontext.Value     `json:"-"` // in place of Schema, as another program wrote it
}

// Listing returns t as a model sees it.
func (t Tool) Listing() Listing {
	return Listing{Name: Prefix + t.Name, Description: t.Description, Schema: brief(t.schema().Schema().CloneSchemas()), Effect: t.Effect}
}

// brief leaves out that other fields are refused, which would be said of every object in every request.
func brief(s *jsonschema.Schema) *jsonschema.Schema {
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	for _, inner := range s.Properties {
		brief(inner)
	}
	if s.Items != nil {
		brief(s.Items)
	}
	return s
}

// Call checks the input and runs the tool. An error is meant for the model to read.
func (t Tool) Call(ctx context.Context, caller Caller, input jsontext.Value) (string, error) {
	input, err := t.Check(input)
	if err != nil {
		return "", err
	}
	return t.run(ctx, caller, input)
}

// Check returns the input as the tool reads it, or why it does not fit the schema.
func (t Tool) Check(input jsontext.Value) (jsontext.Value, error) {
	if text := strings.TrimSpace(string(input)); text == "" || text == "null" {
		input = jsontext.Value("{}")
	}
	var value any
	err := json.Unmarshal(input, &value)
	if err == nil {
		err = t.schema().Validate(unset(value))
	}
	if err != nil {
		err = fmt.Errorf("the input does not fit the schema: %w", err)
	}
	return input, err
}

// A Table is a list of tools, in the order in which a model sees them.
type Table []Tool

// Enabled returns the tools whose features are on.
func (table Table) Enabled(on func(feature string) bool) Table {
	return slices.DeleteFunc(slices.Clone(table), func(t Tool) bool { return !on(t.Feature) })
}

// Behind returns the table with a gate before every tool, whose error refuses the call.
func (table Table) Behind(gate func(context.Context, Tool, Caller) error) Table {
	gated := slices.Clone(table)
	for i, t := range table {
		gated[i].run = func(ctx context.Context, caller Caller, input jsontext.Value) (string, error) {
			if err := gate(ctx, t, caller); err != nil {
				return "", err
			}
			return t.run(ctx, caller, input)
		}
	}
	return gated
}

// Listings returns the table as a model sees it.
func (table Table) Listings() []Listing {
	listings := []Listing{}
	for _, t := range table {
		if !t.withheld {
			listings = append(listings, t.Listing())
		}
	}
	return listings
}

// Find returns the tool of that name, given with or without the prefix.
func (table Table) Find(name string) (Tool, error) {
	i := slices.IndexFunc(table, func(t Tool) bool { return t.Name == strings.TrimPrefix(name, Prefix) })
	if i < 0 {
		return Tool{}, fmt.Errorf("there is no tool %q, or its feature is switched off: `outrigger tool list` shows the tools", name)
	}
	return table[i], nil
}
