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
	report, err := p.Sync(ctx, o)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil || p.last.generation != report.Generation {
		outlines, err := p.Outlines(ctx)
		if err != nil {
			return nil, err
		}
		p.last = build(p.Index, report.Generation, outlines)
	}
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
	name, container  string
	id               link.ID
	shape            uint64
	file             int32
	parent           int32 // what it is a member of, wherever that is; a file is its own
	line, start, end int32
	kind             syntax.Kind
	flags            syntax.Flags
	open             bool // a Go interface with methods from outside the project
}

type edge struct {
	from, to int32
	line     int32
	relation syntax.Relation
	guessed  bool
}

// lists holds a list of numbers for each of a range of keys.
type lists struct{ starts, items []int32 }

// group lists the numbers below count by their keys, which lie below keys. A negative key leaves one out.
func group(keys, count int, key func(i int) int32) lists {
	l := lists{starts: make([]int32, keys+2), items: make([]int32, count)}
	for i := range count {
		if k := key(i); k >= 0 {
			l.starts[k+2]++
		}
	}
	for k := 2; k < len(l.starts); k++ {
		l.starts[k] += l.starts[k-1]
	}
	for i := range count {
		if k := key(i); k >= 0 {
			l.items[l.starts[k+1]] = int32(i)
			l.starts[k+1]++
		}
	}
	return l
}

func (l lists) of(key int32) []int32 { return l.items[l.starts[key]:l.starts[key+1]:l.starts[key+1]] }

func build(x *index.Index, generation int64, outlines []index.Outline) *Graph {
	slices.SortFunc(outlines, func(a, b index.Outline) int { return strings.Compare(a.Path, b.Path) })
	symbols, edges := 0, 0
	for _, o := range outlines {
		symbols, edges = symbols+o.Symbols.Len()+1, edges+o.Edges.Len()
	}
	g := &Graph{index: x, generation: generation, nodes: make([]node, 0, symbols), edges: make([]edge, 0, edges+edges/4)}
	var packages []string
	for _, o := range outlines {
		g.addFile(o)
		if o.Symbols.Len() > 0 && isGo(o.Path) {
			packages = append(packages, path.Dir(o.Path))
		}
	}
	slices.Sort(packages)
	for _, dir := range slices.Compact(packages) {
		n := int32(len(g.nodes))
		g.nodes = append(g.nodes, node{name: path.Base(dir), id: link.FileID(dir), file: int32(len(g.files)), parent: n, kind: syntax.Package})
		g.files = append(g.files, file{path: dir, first: n, past: n + 1})
	}
	g.addEdges(outlines)
	g.members = group(len(g.nodes), len(g.nodes), func(i int) int32 {
		if parent := g.nodes[i].parent; int(parent) != i {
			return parent
		}
		return -1
	})
	g.addImplementations()
	g.in = group(len(g.nodes), len(g.edges), func(i int) int32 { return g.edges[i].to })
	g.out = group(len(g.nodes), len(g.edges), func(i int) int32 { return g.edges[i].from })
	return g
}

func (g *Graph) addFile(o index.Outline) {
	f := file{id: o.ID, path: o.Path, skipped: o.Skipped, broken: o.Broken, test: isTestFile(o.Path), edited: o.Edited, first: int32(len(g.nodes))}
	for s := range o.Symbols.All() {
		g.nodes = append(g.nodes, node{
			name: s.Name, container: s.Container, id: s.ID, shape: s.Shape, file: int32(len(g.files)),
			parent: min(f.first+s.Parent, int32(len(g.nodes))), line: s.Line, start: s.Start, end: s.End, kind: s.Kind, flags: s.Flags,
		})
	}
	if f.past = int32(len(g.nodes)); f.past > f.first {
		g.nodes[f.first].name = path.Base(o.Path)
	}
	g.files = append(g.files, f)
}

func (g *Graph) addEdges(outlines []index.Outline) {
	byID := make(map[link.ID]int32, len(g.nodes))
	for i := range g.nodes {
		byID[g.nodes[i].id] = int32(i)
	}
	var last link.ID
	var from int32
	var known bool
	for _, o := range outlines {
		for e := range o.Edges.All() {
			if e.From != last {
				last = e.From
				from, known = byID[last]
			}
			switch to, ok := byID[e.To]; {
			case !known:
			case !ok:
				g.nodes[from].open = g.nodes[from].open || e.Relation == syntax.Extends
			case e.Relation != syntax.Belongs:
				g.edges = append(g.edges, edge{from, to, e.Line, e.Relation, e.Guessed})
			case !g.inside(to, from):
				g.nodes[from].parent = to
			}
		}
	}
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

func isGo(file string) bool { return strings.HasSuffix(file, ".go") }
