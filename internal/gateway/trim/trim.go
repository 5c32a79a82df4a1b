// Package trim keeps a conversation's prompt small without spoiling its cache.
//
// A new result is shortened once, before any provider has seen it. What has been sent
// changes only if that repays the cache miss, if the cache is cold anyway, or if the
// request would not fit. Nothing that the user or the system said is ever changed, and
// every original is stored before its marker is sent.
package trim

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/tool"
	"outrigger/internal/gateway/recall"
)

const (
	// saveEvery is how stale the stored time of a conversation's last request may be.
	saveEvery = 5 * time.Minute
	// coldAfter is past the life of every published cache.
	coldAfter = time.Hour + saveEvery
	// These bound the threads in memory. One that goes is made again when needed.
	mostBytes, mostConversations = 48 << 20, 128
)

// A Trimmer is safe for concurrent use.
type Trimmer struct {
	store func() (*recall.Store, error)
	key   []byte

	mu            sync.Mutex
	conversations map[string]*conversation
	bytes         int
	expired       time.Time // when the store was last swept
}

// New returns a trimmer whose markers depend on key, so that a provider cannot test
// guesses at a hidden text against them.
func New(store func() (*recall.Store, error), key []byte) *Trimmer {
	return &Trimmer{store: store, key: key, conversations: map[string]*conversation{}}
}

// A record is what is stored of a conversation.
type record struct {
	Decisions decisions `json:"decisions"`
	Account   account   `json:"account"`
	At        time.Time `json:"at"` // of the last request that a provider accepted
	Route     string    `json:"route"`
	Turns     int       `json:"turns"`
}

type conversation struct {
	id    string
	used  time.Time // guarded by the trimmer's lock, as is bytes
	bytes int

	mu sync.Mutex
	record
	thread *thread // nil until the record has been read
	made   time.Time
	saved  time.Time
	last   seen
	asked  bool // the model has had turns hidden since the last request
}

// seen is what the context tool knows of the last request.
type seen struct {
	Route
	tools   []llm.Tool
	tokens  int // our estimate
	counted int // the provider's count; zero if it gave none
}

// A Route is what trimming needs to know of where a request is going.
type Route struct {
	Name   string
	Prices Prices
	Window int // zero if unknown
	Room   int // estimated tokens that the prompt must fit; zero if it does
}

// offered reports whether the request has our tool, under any host's prefix.
func offered(req *llm.Request) bool {
	return slices.ContainsFunc(req.Tools, func(t llm.Tool) bool { return strings.HasSuffix(t.Name, tool.Prefix+"recall") })
}

// Applies reports whether a request may be trimmed: only if the model has a way back.
func Applies(req *llm.Request, s *config.Settings) bool {
	return s.Features.Context && req.Person == "" && (offered(req) || req.Recall == llm.RecallAlways || req.Recall == llm.RecallLater && len(req.Tools) == 0)
}

func (tr *Trimmer) name(original string) string {
	mac := hmac.New(sha256.New, tr.key)
	_, _ = io.WriteString(mac, original) // it never fails
	return strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:10])
}

// locked runs f on a conversation, and on its thread as of req.
func (tr *Trimmer) locked(ctx context.Context, req *llm.Request, s *config.Settings, f func(*conversation, *thread) error) error {
	c := tr.conversation(req.Conversation)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.thread == nil {
		if err := tr.load(ctx, c); err != nil {
			return err
		}
	}
	// Making it again renews its originals in the store.
	if look := (style{s.Context.SkeletonReads}); c.thread == nil || c.thread.style != look || time.Since(c.made) > 12*time.Hour {
		c.thread, c.made = (&thread{style: look, name: tr.name}).under(c.Decisions), time.Now().Round(0)
	}
	if len(req.Tools) == 0 { // a title or a summary, whose history is its own
		return f(c, c.thread.under(c.Decisions).follow(req.Messages))
	}
	c.thread = c.thread.follow(req.Messages)
	tr.weigh(c, c.thread.memory())
	return f(c, c.thread)
}

// Size returns a request's estimated tokens once trimmed, and the least that they can be
// made. An [*llm.Error] means that it must not be sent at all.
func (tr *Trimmer) Size(ctx context.Context, req *llm.Request, s *config.Settings) (tokens, least int, err error) {
	err = tr.locked(ctx, req, s, func(_ *conversation, th *thread) error {
		tokens = req.Tokens() - llm.Tokens(th.originalBytes()-th.bytes())
		least = tokens - llm.Tokens(th.spare())
		if s.Features.LoopGuard && len(req.Tools) > 0 && th.stuck() != nil {
			return th.stuck()
		}
		return nil
	})
	return tokens, least, err
}

// Trimmed is a request as one route is to get it.
type Trimmed struct {
	Request *llm.Request
	Rewrite string     // why bytes that were sent before have changed; empty if none has
	Hidden  []llm.Text // the texts that were shortened
	// Accepted makes the decisions last. Until the provider has taken the request,
	// another route's cache may be the one that counts.
	Accepted func(context.Context) error
}

// The reasons for a rewrite.
const (
	Priced = "priced"
	Cold   = "cold"
	Fitted = "fitted"
	Asked  = "asked"
)

// For trims a request for one route. With an error, it must be sent as it is.
func (tr *Trimmer) For(ctx context.Context, req *llm.Request, s *config.Settings, to Route) (t Trimmed, err error) {
	err = tr.locked(ctx, req, s, func(c *conversation, th *thread) error {
		fixed := req.Tokens() - llm.Tokens(th.originalBytes()) // the tools and the framing
		next, cost := th, 0.0
		switch {
		case to.Room > 0 && fixed+llm.Tokens(th.bytes()) > to.Room:
			next, t.Rewrite = th.squeezed((to.Room-fixed)*llm.BytesPerToken), Fitted
		case !s.Context.ClearOld:
		case c.Route != to.Name || time.Since(c.At) > coldAfter:
			if idle := th.granting(th.wishes()); idle.bytes() < th.bytes() { // what pointed to it may be the larger
				next, t.Rewrite = idle, Cold
			}
		case c.Turns != th.turns(): // a request that is sent again must not change
			next, cost = th.priced(to.Prices, c.Account.risk())
			t.Rewrite = Priced
		}
		if next == th {
			t.Rewrite = map[bool]string{true: Asked}[c.asked]
		}
		tokens := fixed + llm.Tokens(next.bytes())
		if band := next.Band; c.Turns != th.turns() && len(req.Tools) > 0 {
			if s.Context.BudgetNotice {
				band = bandOf(tokens, to.Window)
			}
			next = next.noticing(band, s.Features.LoopGuard && next.rounds() >= warnAt)
		}
		trimmed := *req
		trimmed.Messages, t.Hidden = next.apply()
		t.Request, t.Accepted = &trimmed, func(context.Context) error { return nil }
		if len(req.Tools) > 0 {
			last := seen{Route: to, tools: req.Tools, tokens: tokens}
			t.Accepted = func(ctx context.Context) error { return tr.accept(ctx, c, next, next != th, cost, last) }
		}
		return tr.keep(ctx, next, s)
	})
	return t, err
}

func (tr *Trimmer) accept(ctx context.Context, c *conversation, th *thread, changed bool, cost float64, last seen) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if changed {
		if c.thread, c.Decisions = th, c.Decisions.with(th.decisions); !c.Decisions.equal(th.decisions) {
			c.thread = th.under(c.Decisions).follow(th.messages)
		}
	}
	changed = changed || c.Route != last.Name
	c.Account.Saved -= cost
	c.Account.add(th, last.Prices)
	c.At, c.Route, c.Turns, c.last, c.asked = time.Now().Round(0), last.Name, th.turns(), last, false
	if !changed && c.At.Sub(c.saved) < saveEvery {
		return nil
	}
	return tr.save(ctx, c)
}

// Counted notes how many tokens the provider counted in a conversation's last prompt.
func (tr *Trimmer) Counted(id string, tokens int) {
	c := tr.conversation(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last.counted = tokens
}

func (tr *Trimmer) load(ctx context.Context, c *conversation) error {
	store, err := tr.store()
	if err != nil {
		return err
	}
	data, err := store.Decisions(ctx, c.id)
	if err != nil || data == nil {
		return err
	}
	return json.Unmarshal(data, &c.record)
}

func (tr *Trimmer) save(ctx context.Context, c *conversation) error {
	store, err := tr.store()
	if err != nil {
		return err
	}
	data, err := json.Marshal(c.record)
	if err == nil {
		err = store.Decide(context.WithoutCancel(ctx), c.id, data)
	}
	if err == nil {
		c.saved = c.At
	}
	return err
}
