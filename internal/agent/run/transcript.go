package run

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/process"
)

// gathering is how long streamed text is gathered into one entry.
const gathering = 80 * time.Millisecond

// What a transcript keeps of a call, a result or a diff. The model has had all of it.
const keptHead, keptTail = 24 << 10, 8 << 10

// A transcript is the writing end of a live conversation's, under that one's lock.
type transcript struct {
	last     int64 // the place of the last entry
	kind     engine.Kind
	gathered strings.Builder
	activity Activity
	news     chan struct{} // closed, and replaced, whenever there is something new to see
	retired  bool
	unsaved  error // why the last turn's end is not in the store
}

func (c *conversation) announce() {
	close(c.news)
	c.news = make(chan struct{})
}

// write stores the record, if one is given, and entries, together.
func (c *conversation) write(info *Info, entries ...Entry) error {
	for i := range entries {
		e := &entries[i]
		e.N, e.Text, e.Diff, e.Reason = c.last+int64(i)+1, c.Scrub(e.Text), c.Scrub(e.Diff), c.Scrub(e.Reason)
	}
	if info != nil {
		info.Updated = now()
	}
	if err := c.save(c.info.ID, info, entries); err != nil {
		return fmt.Errorf("saving the conversation: %w", err)
	}
	c.last += int64(len(entries))
	c.announce()
	return nil
}

// keep writes an entry. A turn that cannot be recorded does not go on.
func (c *conversation) keep(e Entry) {
	if err := c.write(nil, e); err != nil && c.turn != nil {
		c.turn.cancel(err)
	}
}

func (c *conversation) flush() {
	if text := c.gathered.String(); text != "" {
		c.gathered.Reset()
		c.keep(Entry{Event: engine.Event{Kind: c.kind, Text: text}})
	}
}

func (c *conversation) record(e Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	c.keep(e)
}

// emit takes an event from the engine.
func (c *conversation) emit(e engine.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired {
		return
	} else if c.activity != Starting {
		c.activity = cmp.Or(activityOf(e), c.activity)
	}
	if e.Kind != c.kind {
		c.flush()
	}
	switch c.kind = e.Kind; {
	case streams(e.Kind):
		if c.gathered.Len() == 0 {
			time.AfterFunc(gathering, func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				if !c.retired {
					c.flush()
				}
			})
		}
		c.gathered.WriteString(e.Text)
		return
	case e.Kind == engine.Usage:
		c.info.Input, c.info.Output, c.info.Route = c.info.Input+e.Input, c.info.Output+e.Output, cmp.Or(e.Text, c.info.Route)
	case e.Kind == engine.Call && c.turn != nil:
		if c.turn.calls++; c.info.MostCalls > 0 && c.turn.calls > c.info.MostCalls {
			c.turn.cancel(fmt.Errorf("the turn was stopped at its limit of %d tool calls", c.info.MostCalls))
		}
	}
	e.Text, e.Diff = excerpt(e.Text), excerpt(e.Diff)
	c.keep(Entry{Event: e})
}

func excerpt(text string) string {
	kept := process.Excerpt{Head: keptHead, Tail: keptTail}
	fmt.Fprint(&kept, text)
	return kept.String()
}

func activityOf(e engine.Event) Activity {
	switch {
	case e.Kind == engine.Text:
		return Answering
	case e.Kind == engine.Reasoning || e.Kind == engine.Result:
		return Thinking
	case e.Kind != engine.Call:
		return ""
	case e.Verb == hook.Read:
		return Reading
	case e.Verb == hook.Write:
		return Editing
	}
	return Commanding
}
