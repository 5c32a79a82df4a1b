package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"outrigger/internal/workspace/tree"
)

const (
	mostServers = 4
	longestIdle = 10 * time.Minute
	longestWork = 2 * time.Minute // after which a server counts as stuck
	rest        = time.Minute     // before a server that failed is started again
)

// A Pool runs servers on demand, and ends them when they are idle. Its zero value is ready.
type Pool struct {
	mu       sync.Mutex
	sessions map[place]*session
	closed   bool
	running  sync.WaitGroup
}

type place struct{ program, root string }

// A session is one server's life. Its goroutine owns all but the process's reports.
type session struct {
	*process
	open    []*document
	version int  // of the last text sent
	settled bool // the reports on that have been waited for
	stamps  map[string]tree.Stamp
	told    map[string]map[Spot]int // by listener

	jobs   chan job
	end    context.CancelFunc
	over   chan struct{} // closed when it takes no more jobs
	failed error         // why, once over
	used   time.Time     // under the pool's lock

	mourned atomic.Bool // an asker has been told that it failed
}

type job struct {
	*Question
	gone   <-chan struct{}
	answer chan Answer // unbuffered, so that news counts as told only if it was
}

// An Answer is what a server said.
type Answer struct {
	Spots   []Spot
	Busy    bool   // it did not answer within the asker's patience
	Refusal string // it would not answer this question
	Failure string // it could not run
	Known   bool   // an earlier question met this failure
}

// Ask puts a question to its server, which it starts if need be.
func (p *Pool) Ask(ctx context.Context, q Question) (Answer, error) {
	if len(q.Files) == 0 {
		return Answer{}, errors.New("the question names no file")
	}
	q.Files = q.Files[:min(len(q.Files), mostOpen)]
	ctx, cancel := context.WithTimeout(ctx, q.Patience)
	defer cancel()
	s, err := p.session(&q)
	if err != nil {
		return Answer{}, err
	}
	j := job{Question: &q, gone: ctx.Done(), answer: make(chan Answer)}
	for jobs := s.jobs; ; {
		select {
		case jobs <- j:
			jobs = nil
		case answer := <-j.answer:
			return answer, nil
		case <-ctx.Done():
			return Answer{Busy: true}, nil
		case <-s.over:
			if errors.Is(s.failed, context.Canceled) { // we ended it, and the next question starts another
				return Answer{Busy: true}, nil
			}
			return Answer{Failure: fmt.Sprintf("%s failed: %v", filepath.Base(q.Server.Program), s.failed), Known: s.mourned.Swap(true)}, nil
		}
	}
}

func (p *Pool) session(q *Question) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the server is stopping")
	}
	at := place{q.Server.Program, q.Root}
	if s := p.sessions[at]; s != nil {
		s.used = time.Now()
		return s, nil
	}
	if len(p.sessions) == mostServers {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(p.sessions)), func(a, b place) int { return p.sessions[a].used.Compare(p.sessions[b].used) })
		p.sessions[oldest].end()
		delete(p.sessions, oldest)
	}
	if p.sessions == nil {
		p.sessions = map[place]*session{}
	}
	ctx, end := context.WithCancel(context.Background())
	s := &session{told: map[string]map[Spot]int{}, jobs: make(chan job), end: end, over: make(chan struct{}), used: time.Now()}
	p.sessions[at] = s
	p.running.Go(func() {
		defer end()
		leave := func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.sessions[at] == s {
				delete(p.sessions, at)
			}
		}
		s.failed = s.live(ctx, q, leave)
		close(s.over)
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
		leave()
	})
	return s, nil
}

// live runs the server until it fails, is ended or is idle. An idle one leaves the pool
// at once, so that the next question starts another.
func (s *session) live(ctx context.Context, first *Question, leave func()) (err error) {
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	if s.process, err = launch(ctx, first); err != nil {
		return err
	}
	// Ending the process also frees a write that it does not read.
	stuck := time.AfterFunc(longestWork, func() { kill(fmt.Errorf("it did not answer within %v", longestWork)) })
	defer stuck.Stop()
	for err = s.initialize(ctx, first); err == nil; {
		stuck.Stop()
		select {
		case j := <-s.jobs:
			stuck.Reset(longestWork)
			err = s.work(ctx, j)
		case <-time.After(longestIdle):
			leave()
			s.end()
		case <-s.conn.DisconnectNotify():
			err = errors.New("it ended")
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	kill(nil)
	<-s.ended
	return s.explain(err)
}

// work returns an error only if the server is of no more use.
func (s *session) work(ctx context.Context, j job) error {
	err := s.sync(ctx, j.Question)
	if err != nil {
		return err
	}
	var answer Answer
	before := s.told[j.Listener]
	if j.Action == Diagnostics {
		answer.Spots, err = s.diagnose(ctx, j.Question)
		answer.Spots = s.news(j.Question, answer.Spots)
	} else {
		answer.Spots, err = s.locations(ctx, j.Question)
	}
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		answer.Refusal = refusal.Message
	} else if err != nil {
		return err
	}
	select {
	case j.answer <- answer:
	case <-j.gone:
		if j.Listener != "" {
			s.told[j.Listener] = before
		}
	}
	return nil
}

// Close ends every server, and waits for that.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	for _, s := range p.sessions {
		s.end()
	}
	p.mu.Unlock()
	p.running.Wait()
	return nil
}
