package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/shell"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
)

type failure struct{ Message string }

// text returns the message, which may be a provider's whole reply.
func (f failure) text() string {
	var reply struct{ Error failure }
	_ = peer.Decode([]byte(f.Message), &reply) // it is mostly plain
	return cmp.Or(reply.Error.Message, f.Message)
}

// unwrapped returns a command without the shell that Codex puts around it.
func unwrapped(command string) string {
	if words, err := shell.Fields(command, func(name string) string { return "$" + name }); err == nil && len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
		return words[2]
	}
	return command
}

// An item is one step of a turn: a message, a command, an edit or another tool's call.
type item struct {
	Type, ID, Status, Text            string
	Command, AggregatedOutput         string
	Server, Tool, Prompt, Query, Path string
	Arguments, Result                 jsontext.Value
	Error                             failure
	Changes                           []struct {
		Path, Diff string
		Kind       struct{ Type string }
	}
}

func (s *session) Notified(method string, params jsontext.Value) {
	var n struct {
		ThreadID, ItemID, Delta string
		WillRetry               bool
		Error                   failure
		Item                    item
		TokenUsage              struct {
			Last struct{ InputTokens, OutputTokens int }
		}
		Turn struct {
			Status string
			Error  failure
		}
		Run struct {
			ID, EventName, Status string
			Entries               []struct{ Text string }
		}
	}
	if peer.Decode(params, &n) != nil || n.ThreadID == "" {
		return
	}
	own := n.ThreadID == s.Facts().ID // and not a subagent's
	switch {
	case method == "item/started":
		s.started(&n.Item)
	case method == "item/completed":
		s.completed(&n.Item, own)
	case method == "thread/tokenUsage/updated" && s.Busy(): // a resumed thread repeats its last
		s.client.Emit(engine.Event{Kind: engine.Usage, Input: n.TokenUsage.Last.InputTokens, Output: n.TokenUsage.Last.OutputTokens})
	case method == "hook/completed":
		for _, entry := range n.Run.Entries {
			if n.Run.Status == "blocked" && n.Run.EventName == "preToolUse" { // such a call never becomes an item
				s.client.Emit(engine.Event{Kind: engine.Notice, Text: "A call was refused. " + entry.Text})
			}
		}
	case !own:
	case method == "item/agentMessage/delta":
		s.mu.Lock()
		s.streamed[n.ItemID] = true
		s.mu.Unlock()
		s.client.Emit(engine.Event{Kind: engine.Text, Text: n.Delta})
	case method == "item/reasoning/textDelta", method == "item/reasoning/summaryTextDelta":
		s.client.Emit(engine.Event{Kind: engine.Reasoning, Text: n.Delta})
	case method == "error" && n.WillRetry:
		s.client.Emit(engine.Event{Kind: engine.Notice, Text: n.Error.Message})
	case method == "turn/completed" && n.Turn.Status == "completed":
		s.Finish(nil)
	case method == "turn/completed":
		s.Finish(fmt.Errorf("%s: %s", s.Title, cmp.Or(n.Turn.Error.text(), "the turn was "+n.Turn.Status)))
	}
}

// call returns the event that begins an item. It has no Tool if the item is not a call.
func (it *item) call() engine.Event {
	e := engine.Event{Kind: engine.Call, ID: it.ID}
	switch it.Type {
	case "commandExecution":
		e.Tool, e.Verb, e.Text = "shell", hook.Shell, unwrapped(it.Command)
	case "fileChange":
		var paths []string
		for _, change := range it.Changes {
			paths = append(paths, change.Path)
		}
		e.Tool, e.Verb, e.Text = "apply_patch", hook.Write, strings.Join(paths, ", ")
	case "imageView":
		e.Tool, e.Verb, e.Text = "view_image", hook.Read, it.Path
	case "webSearch":
		e.Tool, e.Verb, e.Text = "web_search", hook.Other, it.Query
	case "mcpToolCall", "collabAgentToolCall":
		e.Tool, e.Text = it.Tool, cmp.Or(it.Prompt, peer.Subject(it.Arguments))
	}
	return e
}

func (it *item) diff() string {
	var all strings.Builder
	for _, c := range it.Changes {
		switch c.Kind.Type { // for a whole file, Diff is its content
		case "add":
			all.WriteString(udiff.Unified("/dev/null", c.Path, "", c.Diff))
		case "delete":
			all.WriteString(udiff.Unified(c.Path, "/dev/null", c.Diff, ""))
		default:
			fmt.Fprintf(&all, "--- %s\n+++ %[1]s\n%s", c.Path, c.Diff)
		}
	}
	return all.String()
}

func (s *session) started(it *item) {
	e := it.call()
	if e.Verb == hook.Write {
		s.mu.Lock()
		s.changing[it.ID] = e.Text
		s.mu.Unlock()
	}
	if e.Tool != "" {
		s.client.Emit(e)
	}
}

func (s *session) completed(it *item, own bool) {
	s.mu.Lock()
	streamed := s.streamed[it.ID]
	delete(s.streamed, it.ID)
	delete(s.changing, it.ID)
	s.mu.Unlock()
	if it.Type == "agentMessage" && own && !streamed {
		s.client.Emit(engine.Event{Kind: engine.Text, Text: it.Text})
	} else if it.call().Tool != "" {
		var result struct{ Content []struct{ Text string } }
		_ = peer.Decode(it.Result, &result) // only an MCP tool has one
		e := engine.Event{Kind: engine.Result, ID: it.ID, Text: it.AggregatedOutput + it.Error.Message, Failed: it.Status == "failed" || it.Status == "declined"}
		for _, part := range result.Content {
			e.Text += part.Text
		}
		if !e.Failed {
			e.Diff = it.diff()
		}
		s.client.Emit(e)
	}
}

// Asked takes each approval for an escalation: within its sandbox, Codex asks for none
// unless a rule of the user's says so.
func (s *session) Asked(ctx context.Context, method string, params jsontext.Value) (any, error) {
	var r struct {
		ItemID, Command, Reason string
		Permissions             jsontext.Value
		Meta                    struct{ CodexApprovalKind string } `json:"_meta"`
	}
	if err := peer.Decode(params, &r); err != nil {
		return nil, err
	}
	approved := func(call string) bool {
		fenced := s.fence.Reach == hook.Reading || s.fence.Reach == hook.Checking
		reason := strings.TrimSpace(s.Title + " asks to go beyond its sandbox or its rules. " + r.Reason)
		return !fenced && s.client.Approve != nil && s.client.Approve(ctx, engine.Question{Call: call, Reason: reason})
	}
	word := map[bool]string{true: "accept", false: "decline"}
	switch method {
	case "item/commandExecution/requestApproval":
		return peer.Object{"decision": word[approved(cmp.Or(r.Command, "use the network"))]}, nil
	case "item/fileChange/requestApproval":
		s.mu.Lock()
		paths := s.changing[r.ItemID]
		s.mu.Unlock()
		return peer.Object{"decision": word[approved("apply_patch "+paths)]}, nil
	case "item/permissions/requestApproval":
		if approved("permissions " + string(r.Permissions)) {
			return peer.Object{"permissions": r.Permissions, "scope": "turn"}, nil
		}
		return peer.Object{"permissions": peer.Object{}}, nil
	case "mcpServer/elicitation/request": // our hooks have judged a tool's call, and nobody can fill in a form
		return peer.Object{"action": word[r.Meta.CodexApprovalKind == "mcp_tool_call"]}, nil
	}
	return nil, errors.ErrUnsupported
}
