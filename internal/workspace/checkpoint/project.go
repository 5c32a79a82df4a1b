// Package checkpoint saves a project's files, records which call of an agent's
// changed what, and takes changes back.
//
// Each project has one database under Outrigger's home, and nothing is kept in
// the project or in git. Files and folders are stored by their content's hash,
// so a checkpoint is one hash and costs only what changed. One process at a
// time has a project open, under a lock that dies with it.
//
// Whatever takes changes back first makes a [Plan]. Applying one saves the
// present state, and replaces or deletes only what is in that saved state.
package checkpoint

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"outrigger/internal/base/config"
	"outrigger/internal/base/store"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/tree"
)

// ErrNone means that nothing has been saved of a folder.
var ErrNone = errors.New("there are no checkpoints")

var migrations = []string{`
	CREATE TABLE project (root TEXT NOT NULL, head BLOB NOT NULL, tidied INTEGER NOT NULL);
	CREATE TABLE objects (id BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
	CREATE TABLE folders (path TEXT PRIMARY KEY, stamp INTEGER NOT NULL, listing BLOB NOT NULL, stamps BLOB NOT NULL);
	CREATE TABLE named (path TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE checkpoints (
		seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, tree BLOB NOT NULL, at INTEGER NOT NULL,
		cause TEXT NOT NULL, label TEXT NOT NULL, scope TEXT NOT NULL, host TEXT NOT NULL, conversation TEXT NOT NULL,
		pinned INTEGER NOT NULL, undone INTEGER NOT NULL DEFAULT 0
	);
	CREATE TABLE steps (seq INTEGER PRIMARY KEY AUTOINCREMENT, before BLOB NOT NULL, after BLOB NOT NULL, by_user INTEGER NOT NULL);
	CREATE TABLE calls (
		seq INTEGER PRIMARY KEY AUTOINCREMENT, turn TEXT NOT NULL, conversation TEXT NOT NULL, id TEXT NOT NULL,
		tool TEXT NOT NULL, paths TEXT NOT NULL, exact INTEGER NOT NULL, at INTEGER NOT NULL,
		began INTEGER NOT NULL, ended INTEGER NOT NULL, reported INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0
	);
	CREATE INDEX calls_by_end ON calls (ended);
`}

// A Store is every project's checkpoints.
type Store struct {
	Home   string
	Limits config.Checkpoints
	Brief  bool // the process is about to exit, so see [store.Leave]
}

// A Project is one folder's checkpoints, open and locked. Others wait meanwhile,
// so it should never stay open across a question to the user.
type Project struct {
	Root  string
	Scope string // the folder that it was opened from, as a path from Root

	Store
	file     string
	key      string // of Root, and the name of file
	lock     *flock.Flock
	db       *sql.DB
	conn     *sql.Conn
	listings map[id]listing
	forget   bool // delete the database on closing
}

func (s Store) folder() string { return filepath.Join(s.Home, "checkpoints") }

func (s Store) fileOf(root string) string { return filepath.Join(s.folder(), key(root)+".db") }

// key turns any text into a file's name.
func key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}

// With opens the project around folder, for the first time if need be, for as
// long as use runs.
func (s Store) With(ctx context.Context, folder string, use func(*Project) error) error {
	root, err := tree.Root(folder)
	if err != nil {
		return err
	}
	return s.withRoot(ctx, root, folder, use)
}

// WithSaved is [Store.With] for the nearest project that has been saved before.
func (s Store) WithSaved(ctx context.Context, folder string, use func(*Project) error) error {
	root, err := tree.Root(folder)
	if err != nil {
		return err
	}
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(s.fileOf(root)); !errors.Is(err, os.ErrNotExist) {
			return s.withRoot(ctx, root, folder, use)
		}
	}
	return fmt.Errorf("%w of %s: one is made before an agent changes it, or by `outrigger checkpoint create`", ErrNone, trust.Resolve(folder))
}

func (s Store) withRoot(ctx context.Context, root, folder string, use func(*Project) error) error {
	if _, inside := tree.Within(trust.Resolve(s.Home), root); inside {
		return fmt.Errorf("%s is in Outrigger's own home, which has no checkpoints", root)
	}
	p, err := s.open(ctx, s.fileOf(root))
	if err != nil {
		return err
	}
	if p.Root == "" {
		p.Root, err = root, p.exec(`INSERT INTO project VALUES (?, ?, ?)`, root, id{}, time.Now().Unix())
	}
	if p.Scope, _ = tree.Within(root, trust.Resolve(folder)); err == nil {
		err = use(p)
	}
	return errors.Join(err, p.close())
}

func (s Store) open(ctx context.Context, file string) (p *Project, err error) {
	if err := os.MkdirAll(s.folder(), 0o700); err != nil {
		return nil, err
	}
	p = &Project{Store: s, file: file, key: strings.TrimSuffix(filepath.Base(file), ".db"), lock: flock.New(file + ".busy"), listings: map[id]listing{}}
	if _, err := p.lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another process to finish with this project's checkpoints: %w", err)
	}
	if p.db, err = store.Open(file, migrations); err != nil {
		return nil, errors.Join(err, p.lock.Unlock())
	}
	if p.conn, err = p.db.Conn(context.WithoutCancel(ctx)); err == nil {
		err = store.OrNone(p.row(`SELECT root FROM project`).Scan(&p.Root))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reading %s: %w", file, err), p.close())
	}
	return p, nil
}

func (p *Project) close() (err error) {
	if p.conn != nil {
		err = p.conn.Close()
	}
	if p.Brief && !p.forget {
		err = errors.Join(err, store.Leave(p.db, p.file))
	} else if err = errors.Join(err, p.db.Close()); err == nil && p.forget {
		err = os.Remove(p.file) // the lock's file stays, since others may be waiting on it
	}
	return errors.Join(err, p.lock.Unlock())
}

// Inside takes paths that are absolute, or relative to the folder that p was
// opened from, and returns them as paths from the root. It drops empty ones.
func (p *Project) Inside(paths ...string) (found []string, err error) {
	for _, path := range paths {
		at := absolute(p.onDisk(p.Scope), path)
		inside, ok := tree.Within(p.Root, resolvedFolder(at))
		if !ok {
			return nil, fmt.Errorf("%s is outside the project %s", path, p.Root)
		} else if path != "" {
			found = append(found, inside)
		}
	}
	return found, nil
}

// resolvedFolder is like [trust.Resolve], but leaves a link at the path's end as it is.
func resolvedFolder(path string) string {
	path = filepath.Clean(path)
	return filepath.Join(trust.Resolve(filepath.Dir(path)), filepath.Base(path))
}

func (p *Project) onDisk(path string) string { return filepath.Join(p.Root, filepath.FromSlash(path)) }
