// Package fingerprint names the state of a project's files by their content, so that a claim
// about one state is never taken for a claim about another.
//
// It covers what [tree.List] does. A file is read only if its stamp is new, so a touch or a
// change that was undone leaves the digest as it was.
package fingerprint

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"outrigger/internal/workspace/tree"
)

// A Print is one state of a project.
type Print struct {
	Digest string
	files  []file // by path
}

type file struct {
	path  string
	stamp tree.Stamp
	sum   [sumSize]byte
}

const sumSize = 16

// Take returns the present state. An earlier one, which may be the zero value, spares it reading.
func (p Project) Take(ctx context.Context, earlier Print) (Print, error) {
	entries, skips, err := tree.List(ctx, p.Root)
	if err != nil {
		return Print{}, err
	}
	if home, within := tree.Within(p.Root, p.Home); within {
		entries = slices.DeleteFunc(entries, func(e tree.Entry) bool { return strings.HasPrefix(e.Path, home+"/") })
	}
	files, known := make([]file, len(entries)), earlier.files
	var unread []int
	for i, e := range entries {
		for len(known) > 0 && known[0].path < e.Path {
			known = known[1:]
		}
		if len(known) > 0 && known[0].path == e.Path && known[0].stamp == e.Stamp {
			files[i] = known[0]
		} else {
			unread = append(unread, i)
		}
	}
	var readers errgroup.Group
	var next atomic.Int64
	for range min(len(unread), runtime.GOMAXPROCS(0)) {
		readers.Go(func() error {
			buffer := make([]byte, 64<<10)
			for n := next.Add(1); n <= int64(len(unread)) && ctx.Err() == nil; n = next.Add(1) {
				e := entries[unread[n-1]]
				files[unread[n-1]] = file{e.Path, e.Stamp, sumOf(filepath.Join(p.Root, e.Path), e, buffer)}
			}
			return ctx.Err()
		})
	}
	if err := readers.Wait(); err != nil {
		return Print{}, err
	}
	whole := sha256.New()
	var line []byte
	for i := range files {
		line = append(append(append(line[:0], files[i].path...), 0), files[i].sum[:]...)
		whole.Write(line)
	}
	for _, s := range skips {
		fmt.Fprintf(whole, "%s\x00%s\x00", s.Path, s.Reason)
	}
	return Print{hex.EncodeToString(whole.Sum(nil)[:sumSize]), files}, nil
}

// sumOf covers what git would record. For a file that cannot be read, its stamp stands in.
func sumOf(path string, e tree.Entry, buffer []byte) [sumSize]byte {
	h := sha256.New()
	fmt.Fprintln(h, e.Mode&(fs.ModeSymlink|0o100))
	var err error
	if e.Mode&fs.ModeSymlink != 0 {
		var target string
		target, err = os.Readlink(path)
		fmt.Fprint(h, target)
	} else if f, failure := os.Open(path); failure == nil {
		_, err = io.CopyBuffer(h, struct{ io.Reader }{f}, buffer) // a file itself would bring its own buffer
		_ = f.Close()
	} else {
		err = failure
	}
	if err != nil {
		fmt.Fprint(h, "\x00unread ", e.Stamp)
	}
	return [sumSize]byte(h.Sum(nil))
}

// Since returns the paths that were added, changed or removed since an earlier state, sorted.
func (p Print) Since(earlier Print) (paths []string) {
	for a, b := earlier.files, p.files; len(a)+len(b) > 0; {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].path < b[0].path:
			paths, a = append(paths, a[0].path), a[1:]
		case len(a) == 0 || b[0].path < a[0].path:
			paths, b = append(paths, b[0].path), b[1:]
		default:
			if a[0].sum != b[0].sum {
				paths = append(paths, a[0].path)
			}
			a, b = a[1:], b[1:]
		}
	}
	return paths
}

// Name returns the first few of some paths, for a sentence.
func Name(paths []string) string {
	const few = 5
	if len(paths) == 0 {
		return "its files"
	} else if len(paths) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:few], ", "), len(paths)-few)
	}
	return strings.Join(paths, ", ")
}
