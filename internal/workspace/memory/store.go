package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"outrigger/internal/base/store"
)

const databaseName = "memory.db"

var migrations = []string{`
	CREATE TABLE records (
		number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL, hash TEXT NOT NULL UNIQUE,
		topic TEXT NOT NULL, state TEXT NOT NULL, pinned INTEGER NOT NULL, source TEXT NOT NULL, host TEXT NOT NULL,
		created INTEGER NOT NULL, expires INTEGER NOT NULL, anchors TEXT NOT NULL
	);
	CREATE INDEX records_by_age ON records (state, created);
	CREATE INDEX records_by_topic ON records (state, topic, created);
	CREATE INDEX records_pinned ON records (state, created) WHERE pinned;
	CREATE TABLE words (word TEXT NOT NULL, block INTEGER NOT NULL, postings BLOB NOT NULL, UNIQUE (word, block));
	CREATE TABLE observations (number INTEGER PRIMARY KEY AUTOINCREMENT, speaker TEXT NOT NULL, text TEXT NOT NULL, created INTEGER NOT NULL);
	CREATE TABLE lease (holder TEXT NOT NULL, expires INTEGER NOT NULL, attempted INTEGER NOT NULL);
	INSERT INTO lease VALUES ('', 0, 0);
`}

// ErrDamaged marks a store that cannot be read. It is left as it is.
var ErrDamaged = errors.New("is damaged")

// A Project is one project's memory, open. Any number of processes may have it open.
type Project struct {
	Root   string // of the work tree that it was opened from
	Folder string // under the home, where its files are

	library Library
	db      *sql.DB
}

func (p *Project) path() string { return filepath.Join(p.Folder, databaseName) }

// createDatabase makes a whole one or none, so that an empty file is always a damaged one.
// The caller holds the register's lock.
func createDatabase(folder string) error {
	path := filepath.Join(folder, databaseName)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := filepath.Join(folder, "new")
	if err := errors.Join(os.RemoveAll(draft), setAside(path)); err != nil { // its log may have been left behind
		return err
	}
	db, err := store.Open(filepath.Join(draft, databaseName), migrations)
	if err == nil {
		err = db.Close()
	}
	if err == nil {
		err = os.Rename(filepath.Join(draft, databaseName), path)
	}
	return errors.Join(err, os.RemoveAll(draft))
}

// setAside renames whatever there is of a database, and deletes nothing.
func setAside(path string) error {
	aside := path + ".damaged-" + newID()
	for _, part := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(path+part, aside+part); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (p *Project) open() (err error) {
	const page = 4096 // SQLite takes a file that was cut to nothing for a new database
	if info, err := os.Stat(p.path()); err != nil {
		return err
	} else if info.Size() < page {
		return errMalformed
	}
	p.db, err = store.Open(p.path(), migrations)
	return err
}

func (p *Project) close() error {
	if p.library.Brief {
		return store.Leave(p.db, p.path())
	}
	return p.db.Close()
}

var errMalformed = errors.New("part of it is missing or malformed")

// explain gives every sign of damage the same advice.
func (p *Project) explain(err error) error {
	cause := errMalformed
	if e, ok := errors.AsType[*sqlite.Error](err); ok && (e.Code()&0xff == codes.SQLITE_CORRUPT || e.Code()&0xff == codes.SQLITE_NOTADB) {
		cause = e
	} else if !errors.Is(err, errMalformed) {
		return err
	}
	return fmt.Errorf("%s %w (%w), and has been left as it is: `outrigger memory restore FILE` brings back a backup, or move it aside to begin anew", p.path(), ErrDamaged, cause)
}

// recallable is the condition for what an agent may see.
const recallable = `state = 'approved' AND (expires = 0 OR expires > unixepoch())`

// records returns those that meet a condition, which may end in an order and a limit.
func records(ctx context.Context, q store.Querier, where string, args ...any) ([]Record, error) {
	found := []Record{}
	err := store.Each(ctx, q, func(rows *sql.Rows) error {
		var r Record
		var created, expires int64
		var anchors []byte
		if err := rows.Scan(&r.number, &r.ID, &r.Text, &r.Hash, &r.Topic, &r.State, &r.Pinned, &r.Source, &r.Host, &created, &expires, &anchors); err != nil {
			return err
		}
		if Hash(r.Text) != r.Hash || len(anchors) > 0 && json.Unmarshal(anchors, &r.Anchors) != nil {
			return errMalformed
		}
		if r.Created = time.Unix(created, 0).UTC(); expires != 0 {
			r.Expires = time.Unix(expires, 0).UTC()
		}
		found = append(found, r)
		return nil
	}, `SELECT * FROM records WHERE `+where, args...)
	return found, err
}

// A change is one transaction. It keeps the index and the topic files in step with the records.
type change struct {
	*sql.Tx
	ctx        context.Context
	statements map[string]*sql.Stmt
	postings   map[shelf]*edit
	topics     map[string]bool // whose approved records have changed
	erased     bool
}

// update makes a change whole or not at all. It returns once that is on the disk.
func (p *Project) update(ctx context.Context, do func(*change) error) error {
	conn, err := p.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	if _, err := conn.ExecContext(ctx, `PRAGMA synchronous = full; PRAGMA secure_delete = on; PRAGMA cache_size = -65536`); err != nil {
		return err
	}
	c := &change{ctx: ctx, statements: map[string]*sql.Stmt{}, postings: map[shelf]*edit{}, topics: map[string]bool{}}
	if c.Tx, err = conn.BeginTx(ctx, nil); err != nil {
		return err
	}
	if err = do(c); err == nil {
		err = c.writePostings()
	}
	if err == nil && len(c.topics) > 0 {
		err = p.publish(c) // under the write lock, so that no older version can land later
	}
	if err != nil {
		return errors.Join(err, c.Rollback())
	}
	if err = c.Commit(); err == nil && c.erased {
		_, err = conn.ExecContext(ctx, `PRAGMA wal_checkpoint(truncate)`) // the log still holds the text
	}
	return err
}

// prepared spares a large change the parsing of each statement anew.
func (c *change) prepared(query string) (_ *sql.Stmt, err error) {
	if c.statements[query] == nil {
		c.statements[query], err = c.PrepareContext(c.ctx, query)
	}
	return c.statements[query], err
}

func (c *change) exec(query string, args ...any) (sql.Result, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...) // the transaction heeds the context
}

// insert writes a record that has been admitted, unless its id or its text is there already.
func (c *change) insert(r *Record) (added bool, err error) {
	var expires int64
	if !r.Expires.IsZero() {
		expires = max(r.Expires.Unix(), 1)
	}
	var anchors []byte
	if len(r.Anchors) > 0 {
		if anchors, err = json.Marshal(r.Anchors); err != nil {
			return false, err
		}
	}
	result, err := c.exec(`INSERT INTO records VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		r.number, r.ID, r.Text, r.Hash, r.Topic, r.State, r.Pinned, r.Source, r.Host, r.Created.Unix(), expires, string(anchors))
	if err != nil {
		return false, err
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		return false, err
	}
	r.number, err = result.LastInsertId()
	c.index(r, true)
	return true, err
}

// remove deletes a record as it was read.
func (c *change) remove(r Record) error {
	c.index(&r, false)
	_, err := c.exec(`DELETE FROM records WHERE number = ?`, r.number)
	return err
}

// clear empties the index, and has every topic file written again.
func (c *change) clear() error {
	c.topics[everyTopic] = true
	_, err := c.exec(`DELETE FROM words`)
	return err
}
