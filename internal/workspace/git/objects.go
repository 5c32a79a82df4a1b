package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// MostBytes bounds what one call of [Repository.Blobs] holds in memory.
const MostBytes = 256 << 20

// ErrTooMuch means that blobs together are past the limit.
var ErrTooMuch = fmt.Errorf("more than %d MiB of files", MostBytes>>20)

// A Blob is a file's content, or if that is too large only its size.
type Blob struct {
	Size    int64
	Content []byte
}

// Blobs returns each of those blobs that the repository has. Unpacking them is most of what
// reading a large change costs, so several processes share it.
func (r *Repository) Blobs(ctx context.Context, ids []string, largest int64) (map[string]Blob, error) {
	const leastShare, mostProcesses = 100, 8
	var mu sync.Mutex
	blobs, total := map[string]Blob{}, 0
	keep := func(id string, b Blob) error {
		mu.Lock()
		defer mu.Unlock()
		if blobs[id], total = b, total+len(b.Content); total > MostBytes {
			return ErrTooMuch
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(ids, max(leastShare, 1+len(ids)/min(runtime.GOMAXPROCS(0), mostProcesses))) {
		group.Go(func() (err error) {
			for len(share) > 0 && err == nil {
				share, err = r.readBlobs(ctx, share, largest, keep)
			}
			return err
		})
	}
	return blobs, group.Wait()
}

// readBlobs ends git at a blob that is too large, before that is unpacked, and returns the ids after it.
func (r *Repository) readBlobs(ctx context.Context, ids []string, largest int64, keep func(string, Blob) error) (rest []string, err error) {
	errOversized := errors.New("oversized")
	err = r.stream(ctx, strings.Join(ids, "\n")+"\n", []string{"cat-file", "--batch", "--buffer"}, func(out io.Reader) error {
		in := bufio.NewReaderSize(out, 64<<10)
		for i, id := range ids {
			var b Blob
			header, err := in.ReadString('\n')
			if err != nil {
				return nil // git's exit code says why
			} else if _, err := fmt.Sscanf(header, "%s blob %d", new(string), &b.Size); err != nil {
				continue // it is missing
			} else if b.Size > largest {
				rest = ids[i+1:]
				return errors.Join(keep(id, b), errOversized)
			}
			b.Content = make([]byte, b.Size+1) // a line feed follows it
			if _, err := io.ReadFull(in, b.Content); err != nil {
				return nil
			}
			b.Content = b.Content[:b.Size]
			if err := keep(id, b); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, errOversized) {
		err = nil
	}
	return rest, err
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
			blobs, err := r.Blobs(ctx, []string{blob}, largest)
			if err == nil && blobs[blob].Content == nil {
				err = fmt.Errorf("it is larger than %d MiB, or the repository lacks it", largest>>20)
			}
			return blobs[blob].Content, err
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
