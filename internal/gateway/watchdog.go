package gateway

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"outrigger/internal/gateway/wire"
)

// limits are how long a provider may keep us waiting.
type limits struct {
	first     time.Duration // for its first output, whatever else it sends
	stall     time.Duration // for any byte after that
	reasoning time.Duration // for output, while it sends keep-alives or has said that it is reasoning
}

// A watchdog cancels an attempt whose provider has gone silent. Time spent
// writing to a slow client does not count. Its methods belong to the attempt's
// goroutine; they only move a deadline, which one timer checks.
type watchdog struct {
	limits
	began    time.Time
	deadline atomic.Int64 // since began

	speaking bool          // there has been output
	thinking bool          // the provider's last word was that it is at work
	fresh    bool          // there has been either since the last read
	progress time.Duration // when

	cancel context.CancelCauseFunc
	mu     sync.Mutex
	timer  *time.Timer // nil once stopped
}

func newWatchdog(l limits, cancel context.CancelCauseFunc) *watchdog {
	w := &watchdog{limits: l, began: time.Now(), cancel: cancel}
	w.deadline.Store(int64(l.first))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(w.tick(), w.check)
	return w
}

// tick is the least by which a deadline is ever set ahead.
func (w *watchdog) tick() time.Duration { return min(w.first, w.stall, w.reasoning) }

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if left := time.Duration(w.deadline.Load()) - w.elapsed(); left <= 0 {
		w.cancel(wire.ErrStalled)
	} else if w.timer != nil {
		w.timer.Reset(min(left, w.tick()))
	}
}

func (w *watchdog) elapsed() time.Duration { return time.Since(w.began) }

func (w *watchdog) output() { w.speaking, w.thinking, w.fresh = true, false, true }

func (w *watchdog) working() { w.thinking, w.fresh = true, true }

func (w *watchdog) pause() { w.deadline.Store(math.MaxInt64) }

func (w *watchdog) resume() {
	now := w.elapsed()
	if w.fresh {
		w.progress, w.fresh = now, false
	}
	deadline := w.first
	switch {
	case w.thinking:
		deadline = w.progress + w.reasoning
	case w.speaking:
		deadline = min(now+w.stall, w.progress+max(w.reasoning, w.stall))
	}
	w.deadline.Store(int64(deadline))
}

func (w *watchdog) expireIn(d time.Duration) {
	w.deadline.Store(int64(w.elapsed() + d))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Reset(d)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.timer = nil
}
