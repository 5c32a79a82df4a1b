package gateway

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// A Side is the largest prompt of one side channel: the calls without tools, such as
// titles and summaries, that ask for one model. It is reported, and never enforced.
type Side struct {
	Model  string `json:"model"`
	Tokens int    `json:"tokens"`
	Window int    `json:"window,omitzero"` // of the route that answered
}

// Sides holds the worst of each channel since the server started.
type Sides struct {
	mu    sync.Mutex
	worst map[string]Side
}

func (s *Sides) note(model string, tokens, window int) {
	const mostChannels = 64
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.worst == nil {
		s.worst = map[string]Side{}
	}
	if worst, known := s.worst[model]; tokens > worst.Tokens && (known || len(s.worst) < mostChannels) {
		s.worst[model] = Side{model, tokens, window}
	}
}

// All returns each channel's worst, the largest first.
func (s *Sides) All() []Side {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.worst), func(a, b Side) int { return cmp.Or(b.Tokens-a.Tokens, cmp.Compare(a.Model, b.Model)) })
}
