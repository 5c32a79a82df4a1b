package gateway

import (
	"bytes"
	"io"
	"sync"

	"outrigger/internal/base/rawjson"
)

// A body is an encoded request. Its long strings are still those of the client's
// request, so it lets go of them once sent: the transport keeps a request, and
// with it the body, for as long as the reply lasts.
type body struct{ *rawjson.Writer }

// smallPrompt is the size, in tokens, up to which a body is simply copied. The
// transport sends one of that type in the same packet as the headers.
const smallPrompt = 2000

func newBody(tokens int) *body {
	return &body{&rawjson.Writer{Bytes: make([]byte, 0, min(tokens, smallPrompt)*5+512), Borrow: tokens > smallPrompt}}
}

func (b *body) open() io.ReadCloser {
	if b.Borrow {
		return &bodyReader{rest: b.Pieces()}
	}
	return io.NopCloser(bytes.NewReader(b.Bytes))
}

// release is called once the transport will not open the body again.
func (b *body) release() { b.Writer = nil }

type bodyReader struct {
	mu   sync.Mutex // Close may come from another goroutine than Read
	rest []string
}

func (r *bodyReader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.rest) > 0 && n < len(p) {
		copied := copy(p[n:], r.rest[0])
		if n, r.rest[0] = n+copied, r.rest[0][copied:]; r.rest[0] == "" {
			r.rest = r.rest[1:]
		}
	}
	if len(r.rest) == 0 {
		err = io.EOF
	}
	return n, err
}

func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rest = nil
	return nil
}
