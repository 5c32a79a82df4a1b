package conversation

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

// kept is how long a conversation is remembered after its last prompt.
const kept = 90 * 24 * time.Hour

var migrations = []string{`
	CREATE TABLE conversations (
		id TEXT PRIMARY KEY, host TEXT NOT NULL, parent TEXT NOT NULL, folder TEXT NOT NULL,
		seen INTEGER NOT NULL, continued INTEGER NOT NULL DEFAULT 0
	) WITHOUT ROWID;
	CREATE INDEX conversations_by_age ON conversations (seen);
	CREATE TABLE sections (
		conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
		name TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (conversation, name)
	) WITHOUT ROWID;
	CREATE TABLE notes (conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, kind TEXT NOT NULL, text TEXT NOT NULL);
	CREATE INDEX notes_by_conversation ON notes (conversation, kind);
	CREATE TABLE calls (id TEXT PRIMARY KEY, conversation TEXT NOT NULL, expires INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE approvals (
		id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, host TEXT NOT NULL, folder TEXT NOT NULL,
		call TEXT NOT NULL, reason TEXT NOT NULL, expires INTEGER NOT NULL, granted INTEGER NOT NULL DEFAULT 0
	) WITHOUT ROWID;
`}

// A Store holds what hooks, tool calls and commands share about conversations.
// Each of those may be a process of its own.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens the store in Outrigger's home.
func Open(home string) (*Store, error) {
	path := filepath.Join(home, "conversations.db")
	db, err := store.Open(path, migrations)
	if err != nil {
		return nil, err
	}
	return &Store{db, path}, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

// Leave is Close for a process that is about to exit.
func (s *Store) Leave() error { return store.Leave(s.db, s.path) }

// Info says where a conversation runs.
type Info struct{ ID, Host, Parent, Folder string }

func touch(ctx context.Context, tx *sql.Tx, c Info) error {
	now := time.Now()
	_, err := tx.ExecContext(ctx, `
		INSERT INTO conversations (id, host, parent, folder, seen) VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT DO UPDATE SET folder = ?4, seen = ?5;
		DELETE FROM conversations WHERE seen < ?6`,
		c.ID, c.Host, c.Parent, c.Folder, now.Unix(), now.Add(-kept).Unix())
	return err
}

// Folder returns where a conversation runs, or "" if no hook has said.
func (s *Store) Folder(ctx context.Context, id string) (folder string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT folder FROM conversations WHERE id = ?`, id).Scan(&folder)
	return folder, store.OrNone(err)
}

// Folders returns up to n folders in which conversations have run, the latest first.
func (s *Store) Folders(ctx context.Context, n int) ([]string, error) {
	return store.Rows(ctx, s.db, func(rows *sql.Rows) (folder string, err error) {
		err = rows.Scan(&folder)
		return folder, err
	}, `SELECT folder FROM conversations WHERE folder != '' GROUP BY folder ORDER BY max(seen) DESC LIMIT ?`, n)
}

// Find returns the conversation with that id, or with none the latest that a user
// began in folder.
func (s *Store) Find(ctx context.Context, id, folder string) (c Info, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT id, host, parent, folder FROM conversations WHERE id = ?1 OR ?1 = '' AND folder = ?2 AND parent = '' ORDER BY seen DESC LIMIT 1`,
		id, folder).Scan(&c.ID, &c.Host, &c.Parent, &c.Folder)
	switch {
	case !errors.Is(err, sql.ErrNoRows):
		return c, err
	case id != "":
		return c, fmt.Errorf("no conversation has the id %q: `outrigger usage --by conversation` lists them", id)
	}
	return c, fmt.Errorf("no conversation has begun in %s: start an agent there through Outrigger, or name a conversation", folder)
}

// LastSeen returns when a hook of that host last fired, or the zero time.
func (s *Store) LastSeen(ctx context.Context, host string) (time.Time, error) {
	var seen sql.NullInt64
	if err := s.db.QueryRowContext(ctx, `SELECT max(seen) FROM conversations WHERE host = ?`, host).Scan(&seen); err != nil || !seen.Valid {
		return time.Time{}, err
	}
	return time.Unix(seen.Int64, 0), nil
}

// Continue counts one more time that c was kept going at its stop, and returns
// how many times that is since it last really stopped.
func (s *Store) Continue(ctx context.Context, c Info) (times int, err error) {
	err = store.Update(ctx, s.db, func(tx *sql.Tx) error {
		if err := touch(ctx, tx, c); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `UPDATE conversations SET continued = continued + 1 WHERE id = ? RETURNING continued`, c.ID).Scan(&times)
	})
	return times, err
}

// Stopped records that a conversation's turn has really ended.
func (s *Store) Stopped(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE conversations SET continued = 0 WHERE id = ? AND continued > 0`, id)
	return err
}

// NoteCall remembers whose a tool call is, for a host that names only the call to the tool.
func (s *Store) NoteCall(ctx context.Context, call, conversation string) error {
	now := time.Now()
	_, err := s.db.ExecContext(ctx, `INSERT OR REPLACE INTO calls VALUES (?1, ?2, ?3); DELETE FROM calls WHERE expires < ?4`,
		call, conversation, now.Add(24*time.Hour).Unix(), now.Unix())
	return err
}

// OfCall returns the conversation that made a call, or "".
func (s *Store) OfCall(ctx context.Context, call string) (id string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT conversation FROM calls WHERE id = ?`, call).Scan(&id)
	return id, store.OrNone(err)
}
