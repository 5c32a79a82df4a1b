// Package store keeps state on disk so that neither a crash nor a second process
// can damage it: versioned SQLite databases, atomic files and file locks.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // registers the driver
)

// ErrNewer marks state that a later release wrote. It is left untouched.
var ErrNewer = errors.New("a newer release of Outrigger wrote it: update Outrigger")

// Open opens the database at path, creating it for the owner alone if need be.
// Transactions begin with the write lock held.
//
// Each migration is SQL that raises the schema by one version, so a release may
// only append to the list. Before older data is migrated, a copy is saved as
// "PATH.vN.bak".
func Open(path string, migrations []string) (*sql.DB, error) {
	db, err := open(context.Background(), path, migrations)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return db, nil
}

func open(ctx context.Context, path string, migrations []string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", address(path))
	if err != nil {
		return nil, err
	}
	// An error here may only mean that another process is creating the file, so
	// anything but the current version is looked at again under the lock.
	if have, err := version(ctx, db); err == nil && have == len(migrations) {
		return db, nil
	}
	if err := migrate(ctx, db, path, migrations); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// address is the driver's name for the file. With mode=rw SQLite never creates
// it, which it would do with looser permissions than ours.
func address(path string) string {
	u := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=rw&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(normal)&_pragma=foreign_keys(on)",
	}
	return u.String()
}

func version(ctx context.Context, db *sql.DB) (n int, err error) {
	err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&n)
	return n, err
}

func migrate(ctx context.Context, db *sql.DB, path string, migrations []string) error {
	unlock, err := Lock(path)
	if err != nil {
		return err
	}
	defer unlock()

	if err := create(path); err != nil {
		return err
	}
	have, err := version(ctx, db)
	switch {
	case err != nil:
		return cmp.Or(Room(filepath.Dir(path)), fmt.Errorf("%w; if the file is damaged, move it aside and a new one will be made", err))
	case have > len(migrations):
		return ErrNewer
	case have == len(migrations):
		return nil
	case have > 0:
		if err := saveCopy(ctx, db, fmt.Sprintf("%s.v%d.bak", path, have)); err != nil {
			return fmt.Errorf("saving a copy before migrating: %w", err)
		}
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = wal"); err != nil {
		return err
	}
	return apply(ctx, db, migrations, have)
}

// apply runs the missing migrations in one transaction: all of them or none.
func apply(ctx context.Context, db *sql.DB, migrations []string, have int) error {
	return Update(ctx, db, func(tx *sql.Tx) error {
		for i := have; i < len(migrations); i++ {
			_, err := tx.ExecContext(ctx, migrations[i])
			if err == nil {
				_, err = tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", i+1))
			}
			if err != nil {
				return fmt.Errorf("migrating to version %d: %w", i+1, err)
			}
		}
		return nil
	})
}

func saveCopy(ctx context.Context, db *sql.DB, path string) error {
	if err := WriteFile(path, nil); err != nil { // SQLite keeps an empty file's permissions
		return err
	}
	_, err := db.ExecContext(ctx, "VACUUM INTO ?", path)
	return err
}

// create makes an empty private file unless one exists. It must not open an
// existing database: closing it would release this process's SQLite locks.
func create(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// Leave closes the database at path for a process that is about to exit. Closing moves
// the log into the database, which takes several syncs of the disk. What is committed is
// as safe in the log, so that is left to the process that finds the log long.
func Leave(db *sql.DB, path string) error {
	const longLog = 256 << 10
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() < longLog {
		return nil
	}
	return db.Close()
}

// Check reads the whole database at path, and reports any damage.
func Check(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", address(path))
	if err != nil {
		return err
	}
	var verdict string
	if err = errors.Join(db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict), db.Close()); err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	if err != nil {
		return fmt.Errorf("checking %s: %w", path, err)
	}
	return nil
}
