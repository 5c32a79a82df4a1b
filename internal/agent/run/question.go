package run

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
)

// Patience is how long a question waits for its answer. A hook that asks must be given longer.
const Patience = 30 * time.Minute

type question struct {
	Entry
	answer chan bool
}

// Ask puts a question of a conversation's to whoever watches it, or else the nearest
// conversation above it that is watched. Silence is a no.
func (m *Manager) Ask(ctx context.Context, id string, q engine.Question) hook.Consent {
	asker := m.find(id)
	if asker == nil {
		return hook.Unasked
	}
	own, info := asker.current()
	if own == nil {
		return hook.No
	}
	e := Entry{Event: engine.Event{Kind: Question, ID: strings.ToLower(rand.Text()[:8]), Text: m.Scrub(q.Call)}, Reason: m.Scrub(q.Reason)}
	for c := asker; c != nil; {
		t, above := c.current()
		switch {
		case t != nil && t.Approvals == Allowing:
			asker.emit(engine.Event{Kind: engine.Notice, Text: "Allowed without asking: " + q.Call})
			return hook.Yes
		case t != nil && t.Approvals == Asking:
			if c != asker {
				e.Reason = "The subagent \"" + info.Title + "\" asks. " + e.Reason
			}
			return c.put(ctx, e, own, t)
		}
		c = m.find(above.Parent)
	}
	asker.emit(engine.Event{Kind: engine.Notice, Text: "Refused, since nobody can be asked: " + q.Call})
	return hook.Unasked
}

func (c *conversation) current() (*turn, Info) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.turn, c.info
}

// put waits for an answer, for as long as the turns that ask and show the question last.
func (c *conversation) put(ctx context.Context, e Entry, asking, showing *turn) hook.Consent {
	q := &question{e, make(chan bool, 1)}
	c.mu.Lock()
	c.questions = append(c.questions, q)
	c.flush()
	c.keep(e)
	c.mu.Unlock()
	yes := false
	select {
	case yes = <-q.answer:
	case <-time.After(Patience):
	case <-ctx.Done():
	case <-asking.ctx.Done():
	case <-showing.ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.questions = slices.DeleteFunc(c.questions, func(other *question) bool { return other == q }); !c.retired {
		c.keep(Entry{Event: engine.Event{Kind: Answer, ID: e.ID, Failed: !yes}})
	}
	if yes {
		return hook.Yes
	}
	return hook.No
}

// Answer gives the user's word on a question.
func (m *Manager) Answer(id, questionID string, yes bool) error {
	if c := m.find(id); c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if i := slices.IndexFunc(c.questions, func(q *question) bool { return q.ID == questionID }); i >= 0 {
			c.questions[i].answer <- yes
			c.questions = slices.Delete(c.questions, i, i+1)
			return nil
		}
	}
	return errors.New("that question no longer waits: it was answered elsewhere, or its turn has ended")
}
