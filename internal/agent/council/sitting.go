package council

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

// Conversations is what a sitting needs of a [run.Manager].
type Conversations interface {
	Do(context.Context, run.Request, func(run.Entry)) (run.Outcome, error)
	Close(ctx context.Context, id string) error
}

// A Sitting hears the members of one council.
type Sitting struct {
	Store    *Store
	Runs     Conversations
	Settings config.Council
	Env      []string
	Deny     []string // the tools of ours that do more than read
	Progress func(format string, args ...any)
}

// mostCalls bounds a member's reading, in one round.
const mostCalls = 60

// delegating matches the tools with which hosts start agents, or go back on their own mode.
var delegating = []string{"task", "agent", "team*", "*subagent*", "*_agent", "*plan*mode"}

// Hear takes a queued council, which the caller holds, to the end of its review. No member
// outlasts it.
func (s Sitting) Hear(ctx context.Context, id string) (Council, error) {
	lasting := context.WithoutCancel(ctx)
	c, err := s.Store.Change(lasting, id, func(c *Council) error { return c.Begin(time.Now()) })
	if err != nil {
		return c, err
	}
	members := slices.Clone(c.Members)
	s.round(lasting, c, members, Pending, func(m *Member) {
		var err error
		if m.Opinion, err = ask(ctx, s, c, m, c.prompt(), opinionForm, readOpinion); err != nil {
			m.Status, m.Problem = Broke, sentence(err.Error())
			s.Progress("%s failed: %s", m.Name, m.Problem)
			return
		}
		m.Status = Heard
		s.Progress("%s says %s", m.Name, m.Opinion.Verdict)
	})
	if first := heard(members); c.CrossExamine && len(first) >= max(2, c.Quorum) && ctx.Err() == nil {
		s.Progress("Cross-examining")
		s.round(lasting, c, members, Heard, func(m *Member) {
			var err error
			if m.Answer, err = ask(ctx, s, c, m, examination(first, m.Name), answerForm, readAnswer); err != nil {
				m.Problem = "its first opinion stands, as its cross-examination failed: " + sentence(err.Error())
			}
		})
	}
	for _, m := range members {
		_ = s.Runs.Close(lasting, m.Conversation) // it fails only when its context ends
	}
	return s.Store.Change(lasting, id, func(c *Council) error {
		if c.Members = members; ctx.Err() != nil {
			c.Interrupt(time.Now(), context.Cause(ctx).Error())
			return ctx.Err()
		}
		return c.Conclude(members, time.Now(), s.Settings.ValidFor.Duration)
	})
}

// round has the members with a status speak at once, and saves each as it ends.
func (s Sitting) round(ctx context.Context, c Council, members []Member, status Status, speak func(*Member)) {
	var speaking sync.WaitGroup
	for i := range members {
		if m := &members[i]; m.Status == status {
			speaking.Go(func() {
				speak(m)
				_, _ = s.Store.Change(ctx, c.ID, func(c *Council) error { c.Members[i] = *m; return nil }) // the end saves it again
			})
		}
	}
	speaking.Wait()
}

// ask puts a prompt to a member. A reply that cannot be read gets one reminder of the form.
func ask[T any](ctx context.Context, s Sitting, c Council, m *Member, prompt, form string, read func(reply, prompt string) (*T, error)) (found *T, err error) {
	late := fmt.Errorf("it did not answer within %s (council.timeout)", s.Settings.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, s.Settings.Timeout.Duration, late)
	defer cancel()
	for _, words := range []string{prompt, "That could not be read. " + form} {
		reply, failure := s.turn(ctx, c, m, words)
		if failure != nil {
			return nil, cmp.Or(context.Cause(ctx), failure)
		} else if found, err = read(reply, prompt); err == nil {
			break
		}
	}
	return found, err
}

func (s Sitting) turn(ctx context.Context, c Council, m *Member, prompt string) (string, error) {
	out, err := s.Runs.Do(ctx, run.Request{
		ID: m.Conversation, Title: "Council: " + c.Title(), Prompt: prompt, Env: s.Env, KeepOpen: true,
		Plan: run.Plan{
			Engine: m.Engine, Model: m.Model, OwnLogin: m.OwnLogin, Folder: c.Root, Instructions: charge, MostCalls: mostCalls,
			Parent: c.ID, // which is no conversation, so there is nobody to grant a member anything
			Fence:  hook.Fence{Reach: hook.Reading, Deny: slices.Concat(s.Deny, delegating)},
		},
	}, func(e run.Entry) {
		if e.Kind == engine.Usage {
			m.LargestCall = max(m.LargestCall, e.Input)
		}
	})
	m.Conversation, m.Route, m.EnforcedBy = cmp.Or(out.ID, m.Conversation), cmp.Or(out.Route, m.Route), cmp.Or(out.EnforcedBy, m.EnforcedBy)
	m.Tokens += out.Input + out.Output
	if err = cmp.Or(err, out.Err()); err == nil && out.EnforcedBy == "none" {
		err = errors.New("its engine did not confirm that it was held to reading")
	}
	return out.Text, err
}
