// Package claude drives Claude Code through its stream of JSON.
package claude

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/google/uuid"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/process"
)

// SessionVariable holds the id of the conversation that we run, for the hooks to read.
const SessionVariable = "OUTRIGGER_CLAUDE_SESSION"

type session struct {
	*peer.Peer
	client engine.Client
	id     string

	streamed string // the id of the last message whose text came in pieces; only for receive

	mu     sync.Mutex
	unread map[string]bool // the steering messages that it has yet to take up
}

func newSession(program peer.Program, client engine.Client, args ...string) *session {
	program.Command = slices.Concat(program.Command, []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"}, args)
	return &session{Peer: peer.New(program), client: client, unread: map[string]bool{}}
}

// Greet checks that a program speaks the protocol, and begins no conversation.
func Greet(ctx context.Context, program peer.Program) (g peer.Greeting, err error) {
	s := newSession(program, engine.Client{Emit: func(engine.Event) {}}, "--bare", "--no-session-persistence")
	if err := s.Start(s.receive, func() error { return s.control(ctx, peer.Object{"subtype": "initialize"}) }); err != nil {
		return g, err
	}
	ctx, cancel := context.WithTimeout(ctx, program.Patience)
	defer cancel()
	status := process.Command(ctx, program.Env, program.Command[0], slices.Concat(program.Command[1:], []string{"auth", "status"})...)
	status.Dir = program.Folder
	return peer.Greeting{SignedIn: new(status.Run() == nil)}, s.Close()
}

// Start begins a conversation in a program that has our hooks attached.
func Start(ctx context.Context, program peer.Program, spec engine.Spec, client engine.Client) (engine.Session, error) {
	id, opening := cmp.Or(spec.Resume, uuid.NewString()), "--session-id="
	if spec.Resume != "" {
		opening = "--resume="
	}
	args := []string{
		opening + id, "--include-partial-messages", "--replay-user-messages",
		"--permission-prompt-tool", "stdio", "--permission-mode", "manual",
		"--disallowedTools=AskUserQuestion", // only a yes or a no can come back
	}
	if spec.Model != "" {
		args = append(args, "--model="+spec.Model)
	}
	program.Env = append(slices.Clip(program.Env), SessionVariable+"="+id)
	s := newSession(program, client, args...)
	s.id = id
	err := s.Start(s.receive, func() error {
		if err := s.control(ctx, peer.Object{"subtype": "initialize", "appendSystemPrompt": spec.Instructions}); err != nil {
			return err
		}
		return s.Confirm(ctx)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) control(ctx context.Context, request peer.Object) error {
	return s.Ask(ctx, request["subtype"].(string), s.Patience, func(id int) any {
		return peer.Object{"type": "control_request", "request_id": strconv.Itoa(id), "request": request}
	}, nil)
}

func (s *session) Facts() engine.Facts {
	return engine.Facts{ID: s.id, Version: s.Version, Resumes: true, Guarded: s.Hooked != nil}
}

func (s *session) say(id, text string) error {
	return s.Send(peer.Object{"type": "user", "uuid": id, "message": peer.Object{"role": "user", "content": text}})
}

func (s *session) Prompt(ctx context.Context, text string) error {
	begin := sync.OnceValue(func() error { return s.say(uuid.NewString(), text) })
	return s.Turn(ctx, begin, func() {
		s.mu.Lock()
		clear(s.unread)
		s.mu.Unlock()
		if begin() == nil {
			_ = s.control(context.WithoutCancel(ctx), peer.Object{"subtype": "interrupt", "cancel_queued": true}) // the turn reports a failure
		}
	})
}

func (s *session) Steer(_ context.Context, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Busy() {
		return engine.ErrIdle
	}
	id := uuid.NewString()
	s.unread[id] = true
	return s.say(id, text)
}

// finish ends the turn, unless steering came too late for it: that gets a result of its own.
func (s *session) finish(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unread) == 0 {
		s.Finish(err)
	}
}
