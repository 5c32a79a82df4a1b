// Package files reads, searches and edits text files for a model, in answers of a bounded
// size. It judges nothing but what it is told to hide: the guard comes before it.
package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"outrigger/internal/workspace/tree"
)

// Largest is the size of the largest file that is read, searched or edited.
const Largest = 16 << 20

// A Source is a tree of files, such as a folder or a commit. It is safe for concurrent use.
type Source interface {
	// List returns its regular files in order, as slash paths.
	List(context.Context) ([]string, error)
	Read(path string) ([]byte, error)
}

// A Disk is a folder, listed as git would see it.
type Disk struct {
	Root string
	// Open lets a read go outside the root, by an absolute path or a link.
	Open bool
}

// List implements [Source].
func (d Disk) List(ctx context.Context) (paths []string, err error) {
	entries, _, err := tree.List(ctx, d.Root)
	for _, e := range entries {
		if e.Mode.IsRegular() {
			paths = append(paths, e.Path)
		}
	}
	return paths, err
}

// Read implements [Source].
func (d Disk) Read(path string) ([]byte, error) {
	stat, open := os.Stat, os.Open
	if d.Open {
		path = d.Locate(path)
	} else {
		root, err := os.OpenRoot(d.Root)
		if err != nil {
			return nil, err
		}
		defer root.Close() //nolint:errcheck // nothing was written
		stat, open = root.Stat, root.Open
	}
	info, err := stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder: list it with glob", path)
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	case info.Size() > Largest:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, Largest>>20)
	}
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // likewise
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(f, Largest+1)); err != nil || n > Largest {
		return nil, cmp.Or(err, fmt.Errorf("%s grew while it was read", path))
	}
	return data.Bytes(), nil
}

// Locate returns the absolute form of a path.
func (d Disk) Locate(path string) string {
	if home, err := os.UserHomeDir(); err == nil && len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		return home + path[1:] // as the guard reads it
	} else if filepath.IsAbs(path) {
		return path
	}
	return d.Root + string(filepath.Separator) + path // not cleaned, since ".." after a link is the system's to follow
}
