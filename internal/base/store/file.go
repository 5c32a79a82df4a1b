package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockPatience outlasts the slowest holder, which is a token refresh.
const lockPatience = 45 * time.Second

// Lock waits for the exclusive right to change path, among goroutines and
// processes alike. The system releases it if the process dies.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("another Outrigger process is holding %s: try again, or stop that process", lock.Path())
		}
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// WriteFile replaces the file at path with one that only its owner can read. A
// reader sees the old contents or the new, never a mixture. A symbolic link is
// followed, so that a file kept among the user's dotfiles stays there.
func WriteFile(path string, data []byte) error { return Replace(path, data, 0o600) }

// Replace is [WriteFile] for a file that has permissions of its own.
func Replace(path string, data []byte, mode os.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("saving %s: %w", path, err), os.Remove(f.Name()))
	}
	return nil
}

// Room returns why nothing can be written in a folder, as on a full disk, or nil if something can.
func Room(dir string) error {
	f, err := os.CreateTemp(dir, ".room")
	if err == nil {
		_, err = f.Write(make([]byte, 64<<10))
		err = cmp.Or(err, f.Close(), os.Remove(f.Name()))
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("nothing can be written in %s (%w): what is stored there is unharmed, so make room and try again", dir, cause.Err)
	}
	return err
}
