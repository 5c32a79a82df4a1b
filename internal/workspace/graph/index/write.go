package index

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"outrigger/internal/base/store"
)

// A writer runs statements in a transaction, until one fails.
type writer struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	err        error
}

func (w *writer) exec(query string, args ...any) {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.tx.PrepareContext(w.ctx, query)
	}
	if w.err == nil {
		_, w.err = w.statements[query].ExecContext(w.ctx, args...)
	}
}

func (u *update) write(ctx context.Context) error {
	if err := store.Update(ctx, u.db, func(tx *sql.Tx) error { return u.writeFiles(ctx, tx) }); err != nil {
		return err
	}
	linked := 0
	for _, f := range u.files {
		linked += count(f.linked)
	}
	if linked > 500 { // or the log would stay as large as the index while a process has it open
		_, _ = u.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`) // failing only leaves it for later
	}
	return nil
}

func (u *update) writeFiles(ctx context.Context, tx *sql.Tx) error {
	// The transaction watches ctx already, and watching it for each statement costs a goroutine.
	w := &writer{ctx: context.WithoutCancel(ctx), tx: tx, statements: map[string]*sql.Stmt{}}
	if u.Fresh {
		w.exec(`DELETE FROM files; DELETE FROM outlines; DELETE FROM facts; DELETE FROM notes; INSERT INTO words (words) VALUES ('delete-all')`)
	}
	edited := u.state.generation * int64(count(!u.Fresh))
	for _, f := range slices.SortedFunc(maps.Values(u.files), func(a, b *file) int { return cmp.Compare(a.id, b.id) }) {
		if f.stored && (f.gone || f.rewritten) {
			for _, table := range []string{"files", "outlines", "facts", "notes", "words"} {
				w.exec(`DELETE FROM `+table+` WHERE rowid = ?`, f.id)
			}
		}
		if f.restamped || f.linked {
			w.exec(`INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)`, f.id, f.path, f.stamp, f.digest,
				encode(func(c *codec) { list(c, &f.provides, digest) }), encode(func(c *codec) { list(c, &f.needs, shortDigest) }))
		}
		if f.rewritten {
			w.exec(`INSERT INTO outlines VALUES (?, ?, ?, ?, ?, ?, ?)`, f.id, f.path, f.skipped, f.broken, edited, f.symbols, f.edges)
			w.exec(`INSERT INTO facts VALUES (?, ?)`, f.id, f.facts)
			w.exec(`INSERT INTO notes VALUES (?, ?)`, f.id, f.notes)
			w.exec(`INSERT INTO words (rowid, terms) VALUES (?, ?)`, f.id, f.words)
		} else if f.linked {
			w.exec(`UPDATE outlines SET edges = ? WHERE id = ?`, f.edges, f.id)
		}
	}
	w.exec(`UPDATE state SET edition = ?, listing = ?, generation = ?`, u.state.edition, u.state.listing, u.state.generation)
	return w.err
}
