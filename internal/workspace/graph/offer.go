package graph

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

// Offers keeps the maps that conversations start with. They are made in the background and
// kept apart from any index, so that a hook never waits for one.
type Offers struct{ db *sql.DB }

// OpenOffers opens the maps of a home.
func OpenOffers(home string) (*Offers, error) {
	db, err := store.Open(filepath.Join(home, "graphs", "maps.db"), []string{`
		CREATE TABLE latest (root TEXT PRIMARY KEY, made_of TEXT NOT NULL, map TEXT NOT NULL);
		CREATE TABLE offered (conversation TEXT, root TEXT, map TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (conversation, root));
	`})
	if err != nil {
		return nil, err
	}
	return &Offers{db}, nil
}

// Close closes the database.
func (o *Offers) Close() error { return o.db.Close() }

// Prepare keeps a project's map for the conversations to come. It calls draw only if
// what the map is made of has changed.
func (o *Offers) Prepare(ctx context.Context, root, madeOf string, draw func() (string, error)) error {
	err := o.db.QueryRowContext(ctx, `SELECT 1 FROM latest WHERE root = ? AND made_of = ?`, root, madeOf).Scan(new(int))
	if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	text, err := draw()
	if err != nil {
		return err
	}
	const kept = 30 * 24 * time.Hour
	_, err = o.db.ExecContext(ctx, `INSERT OR REPLACE INTO latest VALUES (?1, ?2, ?3); DELETE FROM offered WHERE at < ?4`,
		root, madeOf, text, time.Now().Add(-kept).Unix())
	return err
}

// Offer returns a conversation's map, or "" while none is ready. Once it has one it keeps
// it, so that the model is not sent another with each prompt, until it starts afresh.
func (o *Offers) Offer(ctx context.Context, root, conversation string, afresh bool) (text string, err error) {
	err = sql.ErrNoRows
	if !afresh {
		err = o.db.QueryRowContext(ctx, `SELECT map FROM offered WHERE conversation = ? AND root = ?`, conversation, root).Scan(&text)
	}
	if errors.Is(err, sql.ErrNoRows) {
		err = o.db.QueryRowContext(ctx, `INSERT OR REPLACE INTO offered SELECT ?, root, map, ? FROM latest WHERE root = ? AND map != '' RETURNING map`,
			conversation, time.Now().Unix(), root).Scan(&text)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return text, err
}
