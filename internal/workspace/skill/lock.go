package skill

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/base/store"
)

const lockVersion = 1

// A Lock says where each installed skill came from, by its name.
type Lock map[string]Entry

// An Entry pins one skill.
type Entry struct {
	Source Source `json:"source"`
	Commit string `json:"commit,omitempty"`
	Digest string `json:"digest"` // SHA-256 of its files' names and contents
}

func (l Library) lockPath() string { return filepath.Join(l.Home, "skills-lock.json") }

// Lock reads the lock file.
func (l Library) Lock() (Lock, error) {
	lock := Lock{}
	_, err := store.ReadJSON(l.lockPath(), lockVersion, &lock)
	return lock, err
}

// Edited reports whether one of the user's skills differs from what was installed.
func (l Library) Edited(name string, was Entry) bool {
	now, err := digest(os.DirFS(filepath.Join(l.Folder(), name)))
	return err != nil || now != was.Digest
}

func digest(files fs.FS) (string, error) {
	sum := sha256.New()
	err := walk(files, func(name string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		data, err := fs.ReadFile(files, name)
		fmt.Fprintf(sum, "%q %d\n%s", name, len(data), data)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// commit renames folders and saves the lock file. If any of that fails, it renames them back.
func (l Library) commit(moves [][2]string, lock Lock) error {
	err, done := os.MkdirAll(l.Folder(), 0o700), 0
	for err == nil && done < len(moves) {
		if err = os.Rename(moves[done][0], moves[done][1]); err == nil {
			done++
		}
	}
	if err == nil {
		if err = store.WriteJSON(l.lockPath(), lockVersion, lock); err == nil {
			return nil
		}
	}
	for _, move := range slices.Backward(moves[:done]) {
		err = errors.Join(err, os.Rename(move[1], move[0]))
	}
	return err
}

// Remove deletes one of the user's skills, and its copies. Without force it keeps one that
// could not be fetched again as it is.
func (l Library) Remove(name string, force bool) error {
	unlock, err := store.Lock(l.Folder())
	if err != nil {
		return err
	}
	defer unlock()
	lock, err := l.Lock()
	if err != nil {
		return err
	}
	was, installed := lock[name]
	place := filepath.Join(l.Folder(), name)
	switch _, lack := os.Lstat(place); {
	case !validName(name) || lack != nil && !installed:
		return fmt.Errorf("no skill %q is installed: a bundled or project skill is switched off with `outrigger skill off NAME`", name)
	case lack == nil && !force && l.Edited(name, was):
		return fmt.Errorf("%s was written or edited by hand, and would be lost: pass --force to remove it", place)
	}
	delete(lock, name)
	if err := errors.Join(os.RemoveAll(place), store.WriteJSON(l.lockPath(), lockVersion, lock)); err != nil {
		return err
	}
	copies, err := fs.Glob(os.DirFS(Offered(l.Home)), "*/"+Within+"/"+name) // another of that name is copied again when it is next offered
	for _, dir := range copies {
		err = errors.Join(err, os.RemoveAll(filepath.Join(Offered(l.Home), dir)))
	}
	return err
}
