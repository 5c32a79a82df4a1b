package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"outrigger/internal/base/vault"
)

const (
	// searchPatience is how long after its start a search waits for a server that has never run.
	searchPatience = 2 * time.Second
	longestRest    = time.Minute
	// steady is how long a server must last for its earlier failures to be forgotten.
	steady      = time.Minute
	longestIdle = time.Hour
	reviewEvery = time.Second
)

// Options are fixed for the life of a [Pool].
type Options struct {
	Home    string
	Version string
	Scratch string // holds the working folders of the servers that run in no project
	Client  *http.Client
	Vault   *vault.Vault
	Barred  func() []string   // the variables that hold providers' keys
	Wanted  func(Server) bool // whether it is still configured, and trusted
}

// A Pool holds the connections. It is safe for concurrent use.
type Pool struct {
	Options
	ctx     context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	links  map[string]*link  // the latest of each server, by key
	logins map[string]*login // likewise
}

// A link is one attempt to connect, and what came of it.
type link struct {
	began time.Time
	end   context.CancelFunc
	ready chan struct{} // closed once there is a connection, or has been a failure

	// These are guarded by the pool's lock.
	*connection           // nil while it starts, and once it has ended
	err         error     // why it ended
	failures    int       // in a row
	retry       time.Time // when another attempt may be made
	calls       int       // under way
	used        time.Time
}

// NewPool returns a pool that has started nothing.
func NewPool(o Options) *Pool {
	p := &Pool{Options: o, links: map[string]*link{}, logins: map[string]*login{}}
	p.ctx, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends every server.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.running.Wait()
	return nil
}

// link returns the server's, and starts it unless it is running or resting after a failure.
func (p *Pool) link(s Server, env []string) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := s.key()
	last := p.links[key]
	if last != nil && (last.err == nil || time.Now().Before(last.retry)) {
		last.used = time.Now()
		return last
	}
	ctx, end := context.WithCancel(p.ctx)
	l := &link{began: time.Now(), used: time.Now(), end: end, ready: make(chan struct{})}
	if p.links[key] = l; last != nil {
		l.failures = last.failures
	}
	if l.err = ctx.Err(); l.err != nil {
		close(l.ready)
		return l
	}
	p.running.Go(func() { p.keep(ctx, s, env, l) })
	return l
}

var errStopped = errors.New("it was stopped")

// keep connects, and stays until the server has ended.
func (p *Pool) keep(ctx context.Context, s Server, env []string, l *link) {
	defer l.end()
	c, err := p.connect(ctx, s, env)
	if err == nil {
		defer c.close()
		p.mu.Lock()
		l.connection = c
		p.mu.Unlock()
		close(l.ready)
		err = p.watch(ctx, s, l, c)
	} else {
		defer close(l.ready)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.connection != nil && time.Since(l.began) > steady {
		l.failures = 0
	}
	if l.connection, l.err = nil, err; !errors.Is(err, errStopped) {
		l.retry = time.Now().Add(min(time.Second<<min(l.failures, 6), longestRest))
		l.failures++
	}
}

func (p *Pool) watch(ctx context.Context, s Server, l *link, c *connection) error {
	for tick := time.Tick(reviewEvery); ; {
		select {
		case <-ctx.Done():
			return errStopped
		case <-c.ended:
			return c.explain(errEnded)
		case <-c.changed:
			if err := c.list(ctx); err != nil {
				return c.explain(err)
			}
		case <-tick:
			p.mu.Lock()
			idle := l.calls == 0 && time.Since(l.used) > longestIdle
			p.mu.Unlock()
			if idle || !p.Wanted(s) {
				return errStopped
			}
		}
	}
}

// use calls do with the server's connection, once there is one.
func (p *Pool) use(ctx context.Context, s Server, env []string, do func(*connection) error) error {
	l := p.link(s, env)
	select {
	case <-l.ready:
	case <-ctx.Done():
		return fmt.Errorf("the MCP server %s is still starting: %w", s.Name, ctx.Err())
	}
	p.mu.Lock()
	c, err, rest := l.connection, l.err, time.Until(l.retry)
	l.calls++
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		l.calls, l.used = l.calls-1, time.Now()
	}()
	if c == nil {
		return fmt.Errorf("the MCP server %s is not running, and can be tried again in %v: %w", s.Name, max(rest, 0).Round(time.Second), err)
	}
	return do(c)
}

// Restart starts a server afresh, whatever became of it before, and waits for its tools.
func (p *Pool) Restart(ctx context.Context, s Server, env []string) Status {
	p.mu.Lock()
	if l := p.links[s.key()]; l != nil {
		l.end()
		delete(p.links, s.key())
	}
	p.mu.Unlock()
	select {
	case <-p.link(s, env).ready:
	case <-ctx.Done():
	}
	return p.Status(s)
}

// A State is what a server is doing.
type State string

// The states.
const (
	Idle     State = "idle" // it starts when it is needed
	Starting State = "starting"
	Running  State = "running"
	Failed   State = "failed"
)

// A Status is what is known of a server.
type Status struct {
	State   State  `json:"state"`
	Problem string `json:"problem,omitempty"`
	Tools   []Tool `json:"tools"`
	Known   bool   `json:"-"` // it has listed its tools at some time
}

// Status starts nothing.
func (p *Pool) Status(s Server) Status {
	status := Status{State: Idle}
	status.Tools, status.Known = s.Offered(p.Home)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch l := p.links[s.key()]; {
	case l == nil || errors.Is(l.err, errStopped):
	case l.err != nil:
		status.State, status.Problem = Failed, l.err.Error()
	case l.connection == nil:
		status.State = Starting
	default:
		status.State = Running
	}
	return status
}

// Survey returns the status of each server. It starts only those whose tools are not known,
// all at once, and waits for none that has already had its moment.
func (p *Pool) Survey(ctx context.Context, servers []Server, env []string) []Status {
	all := make([]Status, len(servers))
	var group sync.WaitGroup
	for i, s := range servers {
		group.Go(func() {
			if all[i] = p.Status(s); all[i].Known {
				return
			}
			l := p.link(s, env)
			patience := searchPatience - time.Since(l.began)
			if all[i].State == Failed {
				patience = 0
			}
			select {
			case <-l.ready:
				all[i] = p.Status(s)
			case <-time.After(patience):
				if all[i].State != Failed {
					all[i].State = Starting
				}
			case <-ctx.Done():
			}
		})
	}
	group.Wait()
	return all
}
