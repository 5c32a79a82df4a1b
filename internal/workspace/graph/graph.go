// Package graph answers questions about a project's code: where something is declared,
// what uses it, and what a change reaches. A [Project] keeps an index on disk, and
// gives a [Graph] that is as fresh as the files.
package graph

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/index"
	"outrigger/internal/workspace/graph/link"
)

// A Project is the code under one root. It is safe for concurrent use.
type Project struct {
	*index.Index

	mu   sync.Mutex
	last *Graph
}

// Open opens the project at root, whose index lives in home.
func Open(home, root string) (*Project, error) {
	x, err := index.Open(home, root)
	if err != nil {
		return nil, err
	}
	return &Project{Index: x}, nil
}

// Current brings the index up to date, and returns its graph.
func (p *Project) Current(ctx context.Context, o index.Options) (*Graph, error) {
	// The files have seldom changed, so the stored graph is read while they are looked at.
	var early sync.WaitGroup
	early.Go(func() { _, _ = p.stored(ctx) }) // a failure recurs below
	_, err := p.Sync(ctx, o)
	if early.Wait(); err != nil {
		return nil, err
	}
	return p.stored(ctx)
}

func (p *Project) stored(ctx context.Context) (*Graph, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	generation, err := p.Generation(ctx)
	if err != nil || p.last != nil && p.last.generation == generation {
		return p.last, err
	}
	outlines, err := p.Outlines(ctx)
	if err != nil {
		return nil, err
	}
	p.last = build(p.Index, generation, outlines)
	return p.last, nil
}

// A Graph is a project's declarations and the edges between them, at one moment. It
// never changes. Signatures and source are read from the project, which must be open.
type Graph struct {
	index      *index.Index
	generation int64
	files      []file // in the order of their paths, and then Go's packages
	nodes      []node // in the order of their files
	edges      []edge
	extras     []extra
	in, out    lists // edges, by node
	members    lists // nodes, by parent
}

type file struct {
	id          int64
	path        string
	skipped     string
	broken      bool
	test        bool
	edited      int64
	first, past int32 // its nodes; the first is the file itself
}

type node struct {
	name             string
	id               link.ID
	file             int32
	parent           int32 // what it is a member of, wherever that is; a file is its own
	line, start, end int32
	extra            int32 // its place among them, plus one
	kind             syntax.Kind
	flags            syntax.Flags
	open             bool // a Go interface with methods from outside the project
}

// An extra is what only some nodes have: Go's methods, and members that are declared outside their type.
type extra struct {
	container string
	shape     uint64
}

func (g *Graph) extra(n int32) extra {
	if g.nodes[n].extra == 0 {
		return extra{}
	}
	return g.extras[g.nodes[n].extra-1]
}

type edge struct {
	from, to int32
	line     int32
	relation syntax.Relation
	guessed  bool
}

// inside reports whether n is outer, or one of its members however deep.
func (g *Graph) inside(n, outer int32) bool {
	for n != outer && g.nodes[n].parent != n {
		n = g.nodes[n].parent
	}
	return n == outer
}

// withMembers returns the nodes, and their members however deep.
func (g *Graph) withMembers(nodes ...int32) []int32 {
	all := slices.Clone(nodes)
	for i := 0; i < len(all); i++ {
		all = append(all, g.members.of(all[i])...)
	}
	return all
}

func (g *Graph) fileOf(n int32) *file { return &g.files[g.nodes[n].file] }

func isGo(file string) bool { return strings.EqualFold(path.Ext(file), ".go") }
