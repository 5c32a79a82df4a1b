// Package loop is the built-in engine: it asks a model, runs the tools that it calls, and
// asks again until the model has no more to call.
package loop

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/tool"
)

// A Question is what a model is asked, and under what name the ledger records it.
type Question struct {
	Model, Conversation string
	System, Prompt      string
	// Patient waits for a route that is cooling, for as long as an agent's own request would.
	Patient bool
}

// An Answer is the last reply of a turn. With an error, it has no text.
type Answer struct {
	Text, Route string
	hurried     bool // it ran out of steps, and was told to answer with what it had
}

// Ask makes one call without tools. A reply that was cut off is an error.
func Ask(ctx context.Context, complete llm.Func, q Question) (a Answer, err error) {
	l := Loop{Complete: complete, Question: q, History: []llm.Message{said(q.Prompt)}}
	reply, err := l.step(ctx, &a, nil, "")
	if err == nil && reply.Stop == llm.StopLength {
		err = errCutOff
	}
	if err == nil {
		a.Text = textOf(reply.Parts)
	}
	return a, err
}

// mostSteps bounds a turn that sets no limit of its own.
const mostSteps = 500

// A Loop is one conversation. It runs one turn at a time, and only [Loop.Steer] may be
// called meanwhile. Only Complete and the model are required.
type Loop struct {
	Complete  llm.Func
	Question             // but for its Prompt
	Tools     []Tool     // its own
	Table     tool.Table // Outrigger's, whose names have the prefix
	Caller    tool.Caller
	MostSteps int // calls of the model in one turn
	History   []llm.Message

	Decide func(context.Context, *hook.Event) hook.Decision // whose verdict is never Ask
	Emit   func(engine.Event)
	// Save stores the history from that message on, in place of what was there.
	Save func(from int, messages []llm.Message) error

	mu       sync.Mutex
	turning  bool
	steering []string
}

// Turn answers a prompt. If the context ends first, the history is left fit to go on from.
func (l *Loop) Turn(ctx context.Context, prompt string) (Answer, error) {
	return l.turn(ctx, "", prompt)
}

func (l *Loop) turn(ctx context.Context, opening, prompt string) (a Answer, err error) {
	l.setTurning(true)
	defer l.setTurning(false)
	if err := l.mend(); err != nil {
		return a, err
	}
	d := l.decide(ctx, &hook.Event{Kind: hook.Prompt, Text: prompt})
	if d.Verdict == hook.Deny {
		return a, errors.New(d.Reason)
	}
	next := said(opening, d.Context, prompt)
	tools, err := l.offer()
	for cuts, steps := 0, 1; err == nil; steps++ {
		var choice llm.ChoiceMode
		if a.hurried = tools != nil && steps >= cmp.Or(l.MostSteps, mostSteps); a.hurried {
			choice, next.Parts = llm.ChooseNone, append(next.Parts, textPart(hurry))
		}
		next.Parts = append(next.Parts, said(l.takeSteering(false)...).Parts...)
		if err := cmp.Or(l.add(next), ctx.Err()); err != nil {
			return a, err
		}
		var reply *llm.Reply
		if reply, err = l.stepWithin(ctx, &a, tools, choice); err == nil {
			err = l.add(llm.Message{Role: llm.Assistant, Parts: reply.Parts})
		}
		switch {
		case err != nil:
		case llm.Contains(reply.Parts, llm.CallPart) && a.hurried:
			err = errors.New("the model used up its steps, and gave no answer")
		case llm.Contains(reply.Parts, llm.CallPart):
			next = l.answerCalls(ctx, reply.Parts)
		case reply.Stop == llm.StopLength:
			if cuts, next = cuts+1, said(goOn); cuts > 2 || a.hurried {
				err = errCutOff
			}
		default:
			a.Text = textOf(reply.Parts)
			if next = l.afterAnswer(ctx, a); next.Parts == nil {
				return a, nil
			}
			a.Text = ""
		}
	}
	return a, err
}

// What the loop itself tells a model.
const (
	hurry = "You have no more tool calls. Answer now with what you have, and say what is unfinished."
	goOn  = "Your reply met the output limit, and was cut off. Give it again, shorter, or work in smaller steps."
)

var errCutOff = errors.New("the model's reply was cut off at its output limit")

// afterAnswer returns what keeps the turn going, if anything does.
func (l *Loop) afterAnswer(ctx context.Context, a Answer) llm.Message {
	if d := l.decide(ctx, &hook.Event{Kind: hook.Stop, Text: a.Text}); d.Verdict == hook.Continue {
		l.emit(engine.Event{Kind: engine.Notice, Text: d.Reason})
		return said(d.Reason)
	}
	return said(l.takeSteering(true)...)
}

// Steer has the model read text before its next step.
func (l *Loop) Steer(text string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.turning {
		return engine.ErrIdle
	}
	l.steering = append(l.steering, text)
	return nil
}

// takeSteering returns what waits. If nothing does and the turn is ending, it takes no more.
func (l *Loop) takeSteering(ending bool) (texts []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	texts, l.steering = l.steering, nil
	l.turning = !ending || texts != nil
	return texts
}

func (l *Loop) setTurning(on bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turning = on
}

func (l *Loop) decide(ctx context.Context, e *hook.Event) (d hook.Decision) {
	if l.Decide != nil {
		e.Conversation = l.Conversation
		d = l.Decide(ctx, e)
	}
	if d.Warning != "" {
		l.emit(engine.Event{Kind: engine.Notice, Text: d.Warning})
	}
	return d
}

func (l *Loop) emit(e engine.Event) {
	if l.Emit != nil {
		l.Emit(e)
	}
}

func textPart(text string) llm.Part {
	return llm.Part{Kind: llm.TextPart, Text: rawjson.Quote(strings.ToValidUTF8(text, "\uFFFD"))}
}

// said returns a message of the user's, with a part for each text that is not empty.
func said(texts ...string) (m llm.Message) {
	for _, text := range texts {
		if text != "" {
			m.Parts = append(m.Parts, textPart(text))
		}
	}
	return m
}

func textOf(parts []llm.Part) string {
	var text strings.Builder
	for _, t := range llm.Texts(parts, llm.TextPart) {
		text.WriteString(t.Plain())
	}
	return strings.TrimSpace(text.String())
}
