// Package index keeps a project's code graph on disk, and up to date.
//
// A file has one row in each table, whose columns are packed lists: its outline (what
// questions read), its facts (what linking reads) and its words (what search reads).
// An update is one transaction under a file lock, so a reader, a second writer or a
// crash never meets half of one.
package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"outrigger/internal/base/store"
)

var migrations = []string{`
	CREATE TABLE state (edition TEXT NOT NULL, listing INTEGER NOT NULL, generation INTEGER NOT NULL);
	INSERT INTO state VALUES ('', 0, 0);
	CREATE TABLE files (
		id INTEGER PRIMARY KEY, path TEXT NOT NULL, stamp INTEGER NOT NULL, digest INTEGER NOT NULL,
		provides BLOB, needs BLOB
	);
	CREATE TABLE outlines (
		id INTEGER PRIMARY KEY, path TEXT NOT NULL, skipped TEXT NOT NULL, broken INTEGER NOT NULL,
		edited INTEGER NOT NULL, symbols BLOB, edges BLOB
	);
	CREATE TABLE facts (id INTEGER PRIMARY KEY, facts BLOB);
	CREATE TABLE notes (id INTEGER PRIMARY KEY, notes BLOB);
	CREATE VIRTUAL TABLE words USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii);
`}

// An Index is the stored graph of one project. It is safe for concurrent use.
type Index struct {
	Root string
	Path string // of the database
	db   *sql.DB
}

// PathOf returns where a home keeps the index of the project at root.
func PathOf(home, root string) string {
	return filepath.Join(home, "graphs", fmt.Sprintf("%.40s-%016x.db", filepath.Base(root), xxhash.Sum64String(root)))
}

// Open opens the index of the project at root, which is empty until it is synced.
func Open(home, root string) (*Index, error) {
	path := PathOf(home, root)
	db, err := store.Open(path, migrations)
	if errors.Is(err, store.ErrNewer) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w; %s", err, rebuild)
	}
	return &Index{Root: root, Path: path, db: db}, nil
}

const rebuild = "`outrigger graph index --fresh` builds it anew"

// RemoveIfDamaged removes a project's index if SQLite cannot read it. All that it held
// can be worked out again.
func RemoveIfDamaged(ctx context.Context, home, root string) error {
	path := PathOf(home, root)
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	lock, err := lockSync(ctx, path)
	if err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // the system releases it anyway
	if store.Check(ctx, path) == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Close closes the database.
func (x *Index) Close() error { return x.db.Close() }

// query calls scan for each row.
func (x *Index) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return x.failure(store.Each(ctx, x.db, scan, query, args...))
}

func (x *Index) failure(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("using the index %s: %w; %s", x.Path, err, rebuild)
}

// An Outline is what the questions need of a file.
type Outline struct {
	ID      int64
	Path    string
	Skipped string // why it was not read
	Broken  bool   // it has syntax errors
	Edited  int64  // the generation in which it last changed
	Symbols Packed[Symbol]
	Edges   Packed[Edge]
}

// A scan reads each page once, so a cache would only be memory to fault in. As text, a
// column is copied once less.
const smallCache = `PRAGMA cache_size = 64;`

// Outlines returns every file's outline, in no order.
func (x *Index) Outlines(ctx context.Context) (all []Outline, err error) {
	err = x.query(ctx, func(rows *sql.Rows) error {
		o := Outline{Symbols: Packed[Symbol]{fields: symbolFields}, Edges: Packed[Edge]{fields: edgeFields}}
		err := rows.Scan(&o.ID, &o.Path, &o.Skipped, &o.Broken, &o.Edited, &o.Symbols.data, &o.Edges.data)
		all = append(all, o)
		return err
	}, smallCache+`SELECT id, path, skipped, broken, edited, CAST(ifnull(symbols, '') AS TEXT), CAST(ifnull(edges, '') AS TEXT) FROM outlines`)
	return all, err
}

// Notes returns the notes of a file's symbols, in their order.
func (x *Index) Notes(ctx context.Context, file int64) (notes []Note, err error) {
	err = x.query(ctx, func(rows *sql.Rows) error {
		var blob sql.RawBytes
		if err := rows.Scan(&blob); err != nil {
			return err
		}
		return unpack(blob, func(c *codec) { list(c, &notes, noteFields) })
	}, `SELECT notes FROM notes WHERE id = ?`, file)
	return notes, err
}

// Mentioning returns the files whose path, names or comments have a word that begins
// with a term. The term is a result of [Term].
func (x *Index) Mentioning(ctx context.Context, term string) (files []int64, err error) {
	err = x.query(ctx, func(rows *sql.Rows) error {
		files = append(files, 0)
		return rows.Scan(&files[len(files)-1])
	}, `SELECT rowid FROM words WHERE words MATCH ?`, `"`+term+`"*`)
	return files, err
}
