package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/base/hook"
)

const mostLive = 64

// LongestPrompt is in bytes.
const LongestPrompt = 4 << 20

// Options are what a [Manager] works with. All are required.
type Options struct {
	Path   string
	Start  engine.Start
	Decide func(context.Context, *hook.Event) hook.Decision
	Scrub  func(string) string // applied to the transcript
}

// A Manager is safe for concurrent use. One process owns it.
type Manager struct {
	Options
	store
	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup

	mu   sync.Mutex // taken before a conversation's own
	live map[string]*conversation
}

// Open opens the store, and ends the turns that its last owner left running.
func Open(o Options) (*Manager, error) {
	s, err := openStore(o.Path)
	if err != nil {
		return nil, err
	}
	m := &Manager{Options: o, store: s, live: map[string]*conversation{}}
	m.life, m.end = context.WithCancel(context.Background())
	if err := s.interruptAll(errStopping.Error()); err != nil {
		return nil, errors.Join(err, m.Shut())
	}
	return m, nil
}

var errStopping = errors.New("the server stopped during this turn")

// Shut stops the manager, and closes its store.
func (m *Manager) Shut() error { return errors.Join(m.Stop(), m.db.Close()) }

// Stop interrupts every turn and ends every engine. Transcripts can still be read.
func (m *Manager) Stop() error {
	m.mu.Lock()
	m.end()
	m.mu.Unlock()
	m.working.Wait()
	return nil
}

// Send begins a turn, or steers the one under way. It does not wait for the engine to
// start: a failure there ends the turn.
func (m *Manager) Send(ctx context.Context, r Request) (Receipt, error) {
	if strings.TrimSpace(r.Prompt) == "" {
		return Receipt{}, errors.New("there is nothing to send: say what the task is")
	} else if len(r.Prompt) > LongestPrompt {
		return Receipt{}, fmt.Errorf("the prompt is longer than %d MiB: put the text in a file, and name that", LongestPrompt>>20)
	}
	r.Prompt = strings.ToValidUTF8(r.Prompt, "\uFFFD")
	for {
		c, receipt, err := m.begin(ctx, r)
		if c == nil {
			return receipt, err
		}
		if receipt, err = c.steer(ctx, r); !errors.Is(err, engine.ErrIdle) {
			return receipt, err
		}
		select { // it is starting or ending
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return Receipt{}, ctx.Err()
		}
	}
}

// begin starts a turn, unless the conversation is busy: then it returns that.
func (m *Manager) begin(ctx context.Context, r Request) (busy *conversation, _ Receipt, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() != nil {
		return nil, Receipt{}, errors.New("the server is stopping: try again")
	} else if c := m.live[r.ID]; c != nil {
		receipt, err := c.begin(r)
		if errors.Is(err, errBusy) {
			return c, receipt, nil
		}
		return nil, receipt, err
	} else if len(m.live) >= mostLive {
		return nil, Receipt{}, fmt.Errorf("%d conversations are live already: wait for one, or end one with `outrigger conversation stop`", mostLive)
	}
	c := &conversation{Manager: m, env: os.Environ(), turns: make(chan *turn, 1), gone: make(chan struct{}), transcript: transcript{news: make(chan struct{})}}
	if r.ID == "" {
		title := fmt.Sprintf("%.80s", strings.Join(strings.Fields(fmt.Sprintf("%.400s", m.Scrub(cmp.Or(r.Title, r.Prompt)))), " "))
		c.info = Info{ID: strings.ToLower(rand.Text()[:10]), Title: title, Plan: r.Plan, Created: now()}
	} else if c.info, c.last, err = m.load(ctx, r.ID); err != nil {
		return nil, Receipt{}, err
	}
	if info, err := os.Stat(c.info.Folder); err != nil || !info.IsDir() || !filepath.IsAbs(c.info.Folder) {
		return nil, Receipt{}, fmt.Errorf("the conversation's folder, %s, is not there", c.info.Folder)
	}
	c.open, c.close = context.WithCancel(m.life)
	receipt, err := c.begin(r)
	if err != nil {
		c.close()
		return nil, receipt, err
	}
	m.live[c.info.ID] = c
	m.working.Go(c.serve)
	return nil, receipt, nil
}

func now() time.Time { return time.Now().Truncate(time.Millisecond) }

func (m *Manager) find(id string) *conversation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.live[id]
}

// Busy returns how many turns are under way.
func (m *Manager) Busy() (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.live {
		if info, _ := c.describe(); info.State == Running {
			n++
		}
	}
	return n
}

// Interrupt ends the turn under way, if there is one, and waits for that.
func (m *Manager) Interrupt(ctx context.Context, id string) error {
	c := m.find(id)
	if c == nil {
		_, _, err := m.load(ctx, id)
		return err
	}
	c.mu.Lock()
	t := c.turn
	c.mu.Unlock()
	if t == nil {
		return nil
	}
	t.cancel(context.Canceled)
	return wait(ctx, t.done)
}

// Close interrupts a conversation and ends its engine. It can still be resumed.
func (m *Manager) Close(ctx context.Context, id string) error {
	c := m.find(id)
	if c == nil {
		return nil
	}
	c.close()
	return wait(ctx, c.gone)
}

// Delete closes a conversation and removes it, and reports whether it was there. Its
// subagents are closed too, since its fence holds them no longer.
func (m *Manager) Delete(ctx context.Context, id string) (bool, error) {
	for {
		if err := m.closeFamily(ctx, id); err != nil {
			return false, err
		}
		m.mu.Lock()
		if m.live[id] == nil {
			defer m.mu.Unlock()
			return m.remove(ctx, id)
		}
		m.mu.Unlock() // someone has resumed it meanwhile
	}
}

func (m *Manager) closeFamily(ctx context.Context, id string) error {
	err := m.Close(ctx, id)
	m.mu.Lock()
	children := maps.Clone(m.live)
	maps.DeleteFunc(children, func(_ string, c *conversation) bool { return id == "" || c.info.Parent != id })
	m.mu.Unlock()
	for child := range children {
		err = errors.Join(err, m.closeFamily(ctx, child))
	}
	return err
}

func wait(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
