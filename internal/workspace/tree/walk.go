package tree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Walk returns the folder root with all that is in it, including the names of
// what it left out.
func Walk(ctx context.Context, root string, o Options) (*Node, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	o.Most = cmp.Or(o.Most, MostFiles)
	w := &walker{Options: o, root: root, began: time.Now().UnixNano(), stop: stop, helpers: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	top := &Node{Entry: Entry{Mode: fs.ModeDir}}
	if err := cmp.Or(w.fill(ctx, top, openRepository(root, "")), context.Cause(ctx)); err != nil {
		return nil, fmt.Errorf("listing %s: %w", root, err)
	}
	return top, nil
}

type walker struct {
	Options
	root    string
	began   int64
	seen    atomic.Int64
	stop    context.CancelCauseFunc
	helpers chan struct{} // holds a token for each extra goroutine
}

// fill reads a folder, and those below it.
func (w *walker) fill(ctx context.Context, folder *Node, v view) (err error) {
	if ctx.Err() != nil {
		return nil // Walk reports it
	}
	at, prefix := filepath.Join(w.root, filepath.FromSlash(folder.Path)), strings.TrimPrefix(folder.Path+"/", "/")
	nodes, err := readFolder(at, prefix, w.began)
	if err != nil {
		return err
	}
	slices.SortFunc(nodes, func(a, b Node) int { return byPath(&a.Entry, &b.Entry) })
	has := func(name string) bool {
		return slices.ContainsFunc(nodes, func(n Node) bool { return n.Path[len(prefix):] == name })
	}
	if prefix != "" && !v.closed && has(".git") {
		v = openRepository(at, prefix)
	}
	if has(".gitignore") {
		v = v.withFile(at, prefix)
	}

	var helpers sync.WaitGroup
	for i := range nodes {
		n := &nodes[i]
		below := w.judge(n, v)
		if n.Omitted != 0 || !n.Mode.IsDir() {
			continue
		}
		descend := func() {
			if w.fill(ctx, n, below) != nil {
				n.Omitted = Unreadable
			}
		}
		select {
		case w.helpers <- struct{}{}:
			helpers.Go(func() { descend(); <-w.helpers })
		default:
			descend()
		}
	}
	helpers.Wait()
	w.seal(folder, nodes)
	return nil
}

// judge marks a node that is left out, and returns the view inside it.
func (w *walker) judge(n *Node, v view) view {
	folder := n.Mode.IsDir()
	switch name := n.Name(); {
	case n.Path == w.Except, strings.EqualFold(name, ".git"), folder && (name == ".hg" || name == ".svn" || name == ".jj"):
		n.Omitted = Ignored
	case v.ignores(n.Path, folder):
		if v.closed = true; !v.tracks(n.Path, folder) && !holds(w.Also, n.Path, folder) {
			n.Omitted = Ignored
		}
	}
	if n.Omitted == 0 && n.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		n.Omitted = Special
	} else if n.Omitted == 0 && folder && len(w.Only) > 0 && !slices.ContainsFunc(w.Only, func(path string) bool { return leadsTo(n.Path, path) }) {
		n.Omitted = Aside
	}
	return v
}

// leadsTo ignores letter case, as the file system may.
func leadsTo(folder, path string) bool {
	return strings.HasPrefix(strings.ToLower(path)+"/", strings.ToLower(folder)+"/")
}

// seal gives a folder its children and its stamp, and counts them.
func (w *walker) seal(folder *Node, nodes []Node) {
	stamp, count := Stamp(0).with(uint64(folder.Mode)), 0
	for i := range nodes {
		n := &nodes[i]
		if n.Omitted != 0 {
			n.Size, n.Stamp = 0, Stamp(n.Omitted)
		} else {
			count++
		}
		stamp = stamp.with(xxhash.Sum64String(n.Name())).with(uint64(n.Stamp))
	}
	folder.Children, folder.Stamp, folder.Size = nodes, stamp, 0
	if w.seen.Add(int64(count)) > int64(w.Most) {
		w.stop(fmt.Errorf("%w: more than %d are not ignored", ErrTooMany, w.Most))
	}
}

// byPath orders a folder's entries so that a walk meets whole paths in order.
func byPath(a, b *Entry) int {
	shared := min(len(a.Path), len(b.Path))
	if c := strings.Compare(a.Path[:shared], b.Path[:shared]); c != 0 {
		return c
	}
	next := func(e *Entry) int {
		switch {
		case len(e.Path) > shared:
			return int(e.Path[shared])
		case e.Mode.IsDir():
			return '/'
		}
		return -1
	}
	return next(a) - next(b)
}

// holds reports whether sorted has the path, or for a folder anything in it.
func holds(sorted []string, path string, folder bool) bool {
	if !folder {
		_, found := slices.BinarySearch(sorted, path)
		return found
	}
	i, _ := slices.BinarySearch(sorted, path+"/")
	return i < len(sorted) && strings.HasPrefix(sorted[i], path+"/")
}
