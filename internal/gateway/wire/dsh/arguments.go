package dsh

import (
	"slices"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

const (
	permissionsArgument   = "sandbox_permissions"
	justificationArgument = "justification"
)

// A sandbox is what dsh confines a conversation's tools to.
type sandbox struct {
	mode  string   // empty if unknown
	tools []string // those that can ask for a wider mode
}

// width orders the modes. An unknown one is the narrowest.
func width(mode string) int {
	return slices.Index([]string{"workspace-write", "danger-full-access"}, mode)
}

// repair drops a request for a wider mode unless it is one, and has a reason.
// Models fill these arguments in needlessly, and dsh then fails the call. Without
// them it runs in the present mode, so this never widens anything.
func (s *sandbox) repair(call *llm.Part) llm.Text {
	if !slices.Contains(s.tools, call.Name) ||
		!strings.Contains(string(call.Text), permissionsArgument) && !strings.Contains(string(call.Text), justificationArgument) {
		return call.Text
	}
	doc, err := rawjson.Parse(call.Text.Plain())
	if err != nil {
		return call.Text
	}
	defer doc.Release()
	arguments := doc.Root()
	mode, reason := arguments.Get(permissionsArgument), arguments.Get(justificationArgument)
	if !arguments.IsObject() || width(mode.Plain()) > width(s.mode) && strings.TrimSpace(reason.Plain()) != "" {
		return call.Text
	}
	return rawjson.Quote(string(copyMembers(new(rawjson.Writer).Object(""), arguments, permissionsArgument, justificationArgument).End().Bytes))
}

// These arguments are read back by the bundle when dsh runs the call.
const (
	subagentModelArgument  = "outrigger_model"
	subagentModelSchema    = `{"type":"string","description":"A name from outrigger_models. Leave it out for the default."}`
	subagentEffortArgument = "outrigger_effort"
	subagentEffortSchema   = `{"type":"string","enum":["none","low","medium","high"],"description":"How hard the subagent reasons. Leave it out for the default."}`
)

// OfferSubagentModels gives dsh's delegating tools arguments that name the
// subagent's model and its reasoning effort.
func (c Call) OfferSubagentModels() {
	for i := range c.Tools {
		t := &c.Tools[i]
		if t.Name != "subagent" && t.Name != "subagent_fork" {
			continue
		}
		doc, err := rawjson.Parse(string(t.Schema))
		if err != nil {
			continue // it has no schema
		}
		w := copyMembers(new(rawjson.Writer).Object(""), doc.Root(), "properties")
		copyMembers(w.Object("properties"), doc.Root().Get("properties"), subagentModelArgument, subagentEffortArgument)
		w.Value(subagentModelArgument, subagentModelSchema).Value(subagentEffortArgument, subagentEffortSchema)
		t.Schema = rawjson.Value(w.End().End().Bytes)
		doc.Release()
	}
}

func copyMembers(w *rawjson.Writer, object rawjson.Node, except ...llm.Text) *rawjson.Writer {
	for name, value := range object.Members() {
		if slices.Contains(except, name) {
			continue
		}
		if w.Field(rawjson.Field{Name: name, Value: value.Value()}); value.Value() == "" {
			w.Null("")
		}
	}
	return w
}
