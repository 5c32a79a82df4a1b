// Package codex drives Codex through its app server.
package codex

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
)

// withoutShell is needed because Codex has no other way to read a file.
const withoutShell = "You have no shell here. To read, list or search files, find the tool outrigger_files with outrigger_tool_search, " +
	"and call it with outrigger_tool_call."

type session struct {
	*peer.Peer
	client engine.Client
	fence  hook.Fence
	absent mountPoints // when it started

	mu       sync.Mutex
	facts    engine.Facts
	turn     func() string     // waits for the id of the latest turn, which is empty if it never began
	changing map[string]string // the paths of each edit under way, which its approval does not name
	streamed map[string]bool   // the messages under way whose text has come in pieces
}

// Greet checks that a program speaks the protocol, and begins no conversation.
func Greet(ctx context.Context, program peer.Program) (g peer.Greeting, err error) {
	s := &session{Peer: peer.New(program), client: engine.Client{Emit: func(engine.Event) {}}}
	if err := s.Start(s.RPC(s), func() error { return s.greet(ctx) }); err != nil {
		return g, err
	}
	var read struct{ Account *struct{} }
	g.SignedIn = new(s.Call(ctx, "account/read", nil, &read) == nil && read.Account != nil)
	return g, s.Close()
}

func (s *session) greet(ctx context.Context) error {
	params := peer.Object{"clientInfo": peer.Object{"name": "outrigger", "version": "1"}, "capabilities": peer.Object{"experimentalApi": true}} // for ending commands
	if err := s.Call(ctx, "initialize", params, nil); err != nil {
		return err
	}
	return s.Notify("initialized", nil)
}

// Start begins a conversation in a program that has our hooks attached.
func Start(ctx context.Context, program peer.Program, spec engine.Spec, client engine.Client) (engine.Session, error) {
	s := &session{Peer: peer.New(program), client: client, fence: spec.Fence, changing: map[string]string{}, streamed: map[string]bool{}}
	s.absent = absentFrom(program.Folder)
	s.Parting = 500 * time.Millisecond // it has saved each turn, and then idles two seconds over an MCP server that has gone
	err := s.Start(s.RPC(s), func() error {
		if err := s.greet(ctx); err != nil {
			return err
		} else if err := s.confirm(ctx, spec.Run); err != nil {
			return err
		}
		if program.Skills != "" {
			if err := s.Call(ctx, "skills/extraRoots/set", peer.Object{"extraRoots": []string{program.Skills}}, nil); err != nil {
				client.Emit(engine.Event{Kind: engine.Notice, Text: "Codex did not take Outrigger's skills: " + err.Error()})
			}
		}
		return s.open(ctx, spec)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// confirm asks this very process about our hook, since Codex skips one that it does not
// trust in silence, and runs none before the first turn.
func (s *session) confirm(ctx context.Context, run string) error {
	type listed struct {
		EventName, Command, TrustStatus string
		Enabled                         bool
	}
	var list struct{ Data []struct{ Hooks []listed } }
	if err := s.Call(ctx, "hooks/list", nil, &list); err != nil {
		return err
	}
	if len(list.Data) == 0 || !slices.ContainsFunc(list.Data[0].Hooks, func(h listed) bool {
		return h.EventName == "preToolUse" && h.Enabled && h.TrustStatus == "trusted" && strings.Contains(h.Command, run)
	}) {
		return s.Unhooked()
	}
	return nil
}

// open names no folder: given one, Codex would save it in the user's settings as trusted.
func (s *session) open(ctx context.Context, spec engine.Spec) error {
	method, params := "thread/start", peer.Object{"sandbox": "workspace-write", "approvalPolicy": "on-request", "approvalsReviewer": "user"}
	if spec.Fence.Reach == hook.Reading {
		params["sandbox"], spec.Instructions = "read-only", strings.TrimSpace(spec.Instructions+"\n\n"+withoutShell)
	}
	if spec.Resume != "" {
		method, params["threadId"], params["excludeTurns"] = "thread/resume", spec.Resume, true
	}
	if spec.Model != "" {
		params["model"] = spec.Model
	}
	if spec.Instructions != "" {
		params["developerInstructions"] = spec.Instructions
	}
	var opened struct {
		Thread  struct{ ID string }
		Sandbox struct{ Type string }
	}
	if err := s.Call(ctx, method, params, &opened); err != nil {
		return err
	} else if opened.Thread.ID == "" {
		return s.Abandon("gave its conversation no id")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts = engine.Facts{
		ID: opened.Thread.ID, Version: s.Version, Resumes: true, Guarded: true,
		Sandbox: map[string]hook.Reach{"readOnly": hook.Reading, "workspaceWrite": hook.Writing}[opened.Sandbox.Type],
	}
	return nil
}

func (s *session) Close() error {
	defer s.absent.clear()
	return s.Peer.Close()
}

func (s *session) Facts() engine.Facts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.facts
}

func (s *session) input(text string) peer.Object {
	return peer.Object{"threadId": s.Facts().ID, "input": []peer.Object{{"type": "text", "text": text}}}
}

func (s *session) Prompt(ctx context.Context, text string) error {
	lasting := context.WithoutCancel(ctx) // a turn cannot be interrupted until its id is known
	begin := sync.OnceValues(func() (string, error) {
		var begun struct{ Turn struct{ ID string } }
		err := s.Call(lasting, "turn/start", s.input(text), &begun)
		return begun.Turn.ID, err
	})
	turn := func() string {
		id, _ := begin() // the turn reports a failure
		return id
	}
	s.mu.Lock()
	s.turn = turn
	s.mu.Unlock()
	return s.Turn(ctx, func() error {
		_, err := begin()
		return err
	}, func() {
		_ = s.Call(lasting, "turn/interrupt", peer.Object{"threadId": s.Facts().ID, "turnId": turn()}, nil) // it may have just ended
		_ = s.Call(lasting, "thread/backgroundTerminals/clean", peer.Object{"threadId": s.Facts().ID}, nil) // at worst its commands end with it
	})
}

func (s *session) Steer(ctx context.Context, text string) error {
	if !s.Busy() {
		return engine.ErrIdle
	}
	s.mu.Lock()
	turn := s.turn
	s.mu.Unlock()
	params := s.input(text)
	params["expectedTurnId"] = turn()
	err := s.Call(ctx, "turn/steer", params, nil)
	if _, refused := errors.AsType[*peer.Refusal](err); refused {
		return errors.Join(engine.ErrIdle, err) // it has ended, or is compacting
	}
	return err
}
