package claude

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
)

// A line is any message of Claude Code's. What differs in shape between them is left undecoded.
type line struct {
	Type, Subtype, UUID, RequestID, ParentToolUseID string
	IsError                                         bool
	Errors                                          []string

	Message, Event, Request, Response, Result, Usage, Error, ToolUseResult jsontext.Value
}

type block struct {
	Type, ID, Name, Text, ToolUseID string
	IsError                         bool
	Input, Content                  jsontext.Value
}

// as decodes what can be: another shape gives zero fields, which are passed over.
func as[T any](value jsontext.Value) (v T) {
	_ = peer.Decode(value, &v)
	return v
}

func (s *session) receive(text []byte) bool {
	var l line
	if peer.Decode(text, &l) != nil || l.Type == "" {
		return false
	}
	switch l.Type {
	case "control_response":
		r := as[struct{ Subtype, RequestID, Error string }](l.Response)
		var err error
		if r.Subtype != "success" {
			err = fmt.Errorf("%s: %s", s.Title, r.Error)
		}
		s.Answer(r.RequestID, nil, err)
	case "control_request":
		s.Serve(func(ctx context.Context) {
			response := s.permit(ctx, l.Request)
			response["request_id"] = l.RequestID
			_ = s.Send(peer.Object{"type": "control_response", "response": response}) // if it has gone, the turn says so
		})
	case "stream_event":
		s.stream(&l)
	case "assistant", "user":
		s.message(&l)
	case "system":
		if l.Subtype == "api_retry" {
			s.client.Emit(engine.Event{Kind: engine.Notice, Text: s.Title + " is trying again after an error: " + as[string](l.Error)})
		}
	case "result":
		s.result(&l)
	}
	return true
}

func (s *session) stream(l *line) {
	e := as[struct {
		Message struct{ ID string }
		Delta   struct{ Text, Thinking string }
	}](l.Event)
	switch {
	case l.ParentToolUseID != "": // a subagent's words come back as its result
	case e.Message.ID != "":
		s.streamed = e.Message.ID
	case e.Delta.Text != "":
		s.client.Emit(engine.Event{Kind: engine.Text, Text: e.Delta.Text})
	case e.Delta.Thinking != "":
		s.client.Emit(engine.Event{Kind: engine.Reasoning, Text: e.Delta.Thinking})
	}
}

func (s *session) message(l *line) {
	s.mu.Lock()
	delete(s.unread, l.UUID)
	s.mu.Unlock()
	m := as[struct {
		ID      string
		Content jsontext.Value
	}](l.Message)
	for _, b := range as[[]block](m.Content) {
		switch {
		case b.Type == "tool_use":
			s.client.Emit(engine.Event{Kind: engine.Call, ID: b.ID, Tool: b.Name, Verb: verbOf(b.Name), Text: peer.Subject(b.Input)})
		case b.Type == "tool_result":
			e := engine.Event{Kind: engine.Result, ID: b.ToolUseID, Failed: b.IsError, Text: as[string](b.Content), Diff: diff(l.ToolUseResult)}
			for _, part := range as[[]block](b.Content) {
				e.Text += part.Text
			}
			s.client.Emit(e)
		case b.Type == "text" && l.Type == "assistant" && m.ID != s.streamed && l.ParentToolUseID == "" && l.Error == nil:
			s.client.Emit(engine.Event{Kind: engine.Text, Text: b.Text})
		}
	}
}

func verbOf(tool string) hook.Verb {
	switch tool {
	case "Read", "Grep", "Glob":
		return hook.Read
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		return hook.Write
	case "Bash", "PowerShell":
		return hook.Shell
	}
	return ""
}

func diff(result jsontext.Value) string {
	r := as[struct {
		Type, FilePath, Content string
		StructuredPatch         []struct {
			OldStart, OldLines, NewStart, NewLines int
			Lines                                  []string
		}
	}](result)
	if r.Type == "create" {
		return udiff.Unified("/dev/null", r.FilePath, "", r.Content)
	} else if len(r.StructuredPatch) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "--- %s\n+++ %[1]s\n", r.FilePath)
	for _, h := range r.StructuredPatch {
		fmt.Fprintf(&text, "@@ -%d,%d +%d,%d @@\n%s\n", h.OldStart, h.OldLines, h.NewStart, h.NewLines, strings.Join(h.Lines, "\n"))
	}
	return text.String()
}

func (s *session) result(l *line) {
	u := as[struct{ InputTokens, CacheCreationInputTokens, CacheReadInputTokens, OutputTokens int }](l.Usage)
	if input := u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens; input > 0 {
		s.client.Emit(engine.Event{Kind: engine.Usage, Input: input, Output: u.OutputTokens})
	}
	if !l.IsError {
		s.finish(nil)
		return
	}
	cause := cmp.Or(as[string](l.Result), strings.Join(l.Errors, "; "), l.Subtype)
	fmt.Fprintln(s.Log(), cause) // a conversation that cannot be resumed is reported so, outside any turn
	s.finish(fmt.Errorf("%s: %s", s.Title, cause))
}

// permit allows a routine request, which our hooks have judged already.
func (s *session) permit(ctx context.Context, request jsontext.Value) peer.Object {
	var r struct {
		Subtype, ToolName, DecisionReason, DecisionReasonType string
		RequiresUserInteraction                               bool
		Input, MatchedAskRule                                 jsontext.Value
	}
	if peer.Decode(request, &r) != nil || r.Subtype != "can_use_tool" {
		return peer.Object{"subtype": "error", "error": "Outrigger does not offer this"}
	}
	escalates := r.MatchedAskRule != nil || r.RequiresUserInteraction ||
		slices.Contains([]string{"rule", "hook", "safetyCheck", "sandboxOverride"}, r.DecisionReasonType) ||
		r.DecisionReasonType == "workingDir" && verbOf(r.ToolName) != hook.Read
	question := engine.Question{Call: peer.Subject(r.Input), Reason: cmp.Or(r.DecisionReason, s.Title+"'s own rules say to ask.")}
	if verbOf(r.ToolName) != hook.Shell {
		question.Call = r.ToolName + " " + question.Call
	}
	if escalates && (s.client.Approve == nil || !s.client.Approve(ctx, question)) {
		return peer.Object{"subtype": "success", "response": peer.Object{"behavior": "deny", "message": "The user did not approve this call."}}
	}
	return peer.Object{"subtype": "success", "response": peer.Object{"behavior": "allow", "updatedInput": r.Input}}
}
