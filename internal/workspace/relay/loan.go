package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Loans are the tools that a host lends to a conversation that we run for it. The host
// runs them itself, and asks for each call with [Loans.Next]. The zero value has none.
type Loans struct {
	mu      sync.Mutex
	byRun   map[string]*loan
	waiting map[string]chan Result // by call
}

type loan struct {
	tools []Tool
	calls chan Errand
	over  chan struct{}
}

// An Errand is a call for the lender to make.
type Errand struct {
	ID    string         `json:"id"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input,omitzero"`
}

var errNoLoan = errors.New("dsh's tools can be called only during a turn that was begun in dsh")

// Lend puts tools in place of a run's earlier ones. None ends the loan.
func (l *Loans) Lend(run string, tools []Tool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byRun == nil {
		l.byRun, l.waiting = map[string]*loan{}, map[string]chan Result{}
	}
	if earlier := l.byRun[run]; earlier != nil {
		close(earlier.over)
		delete(l.byRun, run)
	}
	if len(tools) > 0 {
		l.byRun[run] = &loan{tools, make(chan Errand), make(chan struct{})}
	}
}

func (l *Loans) of(run string) *loan {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byRun[run]
}

// Tools returns those that are lent to a run.
func (l *Loans) Tools(run string) []Tool {
	if lent := l.of(run); lent != nil {
		return lent.tools
	}
	return nil
}

// Next waits for a call. If the lender stops waiting, the loan ends.
func (l *Loans) Next(ctx context.Context, run string) (Errand, error) {
	lent := l.of(run)
	if lent == nil {
		return Errand{}, errNoLoan
	}
	select {
	case errand := <-lent.calls:
		return errand, nil
	case <-lent.over:
	case <-ctx.Done():
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.byRun[run] == lent {
			close(lent.over)
			delete(l.byRun, run)
		}
	}
	return Errand{}, errNoLoan
}

// Answer gives an errand its result, if that is still awaited.
func (l *Loans) Answer(id string, r Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case l.waiting[id] <- r:
	default:
	}
}

// Call has the lender call a tool. It may call only what was lent.
func (l *Loans) Call(ctx context.Context, run, name string, input jsontext.Value) (Result, error) {
	lent := l.of(run)
	if lent == nil {
		return Result{}, errNoLoan
	} else if !slices.ContainsFunc(lent.tools, func(t Tool) bool { return t.Name == name }) {
		return Result{}, fmt.Errorf("no plugin of dsh's has the tool %q", name)
	}
	errand, answer := Errand{rand.Text(), name, input}, make(chan Result, 1)
	l.mu.Lock()
	l.waiting[errand.ID] = answer
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.waiting, errand.ID)
	}()
	for calls := lent.calls; ; calls = nil {
		select {
		case calls <- errand:
		case r := <-answer:
			return r, nil
		case <-lent.over:
			return Result{}, errNoLoan
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
	}
}
