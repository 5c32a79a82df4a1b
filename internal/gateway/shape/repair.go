package shape

import (
	"cmp"
	"fmt"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// A Repair turns a decoder's events into a well-formed reply. Calls come one
// after another, each with a usable id, the client's own name for the tool, and
// arguments that are a JSON object.
type Repair struct {
	Add llm.Emit // takes in the decoder's events

	shaper       *Shaper
	conversation string
	issuer       string
	sealsApart   bool // the client has no place for a seal on a call
	tools        toolbox
	ids          callIDs
	tags         *tagReader // nil unless the model writes tags into its answer
	stopper      *stopper   // nil unless the provider cannot be told the stop sequences
	restorer     restorer

	calls    map[int]*call // by the decoder's index
	live     *call         // the one whose arguments are being passed on
	waiting  []step        // what must wait until those are complete
	sent     []*call
	thoughts llm.Reply // the reasoning, to be remembered
}

type call struct {
	llm.Event
	arguments strings.Builder
	closed    bool
}

// A step is a call, or else some other event.
type step struct {
	call  *call
	event llm.Event
}

func (j *job) newRepair(emit llm.Emit) *Repair {
	j.ids.emitted = nil
	r := &Repair{
		shaper: j.shaper, conversation: j.in.Conversation, issuer: j.issuer, sealsApart: j.in.Origin != dialect.Chat,
		tools: j.tools, ids: j.ids, restorer: newRestorer(j.Secrets, emit),
	}
	next := r.order
	if j.Protocol == dialect.Responses && len(j.in.Stop) > 0 {
		r.stopper = &stopper{emit: next}
		for _, sequence := range j.in.Stop {
			r.stopper.sequences = append(r.stopper.sequences, sequence.Plain())
		}
		next = r.stopper.add
	}
	markup := j.has(dialect.ToolMarkup) && len(j.tools.byFlat) > 0 && j.in.Choice.Mode != llm.ChooseNone
	if markup || j.has(dialect.ThinkTags) {
		r.tags = &tagReader{emit: next, tools: &r.tools, markup: markup, mayThink: j.has(dialect.ThinkTags)}
		next = r.tags.add
	}
	r.Add = next
	return r
}

// Finish passes on whatever was held back, and corrects the reason for the ending.
func (r *Repair) Finish(finish *llm.Event) error {
	if r.tags != nil {
		if err := r.tags.finish(r.calls); err != nil {
			return err
		}
	}
	if s := r.stopper; s != nil && s.met != "" {
		finish.Stop, finish.Text = llm.StopEnd, rawjson.Quote(s.met)
	} else if s != nil {
		if err := s.send(len(s.held)); err != nil {
			return err
		}
	}
	cut := finish.Stop == llm.StopLength || finish.Stop == llm.StopFiltered
	if err := r.finishCalls(cut); err != nil {
		return err
	}
	switch {
	case len(r.sent) > 0 && !cut:
		finish.Stop = llm.StopTools
	case finish.Stop == llm.StopTools: // an agent would take it for the end of its task
		return fmt.Errorf("%w: it stops for a tool call, but makes none", wire.ErrMalformed)
	}
	r.remember()
	return r.restorer.flush()
}

// finishCalls passes on the calls that wait. If the reply was cut, the client is
// told so, and an unfinished call may stand as it is.
func (r *Repair) finishCalls(cut bool) (err error) {
	for err == nil && (r.live != nil || len(r.waiting) > 0) {
		switch {
		case r.live == nil || r.live.complete():
			if r.close(); len(r.waiting) > 0 && r.waiting[0].call != nil && r.waiting[0].call.Name == "" {
				return fmt.Errorf("%w: a tool call has no name", wire.ErrMalformed)
			}
			err = r.advance()
		case cut:
			return nil
		case strings.TrimSpace(llm.Text(r.live.arguments.String()).Plain()) != "":
			return fmt.Errorf("%w: the arguments of %s are not a JSON object", wire.ErrMalformed, r.live.Name)
		default:
			err = r.order(llm.Event{Kind: llm.Arguments, Index: r.live.Index, Text: "{}"})
		}
	}
	return err
}

func (r *Repair) order(e llm.Event) error {
	switch c := r.calls[e.Index]; {
	case e.Kind == llm.Arguments:
		return r.extend(c, e)
	case e.Kind == llm.Call && c != nil: // its name or seal came late
		c.Name, c.Seal = cmp.Or(c.Name, e.Name), cmp.Or(r.issue(e.Seal), c.Seal)
		if c != r.live && !c.closed {
			c.ID = cmp.Or(c.ID, e.ID)
		}
	case e.Kind == llm.Call:
		if r.calls == nil {
			r.calls = map[int]*call{}
		}
		e.Seal = r.issue(e.Seal)
		r.calls[e.Index] = &call{Event: e}
		r.waiting = append(r.waiting, step{call: r.calls[e.Index]})
	case r.live == nil && len(r.waiting) == 0, e.Kind == llm.Pause, e.Kind == llm.Reasoning && e.Text == "":
		return r.pass(e)
	case e.Kind == llm.Note && e.Raw == "" && e.Name == "": // about the reply, so in no hurry and in nobody's way
		return r.pass(e)
	default:
		r.waiting = append(r.waiting, step{event: e})
	}
	return r.advance()
}

func (r *Repair) extend(c *call, e llm.Event) error {
	switch {
	case c == nil || c.closed:
		if strings.TrimSpace(e.Text.Plain()) == "" {
			return nil
		}
		return fmt.Errorf("%w: it has arguments that belong to no open call", wire.ErrMalformed)
	case c.arguments.Len() > wire.MaxBody:
		return fmt.Errorf("%w: a call's arguments are larger than %d MiB", wire.ErrMalformed, wire.MaxBody>>20)
	}
	c.arguments.WriteString(string(e.Text))
	if c != r.live {
		return r.pass(llm.Event{Kind: llm.Reasoning}) // a sign of life, while this call waits
	}
	if err := r.restorer.add(e); err != nil {
		return err
	}
	return r.advance()
}

// advance passes on the waiting steps, as far as complete calls allow.
func (r *Repair) advance() (err error) {
	for len(r.waiting) > 0 && err == nil {
		next := r.waiting[0]
		if r.live != nil && !r.live.complete() || next.call != nil && next.call.Name == "" {
			break
		}
		r.close()
		if r.waiting = r.waiting[1:]; next.call != nil {
			err = r.begin(next.call)
		} else {
			err = r.pass(next.event)
		}
	}
	return err
}

func (c *call) complete() bool {
	arguments := c.arguments.String()
	return strings.HasSuffix(strings.TrimRight(arguments, ` \nrt`), "}") && wellFormed(llm.Text(arguments))
}

func (r *Repair) close() {
	if r.live != nil {
		r.live.closed, r.live = true, nil
	}
}

func (r *Repair) begin(c *call) error {
	c.ID = r.ids.incoming(c.ID)
	if ref, ok := r.tools.find(c.Name); ok && c.Namespace == "" {
		c.Name, c.Namespace, c.Style = ref.name, ref.namespace, ref.style
	}
	r.live, r.sent = c, append(r.sent, c)
	e := c.Event
	if r.sealsApart && e.Seal.Kind != 0 {
		if err := r.restorer.add(llm.Event{Kind: llm.Sealed, Seal: e.Seal}); err != nil {
			return err
		}
		e.Seal = llm.Seal{}
	}
	if err := r.restorer.add(e); err != nil || c.arguments.Len() == 0 {
		return err
	}
	return r.restorer.add(llm.Event{Kind: llm.Arguments, Text: llm.Text(c.arguments.String())})
}

func (r *Repair) pass(e llm.Event) error {
	if e.Kind == llm.Sealed || e.Kind == llm.Reasoning && e.Text != "" {
		e.Seal = r.issue(e.Seal)
		_ = r.thoughts.Add(e) // it never fails
	}
	return r.restorer.add(e)
}
