package route

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"outrigger/internal/base/recent"
	"outrigger/internal/base/store"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
)

// Options are what a [Router] works with. Those from Log on may be left out.
type Options struct {
	Path      string // its database, which keeps cooldowns and counts across restarts
	Catalog   *catalog.Catalog
	Providers *provider.Registry
	Ledger    *ledger.Ledger
	Log       *slog.Logger
	// Elsewhere says how a conversation could go on without our routes, if it can. It may be nil.
	Elsewhere func(ctx context.Context, conversation string) string
	Team      bool // it serves people, whose spending is counted apart
	Commons   Commons
}

// A Router is safe for concurrent use. One lock guards all that it knows, so that
// checking an allowance or a budget and drawing on it are a single step.
type Router struct {
	catalog   *catalog.Catalog
	providers *provider.Registry
	elsewhere func(ctx context.Context, conversation string) string
	ledger    *ledger.Ledger
	log       *slog.Logger
	db        *sql.DB
	commons   Commons
	shared    bool // others take turns at it

	life    context.Context // ends at Close
	end     context.CancelFunc
	lookups sync.WaitGroup // of balances
	saving  sync.Mutex     // held for a whole save, and before mu
	turn    sync.Mutex     // held for a whole turn at a shared commons, and before mu
	lastID  atomic.Int64
	relief  atomic.Uint64 // counts the events that may free a route early

	mu        sync.Mutex
	plan      *plan
	records   map[recordID]*record
	unsaved   []*record
	saver     *time.Timer // not nil while a save is due
	memories  recent.Map[memoryID, *memory]
	spending  spending
	sending   map[*attempt]*request
	waiting   map[*request]Waiter
	refusals  []Refusal // the latest first; replaced, never modified
	untold    map[noted]bool
	unsettled []func() // changes that wait for a turn
	zones     map[string]*time.Location
	tick      uint64 // counts attempts, to tell those begun before a failure from those after
}

// Open returns a router that carries on from the state saved at o.Path.
func Open(o Options) (*Router, error) {
	db, err := store.Open(o.Path, []string{schema})
	if err != nil {
		return nil, fmt.Errorf("opening the routing state: %w", err)
	}
	r := &Router{
		catalog: o.Catalog, providers: o.Providers, ledger: o.Ledger, log: o.Log, db: db, elsewhere: o.Elsewhere,
		records: map[recordID]*record{}, sending: map[*attempt]*request{}, waiting: map[*request]Waiter{}, zones: map[string]*time.Location{},
	}
	r.commons, r.shared, r.untold = cmp.Or[Commons](o.Commons, alone{}), o.Commons != nil, map[noted]bool{}
	if r.log == nil {
		r.log = slog.New(slog.DiscardHandler)
	}
	r.life, r.end = context.WithCancel(context.Background())
	now := clock()
	r.lastID.Store(now.UnixMicro()) // ids stay unique across restarts
	if err := errors.Join(r.load(now), r.spending.load(r.life, r.ledger, o.Team, now)); err != nil {
		r.end()
		return nil, errors.Join(fmt.Errorf("reading the routing state: %w", err), db.Close())
	}
	return r, nil
}

// Close ends all waiting and saves the state. The ledger stays open.
func (r *Router) Close() error {
	r.mu.Lock()
	r.end()
	r.mu.Unlock()
	r.lookups.Wait()
	if r.Sync() != nil { // the ledger still gets them
		r.mu.Lock()
		for _, settle := range r.unsettled {
			settle()
		}
		r.mu.Unlock()
	}
	return errors.Join(r.save(), r.db.Close())
}

// Forget drops a provider's cooldowns, suspensions, balances and learned windows,
// because the user has acted. What was counted against its allowances stays.
func (r *Router) Forget(providerName string) { r.eventually(func() { r.forget(providerName) }) }

func (r *Router) forget(providerName string) {
	for id, rec := range r.records {
		if id.provider != providerName {
			continue
		}
		if !rec.blank() {
			rec.Cooldowns, rec.Gauges, rec.Health.Failure = nil, nil, 0
			rec.lesson, rec.streak = lesson{}, streak{}
			r.touch(rec)
		}
		for _, p := range rec.purses {
			p.known, p.checked = false, time.Time{}
		}
	}
	r.relief.Add(1)
}

// clock returns the time by the wall clock alone. The monotonic clock stands
// still while a laptop sleeps, and providers' clocks do not.
func clock() time.Time { return time.Now().Round(0) }
