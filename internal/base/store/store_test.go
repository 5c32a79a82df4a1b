package store

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const (
	first  = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')"
	second = "ALTER TABLE notes ADD COLUMN rank INTEGER DEFAULT 7"
)

func mustOpen(t *testing.T, path string, migrations ...string) *sql.DB {
	t.Helper()
	db, err := Open(path, migrations)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func wantValue(t *testing.T, db *sql.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", query, got, err, want)
	}
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
}

func TestANewDatabaseIsPrivateAndInWALMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd #1 100% 文件", "a.db")
	db := mustOpen(t, path, first)
	wantValue(t, db, "PRAGMA journal_mode", "wal")
	wantValue(t, db, "PRAGMA user_version", "1")
	for _, name := range []string{path, path + "-wal", filepath.Dir(path)} {
		wantPrivate(t, name)
	}
}

func TestMigratingSavesACopyFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	mustOpen(t, path, first)
	wantValue(t, mustOpen(t, path, first, second), "SELECT text || rank FROM notes", "kept7")
	wantPrivate(t, path+".v1.bak")
	wantValue(t, mustOpen(t, path+".v1.bak", first), "SELECT text FROM notes", "kept")
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	db := mustOpen(t, path, first)
	if _, err := Open(path, []string{first, "DELETE FROM notes", "NONSENSE"}); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("got %v", err)
	}
	wantValue(t, db, "PRAGMA user_version", "1")
	wantValue(t, db, "SELECT text FROM notes", "kept")
}

func TestANewerOrDamagedDatabaseIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	newer, damaged := filepath.Join(dir, "newer.db"), filepath.Join(dir, "damaged.db")
	mustOpen(t, newer, first, second).Close()
	if err := WriteFile(damaged, bytes.Repeat([]byte("not SQLite "), 100)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{newer: ErrNewer.Error(), damaged: "move it aside"} {
		before, _ := os.ReadFile(path)
		if _, err := Open(path, []string{first}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s was changed", path)
		}
	}
}

func TestRacingOpensMigrateOnceAndRacingWritesAllCount(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	readThenWrite := func() error {
		db, err := Open(path, []string{first, second})
		if err != nil {
			return err
		}
		defer db.Close()
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		var rank int
		err = tx.QueryRow("SELECT rank FROM notes").Scan(&rank)
		_, errWrite := tx.Exec("UPDATE notes SET rank = ?", rank+1)
		return errors.Join(err, errWrite, tx.Commit())
	}
	var wg sync.WaitGroup
	for range 12 {
		wg.Go(func() {
			if err := readThenWrite(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	wantValue(t, mustOpen(t, path, first, second), "SELECT group_concat(rank) FROM notes", "19")
}

func TestWriteFileKeepsASymbolicLinkAndLeavesNoLitter(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o644), os.Symlink(target, link)); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	if err := WriteFile(link, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(target); string(got) != "new" {
		t.Errorf("the target holds %q", got)
	}
	wantPrivate(t, target)
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestALockThatIsStuckIsGivenUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	holder, waiter := mustOpen(t, path, first), mustOpen(t, path, first)
	waiter.SetMaxOpenConns(1)
	wantValue(t, waiter, "PRAGMA busy_timeout = 1", "1")
	err := Update(t.Context(), holder, func(*sql.Tx) error {
		return Update(t.Context(), waiter, func(*sql.Tx) error { return nil })
	})
	if err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("got %v", err)
	}
}
