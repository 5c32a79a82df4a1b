package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/tree"
)

// ErrNone means that nothing has been saved for a project.
var ErrNone = errors.New("this project has no memory yet")

// A Library is the memory of every project in a home.
type Library struct {
	Home string
	// Brief says that the process exits after one small job.
	Brief bool
	// Locate returns the file that declares each of some symbols, as a path from the root. It
	// leaves out those of which it is unsure, and may be nil.
	Locate func(ctx context.Context, root string, symbols []string) map[string]string
	// Shielded returns a test for the absolute paths that must not be read. It may be nil.
	Shielded func(root string) (func(path string) bool, error)
}

// An Entry says whose one store is.
type Entry struct {
	ID string `json:"id"`
	tree.Identity
}

func (l Library) register() string { return filepath.Join(l.Home, "memory", "projects.json") }

func (l Library) folderOf(id string) string { return filepath.Join(l.Home, "memory", id) }

// Entries lists the projects that have a store.
func (l Library) Entries() (all []Entry, err error) {
	_, err = store.ReadJSON(l.register(), 1, &all)
	return all, err
}

func identify(folder string) (root string, id tree.Identity, err error) {
	if folder == "" {
		return "", id, errors.New("memory needs to know the project's folder, and none was given")
	}
	if root, err = tree.Root(folder); err == nil {
		id, err = tree.Identify(root)
	}
	return root, id, err
}

// A Displaced is the [ErrNone] of a folder that stands where another one stood. That may be
// the same project cloned again, or a stranger's: only the user can tell.
type Displaced struct{ Earlier Entry }

func (d Displaced) Error() string {
	return fmt.Sprintf("the folder that used to be at %s had memory; if this is the same project, `outrigger memory adopt %s` brings that here", d.Earlier.Path, d.Earlier.ID)
}

func (Displaced) Unwrap() error { return ErrNone }

// With uses the memory of the project around a folder. If there is none it returns
// [ErrNone], having made no file.
func (l Library) With(folder string, use func(*Project) error) error {
	all, err := l.Entries()
	if err != nil {
		return err
	} else if len(all) == 0 {
		return ErrNone
	}
	root, id, err := identify(folder)
	if errors.Is(err, tree.ErrBroad) || errors.Is(err, fs.ErrNotExist) {
		return ErrNone
	} else if err != nil {
		return err
	}
	none := ErrNone
	for _, e := range all {
		switch {
		case e.Identity == id:
			return l.use(e.ID, root, use)
		case e.Is(id): // it has moved
			return l.Create(folder, use)
		case e.Path == id.Path:
			none = Displaced{e}
		}
	}
	return none
}

// Create is [Library.With], but begins a memory if there is none.
func (l Library) Create(folder string, use func(*Project) error) error {
	root, name, err := l.enter(folder)
	if err != nil {
		return err
	}
	return l.use(name, root, use)
}

// enter returns the root and the store's name of a project, which it registers as it now is.
func (l Library) enter(folder string) (root, name string, err error) {
	root, id, err := identify(folder)
	if err != nil {
		return "", "", err
	}
	unlock, err := store.Lock(l.register())
	if err != nil {
		return "", "", err
	}
	defer unlock()
	all, err := l.Entries()
	if err != nil {
		return "", "", err
	}
	i := slices.IndexFunc(all, func(e Entry) bool { return e.Is(id) })
	if i < 0 {
		i, all = len(all), append(all, Entry{ID: newID()})
	}
	if err = createDatabase(l.folderOf(all[i].ID)); err == nil && all[i].Identity != id {
		all[i].Identity = id
		err = store.WriteJSON(l.register(), 1, all)
	}
	return root, all[i].ID, err
}

func (l Library) use(name, root string, use func(*Project) error) error {
	p := &Project{Root: root, Folder: l.folderOf(name), library: l}
	if _, err := os.Lstat(p.path()); errors.Is(err, fs.ErrNotExist) { // the user has moved it aside
		return ErrNone
	}
	if err := p.open(); err != nil {
		return p.explain(err)
	}
	return p.explain(errors.Join(use(p), p.close()))
}

// Adopt copies another store's records into the memory of the project around a folder.
func (l Library) Adopt(ctx context.Context, folder, id string) (done Imported, err error) {
	all, err := l.Entries()
	if err != nil {
		return done, err
	} else if !slices.ContainsFunc(all, func(e Entry) bool { return e.ID == id }) {
		return done, fmt.Errorf("no project's memory has the id %q: `outrigger memory projects` lists them", id)
	}
	var records []Record
	err = l.use(id, "", func(p *Project) (err error) {
		records, err = p.Export(ctx, true)
		return err
	})
	if err != nil {
		return done, err
	}
	err = l.Create(folder, func(p *Project) (err error) {
		done, err = p.Import(ctx, records)
		return err
	})
	return done, err
}
