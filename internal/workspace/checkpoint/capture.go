package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"outrigger/internal/base/store"
	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/tree"
)

// ErrTooLarge means that a project is past the limits in the settings.
var ErrTooLarge = errors.New("too large for checkpoints")

// capture stores the project as it is now, and returns its tree. The table of folders
// remembers the stamps of the last capture, so only folders and files whose stamps
// differ are looked at. Folders that o leaves aside stay as they were last seen.
func (p *Project) capture(ctx context.Context, o tree.Options) (id, error) {
	top, err := p.walk(ctx, o)
	if err != nil {
		return id{}, err
	}
	c := &capturing{Project: p}
	var root item
	if err := c.survey(top, &root); err != nil || len(c.folders) == 0 {
		return root.id, err
	}
	// Hashes come in no order, so all of their index must stay in memory.
	if err := p.exec(`PRAGMA cache_size = -65536`); err != nil {
		return id{}, err
	}
	if c.insert, err = p.conn.PrepareContext(ctx, `INSERT OR IGNORE INTO objects VALUES (?, ?)`); err != nil {
		return id{}, err
	}
	defer c.insert.Close()
	err = p.atomically(func() error {
		if err := c.readFiles(ctx); err != nil {
			return err
		}
		return c.sealFolders()
	})
	return root.id, err
}

// walk lists the project, and refuses one that is too large before any of it is read.
func (p *Project) walk(ctx context.Context, o tree.Options) (*tree.Node, error) {
	named, err := all(p, column[string], `SELECT path FROM named`)
	if err != nil {
		return nil, err
	}
	o.Also, o.Most = append(named, o.Also...), p.Limits.ProjectFiles
	slices.Sort(o.Also)
	o.Except, _ = tree.Within(p.Root, trust.Resolve(p.Home))
	top, err := tree.Walk(ctx, p.Root, o)
	switch {
	case errors.Is(err, tree.ErrTooMany):
		return nil, fmt.Errorf("%s is %w, with more than %d files: list what need not be saved in .gitignore, or raise checkpoints.project_files",
			p.Root, ErrTooLarge, o.Most)
	case errors.Is(err, os.ErrNotExist): // a call has deleted the project itself
		return &tree.Node{Entry: tree.Entry{Mode: os.ModeDir, Stamp: 1}}, nil
	case err != nil:
		return nil, err
	}
	if size := sizeOf(top); size > int64(p.Limits.ProjectMiB)<<20 {
		largest := slices.MaxFunc(top.Children, func(a, b tree.Node) int { return cmp.Compare(sizeOf(&a), sizeOf(&b)) })
		return nil, fmt.Errorf("%s is %w, with more than %d MiB, the most of it in %s: list what need not be saved in .gitignore, or raise checkpoints.project_mib",
			p.Root, ErrTooLarge, p.Limits.ProjectMiB, largest.Path)
	}
	return top, nil
}

func sizeOf(n *tree.Node) (size int64) {
	for i := range n.Children {
		size += sizeOf(&n.Children[i])
	}
	if n.Size > LargestFile {
		return size
	}
	return size + n.Size
}

type capturing struct {
	*Project
	files   []pending
	folders []pending // each after those in it

	mu          sync.Mutex // over what follows, and the connection
	insert      *sql.Stmt
	uncommitted int
}

// A pending is a node whose item has yet to be filled in.
type pending struct {
	node  *tree.Node
	item  *item
	items []item // a folder's, one for each child
}

// survey fills in what is known of a folder, and queues the rest.
func (c *capturing) survey(n *tree.Node, it *item) error {
	it.kind, it.mode = folder, n.Mode&permissions
	var stamp tree.Stamp
	var stamps []byte
	var last []item
	err := c.row(`SELECT stamp, listing, stamps FROM folders WHERE path = ?`, n.Path).Scan(&stamp, &it.id, &stamps)
	if err == nil {
		last, err = c.items(it.id)
	}
	if store.OrNone(err) != nil {
		return err
	} else if err == nil && stamp == n.Stamp {
		it.size = skipsIn(last)
		return nil
	}
	known := make(map[string]int, len(last))
	for i := range min(len(last), len(stamps)/8) {
		known[last[i].name] = i
	}

	items := make([]item, len(n.Children))
	for i := range n.Children {
		child, it := &n.Children[i], &items[i]
		it.name = child.Name()
		switch at, seen := known[it.name]; {
		case it.name == c.scratchName(): // a restore was killed; the content is in the store
			_ = os.Remove(c.onDisk(child.Path))
		case child.Omitted == tree.Aside:
			if seen {
				it.entry, child.Stamp = last[at].entry, tree.Stamp(binary.LittleEndian.Uint64(stamps[8*at:]))
			}
		case child.Omitted != 0:
			it.kind = [...]kind{tree.Ignored: ignored, tree.Unreadable: unreadable, tree.Special: special}[child.Omitted]
		case seen && tree.Stamp(binary.LittleEndian.Uint64(stamps[8*at:])) == child.Stamp:
			it.entry = last[at].entry
		case child.Mode.IsDir():
			if err := c.survey(child, it); err != nil {
				return err
			}
		case child.Size > LargestFile:
			it.kind, it.size = large, child.Size
		default:
			c.files = append(c.files, pending{node: child, item: it})
		}
	}
	c.folders = append(c.folders, pending{n, it, items})
	return nil
}

func (c *capturing) readFiles(ctx context.Context) error {
	const mostReaders = 4 // each holds a file, and they share one writer
	readers, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(len(c.files), runtime.GOMAXPROCS(0), mostReaders) {
		readers.Go(func() (err error) {
			for i := next.Add(1) - 1; err == nil && i < int64(len(c.files)); i = next.Add(1) - 1 {
				f := c.files[i]
				var data []byte
				if f.item.entry, data = readEntry(anywhere{}, c.onDisk(f.node.Path), f.node.Mode); f.item.kind == file || f.item.kind == link {
					err = c.put(f.item.id, data)
				}
				err = cmp.Or(err, ctx.Err())
			}
			return err
		})
	}
	return readers.Wait()
}

// put stores an object. A long capture commits as it goes, which bounds the
// database's log; an object that nothing names yet does no harm.
func (c *capturing) put(i id, data []byte) error {
	const batch = 32 << 20
	packed := s2.Encode(nil, data)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.insert.Exec(i[:], packed); err != nil {
		return err
	}
	if c.uncommitted += len(packed); c.uncommitted < batch {
		return nil
	}
	c.uncommitted = 0
	return c.exec(`COMMIT; BEGIN IMMEDIATE`)
}

func (c *capturing) sealFolders() error {
	for _, f := range c.folders {
		var items []item
		stamps := make([]byte, 0, 8*len(f.items))
		for i, it := range f.items {
			child := &f.node.Children[i]
			// The cause may pass without a trace in any stamp, so none is remembered up to the root.
			if it.kind == unreadable && child.Omitted == 0 || child.Stamp == 0 {
				child.Stamp, f.node.Stamp = 0, 0
			}
			if it.kind != absent {
				items, stamps = append(items, it), binary.LittleEndian.AppendUint64(stamps, uint64(child.Stamp))
			}
		}
		data := encode(items)
		f.item.id, f.item.size = sha256.Sum256(data), skipsIn(items)
		if err := c.put(f.item.id, data); err != nil {
			return err
		}
		if err := c.exec(`INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?)`, f.node.Path, f.node.Stamp, f.item.id, stamps); err != nil {
			return err
		}
	}
	return nil
}

// skipsIn returns the size in the entry of a folder with these items.
func skipsIn(items []item) int64 {
	if slices.ContainsFunc(items, item.skips) {
		return 1
	}
	return 0
}
