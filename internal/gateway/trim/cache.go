package trim

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/config"
)

func (tr *Trimmer) conversation(id string) *conversation {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	c := tr.conversations[id]
	if c == nil {
		c = &conversation{id: strings.Clone(id)}
		tr.conversations[c.id] = c
	}
	c.used = time.Now().Round(0)
	tr.shed(c)
	return c
}

// weigh notes a conversation's memory.
func (tr *Trimmer) weigh(c *conversation, bytes int) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.conversations[c.id] == c {
		tr.bytes, c.bytes = tr.bytes+bytes-c.bytes, bytes
		tr.shed(c)
	}
}

// shed lets the least recently used go once a bound is passed, and a quarter more.
func (tr *Trimmer) shed(keep *conversation) {
	over := func(quarters int) bool {
		return tr.bytes > mostBytes*quarters/4 || len(tr.conversations) > mostConversations*quarters/4
	}
	if !over(4) {
		return
	}
	for _, old := range slices.SortedFunc(maps.Values(tr.conversations), func(a, b *conversation) int { return a.used.Compare(b.used) }) {
		if old != keep && over(3) {
			tr.drop(old)
		}
	}
}

func (tr *Trimmer) drop(c *conversation) {
	tr.bytes -= c.bytes
	delete(tr.conversations, c.id)
}

// Rest lets go of the conversations whose caches have gone cold.
func (tr *Trimmer) Rest() {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, c := range tr.conversations {
		if time.Since(c.used) > coldAfter {
			tr.drop(c)
		}
	}
}

// keep stores the originals behind a thread's new markers.
func (tr *Trimmer) keep(ctx context.Context, th *thread, s *config.Settings) error {
	if len(th.originals) == 0 {
		return nil
	}
	store, err := tr.store()
	if err != nil {
		return err
	}
	tr.mu.Lock()
	due := time.Since(tr.expired) > time.Hour
	if due {
		tr.expired = time.Now().Round(0)
	}
	tr.mu.Unlock()
	if due {
		if err := store.Expire(ctx, s.Context.KeepFor.Duration, int64(s.Context.StoreMiB)<<20); err != nil {
			return err
		}
	}
	if err := store.Keep(ctx, th.originals); err != nil {
		return err
	}
	clear(th.originals)
	return nil
}
