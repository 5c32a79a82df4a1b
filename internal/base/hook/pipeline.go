package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/tool"
)

// MostContinues is how often in a row an agent may be kept from stopping.
const MostContinues = 3

// A Step is one feature's say in some kinds of event.
type Step struct {
	Name  string
	On    []Kind
	Guard bool // if it fails before a tool, the call is denied; other steps fail open
	Run   func(context.Context, *Event) (Decision, error)
}

// A Standing is one section of standing context. Empty text means that it does not apply.
type Standing struct {
	Name     string
	Guidance string // the fixed words in Text, for the surface report
	Text     func(context.Context, *Event) (string, error)
}

// A Pipeline decides events, for every host alike.
type Pipeline struct {
	Steps    []Step
	Standing []Standing
	Store    func() (*conversation.Store, error) // called only when an event needs it
	// Review may settle a call that would otherwise be put to the user. It may be nil.
	Review func(context.Context, *Event, Decision) Decision
	// Ask puts a call to whoever watches a conversation that we run, and waits.
	Ask func(ctx context.Context, e *Event, call, reason string) (Consent, error)
}

// Decide runs the steps in order. A denial ends them.
func (p *Pipeline) Decide(ctx context.Context, e *Event) Decision {
	var d Decision
	e.CanAsk = e.CanAsk || e.Run != "" // there we do the asking
	for _, step := range p.Steps {
		if !slices.Contains(step.On, e.Kind) {
			continue
		}
		said, err := step.Run(ctx, e)
		if err != nil {
			said = Failure(step.Name, err, step.Guard && e.Kind == BeforeTool)
		}
		if d.merge(said); d.Verdict == Deny {
			return d
		}
	}
	if e.Kind == BeforeTool && d.Verdict == Ask && p.Review != nil {
		d = p.Review(ctx, e, d)
	}
	if err := p.settle(ctx, e, &d); err != nil {
		if d.Verdict == Continue { // it cannot be counted, so it cannot be bounded
			d.Verdict, d.Reason = NoObjection, ""
		}
		d.merge(Failure("conversation store", err, d.Verdict == Ask))
	}
	return d
}

// Failure returns the decision when a part cannot run: a denial if it guards the
// call, and otherwise only a warning.
func Failure(part string, err error, guards bool) Decision {
	text := fmt.Sprintf("Outrigger's %s failed: %v. `outrigger doctor` says how to fix it.", part, err)
	if guards {
		return Decision{Verdict: Deny, Reason: "This call could not be checked, so it was not run. " + text}
	}
	return Decision{Warning: text}
}

func (d *Decision) merge(other Decision) {
	join := func(a, b string) string { return strings.Trim(a+"\n"+b, "\n") }
	if other.Verdict > d.Verdict {
		d.Verdict, d.Reason = other.Verdict, other.Reason
	} else if other.Verdict == d.Verdict {
		d.Reason = join(d.Reason, other.Reason)
	}
	d.Context, d.Warning = join(d.Context, other.Context), join(d.Warning, other.Warning)
	d.Changed, d.Answered = cmp.Or(d.Changed, other.Changed), d.Answered || other.Answered
}

// settle does what needs the store. An ordinary tool call does not.
func (p *Pipeline) settle(ctx context.Context, e *Event, d *Decision) error {
	ours := e.Kind == BeforeTool && e.Call.ID != "" && (e.Call.Relayed || strings.Contains(e.Call.Tool, tool.Prefix))
	if e.Kind == AfterTool && d.Changed == "" && !d.Answered || e.Kind == BeforeTool && d.Verdict != Ask && !ours {
		return nil
	}
	store, err := p.Store()
	if err != nil {
		return err
	}
	if d.Answered {
		_, digest := identify(e)
		if err := store.Withdraw(ctx, digest); err != nil || d.Changed == "" {
			return err
		}
	}
	switch {
	case e.Kind == BeforeTool:
		if ours {
			err = store.NoteCall(ctx, e.Call.ID, e.Conversation)
		}
		if err == nil && d.Verdict == Ask {
			err = p.ask(ctx, store, e, d)
		}
		return err
	case e.Kind != Stop:
		return p.tell(ctx, store, e, d)
	case d.Verdict == Continue:
		if times, err := store.Continue(ctx, e.Info()); err != nil || times <= MostContinues {
			return err
		}
		*d = Decision{Warning: fmt.Sprintf("Outrigger let the agent stop after sending it back %d times. Still open: %s", MostContinues, d.Reason)}
	}
	return store.Stopped(ctx, e.Conversation)
}

func (p *Pipeline) tell(ctx context.Context, store *conversation.Store, e *Event, d *Decision) error {
	sections := make([]conversation.Section, len(p.Standing))
	for i, s := range p.Standing {
		if e.Kind == AfterTool && s.Name != d.Changed {
			sections[i] = conversation.Section{Name: s.Name, Unknown: true}
			continue
		}
		text, err := s.Text(ctx, e)
		if sections[i] = (conversation.Section{Name: s.Name, Text: text, Unknown: err != nil}); err != nil {
			d.merge(Failure(s.Name+" context", err, false))
		}
	}
	text, err := store.Tell(ctx, e.Info(), sections, e.Kind == Start || e.Kind == Compacted)
	d.merge(Decision{Context: text})
	return err
}
