package checkpoint

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
)

var errChanged = errors.New(changedMeanwhile)

// A writer changes files, and cannot reach outside the project.
type writer struct {
	*Project
	root   *os.Root
	opened map[string]bool        // folders that are known to be real and writable
	modes  map[string]fs.FileMode // for folders, once all in them is done
}

// open makes a folder writable for the time being.
func (w *writer) open(at string) error {
	if w.opened[at] {
		return nil
	} else if at != "." {
		if err := w.open(path.Dir(at)); err != nil {
			return err
		}
	}
	info, err := w.root.Lstat(at)
	if err != nil || !info.IsDir() {
		return cmp.Or(err, errChanged)
	}
	if mode := info.Mode() & permissions; mode&0o700 != 0o700 && w.root.Chmod(at, mode|0o700) == nil {
		if _, planned := w.modes[at]; !planned {
			w.modes[at] = mode
		}
	}
	w.opened[at] = true
	return nil
}

// expect looks at a path one last time, since editors take no lock of ours.
func (w *writer) expect(at string, want entry) error {
	var now entry
	switch info, err := w.root.Lstat(at); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err != nil:
	case info.IsDir():
		now = entry{kind: folder, mode: want.mode}
	default:
		now, _ = readEntry(w.root, at, info.Mode())
	}
	if now != want {
		return errChanged
	}
	return nil
}

func (w *writer) remove(c Change) error {
	if err := w.expect(c.Path, c.from); err != nil {
		return err
	}
	err := w.root.Remove(c.Path) // a folder goes only if it is empty
	if errors.Is(err, fs.ErrExist) {
		return errChanged
	} else if err == nil {
		delete(w.modes, c.Path)
		delete(w.opened, c.Path)
	}
	return err
}

func (w *writer) put(c Change) error {
	if c.to.kind == folder {
		return w.putFolder(c)
	}
	data, err := w.contentOf(c.to, c.merged)
	if err != nil {
		return err
	}
	scratch := path.Join(path.Dir(c.Path), w.scratchName())
	if c.to.kind == link {
		err = w.root.Symlink(string(data), scratch)
	} else {
		err = w.create(scratch, data, c.to.mode)
	}
	if c.from.kind == folder { // it has been removed
		c.from = entry{}
	}
	if err == nil {
		err = w.expect(c.Path, c.from)
	}
	if err == nil {
		err = w.root.Rename(scratch, c.Path)
	}
	if err != nil {
		_ = w.root.Remove(scratch) // or else the next capture does
	}
	return err
}

func (w *writer) create(name string, data []byte, mode fs.FileMode) error {
	f, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Chmod(mode), f.Close())
}

func (w *writer) putFolder(c Change) (err error) {
	if c.from.kind == folder {
		err = w.expect(c.Path, c.from)
	} else if err = w.root.Mkdir(c.Path, c.to.mode.Perm()|0o700); errors.Is(err, fs.ErrExist) {
		return errChanged
	}
	if err == nil {
		w.modes[c.Path] = c.to.mode
	}
	return err
}
