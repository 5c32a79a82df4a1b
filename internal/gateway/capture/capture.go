// Package capture keeps what was sent to providers and what came back, for a user
// who has asked to see it. It is only ever in memory.
package capture

import (
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	longestBody = 1 << 20
	mostBytes   = 32 << 20
	overhead    = 256 // counted for each exchange, which bounds their number
)

// An Exchange is one attempt's bodies. Whoever adds it has masked its secrets.
type Exchange struct {
	Request        int64 // its id in the ledger
	Route          string
	Sent, Received string

	added time.Time
}

func (x *Exchange) size() int { return len(x.Sent) + len(x.Received) + overhead }

// A Log holds the latest exchanges. Its zero value is empty, and safe for
// concurrent use.
type Log struct {
	mu    sync.Mutex
	held  []Exchange // oldest first
	bytes int
}

// Add keeps x, and lets go of the oldest to make room.
func (l *Log) Add(x Exchange) {
	x.Sent, x.Received, x.added = shorten(x.Sent), shorten(x.Received), time.Now().Round(0) // it ages while a laptop sleeps
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held, l.bytes = append(l.held, x), l.bytes+x.size()
	l.dropWhile(func(*Exchange) bool { return l.bytes > mostBytes })
}

// Expire lets go of what is at least that old.
func (l *Log) Expire(age time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dropWhile(func(x *Exchange) bool { return time.Since(x.added) >= age })
}

func (l *Log) dropWhile(unwanted func(*Exchange) bool) {
	n := 0
	for ; n < len(l.held) && unwanted(&l.held[n]); n++ {
		l.bytes -= l.held[n].size()
	}
	clear(l.held[:n])
	l.held = l.held[n:]
}

// Of returns the exchanges of a request, in order.
func (l *Log) Of(request int64) []Exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.held), func(x Exchange) bool { return x.Request != request })
}

// Requests returns the ids of the requests that have an exchange.
func (l *Log) Requests() map[int64]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids := map[int64]bool{}
	for _, x := range l.held {
		ids[x.Request] = true
	}
	return ids
}

// shorten keeps both ends, since the newest messages of a prompt are its last.
func shorten(text string) string {
	if len(text) <= longestBody {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:longestBody/2]+"\n[…]\n"+text[len(text)-longestBody/2:], "")
}
