package graph

import (
	"cmp"
	"context"
	"slices"

	"outrigger/internal/base/syntax"
)

// A Link is a symbol at the other end of an edge.
type Link struct {
	Symbol
	Relation syntax.Relation `json:"relation"`
	At       int             `json:"at"` // the line of the first use, in the file of the one that uses
	Guessed  bool            `json:"guessed"`
	// Via is what the edge really leads to or from, where that is not the symbol asked about:
	// an interface's method, or the step before.
	Via   string `json:"via,omitempty"`
	Depth int    `json:"depth"`
}

func (g *Graph) link(other int32, e edge, depth int) Link {
	return Link{Symbol: g.symbol(other), Relation: e.relation, At: int(e.line), Guessed: e.guessed, Depth: depth}
}

// Callers returns what calls or otherwise uses a symbol, and what calls those, up to a
// depth. A call of an interface's method counts for each implementation.
func (g *Graph) Callers(s Symbol, depth int) []Link {
	return g.spread(s.node, depth, func(n int32, visit func(other, via int32, e edge)) {
		for i, target := range append([]int32{n}, g.standIns(n)...) {
			for _, e := range g.in.of(target) {
				switch e := g.edges[e]; {
				case e.relation == syntax.Calls, n == s.node && i == 0 && (e.relation == syntax.References || e.relation == syntax.Imports):
					visit(e.from, target, e)
				}
			}
		}
	})
}

// Callees returns what a symbol or its members call, and what those call, up to a depth.
func (g *Graph) Callees(s Symbol, depth int) []Link {
	return g.spread(s.node, depth, func(n int32, visit func(other, via int32, e edge)) {
		callers := []int32{n}
		if n == s.node || g.nodes[n].kind.Callable() {
			callers = g.withMembers(n)
		}
		for _, caller := range callers {
			for _, e := range g.out.of(caller) {
				if e := g.edges[e]; e.relation == syntax.Calls {
					visit(e.to, n, e)
				}
			}
		}
	})
}

// spread goes breadth first from a node. At each depth, sure calls from outside tests come first.
func (g *Graph) spread(start int32, depth int, neighbours func(n int32, visit func(other, via int32, e edge))) []Link {
	type step struct {
		other, via int32
		edge       edge
		remoteness int32
	}
	var found []step
	links, seen, level := []Link{}, map[int32]bool{}, []int32{start}
	for d := 1; d <= depth && len(level) > 0; d++ {
		found = found[:0]
		for _, n := range level {
			neighbours(n, func(other, via int32, e edge) {
				if !seen[other] {
					found = append(found, step{other, via, e, rank(e.relation != syntax.Calls, via != start, g.fileOf(other).test, e.guessed)})
				}
			})
		}
		slices.SortStableFunc(found, func(a, b step) int { return cmp.Compare(a.remoteness, b.remoteness) })
		links, level = slices.Grow(links, len(found)), nil
		for _, s := range found {
			if seen[s.other] {
				continue
			}
			l := g.link(s.other, s.edge, d)
			if s.via != start {
				l.Via = g.symbol(s.via).Qualified()
			}
			if seen[s.other], links = true, append(links, l); s.other != start {
				level = append(level, s.other)
			}
		}
	}
	return links
}

// rank orders by faults, the gravest first.
func rank(faults ...bool) (n int32) {
	for _, fault := range faults {
		if n *= 2; fault {
			n++
		}
	}
	return n
}

// A Route is a chain of symbols, each reached from the one before.
type Route struct {
	From  *Symbol `json:"from"` // nil if there is none
	Steps []Link  `json:"steps"`
}

// Path returns a shortest chain of calls from one of some symbols to one of others. If
// there is none, edges of any kind will do.
func (g *Graph) Path(from, to []Symbol) Route {
	goals := map[int32]bool{}
	for _, n := range g.withMembers(nodesOf(to)...) {
		goals[n] = true
	}
	for _, onlyCalls := range []bool{true, false} {
		queue := g.withMembers(nodesOf(from)...)
		came := map[int32]edge{}
		for _, n := range queue {
			came[n] = edge{from: -1}
		}
		reach := func(e edge) {
			if _, seen := came[e.to]; !seen {
				came[e.to], queue = e, append(queue, e.to)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			n := queue[0]
			if goals[n] {
				return g.route(n, came)
			}
			for _, e := range g.out.of(n) {
				if e := g.edges[e]; e.relation == syntax.Calls || !onlyCalls {
					reach(e)
				}
			}
			for _, other := range g.dispatches(n) {
				reach(edge{from: n, to: other, relation: syntax.Implements})
			}
		}
	}
	return Route{}
}

func (g *Graph) route(n int32, came map[int32]edge) (r Route) {
	for ; came[n].from >= 0; n = came[n].from {
		r.Steps = append(r.Steps, g.link(n, came[n], 0))
	}
	slices.Reverse(r.Steps)
	for i := range r.Steps {
		r.Steps[i].Depth = i + 1
	}
	r.From = new(g.symbol(n))
	return r
}

func nodesOf(symbols []Symbol) []int32 {
	nodes := make([]int32, len(symbols))
	for i, s := range symbols {
		nodes[i] = s.node
	}
	return nodes
}

// An Explanation is all that the graph knows of one symbol.
type Explanation struct {
	Symbol
	Members []Symbol `json:"members"`
	Uses    []Link   `json:"uses"`
	UsedBy  []Link   `json:"used_by"`

	limit int // of each list, in text
}

// Explain describes a symbol, with its members and every edge that touches it.
func (g *Graph) Explain(ctx context.Context, s Symbol) (Explanation, error) {
	r := g.reader(ctx)
	x := Explanation{Symbol: r.described(s.node), UsedBy: g.Callers(s, 1), limit: DefaultLimit}
	for _, m := range g.members.of(s.node) {
		x.Members = append(x.Members, r.described(m))
	}
	for _, e := range g.out.of(s.node) {
		x.Uses = append(x.Uses, g.link(g.edges[e].to, g.edges[e], 1))
	}
	for _, e := range g.in.of(s.node) {
		if e := g.edges[e]; e.relation == syntax.Extends || e.relation == syntax.Implements {
			x.UsedBy = append(x.UsedBy, g.link(e.from, e, 1))
		}
	}
	return x, r.err
}
