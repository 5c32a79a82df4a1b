// Package trust is the one gate for whatever a repository can configure. Until the
// user has trusted a folder, none of its settings is opened.
//
// The list is a small file, since the guard reads it before every tool call.
package trust

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"outrigger/internal/base/store"
)

const (
	version = 1
	// mostTold bounds the file, however many repositories are opened.
	mostTold = 500
)

// A Folder is one that the user trusts. Its path has no links in it.
type Folder struct {
	Path  string    `json:"path"`
	Since time.Time `json:"since"`
}

// A List is what the user has decided, and been told.
type List struct {
	Folders []Folder `json:"trusted"`
	Told    []string `json:"told"` // folders whose settings were said to be skipped
}

// Path returns the name of the list's file under Outrigger's home.
func Path(home string) string { return filepath.Join(home, "trust.json") }

// Load reads the list. With no file, nothing is trusted.
func Load(home string) (*List, error) {
	var l List
	_, err := store.ReadJSON(Path(home), version, &l)
	return &l, err
}

// Edit applies change to the list as it is now.
func Edit(home string, change func(*List)) error {
	unlock, err := store.Lock(Path(home))
	if err != nil {
		return err
	}
	defer unlock()
	l, err := Load(home)
	if err != nil {
		return err
	}
	change(l)
	return store.WriteJSON(Path(home), version, l)
}

// Add trusts the folder at path.
func (l *List) Add(path string) {
	if !l.has(path) {
		l.Folders = append(l.Folders, Folder{path, time.Now().Truncate(time.Second)})
	}
	l.Told = slices.DeleteFunc(l.Told, func(told string) bool { return told == path })
}

// Remove stops trusting the folder at path, and reports whether it was trusted.
func (l *List) Remove(path string) bool {
	had := l.has(path)
	l.Folders = slices.DeleteFunc(l.Folders, func(f Folder) bool { return f.Path == path })
	return had
}

// Tell records that the user has been told of path, and reports whether that is news.
func (l *List) Tell(path string) bool {
	if slices.Contains(l.Told, path) {
		return false
	}
	l.Told = append(l.Told[max(len(l.Told)+1-mostTold, 0):], path)
	return true
}

func (l *List) has(path string) bool {
	return slices.ContainsFunc(l.Folders, func(f Folder) bool { return f.Path == path })
}

// Around returns the trusted folders that hold folder, the nearest first.
func (l *List) Around(folder string) (paths []string) {
	if len(l.Folders) == 0 {
		return nil
	}
	folder = Resolve(folder)
	for _, f := range l.Folders {
		if inside, err := filepath.Rel(f.Path, folder); err == nil && filepath.IsLocal(inside) {
			paths = append(paths, f.Path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return len(b) - len(a) })
	return paths
}

// Trusts reports whether folder is trusted, or lies in one that is. Trust stops at
// another repository: what is cloned into a trusted folder has its own authors.
func (l *List) Trusts(folder string) bool {
	around := l.Around(folder)
	if around == nil {
		return false
	}
	for dir := Resolve(folder); len(dir) > len(around[0]); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); !os.IsNotExist(err) {
			return false
		}
	}
	return true
}
