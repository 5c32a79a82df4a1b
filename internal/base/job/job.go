// Package job runs work that outlasts the request that began it, and keeps its audit trail.
//
// One process owns the registry. Work that was live when that process ended is never run
// again: it is recorded as interrupted, unless it holds a ticket to take up.
package job

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// A State is where a job stands.
type State string

// The states. All but the first are final.
const (
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Killed      State = "killed"
	Interrupted State = "interrupted"
)

// A Job is the record of one piece of work.
type Job struct {
	ID           string    `json:"id"`
	Kind         string    `json:"kind"`
	Title        string    `json:"title"`
	Folder       string    `json:"folder,omitempty"`
	Conversation string    `json:"conversation,omitempty"` // which is told when it ends
	State        State     `json:"state"`
	Started      time.Time `json:"started"`
	Ended        time.Time `json:"ended,omitzero"`
	Result       string    `json:"result,omitempty"`
	Problem      string    `json:"problem,omitempty"`
	Ticket       string    `json:"-"`
}

// Work does a job, and returns its result. It must soon return once the context ends.
type Work func(context.Context, *Handle) (result string, err error)

// Options are what a [Registry] needs from its owner.
type Options struct {
	Path string
	// Resume gives, by kind, the work that takes up a job from its ticket.
	Resume map[string]Work
	// Ended hears of each job that ends, unless it was killed or collected. It must not use the registry.
	Ended func(Job)
	Scrub func(string) string // applied to all that is stored, but for tickets
}

// A Registry is safe for concurrent use.
type Registry struct {
	Options
	db      *sql.DB
	life    context.Context
	end     context.CancelCauseFunc
	working sync.WaitGroup

	mu   sync.Mutex
	live map[string]*Handle
}

var (
	errKilled   = errors.New("it was killed")
	errStopping = errors.New("the server stopped while it ran")
)

// Open opens the registry, and settles the jobs that its last owner left running.
func Open(o Options) (*Registry, error) {
	db, err := open(o.Path)
	if err != nil {
		return nil, err
	}
	r := &Registry{Options: o, db: db, live: map[string]*Handle{}}
	r.life, r.end = context.WithCancelCause(context.Background())
	left, err := r.query(r.life, `WHERE state = ?`, Running)
	for _, j := range left {
		if work := o.Resume[j.Kind]; work != nil && j.Ticket != "" {
			r.launch(j, work)
			continue
		}
		j.State, j.Problem = Interrupted, errStopping.Error()
		err = errors.Join(err, r.finish(j))
		r.Ended(j)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Stop interrupts the live jobs, and waits for them. The trail can still be read.
func (r *Registry) Stop() error {
	r.mu.Lock()
	r.end(errStopping)
	r.mu.Unlock()
	r.working.Wait()
	return nil
}

// Close stops the registry, and closes its store.
func (r *Registry) Close() error { return errors.Join(r.Stop(), r.db.Close()) }

// Start records a job, of which it needs the kind and title, and begins its work.
func (r *Registry) Start(j Job, work Work) (Job, error) {
	j.ID, j.State, j.Started = j.Kind+"-"+strings.ToLower(rand.Text()[:8]), Running, time.Now().Truncate(time.Millisecond)
	j.Title = fmt.Sprintf("%.200s", strings.Join(strings.Fields(r.Scrub(j.Title)), " "))
	if err := r.insert(j); err != nil {
		return j, fmt.Errorf("recording the job: %w", err)
	}
	r.launch(j, work)
	return j, nil
}

func (r *Registry) launch(j Job, work Work) {
	ctx, cancel := context.WithCancelCause(r.life)
	h := &Handle{Job: j, registry: r, cancel: cancel, news: make(chan struct{})}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return // the next owner settles it
	}
	r.live[j.ID] = h
	r.working.Go(func() {
		defer cancel(nil)
		result, err := work(ctx, h)
		r.settle(h, result, err, context.Cause(ctx))
	})
}

func (r *Registry) settle(h *Handle, result string, err, cause error) {
	j := h.Job
	switch j.Result = result; {
	case err == nil:
		j.State = Done
	case errors.Is(cause, errKilled):
		j.State = Killed
	case cause == nil:
		j.State, j.Problem = Failed, err.Error()
	case j.Ticket == "" || r.Resume[j.Kind] == nil:
		j.State, j.Problem = Interrupted, cause.Error()
	}
	var unsaved error
	if j.State != Running {
		unsaved = r.finish(j)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if h.over, h.unsaved = true, unsaved; unsaved == nil {
		delete(r.live, j.ID)
	}
	if j.State != Running && j.State != Killed && h.collectors == 0 {
		r.Ended(j)
	}
	close(h.news)
}

// Live returns how many jobs are running.
func (r *Registry) Live() (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, h := range r.live {
		if !h.over {
			n++
		}
	}
	return n
}

// Kill ends a job and waits for that. One that has ended stays as it is.
func (r *Registry) Kill(ctx context.Context, id string) (Job, error) {
	r.mu.Lock()
	if h := r.live[id]; h != nil {
		h.cancel(errKilled)
	}
	r.mu.Unlock()
	return r.Wait(ctx, id)
}

// Wait returns a job once it has ended.
func (r *Registry) Wait(ctx context.Context, id string) (Job, error) {
	for {
		news, err := r.news(id)
		if err != nil {
			return Job{}, err
		} else if news == nil {
			return r.Get(ctx, id)
		}
		select {
		case <-news:
		case <-ctx.Done():
			return Job{}, ctx.Err()
		}
	}
}

// Collect returns a job once it has ended, or after so long as it then is.
func (r *Registry) Collect(ctx context.Context, id string, patience time.Duration) (Job, error) {
	count := func(n int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if h := r.live[id]; h != nil {
			h.collectors += n
		}
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	count(+1)
	j, err := r.Wait(limited, id)
	if count(-1); limited.Err() != nil {
		return r.Get(ctx, id)
	}
	return j, err
}

// news returns a channel that closes when a job next writes or ends, or nil if it has ended.
func (r *Registry) news(id string) (<-chan struct{}, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch h := r.live[id]; {
	case h == nil:
		return nil, nil
	case h.over:
		return nil, fmt.Errorf("the job %s has ended, but that could not be recorded: %w", id, h.unsaved)
	default:
		return h.news, nil
	}
}
