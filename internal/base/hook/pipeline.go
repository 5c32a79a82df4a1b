package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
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
}

// Decide runs the steps in order. A denial ends them.
func (p *Pipeline) Decide(ctx context.Context, e *Event) Decision {
	var d Decision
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
	ours := e.Kind == BeforeTool && e.Call.ID != "" && strings.Contains(e.Call.Tool, tool.Prefix)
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
	info := conversation.Info{ID: e.Conversation, Host: e.Host, Parent: e.Parent, Folder: e.Folder}
	switch {
	case e.Kind == BeforeTool:
		if ours {
			err = store.NoteCall(ctx, e.Call.ID, e.Conversation)
		}
		if err == nil && d.Verdict == Ask {
			err = ask(ctx, store, e, d)
		}
		return err
	case e.Kind != Stop:
		return p.tell(ctx, store, info, e, d)
	case d.Verdict == Continue:
		if times, err := store.Continue(ctx, info); err != nil || times <= MostContinues {
			return err
		}
		*d = Decision{Warning: fmt.Sprintf("Outrigger let the agent stop after sending it back %d times. Still open: %s", MostContinues, d.Reason)}
	}
	return store.Stopped(ctx, e.Conversation)
}

func (p *Pipeline) tell(ctx context.Context, store *conversation.Store, info conversation.Info, e *Event, d *Decision) error {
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
	text, err := store.Tell(ctx, info, sections, e.Kind == Start || e.Kind == Compacted)
	d.merge(Decision{Context: text})
	return err
}

// identify returns a call as the user reads it, and the digest under which it is approved.
func identify(e *Event) (what, digest string) {
	c := &e.Call
	// A model rewords a command's description each time, and that changes nothing.
	what = c.Command
	if c.Verb != Shell {
		input := c.Input.Clone()
		_ = input.Canonicalize() // on failure it is unchanged, which is no less exact
		what = c.Tool + " " + string(input)
	}
	return what, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", e.Host, e.Folder, c.Dir, c.Tool, what)))
}

// ask uses the user's approval if there is one, and otherwise says how to give it.
func ask(ctx context.Context, store *conversation.Store, e *Event, d *Decision) error {
	what, digest := identify(e)
	approval, err := store.Request(ctx, digest, conversation.Approval{Host: e.Host, Folder: cmp.Or(e.Call.Dir, e.Folder), Call: what, Reason: d.Reason})
	switch {
	case err != nil:
		return err
	case approval.Granted:
		d.Verdict, d.Reason = NoObjection, ""
	case e.CanAsk: // but nobody may be there to answer
		d.Reason += " If there is no prompt, the user can permit it once with `outrigger approve " + approval.ID + "`."
	default:
		d.Verdict = Deny
		d.Reason += " It needs the user's approval. Ask them to run `outrigger approve " + approval.ID +
			"` in their own terminal, and then make exactly this call again."
	}
	return nil
}
