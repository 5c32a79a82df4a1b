package gateway

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"outrigger/internal/base/rawjson"
)

// A body is an encoded request. The transport may still be reading it after the
// response has come, so its buffer is reused only once every reader has closed.
type body struct {
	rawjson.Writer
	users atomic.Int32
}

// smallBody is the size up to which a body is simply left to the collector.
// The transport sends one that it recognises in one packet with the headers.
const smallBody = 16 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func newBody(tokens int) *body {
	b := new(body)
	size := tokens*5 + 512
	if size > smallBody {
		b.Bytes = (*buffers.Get().(*[]byte))[:0]
	}
	b.Bytes = slices.Grow(b.Bytes, size)
	b.users.Store(1)
	return b
}

func (b *body) pooled() bool { return cap(b.Bytes) > smallBody }

func (b *body) open() io.ReadCloser {
	if !b.pooled() {
		return io.NopCloser(bytes.NewReader(b.Bytes))
	}
	b.users.Add(1)
	return &bodyReader{body: b, rest: b.Bytes}
}

func (b *body) release() {
	if b.users.Add(-1) == 0 && b.pooled() {
		buffer := b.Bytes
		b.Bytes = nil
		buffers.Put(&buffer)
	}
}

type bodyReader struct {
	mu   sync.Mutex // Close may come from another goroutine than Read
	body *body      // nil once closed
	rest []byte
}

func (r *bodyReader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n = copy(p, r.rest)
	if r.rest = r.rest[n:]; len(r.rest) == 0 {
		err = io.EOF
	}
	return n, err
}

func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.body != nil {
		r.body.release()
		r.body, r.rest = nil, nil
	}
	return nil
}
