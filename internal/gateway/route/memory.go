package route

import (
	"strings"
	"time"
)

const (
	// warmFor is how long a provider is assumed to keep a conversation's prompt cached.
	warmFor = 10 * time.Minute
	// generation is how many conversations are sure to be remembered.
	generation = 4096
	// maxConversation is how much of a conversation's id is used.
	maxConversation = 200
)

// A memory is how a conversation was last answered under one model name. A title
// asked of "auto-fast" therefore does not move the conversation itself.
type memory struct {
	conversation string // shares no memory with a request
	model        string
	record       *record
	index        int // of the record in the lineup, unless that has changed
	key          string
	at           time.Time
	estimate     int     // the size of the last prompt, as it was estimated
	scale        float64 // real tokens for each estimated one; zero if unknown
	unsealed     bool    // the route refused a signature in the history
}

type memoryID struct{ conversation, model string }

// recall returns a conversation's memory, which is new if it has been forgotten.
func (r *Router) recall(conversation, model string) *memory {
	if conversation == "" {
		return &memory{}
	}
	conversation = conversation[:min(len(conversation), maxConversation)]
	m, known := r.memories.Get(memoryID{conversation, model})
	if !known {
		m = &memory{conversation: strings.Clone(conversation), model: model}
		r.memories.Put(memoryID{m.conversation, model}, m, 1.0/generation)
	}
	return m
}

// warm returns the candidate that holds the conversation's cache, if any does.
func (m *memory) warm(l *lineup, now time.Time) *candidate {
	if m.record == nil || now.Sub(m.at) > warmFor {
		return nil
	}
	if m.index < len(l.candidates) && l.candidates[m.index].record == m.record {
		return l.candidates[m.index]
	}
	for i, c := range l.candidates {
		if c.record == m.record {
			m.index = i
			return c
		}
	}
	return nil
}

// tokens corrects an estimate by what providers have counted before.
func (m *memory) tokens(estimate int) int {
	if m.scale == 0 {
		return estimate
	}
	return int(float64(estimate) * m.scale)
}

// calibrate learns from a provider's count. A short prompt is mostly the
// provider's own framing, and says little about a long one.
func (m *memory) calibrate(estimate, counted int) {
	const shortest, lowest, highest = 1000, 0.5, 2.5
	if estimate >= shortest && counted > 0 {
		m.scale = min(max(float64(counted)/float64(estimate), lowest), highest)
	}
}
