package index

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/link"
	"outrigger/internal/workspace/tree"
)

// An update is one sync that has found something to do, and holds the lock.
type update struct {
	*Index
	Options
	state state
	files map[string]*file

	mu          sync.Mutex
	done, total int
	failed      error // of loading a unit
}

// A file is a row of each table, as stored or as it is to be.
type file struct {
	source
	id       int64
	digest   int64
	provides []link.Key
	needs    link.Needs
	stored   bool // it has a row
	had      bool // and facts in it

	restamped, rewritten, linked, gone bool

	broken                       bool
	facts, symbols, notes, edges []byte
	words                        string

	once sync.Once
	unit *link.Unit
}

func (u *update) run(ctx context.Context, sources []source) (Report, error) {
	touched, err := u.compare(ctx, sources)
	if err != nil {
		return Report{}, err
	}
	u.total = 2 * len(touched)
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range touched {
		workers.Go(func() error {
			if ctx.Err() == nil {
				u.read(f)
				u.advance()
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return Report{}, err
	}
	if err := u.link(ctx); err != nil {
		return Report{}, err
	}
	report := Report{Files: len(sources)}
	for _, f := range u.files {
		report.Read, report.Linked, report.Removed = report.Read+count(f.rewritten), report.Linked+count(f.linked), report.Removed+count(f.gone)
	}
	for _, f := range touched {
		if f.rewritten && f.skipped != "" {
			report.Skipped = append(report.Skipped, tree.Skip{Path: f.path, Reason: f.skipped})
		}
	}
	if u.Fresh || report.Read+report.Removed > 0 {
		u.state.generation = max(u.state.generation+1, time.Now().UnixMicro())
	}
	report.Generation = u.state.generation
	return report, u.failure(u.write(ctx))
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (u *update) advance() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.done++; u.Progress != nil {
		u.Progress(u.done, u.total)
	}
}

// compare sets the stored files beside the sources, and returns those that may have changed.
func (u *update) compare(ctx context.Context, sources []source) (touched []*file, err error) {
	var lastID int64
	err = u.query(ctx, func(rows *sql.Rows) error {
		f := &file{stored: true, gone: true}
		var provides, needs sql.RawBytes
		if err := rows.Scan(&f.id, &f.path, &f.stamp, &f.digest, &provides, &needs); err != nil {
			return err
		}
		err := errors.Join(decode(provides, func(c *codec) { list(c, &f.provides, digest) }), decode(needs, func(c *codec) { list(c, &f.needs, shortDigest) }))
		u.files[f.path], f.had, lastID = f, len(f.provides) > 0, max(lastID, f.id)
		return err
	}, `SELECT id, path, stamp, digest, provides, needs FROM files WHERE NOT ?`, u.Fresh)
	for _, s := range sources {
		f := u.files[s.path]
		if f == nil {
			lastID++
			f = &file{id: lastID}
			u.files[s.path] = f
		}
		if f.gone = false; !f.stored || f.stamp != s.stamp {
			f.source, f.restamped = s, true
			touched = append(touched, f)
		}
	}
	return touched, err
}

// Read returns the content of one of the project's files, up to a byte more than is parsed.
func (x *Index) Read(path string) ([]byte, error) {
	f, err := os.Open(filepath.Join(x.Root, filepath.FromSlash(path)))
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	var content bytes.Buffer
	if info, err := f.Stat(); err == nil {
		content.Grow(int(min(info.Size(), syntax.LargestFile)) + bytes.MinRead)
	}
	_, err = content.ReadFrom(io.LimitReader(f, syntax.LargestFile+1))
	return content.Bytes(), err
}

// read parses a file, unless its content is what it was.
func (u *update) read(f *file) {
	var content []byte
	digest := f.stamp
	if f.skipped == "" {
		var err error
		content, err = u.Read(f.path)
		digest = int64(xxhash.Sum64(content))
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			f.skipped, digest = "unreadable: "+cause.Err.Error(), f.stamp
		}
	}
	if f.stored && digest == f.digest {
		return
	}
	f.digest, f.rewritten, f.provides, f.needs = digest, true, nil, nil
	if f.skipped == "" {
		if err := f.parse(content); err != nil {
			f.skipped = err.Error()
		}
	}
}

// parse keeps only packed results, so that no file's text outlives its parsing.
func (f *file) parse(content []byte) error {
	if link.IsManifest(f.path) {
		m, err := link.ReadManifest(f.path, content)
		if err == nil {
			f.facts, f.provides = pack(func(c *codec) { manifestFields(c, m) }), (&link.Unit{Path: f.path, Manifest: m}).Provides()
		}
		return err
	}
	parsed, err := syntax.Parse(f.path, content)
	if err != nil {
		return err
	}
	unit := link.NewUnit(f.path, parsed)
	symbols, notes := outline(unit)
	f.provides, f.broken, f.words = unit.Provides(), parsed.Broken, words(f.path, symbols, notes)
	f.facts = pack(func(c *codec) { factFields(c, parsed) })
	f.symbols = encode(func(c *codec) { list(c, &symbols, symbolFields) })
	f.notes = pack(func(c *codec) { list(c, &notes, noteFields) })
	return nil
}

// storedUnit returns a file as the index has it. On failure it is empty, and the update fails.
func (u *update) storedUnit(ctx context.Context, f *file) *link.Unit {
	var facts []byte
	failed := u.query(ctx, func(rows *sql.Rows) error { return rows.Scan(&facts) }, `SELECT facts FROM facts WHERE id = ?`, f.id)
	unit, err := unitOf(f.path, facts)
	if err = errors.Join(failed, u.failure(err)); err != nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.failed = err
	}
	return unit
}

func (u *update) project(ctx context.Context) *link.Project {
	p := &link.Project{Providers: map[link.Key][]string{}}
	for _, path := range slices.Sorted(maps.Keys(u.files)) {
		if f := u.files[path]; !f.gone {
			for _, key := range f.provides {
				p.Providers[key] = append(p.Providers[key], path)
			}
		}
	}
	p.Load = func(path string) *link.Unit {
		f := u.files[path]
		f.once.Do(func() {
			if f.rewritten {
				f.unit, _ = unitOf(path, f.facts) // just encoded
			} else {
				f.unit = u.storedUnit(ctx, f)
			}
		})
		return f.unit
	}
	p.Source = func(path string) []byte {
		if content, err := u.Read(path); err == nil && int64(xxhash.Sum64(content)) == u.files[path].digest {
			return syntax.Text(content)
		}
		return nil
	}
	return p
}

// link links the files that have changed, and those that the changes reach.
func (u *update) link(ctx context.Context) error {
	p := u.project(ctx)
	var changes []link.Change
	var wanted []string
	needs := map[string]link.Needs{}
	for path, f := range u.files {
		if !f.gone && !f.rewritten {
			needs[path] = f.needs
		}
	}
	for path, f := range u.files {
		var c link.Change
		if f.symbols != nil {
			wanted = append(wanted, path)
		}
		if f.had && (f.gone || f.rewritten) && len(needs) > 0 {
			c.Old = u.storedUnit(ctx, f)
		}
		if f.facts != nil && len(needs) > 0 {
			c.New = p.Load(path)
		}
		if c != (link.Change{}) {
			changes = append(changes, c)
		}
	}
	wanted = append(wanted, p.Outdated(changes, needs)...)
	u.total = u.done + len(wanted)
	err := p.Link(ctx, wanted, func(path string, r link.Result) {
		f := u.files[path]
		if f.linked, f.edges, f.needs = true, encodeEdges(r.Edges), r.Needs; r.Stale {
			u.mu.Lock()
			f.stamp, f.digest, u.state.listing = 0, 0, 0 // so the next sync reads it again
			u.mu.Unlock()
		}
		u.advance()
	})
	return errors.Join(err, u.failed)
}
