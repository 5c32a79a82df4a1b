// Package action says what a call of a host's tool does, in no host's words.
package action

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/rawjson"
)

// A Tool names the fields of one tool's input.
type Tool struct {
	Verb    hook.Verb
	Paths   []string
	Patch   string // holds a patch, which names its own paths
	Command string
	Dir     string
	Filter  string
	// Pattern holds what a search looks for. One with a Mode shows lines only if that is "content".
	Pattern, Mode string
	// These are as in [hook.Action].
	PowerShell, NamesOnly bool
	// Model holds a subagent's model, which is ours if it has the prefix.
	Model, ModelPrefix string
}

// Tools are a host's, by name.
type Tools map[string]Tool

// WithOthers adds the tools, in a list that spaces divide, that touch no file themselves.
func (tools Tools) WithOthers(names string) Tools {
	for name := range strings.FieldsSeq(names) {
		tools[name] = Tool{Verb: hook.Other}
	}
	return tools
}

// Of returns what a call does. Of an unlisted tool, nothing is known.
func (tools Tools) Of(name string, input jsontext.Value) (hook.Action, error) {
	t, listed := tools[name]
	if !listed || t.Verb == hook.Other && t.Model == "" {
		return hook.Action{Verb: t.Verb}, nil // whatever its input is
	}
	document, err := rawjson.Parse(string(input)) // which leaves a whole file's content undecoded
	if err != nil || !document.Root().IsObject() {
		return hook.Action{}, errors.Join(fmt.Errorf("the input of %s is not an object", name), err)
	}
	text := func(field string) string {
		value := document.Root().Peek(field)
		if field == "" || !value.Exists() {
			return ""
		} else if !value.IsString() {
			err = fmt.Errorf("the %s given to %s is not text", field, name)
		}
		return value.Plain()
	}
	a := hook.Action{Verb: t.Verb, Command: text(t.Command), Dir: text(t.Dir), Filter: text(t.Filter), PowerShell: t.PowerShell, NamesOnly: t.NamesOnly}
	if model, ours := strings.CutPrefix(text(t.Model), t.ModelPrefix); ours {
		a.Model = model
	}
	if t.Mode == "" || text(t.Mode) == "content" {
		a.Pattern = text(t.Pattern)
	}
	a.Paths = append(patched(text(t.Patch)), patchedByShell(a.Command)...)
	for _, field := range t.Paths {
		if path := text(field); path != "" {
			a.Paths = append(a.Paths, path)
		}
	}
	if a.Verb == hook.Read && a.Paths == nil {
		a.Paths = []string{"."} // where a search looks by default
	}
	return a, err
}
