package run

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/engine"
	disk "outrigger/internal/base/store"
)

var migrations = []string{`
	CREATE TABLE runs (id TEXT PRIMARY KEY, folder TEXT NOT NULL, state TEXT NOT NULL, updated INTEGER NOT NULL, info TEXT NOT NULL);
	CREATE INDEX runs_by_age ON runs (updated);
	CREATE INDEX runs_under_way ON runs (id) WHERE state = 'running';
	CREATE TABLE entries (
		run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, n INTEGER NOT NULL, kind TEXT NOT NULL, entry TEXT NOT NULL, UNIQUE (run, n)
	);
	CREATE TABLE history (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, n INTEGER NOT NULL, message TEXT NOT NULL, UNIQUE (run, n));
`}

type store struct{ db *sql.DB }

func openStore(path string) (store, error) {
	db, err := disk.Open(path, migrations)
	if err == nil {
		db.SetMaxOpenConns(1) // its writers then queue here, and do not poll for the lock
	}
	return store{db}, err
}

func encode(value any) string {
	data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // our types are all text and numbers
	return string(data)
}

func (s store) save(id string, info *Info, entries []Entry) error {
	return disk.Update(context.Background(), s.db, func(tx *sql.Tx) (err error) {
		if info != nil {
			_, err = tx.Exec(`INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET state = ?3, updated = ?4, info = ?5`,
				id, info.Folder, info.State, info.Updated.UnixMilli(), encode(info))
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			_, err = tx.Exec(`INSERT INTO entries VALUES (?, ?, ?, ?)`, id, entries[i].N, entries[i].Kind, encode(entries[i]))
		}
		return err
	})
}

// load returns a record, and the place of its last entry.
func (s store) load(ctx context.Context, id string) (info Info, last int64, err error) {
	var data []byte
	err = s.db.QueryRowContext(ctx, `SELECT info, (SELECT coalesce(max(n), 0) FROM entries WHERE run = id) FROM runs WHERE id = ?`, id).Scan(&data, &last)
	if errors.Is(err, sql.ErrNoRows) {
		return info, 0, fmt.Errorf("no conversation has the id %q: `outrigger conversation list` shows them", id)
	} else if err == nil {
		err = json.Unmarshal(data, &info)
	}
	return info, last, err
}

func (s store) interruptAll(why string) error {
	ctx := context.Background()
	left, err := decoded[Info](ctx, s, `SELECT info FROM runs WHERE state = 'running'`)
	for i := 0; i < len(left) && err == nil; i++ {
		info, last, loadErr := s.load(ctx, left[i].ID)
		if info.State, err = Interrupted, loadErr; err == nil {
			err = s.save(info.ID, &info, []Entry{{N: last + 1, Event: engine.Event{Kind: End, Text: why}, State: Interrupted}})
		}
	}
	return err
}

func (s store) list(ctx context.Context, f Filter) ([]Info, error) {
	return decoded[Info](ctx, s, `SELECT info FROM runs WHERE ? IN ('', folder) ORDER BY updated DESC, rowid DESC LIMIT coalesce(nullif(?, 0), -1)`, f.Folder, f.Most)
}

func (s store) entries(ctx context.Context, at Cursor) ([]Entry, error) {
	return decoded[Entry](ctx, s, `SELECT entry FROM entries WHERE run = ? AND n > ? ORDER BY n`, at.ID, at.After)
}

// placeBefore returns the place after which there are so many entries that are not streamed.
func (s store) placeBefore(ctx context.Context, id string, entries int) (n int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce((SELECT n FROM entries WHERE run = ? AND kind NOT IN (?, ?) ORDER BY n DESC LIMIT 1 OFFSET ?), 0)`,
		id, engine.Text, engine.Reasoning, entries).Scan(&n)
	return n, err
}

// remove leaves nothing of a conversation in the file, or in its log.
func (s store) remove(ctx context.Context, id string) (bool, error) {
	var found bool
	if err := s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM runs WHERE id = ?)`, id).Scan(&found); err != nil || !found {
		return false, err
	}
	_, err := s.db.ExecContext(ctx, `PRAGMA secure_delete = on; DELETE FROM runs WHERE id = ?; PRAGMA wal_checkpoint(truncate)`, id)
	return err == nil, err
}

// History returns what an engine that keeps no files of its own has saved of a conversation.
func (s store) History(ctx context.Context, id string) ([]jsontext.Value, error) {
	return decoded[jsontext.Value](ctx, s, `SELECT message FROM history WHERE run = ? ORDER BY n`, id)
}

// SaveHistory replaces the messages from one on.
func (s store) SaveHistory(id string, from int, messages []jsontext.Value) error {
	return disk.Update(context.Background(), s.db, func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM history WHERE run = ? AND n >= ?`, id, from)
		for i := 0; i < len(messages) && err == nil; i++ {
			_, err = tx.Exec(`INSERT INTO history VALUES (?, ?, ?)`, id, from+i, string(messages[i]))
		}
		return err
	})
}

// decoded returns the JSON in a query's one column.
func decoded[T any](ctx context.Context, s store, query string, args ...any) ([]T, error) {
	return disk.Rows(ctx, s.db, func(rows *sql.Rows) (value T, err error) {
		var data []byte
		if err = rows.Scan(&data); err == nil {
			err = json.Unmarshal(data, &value)
		}
		return value, err
	}, query, args...)
}
