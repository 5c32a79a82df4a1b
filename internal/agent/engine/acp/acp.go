// Package acp drives any agent that speaks version 1 of the Agent Client Protocol.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
)

const (
	protocolVersion = 1
	signInNeeded    = -32000
	// steerMethod is an extension that our own shells offer.
	steerMethod = "_outrigger/steer"
)

type session struct {
	*peer.Peer
	client engine.Client
	agent  greeting

	preface string // for the next prompt: the protocol has no other place for instructions

	mu    sync.Mutex
	facts engine.Facts
	calls map[string]*toolCall // those under way
}

type greeting struct {
	ProtocolVersion   int
	AgentInfo         struct{ Version string }
	AgentCapabilities struct {
		LoadSession         bool
		SessionCapabilities struct{ Resume *struct{} }
		Meta                struct{ OutriggerSteer bool } `json:"_meta"`
	}
}

// Greet checks that a program speaks the protocol, and begins no conversation.
func Greet(ctx context.Context, program peer.Program) (peer.Greeting, error) {
	s := &session{Peer: peer.New(program)}
	if err := s.Start(s.RPC(s), func() error { return s.greet(ctx) }); err != nil {
		return peer.Greeting{}, err
	}
	return peer.Greeting{Version: s.agent.AgentInfo.Version}, s.Close()
}

func (s *session) greet(ctx context.Context) error {
	err := s.Call(ctx, "initialize", peer.Object{
		"protocolVersion": protocolVersion, "clientCapabilities": peer.Object{}, "clientInfo": peer.Object{"name": "outrigger", "version": "1"},
	}, &s.agent)
	if err == nil && s.agent.ProtocolVersion != protocolVersion {
		return s.Abandon("speaks version %d of ACP, and Outrigger speaks version %d", s.agent.ProtocolVersion, protocolVersion)
	}
	return err
}

// Start begins a conversation. If our hooks are not attached to the program, it is put
// under the client's Decide, and given the program's Tools.
func Start(ctx context.Context, program peer.Program, spec engine.Spec, client engine.Client) (engine.Session, error) {
	if program.Hooked == nil && needsHooks(spec.Fence) {
		return nil, fmt.Errorf("%s cannot be held to reading or to a list of tools, since Outrigger sees only the calls that it asks about: "+
			"use an engine that `outrigger engine list` shows as guarded", program.Title)
	}
	s := &session{Peer: peer.New(program), client: client, calls: map[string]*toolCall{}}
	err := s.Start(s.RPC(s), func() error {
		if err := s.greet(ctx); err != nil {
			return err
		} else if err := s.open(ctx, spec); err != nil {
			return err
		}
		return s.Confirm(ctx)
	})
	if err != nil {
		return nil, s.explain(err)
	}
	if spec.Resume == "" {
		s.preface = spec.Instructions
	}
	s.preface += "\n\n" + s.decide(ctx, hook.Event{Kind: hook.Start}).Context
	return s, nil
}

// needsHooks reports whether a fence is about more than our own tools, which hold themselves to it.
func needsHooks(f hook.Fence) bool {
	return !hook.Writing.Within(f.Reach) || f.Allow != nil ||
		slices.ContainsFunc(f.Deny, func(name string) bool { return !strings.HasPrefix(strings.TrimPrefix(name, "*"), tool.Prefix) })
}

func (s *session) explain(err error) error {
	if refusal, is := errors.AsType[*peer.Refusal](err); is && refusal.Code == signInNeeded {
		return fmt.Errorf("%s is not signed in (%s): sign in with its own program first", s.Title, refusal.Message)
	}
	return err
}

type opened struct {
	SessionID     string
	ConfigOptions []option
	Meta          struct{ OutriggerSandbox hook.Reach } `json:"_meta"`
}

type option struct{ ID, Category string }

func (s *session) open(ctx context.Context, spec engine.Spec) error {
	var servers []peer.Object
	if len(s.Tools) > 0 {
		servers = append(servers, peer.Object{"name": "outrigger", "command": s.Tools[0], "args": s.Tools[1:], "env": []string{}})
	}
	method, params := "session/new", peer.Object{"cwd": spec.Folder, "mcpServers": servers, "_meta": peer.Object{"outriggerReach": spec.Fence.Reach}}
	can := s.agent.AgentCapabilities
	switch {
	case spec.Resume == "":
	case can.SessionCapabilities.Resume != nil:
		method, params["sessionId"] = "session/resume", spec.Resume
	case can.LoadSession:
		method, params["sessionId"] = "session/load", spec.Resume
	default:
		return fmt.Errorf("%s cannot take up an earlier conversation: begin a new one", s.Title)
	}
	var o opened
	if err := s.Call(ctx, method, params, &o); err != nil {
		return err
	}
	if o.SessionID = cmp.Or(o.SessionID, spec.Resume); o.SessionID == "" {
		return s.Abandon("gave its conversation no id")
	}
	s.mu.Lock()
	s.facts = engine.Facts{
		ID: o.SessionID, Version: cmp.Or(s.Version, s.agent.AgentInfo.Version), Guarded: s.Hooked != nil,
		Resumes: can.LoadSession || can.SessionCapabilities.Resume != nil, Sandbox: o.Meta.OutriggerSandbox,
	}
	s.mu.Unlock()
	return s.chooseModel(ctx, o, spec.Model)
}

// chooseModel fails rather than leave the agent on another model than the one named.
func (s *session) chooseModel(ctx context.Context, o opened, model string) (err error) {
	i := slices.IndexFunc(o.ConfigOptions, func(o option) bool { return o.Category == "model" || o.ID == "model" })
	switch {
	case model == "":
	case i >= 0:
		err = s.Call(ctx, "session/set_config_option", peer.Object{"sessionId": o.SessionID, "configId": o.ConfigOptions[i].ID, "value": model}, nil)
	default:
		err = s.Call(ctx, "session/set_model", peer.Object{"sessionId": o.SessionID, "modelId": model}, nil)
	}
	if err != nil {
		return fmt.Errorf("choosing the model %s: %w", model, err)
	}
	return nil
}

func (s *session) Facts() engine.Facts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.facts
}
