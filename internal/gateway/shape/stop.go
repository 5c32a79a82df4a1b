package shape

import (
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// A stopper ends an answer at a stop sequence, for a protocol that has none. The
// provider writes on, so that its usage still arrives, but nothing more is passed.
type stopper struct {
	emit      llm.Emit
	sequences []string
	held      []byte // what may be the start of one
	met       string
}

func (s *stopper) add(e llm.Event) error {
	switch {
	case s.met != "":
		return s.emit(llm.Event{Kind: llm.Reasoning}) // a sign of life
	case e.Kind != llm.TextDelta || e.Text == "":
		if e.Kind == llm.Call {
			if err := s.send(len(s.held)); err != nil {
				return err
			}
		}
		return s.emit(e)
	}
	s.held = append(s.held, e.Text.Plain()...)
	at, met := findTag(s.held, s.sequences...)
	err := s.send(at)
	if s.met = met; met != "" {
		s.held = nil
	}
	return err
}

func (s *stopper) send(n int) error {
	if n == 0 {
		return nil
	}
	text := rawjson.Quote(string(s.held[:n]))
	s.held = s.held[n:]
	return s.emit(llm.Event{Kind: llm.TextDelta, Text: text})
}
