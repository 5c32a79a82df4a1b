package graph

import (
	"math/bits"
	"path"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/index"
	"outrigger/internal/workspace/graph/link"
)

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
	var beside sync.WaitGroup
	beside.Go(func() { g.in = group(len(g.nodes), len(g.edges), func(i int) int32 { return g.edges[i].to }) })
	g.out = group(len(g.nodes), len(g.edges), func(i int) int32 { return g.edges[i].from })
	beside.Wait()
	return g
}

func (g *Graph) addFile(o index.Outline) {
	f := file{id: o.ID, path: o.Path, skipped: o.Skipped, broken: o.Broken, test: isTestFile(o.Path), edited: o.Edited, first: int32(len(g.nodes))}
	for s := range o.Symbols.All() {
		g.nodes = append(g.nodes, node{
			name: s.Name, id: s.ID, file: int32(len(g.files)),
			parent: min(f.first+s.Parent, int32(len(g.nodes))), line: s.Line, start: s.Start, end: s.End, kind: s.Kind, flags: s.Flags,
		})
		if s.Container != "" || s.Shape != 0 {
			g.extras = append(g.extras, extra{s.Container, s.Shape})
			g.nodes[len(g.nodes)-1].extra = int32(len(g.extras))
		}
	}
	if f.past = int32(len(g.nodes)); f.past > f.first {
		g.nodes[f.first].name = path.Base(o.Path)
	}
	g.files = append(g.files, f)
}

// A finder finds nodes by their IDs. An ID is a hash already, so its low bits choose a
// slot and its high bits mark it, at a third of a map's cost.
type finder []slot

type slot struct {
	mark uint32
	node int32 // plus one
}

func (g *Graph) finder() finder {
	f := make(finder, 1<<bits.Len(uint(len(g.nodes)*3/2)))
	for n := range g.nodes {
		*f.slot(g.nodes[n].id) = slot{uint32(g.nodes[n].id >> 32), int32(n + 1)}
	}
	return f
}

func (f finder) slot(id link.ID) *slot {
	for i := uint64(id); ; i++ {
		if s := &f[i&uint64(len(f)-1)]; s.node == 0 || s.mark == uint32(id>>32) {
			return s
		}
	}
}

func (f finder) find(id link.ID) (int32, bool) {
	n := f.slot(id).node
	return n - 1, n > 0
}

func (g *Graph) addEdges(outlines []index.Outline) {
	nodes := g.finder()
	var last link.ID
	var from int32
	var known bool
	for _, o := range outlines {
		for e := range o.Edges.All() {
			if e.From != last {
				last = e.From
				from, known = nodes.find(last)
			}
			switch to, ok := nodes.find(e.To); {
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
