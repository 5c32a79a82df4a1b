package process

import (
	"fmt"
	"strings"
	"sync"
)

// An Excerpt is a writer that keeps the beginning and the end of a program's output, in so
// many bytes each. It is safe for concurrent use.
type Excerpt struct {
	Head, Tail int

	mu         sync.Mutex
	head, tail []byte
	written    int
}

func (e *Excerpt) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	room := min(e.Head-len(e.head), len(p))
	e.head, e.tail, e.written = append(e.head, p[:room]...), append(e.tail, p[room:]...), e.written+len(p)
	if len(e.tail) > 2*e.Tail {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-e.Tail:]...)
	}
	return len(p), nil
}

// String returns what was kept, as valid text, and says how much was not.
func (e *Excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	tail, gap := e.tail[max(0, len(e.tail)-e.Tail):], ""
	if lost := e.written - len(e.head) - len(tail); lost > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", lost)
	}
	return strings.ToValidUTF8(string(e.head)+gap+string(tail), "\uFFFD")
}
