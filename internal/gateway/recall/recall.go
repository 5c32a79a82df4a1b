// Package recall keeps the original of every text that was shortened on its way to a
// model, and gives any part of it back. It needs no server.
package recall

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

// The text comes last, so that the columns before it are read without it.
var migrations = []string{`
	CREATE TABLE originals (id TEXT NOT NULL UNIQUE, used INTEGER NOT NULL, size INTEGER NOT NULL, text BLOB NOT NULL);
	CREATE TABLE decisions (conversation TEXT PRIMARY KEY, used INTEGER NOT NULL, data BLOB NOT NULL);
`}

// A Store is safe for concurrent use, also by several processes.
type Store struct{ db *sql.DB }

// Open opens the store in Outrigger's home.
func Open(home string) (*Store, error) {
	db, err := store.Open(filepath.Join(home, "recall.db"), migrations)
	if err != nil {
		return nil, err
	}
	return &Store{db}, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

// Keep stores originals by their ids, or renews those that it has.
func (s *Store) Keep(ctx context.Context, originals map[string]string) error {
	const day = 24 * 60 * 60 // renewing rewrites the row, so it is done no more often
	return store.Update(ctx, s.db, func(tx *sql.Tx) error {
		for id, text := range originals {
			_, err := tx.ExecContext(ctx, `INSERT INTO originals VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET used = ?2 WHERE used < ?2 - ?5`,
				id, time.Now().Unix(), len(text), []byte(text), day)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// ErrUnknown means that no original has an id.
var ErrUnknown = errors.New("has expired, or was never ours: read the file or run the command again")

// Original returns the text with that id.
func (s *Store) Original(ctx context.Context, id string) (text string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT text FROM originals WHERE id = ?`, id).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("the marker %.40q %w", id, ErrUnknown)
	}
	return text, err
}

// Decisions returns what was saved for a conversation, or nil.
func (s *Store) Decisions(ctx context.Context, conversation string) (data []byte, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT data FROM decisions WHERE conversation = ?`, conversation).Scan(&data)
	return data, store.OrNone(err)
}

// Decide saves what has been decided about a conversation.
func (s *Store) Decide(ctx context.Context, conversation string, data []byte) error {
	_, err := s.db.ExecContext(ctx, `INSERT OR REPLACE INTO decisions VALUES (?, ?, ?)`, conversation, time.Now().Unix(), data)
	return err
}

// Expire forgets what has not been used for that long, and the oldest originals beyond
// so many bytes.
func (s *Store) Expire(ctx context.Context, age time.Duration, mostBytes int64) error {
	before := time.Now().Add(-age).Unix()
	if _, err := s.db.ExecContext(ctx, `DELETE FROM decisions WHERE used < ?`, before); err != nil {
		return err
	}
	_, err := s.db.ExecContext(ctx, `DELETE FROM originals WHERE rowid IN (
		SELECT rowid FROM (SELECT rowid, used, sum(size) OVER (ORDER BY used DESC, rowid DESC) AS newer FROM originals) WHERE used < ? OR newer > ?)`,
		before, mostBytes)
	return err
}
