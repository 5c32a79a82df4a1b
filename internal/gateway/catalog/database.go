package catalog

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/gob"
	"time"

	"outrigger/internal/base/store"
)

// A provider's models are one gob value. They are only ever read and replaced
// together, and start-up waits for them, so the quicker format is worth having.
func migrations() []string {
	return []string{`
		CREATE TABLE listings (
			provider TEXT PRIMARY KEY,
			origin   TEXT NOT NULL,    -- a digest of the address that was asked
			keys     TEXT NOT NULL,    -- the ids of the keys that asked
			listed   INTEGER NOT NULL, -- Unix seconds
			models   BLOB NOT NULL
		) STRICT;
		CREATE TABLE models_dev (
			provider TEXT PRIMARY KEY,
			api      TEXT NOT NULL,
			fetched  INTEGER NOT NULL, -- Unix seconds
			models   BLOB NOT NULL
		) STRICT;`,
	}
}

type database struct{ *sql.DB }

func openDatabase(path string) (database, error) {
	db, err := store.Open(path, migrations())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return database{db}, err
}

// A listing is a provider's models as merged when its directory last answered.
type listing struct {
	keys   string
	listed time.Time // zero for a stand-in, made because it has never answered
	models []facts
}

// listing returns the zero value unless one is stored for the same address.
func (db database) listing(ctx context.Context, name, origin string) (listing, error) {
	var l listing
	var listed int64
	var models []byte
	err := db.QueryRowContext(ctx, "SELECT keys, listed, models FROM listings WHERE provider = ? AND origin = ?", name, origin).
		Scan(&l.keys, &listed, &models)
	if err == nil {
		l.listed, err = time.Unix(listed, 0), unpack(models, &l.models)
	}
	if err != nil {
		return listing{}, store.OrNone(err)
	}
	return l, nil
}

func (db database) saveListing(ctx context.Context, name, origin string, l listing) error {
	models, err := pack(l.models)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "REPLACE INTO listings VALUES (?, ?, ?, ?, ?)", name, origin, l.keys, l.listed.Unix(), models)
	return err
}

// modelsDev finds a preset's models by its id there, and a custom provider's by
// its address.
func (db database) modelsDev(ctx context.Context, id, api string) (list []facts, err error) {
	var models []byte
	err = db.QueryRowContext(ctx, "SELECT models FROM models_dev WHERE provider = ?1 OR ?1 = '' AND api = ?2", id, api).Scan(&models)
	if err == nil {
		err = unpack(models, &list)
	}
	return list, store.OrNone(err)
}

// modelsDevFetched gives a time long past if there is no copy to be read.
func (db database) modelsDevFetched(ctx context.Context) time.Time {
	var fetched int64
	_ = db.QueryRowContext(ctx, "SELECT fetched FROM models_dev LIMIT 1").Scan(&fetched)
	return time.Unix(fetched, 0)
}

func (db database) saveModelsDev(ctx context.Context, entries []entry) error {
	return store.Update(ctx, db.DB, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM models_dev")
		for i := 0; err == nil && i < len(entries); i++ {
			e := entries[i]
			_, err = tx.ExecContext(ctx, "REPLACE INTO models_dev VALUES (?, ?, ?, ?)", e.id, e.api, time.Now().Unix(), e.models)
		}
		return err
	})
}

func pack(list []facts) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(list)
	return b.Bytes(), err
}

func unpack(data []byte, list *[]facts) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(list)
}
