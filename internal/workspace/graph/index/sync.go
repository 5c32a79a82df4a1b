package index

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/link"
	"outrigger/internal/workspace/tree"
)

// MostFiles bounds the source files of a project.
const MostFiles = 100_000

// edition names whatever decides how a file is read and linked. Raise its number with any
// change to that, and every index is built anew.
func edition() string { return fmt.Sprint(2, runtime.GOOS, runtime.GOARCH, syntax.HasGrammars) }

// Options adjust a sync.
type Options struct {
	// Shielded says which files, by their paths from the root, must not be read.
	Shielded func(path string) bool
	// Progress, if set, is called one call at a time. The total may grow.
	Progress func(done, total int)
	Fresh    bool // forget what is stored
}

// A Report says what a sync did.
type Report struct {
	Files   int `json:"files"`  // that the project has, read or not
	Read    int `json:"read"`   // because they are new or changed
	Linked  int `json:"linked"` // those, and the files that the changes reach
	Removed int `json:"removed"`
	// Skipped lists the new or changed files that were not read.
	Skipped []tree.Skip `json:"skipped"`
	// Generation rises with each change to the graph, even past a rebuild.
	Generation int64 `json:"-"`
}

// A source is a file that belongs in the index.
type source struct {
	path    string
	stamp   int64
	skipped string // why it must not be read
}

type state struct {
	edition             string
	listing, generation int64
}

// Sync brings the index up to date. If nothing has changed, it reads no file and takes no lock.
func (x *Index) Sync(ctx context.Context, o Options) (Report, error) {
	sources, listing, err := x.list(ctx, o.Shielded)
	if err != nil {
		return Report{}, err
	}
	was, err := x.state(ctx)
	if err != nil || !o.Fresh && was.edition == edition() && was.listing == listing {
		return Report{Files: len(sources), Generation: was.generation}, err
	}
	lock, err := lockSync(ctx, x.Path)
	if err != nil {
		return Report{}, err
	}
	defer lock.Close() //nolint:errcheck // the system releases it anyway

	now, err := x.state(ctx)
	if err == nil && now != was { // another process came first, and may have seen later files
		sources, listing, err = x.list(ctx, o.Shielded)
	}
	if err != nil {
		return Report{}, err
	}
	o.Fresh = o.Fresh || now.edition != edition()
	u := &update{Index: x, Options: o, state: state{edition(), listing, now.generation}, files: map[string]*file{}}
	return u.run(ctx, sources)
}

// lockSync waits for the right to change an index, which another process may hold for
// as long as a large project takes.
func lockSync(ctx context.Context, path string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	lock := flock.New(path + ".sync")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for the Outrigger process that holds %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// Generation returns that of the last sync's [Report], by any process.
func (x *Index) Generation(ctx context.Context) (int64, error) {
	s, err := x.state(ctx)
	return s.generation, err
}

func (x *Index) state(ctx context.Context) (s state, err error) {
	err = x.query(ctx, func(rows *sql.Rows) error { return rows.Scan(&s.edition, &s.listing, &s.generation) }, `SELECT * FROM state`)
	return s, err
}

// list returns the project's sources, and a digest of their stamps.
func (x *Index) list(ctx context.Context, shielded func(string) bool) ([]source, int64, error) {
	entries, skips, err := tree.List(ctx, x.Root)
	if err != nil {
		return nil, 0, err
	}
	var sources []source
	for _, e := range entries {
		if syntax.LanguageOf(e.Path) == nil && !link.IsManifest(e.Path) || strings.HasPrefix(e.Path, "node_modules/") || strings.Contains(e.Path, "/node_modules/") {
			continue
		}
		s := source{path: e.Path, stamp: int64(e.Stamp)}
		switch {
		case e.Mode&fs.ModeSymlink != 0:
			s.skipped = "a symbolic link"
		case shielded(e.Path):
			s.skipped = "behind the credential shield"
		case e.Size > syntax.LargestFile:
			s.skipped = syntax.ErrTooLarge.Error()
		}
		sources = append(sources, s)
	}
	if len(sources) > MostFiles {
		return nil, 0, fmt.Errorf("%s has %d source files, and the code graph takes %d: list generated folders in .gitignore", x.Root, len(sources), MostFiles)
	}
	for _, skip := range skips {
		sources = append(sources, source{path: skip.Path, skipped: skip.Reason})
	}
	listing := xxhash.New()
	for i := range sources {
		s := &sources[i]
		if s.skipped != "" { // only the reason matters
			s.stamp = int64(xxhash.Sum64String(s.skipped))
		}
		var stamp [8]byte
		binary.LittleEndian.PutUint64(stamp[:], uint64(s.stamp))
		_, _ = listing.WriteString(s.path) // a digest's writes cannot fail
		_, _ = listing.Write(stamp[:])
	}
	return sources, int64(listing.Sum64()), nil
}
