// Package ledger records every attempt to get a reply from a provider, and sums
// them by day, model and conversation.
//
// It holds no text of prompts, replies or providers' error messages. Attempts
// queue in memory and are written in batches, each in one transaction together
// with the running totals that the queries read.
package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/store"
)

const (
	// flushDelay is the longest that an attempt waits in memory, and so the most
	// that a killed server forgets.
	flushDelay = time.Second
	// maxQueued bounds memory while the disk refuses writes.
	maxQueued = 100_000
)

// The outcomes that are not failures. Any other outcome names a failure's cause.
const (
	OK        = "ok"
	Cancelled = "cancelled"
)

// An Attempt is one call to one provider. Its strings are kept until it is
// written, so none may be a slice of a request body.
type Attempt struct {
	Time         time.Time
	Request      int64  // shared by the attempts of one request
	Asked        string // the model name in the request
	Route        string
	Key          string // the key's id, never the key
	Why          string // why this route was chosen
	Conversation string
	Usage        llm.Usage // Cost is what was charged, whether reported or worked out
	Unpriced     bool      // a paid route at an unknown price, so Cost is missing
	FirstOutput  time.Duration
	Duration     time.Duration
	Outcome      string
	Status       int // of a refusal; zero otherwise
	Miss         Miss
}

// A Miss is the part of a conversation's last prompt that was not read from the cache.
type Miss struct {
	Cause  string  `json:"cause"` // empty if there was none to speak of
	Tokens int     `json:"tokens"`
	Cost   float64 `json:"cost"` // US dollars more than a cache read would have been
}

// A Ledger is safe for concurrent use, also by several processes.
type Ledger struct {
	db  *sql.DB
	log *slog.Logger

	writing sync.Mutex // held for a whole flush, and before mu
	spare   []Attempt  // the last batch's memory; guarded by writing

	mu      sync.Mutex
	queue   []Attempt
	dropped int
	timer   *time.Timer // not nil while a flush is due
	closed  bool
}

// Open opens the ledger at path, creating it if need be. A nil log discards.
func Open(path string, log *slog.Logger) (*Ledger, error) {
	db, err := store.Open(path, []string{schema})
	if err != nil {
		return nil, fmt.Errorf("opening the ledger: %w", err)
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Ledger{db: db, log: log}, nil
}

// Record queues an attempt. It never waits for the disk.
func (l *Ledger) Record(a Attempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) >= maxQueued {
		l.dropped++
		return
	}
	l.queue = append(l.queue, a)
	l.schedule()
}

// schedule makes sure that a flush is due. The caller holds mu.
func (l *Ledger) schedule() {
	if l.timer != nil || l.closed {
		return
	}
	l.timer = time.AfterFunc(flushDelay, func() {
		if err := l.Flush(); err != nil {
			l.log.Error("the ledger could not be written, and will be tried again", "error", err)
		}
	})
}

// Flush writes what is queued. What it fails to write stays queued.
func (l *Ledger) Flush() error {
	l.writing.Lock()
	defer l.writing.Unlock()

	l.mu.Lock()
	batch, dropped := l.queue, l.dropped
	l.queue, l.dropped, l.spare = l.spare, 0, nil
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	l.mu.Unlock()

	if dropped > 0 {
		l.log.Error("the ledger's queue was full, so attempts went unrecorded", "attempts", dropped)
	}
	if len(batch) == 0 {
		return nil
	}
	if err := l.write(batch); err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.queue = append(batch, l.queue...)
		l.schedule()
		return fmt.Errorf("writing the ledger: %w", err)
	}
	l.spare = batch[:0]
	return nil
}

// Close writes what is queued and closes the database.
func (l *Ledger) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	return errors.Join(l.Flush(), l.db.Close())
}
