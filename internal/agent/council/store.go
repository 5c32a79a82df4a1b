package council

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"outrigger/internal/base/store"
)

var migrations = []string{`
	CREATE TABLE councils (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, root TEXT NOT NULL, state TEXT NOT NULL, council TEXT NOT NULL);
	CREATE INDEX councils_by_project ON councils (root, n);
`}

// A Store keeps councils, for any number of processes.
//
// Whoever makes a council busy holds a file lock for as long as it is. The system releases
// that if the process dies, so any reader can tell work from what an interruption left.
type Store struct {
	db    *sql.DB
	locks string
}

// Open opens that of a home.
func Open(home string) (*Store, error) {
	s := &Store{locks: filepath.Join(home, "councils")}
	err := os.MkdirAll(s.locks, 0o700)
	if err == nil {
		s.db, err = store.Open(filepath.Join(home, "councils.db"), migrations)
	}
	return s, err
}

// Close closes it.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) lock(id string) *flock.Flock { return flock.New(filepath.Join(s.locks, id+".lock")) }

// Hold takes a council's lock. The caller releases it once the council is no longer busy.
func (s *Store) Hold(ctx context.Context, id string) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // a reader has it only for a moment
	defer cancel()
	lock := s.lock(id)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another process is at work on %s: wait for it", id)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Add keeps a new council, which the caller holds.
func (s *Store) Add(ctx context.Context, c Council) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO councils (id, root, state, council) VALUES (?, ?, ?, ?)`, c.ID, c.Root, c.State, encode(c))
	return err
}

func encode(c Council) string {
	data, _ := json.Marshal(c, jsontext.AllowInvalidUTF8(true)) // it is all text and numbers
	return string(data)
}

func query(ctx context.Context, q store.Querier, clauses string, args ...any) ([]Council, error) {
	return store.Rows(ctx, q, func(rows *sql.Rows) (c Council, err error) {
		var data []byte
		if err = rows.Scan(&data); err == nil {
			err = json.Unmarshal(data, &c)
		}
		return c, err
	}, `SELECT council FROM councils `+clauses, args...)
}

func one(all []Council, err error) (Council, error) {
	if len(all) == 0 {
		return Council{}, cmp.Or(err, errors.New("there is no such council: `outrigger council list` shows this project's"))
	}
	return all[0], err
}

// Change takes one step, atomically. What the step has changed is kept even if it refuses,
// since that is how a binding fails closed.
func (s *Store) Change(ctx context.Context, id string, step func(*Council) error) (c Council, err error) {
	var refusal error
	err = store.Update(ctx, s.db, func(tx *sql.Tx) (err error) {
		if c, err = one(query(ctx, tx, `WHERE id = ?`, id)); err != nil {
			return err
		}
		refusal = step(&c)
		_, err = tx.ExecContext(ctx, `UPDATE councils SET state = ?, council = ? WHERE id = ?`, c.State, encode(c), id)
		return err
	})
	return c, cmp.Or(err, refusal)
}

// A Filter picks councils. An empty field picks any.
type Filter struct {
	ID, Root string
	State    State
	Most     int
}

// List returns councils, the latest first. One that an interruption left busy becomes stale.
func (s *Store) List(ctx context.Context, f Filter) ([]Council, error) {
	all, err := query(ctx, s.db, `WHERE ? IN ('', id) AND ? IN ('', root) AND ? IN ('', state) ORDER BY n DESC LIMIT coalesce(nullif(?, 0), -1)`, f.ID, f.Root, f.State, f.Most)
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].State.Busy() {
			err = s.restore(ctx, &all[i])
		}
	}
	return all, err
}

// Find returns the latest council that fits.
func (s *Store) Find(ctx context.Context, f Filter) (Council, error) {
	f.Most = 1
	return one(s.List(ctx, f))
}

func (s *Store) restore(ctx context.Context, c *Council) error {
	lock := s.lock(c.ID)
	free, err := lock.TryRLock()
	if !free {
		return err
	}
	*c, err = s.Change(ctx, c.ID, func(c *Council) error {
		c.Interrupt(time.Now(), "its process ended while it was "+string(c.State))
		return nil
	})
	return errors.Join(err, lock.Unlock())
}
