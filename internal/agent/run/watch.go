package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/engine"
)

// describe returns a live conversation as it stands, and a channel that closes when that changes.
func (c *conversation) describe() (Info, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	info := atRest(c.info)
	if c.turn != nil {
		info.Activity = c.activity
	}
	for _, q := range c.questions {
		info.Activity, info.Questions = Waiting, append(info.Questions, q.Entry)
	}
	return info, c.news
}

func atRest(info Info) Info {
	if info.Activity = Resting; info.State == Failed {
		info.Activity = Stuck
	}
	return info
}

// Get describes one conversation.
func (m *Manager) Get(ctx context.Context, id string) (Info, error) {
	info, _, err := m.get(ctx, id)
	return info, err
}

// get also returns a channel that closes at the next change, if the conversation is live.
func (m *Manager) get(ctx context.Context, id string) (Info, <-chan struct{}, error) {
	if c := m.find(id); c != nil {
		info, news := c.describe()
		return info, news, nil
	}
	info, _, err := m.load(ctx, id)
	return atRest(info), nil, err
}

// A Filter picks conversations. An empty field picks any.
type Filter struct {
	Folder string
	Most   int
}

// List returns conversations, the latest first.
func (m *Manager) List(ctx context.Context, f Filter) ([]Info, error) {
	all, err := m.list(ctx, f)
	for i, info := range all {
		if all[i] = atRest(info); info.State == Running {
			if c := m.find(info.ID); c != nil {
				all[i], _ = c.describe()
			}
		}
	}
	return all, err
}

// Watch returns the entries after a cursor. While a turn is under way and there are none,
// it waits for so long for something to change.
func (m *Manager) Watch(ctx context.Context, at Cursor, patience time.Duration) (u Update, err error) {
	for {
		var news <-chan struct{}
		if u.Info, news, err = m.get(ctx, at.ID); err != nil {
			return u, err
		}
		if u.Entries, err = m.entries(ctx, at); err != nil || len(u.Entries) > 0 || u.Info.State != Running || patience == 0 {
			return u, err
		}
		select {
		case <-news:
		case <-time.After(patience):
		case <-ctx.Done():
			return u, ctx.Err()
		}
		patience = 0
	}
}

// Latest returns a conversation with its last entries, joined: so many of them, at most.
func (m *Manager) Latest(ctx context.Context, id string, most int) (u Update, err error) {
	if u.Info, err = m.Get(ctx, id); err != nil {
		return u, err
	}
	after, err := m.placeBefore(ctx, id, most)
	if err == nil {
		u.Entries, err = m.entries(ctx, Cursor{id, after})
	}
	u.Entries = join(u.Entries)
	return u, err
}

// An Outcome is how a turn went.
type Outcome struct {
	ID         string   `json:"id"`
	Engine     string   `json:"engine"`
	Route      string   `json:"route,omitempty"`
	State      State    `json:"state"`
	Text       string   `json:"text"`              // the last reply, if the turn is done
	Problem    string   `json:"problem,omitempty"` // why it is not
	Calls      int      `json:"tool_calls"`
	Input      int      `json:"input_tokens"`
	Output     int      `json:"output_tokens"`
	Notices    []string `json:"notices"`
	EnforcedBy string   `json:"enforced_by"`
}

// Err returns why the turn is not done, or nil if it is.
func (o Outcome) Err() error {
	if o.State == Done {
		return nil
	}
	return errors.New(cmp.Or(o.Problem, "the turn was interrupted"))
}

// Await follows the turn after a cursor to its end, and shows observe each entry. The turn
// is the caller's: if the context ends first, it is interrupted.
func (m *Manager) Await(ctx context.Context, at Cursor, observe func(Entry)) (Outcome, error) {
	o := Outcome{ID: at.ID, Notices: []string{}}
	var reply strings.Builder
	replying := false
	for {
		u, err := m.Watch(ctx, at, time.Minute)
		switch {
		case ctx.Err() != nil:
			return o, cmp.Or(m.Interrupt(context.WithoutCancel(ctx), at.ID), ctx.Err())
		case err != nil:
			return o, err
		case len(u.Entries) == 0 && u.Info.State != Running:
			return o, m.whyUnended(at.ID)
		}
		for _, e := range u.Entries {
			if at.After = e.N; observe != nil {
				observe(e)
			}
			switch e.Kind {
			case engine.Text:
				if !replying {
					reply.Reset()
				}
				reply.WriteString(e.Text)
			case engine.Call:
				o.Calls++
				reply.Reset()
			case engine.Usage:
				o.Input, o.Output = o.Input+e.Input, o.Output+e.Output
			case engine.Notice:
				o.Notices = append(o.Notices, e.Text)
			case End:
				info, err := m.Get(ctx, at.ID)
				if o.Engine, o.Route, o.EnforcedBy, o.State, o.Problem = info.Engine, info.Route, info.EnforcedBy(), e.State, e.Text; e.State == Done {
					o.Text = strings.TrimSpace(reply.String())
				}
				return o, err
			}
			replying = e.Kind == engine.Text
		}
	}
}

func (m *Manager) whyUnended(id string) error {
	if c := m.find(id); c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.unsaved != nil {
			return c.unsaved
		}
	}
	return fmt.Errorf("the conversation %s has no turn under way", id)
}

// Do runs one whole turn, as [Manager.Send] and then [Manager.Await].
func (m *Manager) Do(ctx context.Context, r Request, observe func(Entry)) (Outcome, error) {
	receipt, err := m.Send(ctx, r)
	if err != nil {
		return Outcome{}, err
	}
	return m.Await(ctx, receipt.Cursor, observe)
}

// recap is a bounded record of the turns before the present one.
func (m *Manager) recap(ctx context.Context, id string) (string, error) {
	const mostEntries, longest = 400, 24 << 10
	u, err := m.Latest(ctx, id, mostEntries)
	var lines []string
	room, earlier := longest, false
	for _, e := range slices.Backward(u.Entries) {
		var line string
		switch earlier = earlier || e.Kind == End; {
		case !earlier:
		case e.Kind == Prompt:
			line = fmt.Sprintf("User: %.4000s", e.Text)
		case e.Kind == engine.Text:
			line = fmt.Sprintf("You: %.4000s", e.Text)
		case e.Kind == engine.Call:
			line = fmt.Sprintf("You called %s: %.200s", e.Tool, e.Text)
		}
		if room -= len(line); line != "" && room > 0 {
			lines = append(lines, line)
		}
	}
	slices.Reverse(lines)
	return "A record of this conversation so far:\n" + strings.Join(lines, "\n") + "\n\nThe user now says:\n", err
}
