package aside

import (
	"context"
	"errors"
	"sync"

	"outrigger/internal/base/llm"
)

// ErrBudget means that a call was not made, since it could have passed a cap.
var ErrBudget = errors.New("the token budget is spent")

// Spent is what some calls took.
type Spent struct {
	Calls   int     `json:"calls"`
	Input   int     `json:"input_tokens"`
	Output  int     `json:"output_tokens"`
	Cached  int     `json:"cache_read_tokens,omitzero"`
	Dollars float64 `json:"dollars,omitzero"` // as far as providers report it
}

// Tokens returns the input and the output together.
func (s Spent) Tokens() int { return s.Input + s.Output }

// A Meter counts calls, and holds them to a budget. It is safe for concurrent use.
type Meter struct {
	Budget int // tokens; zero is no cap

	mu    sync.Mutex
	spent Spent
	held  int           // for the calls under way
	freed chan struct{} // closes when one of those ends
}

// Spent returns the total so far.
func (m *Meter) Spent() Spent {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spent
}

// Around returns complete under the meter. Only a reply that is longer than most can pass
// the budget.
func (m *Meter) Around(complete llm.Func) llm.Func {
	return func(ctx context.Context, req *llm.Request, emit llm.Emit) error {
		const usualReply = 500
		need := req.Tokens() + usualReply
		if err := m.hold(ctx, need); err != nil {
			return err
		}
		var usage llm.Usage
		err := complete(ctx, req, func(e llm.Event) error {
			if e.Usage != nil { // a reply that breaks off leaves the estimate that it began with
				usage = *e.Usage
			}
			return emit(e)
		})
		m.settle(need, usage)
		return err
	}
}

// hold waits while only the calls under way stand between a call and the budget.
func (m *Meter) hold(ctx context.Context, need int) error {
	for {
		m.mu.Lock()
		left := m.Budget - m.spent.Tokens()
		if m.Budget == 0 || need <= left-m.held {
			m.held += need
			m.mu.Unlock()
			return nil
		}
		if m.freed == nil {
			m.freed = make(chan struct{})
		}
		freed := m.freed
		m.mu.Unlock()
		if need > left {
			return ErrBudget
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *Meter) settle(held int, u llm.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.spent
	*s = Spent{s.Calls + 1, s.Input + u.Input, s.Output + u.Output, s.Cached + u.CacheRead, s.Dollars + u.Cost}
	if m.held -= held; m.freed != nil {
		close(m.freed)
		m.freed = nil
	}
}
