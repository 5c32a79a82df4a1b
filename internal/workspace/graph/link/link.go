// Package link turns what files say into edges between declarations. Go is linked by
// its type checker. Every other language is linked by following scopes, imports and
// the types of receivers.
//
// Linking a file records each question that it put to other files, as a [Key]. A
// changed file says which answers have changed. So only the files that asked are
// linked again, and the result is that of linking them all.
package link

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"outrigger/internal/base/syntax"
)

// An Edge joins two declarations. Its target may not exist.
type Edge struct {
	From, To ID
	Relation syntax.Relation
	Guessed  bool
	Line     int32 // of the first use
}

// A Result is what linking one file gives.
type Result struct {
	Edges []Edge
	Needs Needs
	// Stale means that the file changed while it was being linked.
	Stale bool
}

// A Project is the files that may be linked to. Its functions are called concurrently.
type Project struct {
	// Providers lists, in the order of their paths, the files whose [Unit.Provides] has a key.
	Providers map[Key][]string
	// Load returns a file that provides something, the same each time.
	Load func(path string) *Unit
	// Source returns the text from which a Go file's unit was made, or nil.
	Source func(path string) []byte

	goOnce  sync.Once
	goWorld *goWorld
}

// A Change is a file before and after. Either may be nil.
type Change struct{ Old, New *Unit }

func (c Change) unit() *Unit {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Outdated returns the unchanged files that the changes oblige to be linked again. It is
// given what each of them needed when it was last linked.
func (p *Project) Outdated(changes []Change, needs map[string]Needs) []string {
	if len(needs) == 0 {
		return nil
	}
	changed := map[Key]bool{}
	gained := map[Key]int{}
	for _, c := range changes {
		differences(c.Old.answers(), c.New.answers(), changed)
		for _, key := range c.New.Provides() {
			gained[key]++
		}
		for _, key := range c.Old.Provides() {
			gained[key]--
		}
	}
	for key, more := range gained {
		if now := len(p.Providers[key]); (now == 0) != (now == more) { // the first has come, or the last has gone
			changed[key] = true
		}
	}
	outdated := p.golang().outdated(changes, needs, changed)
	asked := needsOf(changed)
	for file, need := range needs {
		if !outdated[file] && need.meets(asked) {
			outdated[file] = true
		}
	}
	var files []string
	for file := range outdated {
		if _, unchanged := needs[file]; unchanged {
			files = append(files, file)
		}
	}
	return files
}

func differences(before, after map[Key]uint64, changed map[Key]bool) {
	for key, digest := range before {
		if after[key] != digest {
			changed[key] = true
		}
	}
	for key := range after {
		if _, was := before[key]; !was {
			changed[key] = true
		}
	}
}

// Link links the files on all cores, and calls done, concurrently, with each result.
func (p *Project) Link(ctx context.Context, files []string, done func(path string, r Result)) error {
	const mostWorkers = 8 // each may hold a package's syntax trees
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
	start := func(job func()) {
		workers.Go(func() error {
			if ctx.Err() == nil {
				job()
			}
			return ctx.Err()
		})
	}
	folders := map[string][]string{}
	for _, file := range slices.Sorted(slices.Values(files)) {
		if syntax.LanguageOf(file).Name == "Go" {
			folders[path.Dir(file)] = append(folders[path.Dir(file)], file)
		} else {
			start(func() { done(file, newLinker(p, p.Load(file)).link()) })
		}
	}
	for folder, files := range folders {
		start(func() { p.golang().link(folder, files, done) })
	}
	return workers.Wait()
}

// edges gathers a file's edges, each once.
type edges struct {
	list []Edge
	seen map[Edge]int
}

func (e *edges) add(edge Edge) {
	if edge.From == edge.To && edge.Relation != syntax.Calls {
		return
	}
	key := Edge{From: edge.From, To: edge.To, Relation: edge.Relation}
	if i, ok := e.seen[key]; ok {
		e.list[i].Guessed = e.list[i].Guessed && edge.Guessed
		return
	}
	if e.seen == nil {
		e.seen = map[Edge]int{}
	}
	e.seen[key] = len(e.list)
	e.list = append(e.list, edge)
}

// nearest returns up to most of some sorted files: from itself, and then those under each
// folder around it, the closest first.
func nearest(files []string, from string, most int) []string {
	if len(files) < 2 {
		return files
	}
	var found []string
	take := func(more []string) { found = append(found, more[:min(len(more), most-len(found))]...) }
	first, has := slices.BinarySearch(files, from)
	past := first
	if has {
		past++
	}
	take(files[first:past])
	for folder := from; folder != "" && len(found) < most; {
		folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
		start, _ := slices.BinarySearch(files, folder)
		end := start + sort.Search(len(files)-start, func(i int) bool { return !strings.HasPrefix(files[start+i], folder) })
		take(files[start:first])
		take(files[past:end])
		first, past = start, end
	}
	return found
}
