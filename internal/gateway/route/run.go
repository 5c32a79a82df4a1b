package route

import (
	"context"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/catalog"
)

// A request works in rounds. In each it tries every option that is ready, once;
// between them it waits.
const (
	attendedRounds = 3 // whatever went wrong
	faultRounds    = 8 // for an agent's task, whose waits for rate limits are not counted

	firstPause   = 250 * time.Millisecond // between rounds, doubling
	longestRetry = 30 * time.Second

	// pollEvery is how often a waiting request looks for changes. Each looks on
	// its own beat, so a change does not wake them all at once.
	pollEvery = time.Second
)

// A request is one call of [Router.Run]. Its methods need the router's lock
// unless they say otherwise.
type request struct {
	*Router
	need     Need
	id       int64
	deadline time.Time // for waiting

	snapshot *catalog.Snapshot
	lineup   *lineup
	memory   *memory
	tokens   int  // the best guess at the prompt's size
	lenient  bool // nothing fits, so near misses count

	tried     []*past
	again     option    // to be tried next, if it has a candidate
	round     int       // how many have ended
	busy      bool      // this round has made an attempt
	probes    int       // made in this round
	retries   int       // rounds that ended in a pause after faults
	pausing   bool      // the last one did
	notBefore time.Time // a failing server's own Retry-After
	overflows int
	outgrown  int // windows up to this size have proved too small
	refusals  int // of the request as wrong
}

// Run answers a request: it chooses a route, calls try, and on failure cools that
// route and moves on or waits. It returns nil, the error of a client that has
// gone, or an [*llm.Error].
func (r *Router) Run(ctx context.Context, n Need, try Try) error {
	q := &request{Router: r, need: n, id: r.lastID.Add(1), deadline: clock().Add(n.Patience)}
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		relief := r.relief.Load()
		a, wake, refusal := q.next(r.catalog.Snapshot(ctx))
		if refusal != nil {
			r.offer(ctx, n, refusal)
			refusal.Message = r.providers.Scrub(refusal.Message)
			r.noteRefusal(n, refusal)
			return refusal
		}
		if a == nil {
			if err := q.wait(ctx, wake, relief); err != nil {
				return err
			}
		} else if done, err := q.run(ctx, a, try); done {
			return err
		}
	}
}

// next returns an attempt to make, or a time to wait for, or the reason to give
// up. It takes the lock.
func (q *request) next(snapshot *catalog.Snapshot) (a *attempt, wake time.Time, refusal *llm.Error) {
	_, err := q.together(func() { a, wake, refusal = q.decide(snapshot) })
	if err == nil {
		return a, wake, refusal
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if delete(q.waiting, q); a != nil { // the others may not know of it, or may: so it is not sent, and stays counted
		delete(q.sending, a)
		q.book(a, -a.reserve, a.reserve)
	}
	return nil, time.Time{}, apart(err)
}

func (q *request) decide(snapshot *catalog.Snapshot) (*attempt, time.Time, *llm.Error) {
	if snapshot != q.snapshot {
		l, err := q.Router.lineup(snapshot, q.need.Model)
		if err != nil {
			return nil, time.Time{}, err
		}
		q.snapshot, q.lineup, q.again = snapshot, l, option{}
	}
	if q.memory == nil {
		q.memory = q.recall(q.need.Conversation, q.lineup.name)
		q.tokens = q.memory.tokens(q.need.Tokens)
	}
	now := clock()
	var hope prospect
	if q.refusals < maxRefusals {
		var o option
		if o, hope = q.choose(now); o.candidate != nil {
			return q.begin(o, now), time.Time{}, nil
		}
	}
	wake := q.endRound(hope, now)
	if wake.IsZero() {
		return nil, wake, q.explain(hope, now)
	}
	q.waiting[q] = Waiter{Request: q.id, Model: q.lineup.name, Conversation: q.memory.conversation, Until: wake}
	return nil, wake, nil
}

// endRound returns when to start the next round, or the zero time if never.
func (q *request) endRound(hope prospect, now time.Time) (wake time.Time) {
	if q.busy && !q.need.Unattended && q.round+1 >= attendedRounds {
		return wake
	}
	deadline := q.deadline
	q.pausing = false
	if soon := now.Add(time.Minute); q.overflows+q.refusals > 0 && soon.Before(deadline) {
		deadline = soon // the fault is probably the request's, and the client should hear it
	}
	if !hope.returns.After(deadline) {
		wake = hope.returns
	}
	if hope.retry && q.retries < faultRounds-1 {
		// The first pause is too short to try anyone's patience.
		at := q.retryAt(now)
		if (!at.After(deadline) || at.Sub(now) <= firstPause) && (wake.IsZero() || at.Before(wake)) {
			wake, q.pausing = at, true
			q.retries++
		}
	}
	if q.busy && !wake.IsZero() {
		q.round, q.busy, q.probes = q.round+1, false, 0
	}
	return wake
}

func (q *request) retryAt(now time.Time) time.Time {
	return later(now.Add(min(firstPause<<q.retries, longestRetry)), q.notBefore)
}

// wait sleeps until wake, or until something changes that may free a route. It is
// called without the lock.
func (q *request) wait(ctx context.Context, wake time.Time, relief uint64) error {
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.waiting, q)
	}()
	for left := wake.Sub(clock()); left > 0; left = wake.Sub(clock()) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-q.life.Done():
			return llm.Errorf(llm.Unavailable, "Outrigger is stopping: start it again with `outrigger`, then send the request again")
		case <-time.After(min(left, pollEvery)):
		}
		// A pause after a fault is served in full, whatever happens elsewhere.
		if q.catalog.Snapshot(ctx) != q.snapshot || !q.pausing && q.relief.Load() != relief {
			break
		}
	}
	return nil
}
