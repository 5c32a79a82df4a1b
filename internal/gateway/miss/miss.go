// Package miss says why a provider did not read a prompt from its cache. It compares
// each request's shape with that of the one before it, and keeps only hashes.
package miss

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/recent"
)

const (
	// granularity is how far a cache's end may move without anything being wrong.
	granularity = 1024
	// shortestLife is that of the caches that last least.
	shortestLife = 5 * time.Minute
	// generation is how many conversations are sure to be remembered.
	generation = 512
)

// A Shape is the fingerprint of one request.
type Shape struct {
	Route, Key string
	Rewrite    string // why we changed what had been sent, if we did

	betas    string
	system   uint64
	tools    []tool
	messages []uint64 // each covers those before it too
}

type tool struct {
	name string
	sum  uint64
}

// ShapeOf fingerprints a request as it is sent. Where its cache marks stand is no part of that.
func ShapeOf(req *llm.Request) Shape {
	s := Shape{betas: strings.Clone(req.Betas), tools: make([]tool, len(req.Tools)), messages: make([]uint64, 0, len(req.Messages))}
	for i := range req.Tools {
		t := &req.Tools[i]
		s.tools[i] = tool{strings.Clone(t.Name), xxhash.Sum64String(string(t.Description))*31 + xxhash.Sum64String(string(t.Schema))}
	}
	var sum uint64
	for i := range req.Messages {
		if m := &req.Messages[i]; m.Role == llm.System && len(s.messages) == 0 {
			s.system = fold(s.system, m.Parts)
		} else {
			sum = fold(sum, m.Parts)
			s.messages = append(s.messages, sum)
		}
	}
	return s
}

func fold(sum uint64, parts []llm.Part) uint64 {
	for i := range parts {
		sum = fold(sum*31+xxhash.Sum64String(string(parts[i].Text)), parts[i].Parts)
	}
	return sum
}

// A last is a conversation's latest answered request. Of its messages, only the hash
// of all but the final one is kept, since that one may be added to.
type last struct {
	Shape
	count  int
	prefix uint64
	at     time.Time
	input  int
}

// A Tracker is safe for concurrent use. Its zero value is ready.
type Tracker struct {
	mu      sync.Mutex
	lasts   recent.Map[string, *last] // by conversation
	caching map[string]bool           // the routes that have been seen to report a cache
}

// Betas returns those asked for, and those that the conversation's last answered request
// had on that route: dropping one would lose the cache, as adding it did.
func (t *Tracker) Betas(conversation, route, asked string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	l, _ := t.lasts.Get(conversation)
	if l == nil || l.Route != route || l.betas == "" || l.betas == asked {
		return asked
	}
	all := strings.Split(l.betas, ",")
	for beta := range strings.SplitSeq(asked, ",") {
		if beta != "" && !slices.Contains(all, beta) {
			all = append(all, beta)
		}
	}
	return strings.Join(all, ",")
}

// Refused lets a conversation's betas go, since a client sheds them to be accepted.
func (t *Tracker) Refused(conversation string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l, known := t.lasts.Get(conversation); known {
		l.betas = ""
	}
}

// Unreported is the cause where a route has never said what it cached. It has no tokens.
const Unreported = "unreported"

// Answered takes in a request that began at a time, and returns how many tokens of the
// one before it were paid for again, and why.
func (t *Tracker) Answered(conversation string, s Shape, began time.Time, u llm.Usage) (tokens int, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, _ := t.lasts.Get(conversation)
	now := &last{Shape: s, at: time.Now().Round(0), input: u.Input}
	if now.messages, now.count = nil, len(s.messages)-1; now.count > 0 {
		now.prefix = s.messages[now.count-1]
	}
	t.lasts.Put(strings.Clone(conversation), now, 1.0/generation)
	if u.CacheRead+u.CacheWrite > 0 && !t.caching[s.Route] {
		if t.caching == nil {
			t.caching = map[string]bool{}
		}
		t.caching[s.Route] = true
	}
	if before == nil || u.Estimated {
		return 0, ""
	}
	switch tokens = min(before.input, u.Input) - u.CacheRead; {
	case tokens <= granularity:
		return 0, ""
	case !t.caching[s.Route]:
		return 0, Unreported
	}
	return tokens, before.change(s, began)
}

// change names the first thing that differs, in the order in which a cache is looked up.
func (l *last) change(s Shape, began time.Time) string {
	switch {
	case l.Route != s.Route:
		return "model"
	case l.Key != s.Key:
		return "key"
	case l.betas != s.betas:
		return "betas"
	case !slices.Equal(l.tools, s.tools):
		return "tools" + changedTool(l.tools, s.tools)
	case l.system != s.system:
		return "system"
	case s.Rewrite != "" && began.Sub(l.at) <= time.Hour:
		return "trimmed: " + s.Rewrite
	case s.Rewrite == "" && l.count > 0 && (l.count > len(s.messages) || s.messages[l.count-1] != l.prefix):
		return "history"
	case began.Sub(l.at) > shortestLife:
		return "expired"
	}
	return "provider"
}

// changedTool names a tool that was added, changed or removed; none if they only moved.
func changedTool(before, after []tool) string {
	for _, pair := range [][2][]tool{{after, before}, {before, after}} {
		for _, t := range pair[0] {
			if !slices.Contains(pair[1], t) {
				return ": " + t.name[:min(len(t.name), 64)]
			}
		}
	}
	return ""
}
