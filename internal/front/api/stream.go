package api

import (
	"net/http"
	"sync"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

const (
	// holdHeaders is how long the status waits for the first output, so that a
	// failure can still be a real one. Agents wait five minutes for headers.
	holdHeaders = 240 * time.Second
	// heartbeatEvery is how often a quiet stream is checked.
	heartbeatEvery = 10 * time.Second
	// flushAt bounds what is gathered between pauses.
	flushAt = 32 << 10
)

// A stream writes a reply to the client as it arrives.
type stream struct {
	w         http.ResponseWriter
	mediaType string
	responder wire.Streamer

	mu      sync.Mutex // against the heartbeat, until it is stopped
	out     *rawjson.Writer
	timer   *time.Timer // nil once stopped
	opened  bool        // the headers have been sent
	started bool        // and so has output
	active  bool        // something was sent since the last check
}

var writers = sync.Pool{New: func() any { return new(rawjson.Writer) }}

func newStream(w http.ResponseWriter, mediaType string, responder wire.Streamer) *stream {
	s := &stream{w: w, mediaType: mediaType, responder: responder, out: writers.Get().(*rawjson.Writer)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(holdHeaders, s.heartbeat)
	return s
}

// add is an [llm.Emit].
func (s *stream) add(e llm.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e.Kind {
	case llm.Pause:
		return s.flush()
	case llm.Start:
		s.started = true
		s.w.Header()[RouteHeader] = []string{e.Name}
		s.open()
		s.timer.Reset(heartbeatEvery)
	default:
	}
	if s.responder.Event(s.out, &e); len(s.out.Bytes) >= flushAt {
		return s.flush()
	}
	return nil
}

func (s *stream) open() {
	if !s.opened {
		s.opened = true
		s.w.Header()["Content-Type"] = []string{s.mediaType}
		s.w.Header()["Cache-Control"] = []string{"no-cache"}
		s.w.WriteHeader(http.StatusOK)
	}
}

func (s *stream) flush() error {
	if len(s.out.Bytes) == 0 {
		return nil
	}
	s.active = true
	_, err := s.w.Write(s.out.Bytes)
	if s.out.Bytes = s.out.Bytes[:0]; err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

func (s *stream) heartbeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		return
	}
	if !s.active {
		s.open()
		s.responder.Heartbeat(s.out)
		_ = s.flush() // if the client has gone, the request's context ends the work
	}
	s.active = false
	s.timer.Reset(heartbeatEvery)
}

func (s *stream) stopHeartbeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer.Stop()
	s.timer = nil
}

// close writes what is left. The server flushes it with the end of the response.
func (s *stream) close() {
	if len(s.out.Bytes) > 0 {
		_, _ = s.w.Write(s.out.Bytes) // a client that has gone cannot be told
	}
	if s.out.Bytes = s.out.Bytes[:0]; cap(s.out.Bytes) <= 4*flushAt {
		writers.Put(s.out)
	}
}
