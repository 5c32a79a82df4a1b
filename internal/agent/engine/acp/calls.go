package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
)

// A toolCall is what is known of a call so far: each update has only the fields that changed.
type toolCall struct {
	ToolCallID, Title, Kind, Status string
	RawInput                        jsontext.Value
	Locations                       []struct{ Path string }
	Content                         []struct {
		Type, Path, OldText, NewText string
		Content                      struct{ Text string }
	}

	name  string // its first title, which is mostly the tool's
	shown bool
}

// update adds news to what is known of its call, and returns that. The caller holds s.mu.
func (s *session) update(news toolCall) *toolCall {
	c := s.calls[news.ToolCallID]
	if c == nil {
		c = &toolCall{ToolCallID: news.ToolCallID, name: cmp.Or(news.Title, news.Kind, "tool")}
		s.calls[news.ToolCallID] = c
	}
	c.Title, c.Kind, c.Status = cmp.Or(news.Title, c.Title), cmp.Or(news.Kind, c.Kind), cmp.Or(news.Status, c.Status)
	if len(news.RawInput) > len("null") {
		c.RawInput = news.RawInput
	}
	if len(news.Locations) > 0 {
		c.Locations = news.Locations
	}
	if news.Content != nil {
		c.Content = news.Content
	}
	return c
}

// action says what a call does, as far as the agent has told.
func (c *toolCall) action() (a hook.Action) {
	var in struct {
		Command, Cmd                 jsontext.Value
		FilePath, Path, Cwd, Workdir string
	}
	_ = peer.Decode(c.RawInput, &in) // what cannot be read is put to the user
	a.Verb = map[string]hook.Verb{
		"read": hook.Read, "search": hook.Read, "edit": hook.Write, "delete": hook.Write, "move": hook.Write,
		"execute": hook.Shell, "fetch": hook.Other, "think": hook.Other,
	}[c.Kind]
	if a.Command = cmp.Or(commandLine(in.Command), commandLine(in.Cmd)); a.Verb == hook.Shell || a.Verb == "" && a.Command != "" {
		a.Verb, a.Dir = hook.Shell, cmp.Or(in.Cwd, in.Workdir)
		return a
	}
	a.Command, a.Paths = "", []string{in.FilePath, in.Path}
	for _, place := range c.Locations {
		a.Paths = append(a.Paths, place.Path)
	}
	for _, part := range c.Content {
		a.Paths = append(a.Paths, part.Path)
	}
	slices.Sort(a.Paths)
	a.Paths = slices.DeleteFunc(slices.Compact(a.Paths), func(path string) bool { return path == "" })
	if c.Kind == "search" && len(a.Paths) == 0 {
		a.Paths = []string{"."}
	}
	return a
}

// commandLine reads a command that is a line, or a list of words.
func commandLine(value jsontext.Value) (line string) {
	var words []string
	if peer.Decode(value, &line) == nil || peer.Decode(value, &words) != nil {
		return line
	}
	for i, word := range words {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return ""
		}
	}
	return strings.Join(words, " ")
}

// events returns what there is to tell of a call. It is shown once its input is known.
func (c *toolCall) events() (events []engine.Event) {
	over := c.Status == "completed" || c.Status == "failed"
	if !c.shown && (over || c.RawInput != nil || c.Status == "in_progress") {
		a := c.action()
		c.shown = true
		events = append(events, engine.Event{Kind: engine.Call, ID: c.ToolCallID, Tool: c.name, Verb: a.Verb, Text: cmp.Or(a.Command, peer.Subject(c.RawInput))})
	}
	if !over {
		return events
	}
	result := engine.Event{Kind: engine.Result, ID: c.ToolCallID, Failed: c.Status == "failed"}
	for _, part := range c.Content {
		if result.Text += part.Content.Text; part.Type == "diff" && !result.Failed {
			result.Diff += udiff.Unified(part.Path, part.Path, part.OldText, part.NewText)
		}
	}
	return append(events, result)
}

func (s *session) Notified(method string, params jsontext.Value) {
	var n struct{ Update jsontext.Value }
	var u struct{ SessionUpdate string }
	// Outside a turn, it is the history of a conversation that is being loaded.
	if method != "session/update" || !s.Busy() || peer.Decode(params, &n) != nil || peer.Decode(n.Update, &u) != nil {
		return
	}
	var chunk struct{ Content struct{ Text string } }
	var news toolCall
	switch kind := map[string]engine.Kind{"agent_message_chunk": engine.Text, "agent_thought_chunk": engine.Reasoning}[u.SessionUpdate]; {
	case kind != "" && peer.Decode(n.Update, &chunk) == nil:
		s.client.Emit(engine.Event{Kind: kind, Text: chunk.Content.Text})
	case strings.HasPrefix(u.SessionUpdate, "tool_call") && peer.Decode(n.Update, &news) == nil:
		s.mu.Lock()
		events := s.update(news).events()
		if len(events) > 0 && events[len(events)-1].Kind == engine.Result {
			delete(s.calls, news.ToolCallID)
		}
		s.mu.Unlock()
		for _, e := range events {
			s.client.Emit(e)
		}
	}
}

type choice struct{ OptionID, Kind string }

// Asked never chooses "always", after which the agent would ask no more.
func (s *session) Asked(ctx context.Context, method string, params jsontext.Value) (any, error) {
	var r struct {
		ToolCall toolCall
		Options  []choice
		Meta     struct{ OutriggerReason string } `json:"_meta"`
	}
	if method != "session/request_permission" || !s.Busy() {
		return nil, errors.ErrUnsupported
	} else if err := peer.Decode(params, &r); err != nil {
		return nil, err
	}
	s.mu.Lock()
	call := *s.update(r.ToolCall)
	s.mu.Unlock()
	wanted := "reject_once"
	if s.permits(ctx, &call, r.Meta.OutriggerReason) {
		wanted = "allow_once"
	}
	if i := slices.IndexFunc(r.Options, func(c choice) bool { return c.Kind == wanted }); i >= 0 && ctx.Err() == nil {
		return peer.Object{"outcome": peer.Object{"outcome": "selected", "optionId": r.Options[i].OptionID}}, nil
	}
	return peer.Object{"outcome": peer.Object{"outcome": "cancelled"}}, nil
}

// permits puts a call to the guards, and to the user if they could not see what it does.
// The agents that run our hooks ask only to leave their sandbox, or by a rule of the user's.
func (s *session) permits(ctx context.Context, c *toolCall, reason string) bool {
	a := c.action()
	question := engine.Question{Call: cmp.Or(a.Command, strings.TrimSpace(c.name+" "+peer.Subject(c.RawInput))), Reason: cmp.Or(reason, s.Title+"'s own rules say to ask.")}
	if s.Hooked == nil {
		d := s.decide(ctx, hook.Event{Kind: hook.BeforeTool, Call: hook.Call{ID: c.ToolCallID, Tool: c.name, Input: c.RawInput, Action: a}})
		if d.Verdict != hook.NoObjection {
			s.client.Emit(engine.Event{Kind: engine.Notice, Text: "A call was refused. " + d.Reason})
			return false
		}
		if a.Verb == hook.Other || a.Command != "" || a.Verb != "" && len(a.Paths) > 0 {
			return true
		}
		question.Reason = s.Title + " does not say what this call does, so the guards could not judge it."
	}
	return s.client.Approve != nil && s.client.Approve(ctx, question)
}
