package peer

import (
	"io"
	"strings"
	"sync"
	"unicode"

	"outrigger/internal/base/secret"
)

const (
	keptBytes  = 16 << 10
	shownLines = 8
	shownWidth = 300
)

// A tail keeps the end of what a program printed outside its protocol.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[max(len(t.text)-keptBytes, 0):]
	return len(text), nil
}

// String returns the last lines, fit for a terminal and without credentials.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(secret.Redact(string(t.text), "[redacted]"), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(len(lines)-shownLines, 0):]
	for i, line := range lines {
		line = strings.Join(strings.FieldsFunc(line, unicode.IsControl), " ")
		lines[i] = "  " + strings.ToValidUTF8(line[:min(len(line), shownWidth)], "?")
	}
	return strings.Join(lines, "\n")
}

// Log takes what should be shown if the program then fails.
func (p *Peer) Log() io.Writer { return &p.said }
