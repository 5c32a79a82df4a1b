package graph

import (
	"cmp"
	"iter"
	"path"
	"slices"

	"outrigger/internal/base/syntax"
)

// An Edge says that one symbol uses another.
type Edge struct {
	Kind    syntax.Relation `json:"kind"`
	From    Place           `json:"from"`
	To      Place           `json:"to"`
	Guessed bool            `json:"guessed"`
}

// A Place is where a symbol is declared.
type Place struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Name string `json:"name"`
}

// Place returns where s is declared.
func (s Symbol) Place() Place { return Place{s.Path, s.Line, s.Name} }

// Edges yields every edge, in an order that depends only on the files.
func (g *Graph) Edges() iter.Seq[Edge] {
	place := func(n int32) Place { return Place{g.fileOf(n).path, int(g.nodes[n].line), g.nodes[n].name} }
	return func(yield func(Edge) bool) {
		for _, i := range g.out.items {
			if e := g.edges[i]; !yield(Edge{e.relation, place(e.from), place(e.to), e.guessed}) {
				return
			}
		}
	}
}

// A View is a part of the graph that is small enough to draw.
type View struct {
	Nodes   []ViewNode `json:"nodes"`
	Arrows  []Arrow    `json:"arrows"`
	Omitted int        `json:"omitted"` // nodes that did not fit
}

// A ViewNode is a symbol in a view.
type ViewNode struct {
	Symbol
	// Column lays it out: what uses something stands to its left. The centre is at 0.
	Column int `json:"column"`
}

// An Arrow joins two of a view's nodes, by their indexes.
type Arrow struct {
	From    int             `json:"from"`
	To      int             `json:"to"`
	Kind    syntax.Relation `json:"kind"`
	Guessed bool            `json:"guessed"`
}

// Edges yields the view's arrows.
func (v View) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, a := range v.Arrows {
			if !yield(Edge{a.Kind, v.Nodes[a.From].Place(), v.Nodes[a.To].Place(), a.Guessed}) {
				return
			}
		}
	}
}

// Neighbourhood returns a symbol, first, with what uses it and what it uses, up to a
// depth. Of more than most nodes, the nearest and most used are kept.
func (g *Graph) Neighbourhood(centre Symbol, depth, most int) View {
	v := View{Nodes: []ViewNode{{Symbol: g.symbol(centre.node)}}}
	places, omitted := map[int32]int{centre.node: 0}, map[int32]bool{}
	for from := 0; from < len(v.Nodes) && depth > 0; depth-- {
		var found []hit
		columns := map[int32]int{}
		for _, at := range v.Nodes[from:] {
			side := func(edges lists, step int, other func(edge) int32) {
				for i, e := range edges.of(at.node) {
					n := other(g.edges[e])
					if _, shown := places[n]; !shown && columns[n] == 0 && at.Column*step >= 0 {
						score := g.weight(n) / float64(8+i) // so that each side gets a share
						if g.edges[e].relation == syntax.References {
							score /= 4
						}
						columns[n], found = at.Column+step, append(found, hit{n, score})
					}
				}
			}
			side(g.in, -1, func(e edge) int32 { return e.from })
			side(g.out, 1, func(e edge) int32 { return e.to })
		}
		sortHits(found)
		from = len(v.Nodes)
		for _, h := range found {
			if len(v.Nodes) >= most {
				omitted[h.node] = true
				continue
			}
			places[h.node], v.Nodes = len(v.Nodes), append(v.Nodes, ViewNode{g.symbol(h.node), columns[h.node]})
		}
	}
	for from, at := range v.Nodes {
		for _, e := range g.out.of(at.node) {
			if to, shown := places[g.edges[e].to]; shown {
				v.Arrows = append(v.Arrows, Arrow{from, to, g.edges[e].relation, g.edges[e].guessed})
			}
		}
	}
	v.Omitted = len(omitted)
	return v
}

// View returns up to most of the largest modules, each with its heaviest dependencies.
// Its nodes are folders, which are for drawing and not for further questions.
func (o Overview) View(most int) View {
	const mostArrows, widest = 3, 8
	modules := o.Modules[:min(most, len(o.Modules))]
	v := View{Omitted: len(o.Modules) - len(modules)}
	for from, m := range modules {
		v.Nodes = append(v.Nodes, ViewNode{Symbol: Symbol{Path: m.Path, Name: path.Base(m.Path), Kind: syntax.Package}})
		for _, d := range m.Uses[:min(mostArrows, len(m.Uses))] {
			if to := slices.IndexFunc(modules, func(other Module) bool { return other.Path == d.Path }); to >= 0 {
				v.Arrows = append(v.Arrows, Arrow{From: from, To: to, Kind: syntax.Imports})
			}
		}
	}
	for range widest {
		for _, a := range v.Arrows {
			v.Nodes[a.To].Column = min(widest, max(v.Nodes[a.To].Column, v.Nodes[a.From].Column+1))
		}
	}
	return v
}

func (n ViewNode) label() string {
	if n.Kind <= syntax.Package {
		return n.Path
	}
	return cmp.Or(n.Qualified(), n.Ref())
}
