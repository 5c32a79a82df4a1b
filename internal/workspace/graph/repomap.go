package graph

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/syntax"
)

// A Map is the declarations that matter most, by file.
type Map struct {
	Files []MappedFile `json:"files"`
	Total int          `json:"total"` // files in the graph
}

// A MappedFile is a file's share of a map.
type MappedFile struct {
	Path    string   `json:"path"`
	Symbols []Symbol `json:"symbols"` // in the order of their lines
}

// Map ranks declarations by PageRank, and returns those whose text fits in about that
// many tokens. The symbols in play, if any, pull the ranking towards what they use and
// what uses them.
func (g *Graph) Map(ctx context.Context, inPlay []Symbol, tokens int) (Map, error) {
	var ranked []hit
	for n, rank := range g.rank(inPlay) {
		if it := &g.nodes[n]; it.kind > syntax.Package && it.kind != syntax.Field && it.flags&syntax.Local == 0 && rank > 0 {
			if it.kind >= syntax.Variable {
				rank /= 3
			}
			ranked = append(ranked, hit{int32(n), rank})
		}
	}
	sortHits(ranked)
	seen := map[int32]float64{}
	for i, h := range ranked { // breadth is worth more than a file's tenth declaration
		seen[g.nodes[h.node].file]++
		ranked[i].score /= math.Sqrt(seen[g.nodes[h.node].file])
	}
	sortHits(ranked)

	m, r, places := Map{Total: g.sources()}, g.reader(ctx), map[int32]int{}
	left := tokens*llm.BytesPerToken - len(Map{Total: m.Total, Files: make([]MappedFile, m.Total)}.footer())
	for _, h := range ranked {
		s, f := r.described(h.node), g.nodes[h.node].file
		place, known := places[f]
		if left -= len(s.mapped()); !known {
			left -= len(s.Path) + 1
		}
		if left < 0 {
			break
		}
		if !known {
			place, places[f], m.Files = len(m.Files), len(m.Files), append(m.Files, MappedFile{Path: s.Path})
		}
		m.Files[place].Symbols = append(m.Files[place].Symbols, s)
	}
	slices.SortFunc(m.Files, func(a, b MappedFile) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range m.Files {
		slices.SortFunc(f.Symbols, func(a, b Symbol) int { return cmp.Or(a.Line-b.Line, int(a.node-b.node)) })
	}
	return m, r.err
}

func (m Map) footer() string { return fmt.Sprintf("(%d of %d files)\n", len(m.Files), m.Total) }

// sources counts the files that were read as source.
func (g *Graph) sources() (n int) {
	for _, f := range g.files {
		if f.id != 0 && f.past > f.first {
			n++
		}
	}
	return n
}

// RecentlyEdited returns up to most of the files that have changed since the index was
// made, the latest first.
func (g *Graph) RecentlyEdited(most int) []Symbol {
	var files []hit
	for _, f := range g.files {
		if f.edited > 0 && f.past > f.first {
			files = append(files, hit{f.first, float64(f.edited)})
		}
	}
	sortHits(files)
	var symbols []Symbol
	for _, h := range files[:min(most, len(files))] {
		symbols = append(symbols, g.symbol(h.node))
	}
	return symbols
}

// rank is PageRank. A reader starts somewhere outside the tests, or mostly at what is in
// play, and follows uses, those into other files more readily.
func (g *Graph) rank(inPlay []Symbol) []float64 {
	const damping, rounds, nearby = 0.7, 12, 0.2
	start := g.starts(inPlay)
	weights, totals := make([]float32, len(g.edges)), make([]float64, len(g.nodes))
	for i, e := range g.edges {
		switch from, to := &g.nodes[e.from], &g.nodes[e.to]; {
		case e.relation == syntax.Imports || e.from == e.to:
		case from.file == to.file || e.guessed:
			weights[i] = nearby
		default:
			weights[i] = 1
		}
		totals[e.from] += float64(weights[i])
	}
	rank, next := slices.Clone(start), make([]float64, len(g.nodes))
	for range rounds {
		for n := range next {
			next[n] = (1 - damping) * start[n]
			rank[n] *= damping / max(totals[n], 1) // what is not passed on is lost, which scales all alike
		}
		for i, e := range g.edges {
			next[e.to] += rank[e.from] * float64(weights[i])
		}
		rank, next = next, rank
	}
	for n := range g.nodes {
		if parent := g.nodes[n].parent; g.nodes[parent].kind.IsType() {
			rank[parent] += rank[n] / 4
		}
	}
	return rank
}

// starts returns how likely a reader is to start at each node.
func (g *Graph) starts(inPlay []Symbol) []float64 {
	start := make([]float64, len(g.nodes))
	for _, f := range g.files {
		for n := f.first; n < f.past && !f.test; n++ {
			start[n] = 1 / math.Sqrt(float64(f.past-f.first)) / float64(len(g.files))
		}
	}
	for _, s := range inPlay {
		nodes := g.contents(s)
		var users []int32
		for _, n := range nodes {
			start[n] += 16 / float64(len(nodes)*len(inPlay))
			for _, e := range g.in.of(n) {
				if from := g.edges[e].from; !g.fileOf(from).test && g.nodes[from].file != g.nodes[n].file {
					users = append(users, from)
				}
			}
		}
		for _, n := range users {
			start[n] += 4 / float64(len(users)*len(inPlay))
		}
	}
	return start
}
