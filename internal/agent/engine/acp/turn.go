package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/hook"
)

// decide runs the hook pipeline for an agent that does not run it itself.
func (s *session) decide(ctx context.Context, e hook.Event) hook.Decision {
	if s.Hooked != nil {
		return hook.Decision{}
	}
	e.Conversation = s.Facts().ID
	d := s.client.Decide(ctx, &e)
	if d.Warning != "" {
		s.client.Emit(engine.Event{Kind: engine.Notice, Text: d.Warning})
	}
	return d
}

func (s *session) Prompt(ctx context.Context, text string) error {
	d := s.decide(ctx, hook.Event{Kind: hook.Prompt, Text: text})
	if d.Verdict == hook.Deny {
		return errors.New(d.Reason)
	}
	if preface := strings.TrimSpace(s.preface + "\n\n" + d.Context); preface != "" {
		text, s.preface = preface+"\n\n"+text, ""
	}
	for {
		if err := s.prompt(ctx, text); err != nil {
			return s.explain(err)
		}
		if d = s.decide(ctx, hook.Event{Kind: hook.Stop}); d.Verdict != hook.Continue { // the pipeline bounds these
			return nil
		}
		text = d.Reason
	}
}

func (s *session) words(text string) peer.Object {
	return peer.Object{"sessionId": s.Facts().ID, "prompt": []peer.Object{{"type": "text", "text": text}}}
}

func (s *session) prompt(ctx context.Context, text string) error {
	return s.Turn(ctx, func() error {
		var ended struct {
			StopReason string
			Usage      struct{ InputTokens, CachedReadTokens, CachedWriteTokens, OutputTokens int }
		}
		if err := s.Ask(context.WithoutCancel(ctx), "session/prompt", 0, peer.Request("session/prompt", s.words(text)), &ended); err != nil {
			return err
		}
		if u := ended.Usage; u.InputTokens+u.OutputTokens > 0 {
			s.client.Emit(engine.Event{Kind: engine.Usage, Input: u.InputTokens + u.CachedReadTokens + u.CachedWriteTokens, Output: u.OutputTokens})
		}
		if ended.StopReason != "end_turn" {
			return fmt.Errorf("%s stopped before it had finished (%s)", s.Title, ended.StopReason)
		}
		s.Finish(nil)
		return nil
	}, func() {
		_ = s.Notify("session/cancel", peer.Object{"sessionId": s.Facts().ID}) // the turn reports a failure
	})
}

func (s *session) Steer(ctx context.Context, text string) error {
	if !s.agent.AgentCapabilities.Meta.OutriggerSteer {
		return errors.ErrUnsupported
	}
	var steered struct{ Taken bool }
	if err := s.Call(ctx, steerMethod, s.words(text), &steered); err != nil || steered.Taken {
		return err
	}
	return engine.ErrIdle
}
