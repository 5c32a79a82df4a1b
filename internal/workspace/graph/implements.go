package graph

import (
	"path"
	"slices"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/link"
)

// addImplementations adds the edges that follow from the rest: from a method to the one
// that it overrides, and from a Go type to each interface that it fits. They are not
// stored, since a change to any file could alter them.
func (g *Graph) addImplementations() {
	bases := map[int32][]int32{}
	for _, e := range g.edges {
		if e.relation == syntax.Extends || e.relation == syntax.Implements {
			bases[e.from] = append(bases[e.from], e.to)
		}
	}
	var goTypes []int32
	own := map[string]int32{}
	for n := range int32(len(g.nodes)) {
		switch {
		case !g.nodes[n].kind.IsType():
		case isGo(g.fileOf(n).path):
			goTypes = append(goTypes, n)
		case len(bases[n]) > 0:
			g.addOverrides(n, bases, own)
		}
	}
	g.addGoImplementations(goTypes, bases)
}

// lineage returns a type and what it inherits from, the nearest first.
func lineage(n int32, bases map[int32][]int32) []int32 {
	const most = 64
	all := []int32{n}
	for i := 0; i < len(all); i++ {
		for _, base := range bases[all[i]] {
			if len(all) < most && !slices.Contains(all, base) {
				all = append(all, base)
			}
		}
	}
	return all
}

func (g *Graph) addOverrides(n int32, bases map[int32][]int32, own map[string]int32) {
	clear(own)
	for _, m := range g.members.of(n) {
		if g.nodes[m].kind == syntax.Method {
			own[g.nodes[m].name] = m
		}
	}
	for _, base := range lineage(n, bases)[1:] {
		for _, above := range g.members.of(base) {
			if g.nodes[above].kind != syntax.Method {
				continue
			}
			if m, ok := own[g.nodes[above].name]; ok {
				g.edges = append(g.edges, edge{from: m, to: above, line: g.nodes[m].line, relation: syntax.Implements})
			}
		}
	}
}

func (g *Graph) addGoImplementations(goTypes []int32, bases map[int32][]int32) {
	type method struct {
		owner int32
		shape uint64
	}
	methods, having, required := map[method]int32{}, map[uint64][]int32{}, map[int32][]uint64{}
	for _, t := range goTypes {
		for _, holder := range lineage(t, bases) {
			g.nodes[t].open = g.nodes[t].open || g.nodes[holder].open
			for _, m := range g.members.of(holder) {
				shape := g.extra(m).shape
				if g.nodes[m].flags&syntax.Private != 0 && shape != 0 {
					shape ^= uint64(link.FileID(path.Dir(g.fileOf(m).path)))
				}
				if _, shadowed := methods[method{t, shape}]; shape == 0 || shadowed {
					continue
				}
				if methods[method{t, shape}] = m; g.nodes[t].kind == syntax.Interface {
					required[t] = append(required[t], shape)
				} else {
					having[shape] = append(having[shape], t)
				}
			}
		}
	}
	const mostFits = 1 << 20 // generated code can make every type fit every interface
	added := map[[2]int32]bool{}
	for _, iface := range goTypes {
		shapes := required[iface]
		if len(shapes) == 0 || len(added) > mostFits {
			continue
		}
		add := func(from, to int32) {
			if from != to && !added[[2]int32{from, to}] {
				added[[2]int32{from, to}] = true
				g.edges = append(g.edges, edge{from, to, g.nodes[from].line, syntax.Implements, g.nodes[iface].open})
			}
		}
		for _, t := range having[slices.MinFunc(shapes, func(a, b uint64) int { return len(having[a]) - len(having[b]) })] {
			if !slices.ContainsFunc(shapes, func(shape uint64) bool { _, ok := methods[method{t, shape}]; return !ok }) {
				add(t, iface)
				for _, shape := range shapes {
					add(methods[method{t, shape}], methods[method{iface, shape}])
				}
			}
		}
	}
}

// standIns returns what else a caller may name, and yet reach n: the methods that n
// implements, or the type that it constructs.
func (g *Graph) standIns(n int32) (others []int32) {
	switch g.nodes[n].kind {
	case syntax.Constructor:
		return []int32{g.nodes[n].parent}
	case syntax.Method:
		for _, e := range g.out.of(n) {
			if g.edges[e].relation == syntax.Implements {
				others = append(others, g.edges[e].to)
			}
		}
	}
	return others
}

// dispatches is the inverse of standIns: what may run when n is called.
func (g *Graph) dispatches(n int32) (others []int32) {
	for _, m := range g.members.of(n) {
		if g.nodes[m].kind == syntax.Constructor {
			others = append(others, m)
		}
	}
	for _, e := range g.in.of(n) {
		if g.edges[e].relation == syntax.Implements && g.nodes[n].kind == syntax.Method {
			others = append(others, g.edges[e].from)
		}
	}
	return others
}
