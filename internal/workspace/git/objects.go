package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Sizes returns the size of each of those blobs that the repository has.
func (r *Repository) Sizes(ctx context.Context, blobs []string) (map[string]int64, error) {
	sizes := map[string]int64{}
	out, err := r.batch(ctx, "--batch-check", blobs)
	for line := range bytes.Lines(out) {
		if id, size, ok := header(line); ok {
			sizes[id] = size
		}
	}
	return sizes, err
}

// Blobs returns the content of each of those blobs that the repository has.
func (r *Repository) Blobs(ctx context.Context, blobs []string) (map[string][]byte, error) {
	contents := map[string][]byte{}
	out, err := r.batch(ctx, "--batch", blobs)
	for len(out) > 0 {
		var line []byte
		line, out, _ = bytes.Cut(out, []byte("\n"))
		if id, size, ok := header(line); ok && size < int64(len(out)) {
			contents[id], out = out[:size:size], out[size+1:]
		}
	}
	return contents, err
}

func (r *Repository) batch(ctx context.Context, mode string, blobs []string) ([]byte, error) {
	if len(blobs) == 0 {
		return nil, nil
	}
	return r.feed(ctx, []byte(strings.Join(blobs, "\n")+"\n"), "cat-file", mode, "--buffer")
}

// header reads "ID TYPE SIZE". An object that is missing has two words.
func header(line []byte) (id string, size int64, ok bool) {
	words := strings.Fields(string(line))
	if len(words) != 3 {
		return "", 0, false
	}
	size, err := strconv.ParseInt(words[2], 10, 64)
	return words[0], size, err == nil
}

// A Tree is the files of a commit. It is safe for concurrent use.
type Tree struct {
	sides func() (map[string]Side, error)
	read  func(blob string) ([]byte, error)
}

// Tree returns a commit's files, or with no commit none. The context bounds every read.
func (r *Repository) Tree(ctx context.Context, commit string) *Tree {
	return &Tree{
		sides: sync.OnceValues(func() (map[string]Side, error) {
			if commit == "" {
				return nil, nil
			}
			sides := map[string]Side{}
			out, err := r.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
			for _, entry := range fields(out) {
				about, path, _ := strings.Cut(entry, "\t")
				if words := strings.Fields(about); len(words) == 3 { // mode type id
					sides[path] = side(path, words[0], words[2])
				}
			}
			return sides, err
		}),
		read: func(blob string) ([]byte, error) {
			const largest = 16 << 20
			if sizes, err := r.Sizes(ctx, []string{blob}); err != nil {
				return nil, err
			} else if sizes[blob] > largest {
				return nil, fmt.Errorf("it is larger than %d MiB", largest>>20)
			}
			return r.Run(ctx, "cat-file", "blob", blob)
		},
	}
}

// List returns the paths of the regular files, in order.
func (t *Tree) List(context.Context) ([]string, error) {
	sides, err := t.sides()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sides)), func(path string) bool { return sides[path].Kind != File }), err
}

// Read returns a regular file's content. It follows no link.
func (t *Tree) Read(name string) ([]byte, error) {
	sides, err := t.sides()
	switch s := sides[path.Clean(name)]; {
	case err != nil:
		return nil, err
	case s.Kind == Absent:
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case s.Kind != File:
		return nil, fmt.Errorf("%s is not an ordinary file", name)
	default:
		return t.read(s.Blob)
	}
}
