package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/llm"
)

// mostBreaks is how often a step is asked again after its reply broke off. The gateway
// cannot do that, since its client has seen the beginning.
const mostBreaks = 2

// stepWithin is step, with a compaction if the conversation has outgrown the window.
func (l *Loop) stepWithin(ctx context.Context, a *Answer, tools []llm.Tool, choice llm.ChoiceMode) (*llm.Reply, error) {
	reply, err := l.step(ctx, a, tools, choice)
	if e, ok := errors.AsType[*llm.Error](err); !ok || e.Kind != llm.Overflow || !slices.ContainsFunc(l.History, isReply) {
		return reply, err
	} else if err := l.compact(ctx, e.Window); err != nil {
		return nil, errors.Join(e, err)
	}
	return l.step(ctx, a, tools, choice)
}

func isReply(m llm.Message) bool { return m.Role == llm.Assistant }

// step asks for the next reply, and notes its route in a.
func (l *Loop) step(ctx context.Context, a *Answer, tools []llm.Tool, choice llm.ChoiceMode) (*llm.Reply, error) {
	req := &llm.Request{
		Model: l.Model, Conversation: l.Conversation, Stream: true, Unattended: l.Patient,
		Messages: l.History, Tools: tools, Choice: llm.Choice{Mode: choice},
	}
	if l.System != "" {
		req.Messages = slices.Concat([]llm.Message{{Role: llm.System, Parts: said(l.System).Parts}}, l.History)
	}
	for breaks := 0; ; breaks++ {
		reply := &llm.Reply{}
		err := l.Complete(ctx, req, func(e llm.Event) error {
			if kind := streamed[e.Kind]; kind != "" && e.Text != "" {
				l.emit(engine.Event{Kind: kind, Text: e.Text.Plain()})
			}
			return reply.Add(e)
		})
		if err == nil {
			return reply, l.count(a, reply)
		}
		if e, ok := errors.AsType[*llm.Error](err); !ok || e.Kind != llm.Unavailable || reply.Parts == nil || breaks == mostBreaks {
			return nil, cmp.Or(ctx.Err(), err)
		}
		l.emit(engine.Event{Kind: engine.Notice, Text: "The reply broke off, so it is asked for again. " + err.Error()})
	}
}

var streamed = [llm.Finish + 1]engine.Kind{llm.TextDelta: engine.Text, llm.Reasoning: engine.Reasoning}

func (l *Loop) count(a *Answer, reply *llm.Reply) error {
	u := reply.Usage
	a.Route = reply.Route
	l.emit(engine.Event{Kind: engine.Usage, Text: reply.Route, Input: u.Input, Output: u.Output})
	if reply.Stop == llm.StopFiltered {
		return errors.New(reply.Route + " withheld its reply, under its content policy")
	}
	return nil
}
