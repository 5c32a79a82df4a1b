package graph

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/tree"
)

// An Overview is the shape of a project.
type Overview struct {
	Modules  []Module  `json:"modules"`  // the largest first
	Hubs     []Hub     `json:"hubs"`     // the most used first
	Clusters []Cluster `json:"clusters"` // the largest first

	limit int // of each list, in text
}

// A Module is a folder of source files.
type Module struct {
	Path    string       `json:"path"`
	Files   int          `json:"files"`
	Symbols int          `json:"symbols"`
	Uses    []Dependency `json:"uses"` // the heaviest first
}

// A Dependency is the edges from one module's code, without its tests, to another's.
type Dependency struct {
	Path  string `json:"path"`
	Edges int    `json:"edges"`
}

// A Hub is a declaration that many other files use, not counting tests.
type Hub struct {
	Symbol
	Files int `json:"files"`
}

// A Cluster is files that use each other more than they use the rest, wherever they lie.
type Cluster struct {
	Folder string   `json:"folder"` // that holds most of them
	Files  []string `json:"files"`  // the best connected first
}

// Overview returns all the modules and clusters, and up to that many hubs.
func (g *Graph) Overview(hubs int) Overview {
	ties := make([]map[int32]float64, len(g.files)) // from a file to those that it uses
	for _, e := range g.edges {
		from, to := g.nodes[e.from].file, g.nodes[e.to].file
		fits := e.relation == syntax.Implements && isGo(g.files[from].path) // perhaps by chance
		if from != to && !fits && !e.guessed && !g.files[from].test && g.files[to].id != 0 {
			if ties[from] == nil {
				ties[from] = map[int32]float64{}
			}
			ties[from][to]++
		}
	}
	return Overview{Modules: g.modules(ties), Hubs: g.hubs(hubs), Clusters: g.clusters(ties), limit: hubs}
}

func (g *Graph) modules(ties []map[int32]float64) []Module {
	byPath, uses := map[string]Module{}, map[string]map[string]int{}
	for i, f := range g.files {
		if f.id == 0 || f.first == f.past {
			continue
		}
		dir := path.Dir(f.path)
		byPath[dir] = Module{Path: dir, Files: byPath[dir].Files + 1, Symbols: byPath[dir].Symbols + int(f.past-f.first-1)}
		if uses[dir] == nil {
			uses[dir] = map[string]int{}
		}
		for to, edges := range ties[i] {
			if other := path.Dir(g.files[to].path); other != dir {
				uses[dir][other] += int(edges)
			}
		}
	}
	modules := slices.SortedFunc(maps.Values(byPath), func(a, b Module) int { return cmp.Or(b.Symbols-a.Symbols, strings.Compare(a.Path, b.Path)) })
	for i := range modules {
		m := &modules[i]
		for other, edges := range uses[m.Path] {
			m.Uses = append(m.Uses, Dependency{other, edges})
		}
		slices.SortFunc(m.Uses, func(a, b Dependency) int { return cmp.Or(b.Edges-a.Edges, strings.Compare(a.Path, b.Path)) })
	}
	return modules
}

func (g *Graph) hubs(most int) (hubs []Hub) {
	var ranked []hit
	counted := make([]int32, len(g.files)) // the node, plus one, for which a file was last counted
	for n := range int32(len(g.nodes)) {
		files := 0.0
		for _, e := range g.in.of(n) {
			if f := g.nodes[g.edges[e].from].file; counted[f] != n+1 && f != g.nodes[n].file && !g.files[f].test && g.edges[e].relation != syntax.Implements {
				counted[f], files = n+1, files+1
			}
		}
		if kind := g.nodes[n].kind; files > 0 && kind > syntax.Package && kind != syntax.Field {
			ranked = append(ranked, hit{n, files})
		}
	}
	sortHits(ranked)
	for _, h := range ranked[:min(most, len(ranked))] {
		hubs = append(hubs, Hub{g.symbol(h.node), int(h.score)})
	}
	return hubs
}

// A Status says what the index holds, and what it lacks.
type Status struct {
	Root      string         `json:"root"`
	Index     string         `json:"index"`
	Bytes     int64          `json:"bytes"`
	Files     int            `json:"files"`
	Languages map[string]int `json:"languages"` // files of each
	Symbols   int            `json:"symbols"`
	Edges     int            `json:"edges"`
	Guessed   int            `json:"guessed"`
	Broken    []string       `json:"broken"` // files with syntax errors, read as far as possible
	Skipped   []tree.Skip    `json:"skipped"`

	limit int // of each list, in text
}

// Status describes the index.
func (g *Graph) Status() Status {
	s := Status{Root: g.index.Root, Index: g.index.Path, Languages: map[string]int{}, Edges: len(g.edges), limit: DefaultLimit}
	for _, name := range []string{s.Index, s.Index + "-wal"} {
		if info, err := os.Stat(name); err == nil {
			s.Bytes += info.Size()
		}
	}
	for _, f := range g.files {
		if f.skipped != "" {
			s.Skipped = append(s.Skipped, tree.Skip{Path: f.path, Reason: f.skipped})
		} else if f.id != 0 && f.past > f.first {
			s.Files, s.Symbols = s.Files+1, s.Symbols+int(f.past-f.first-1)
			s.Languages[syntax.LanguageOf(f.path).Name]++
		}
		if f.broken {
			s.Broken = append(s.Broken, f.path)
		}
	}
	for _, e := range g.edges {
		if e.guessed {
			s.Guessed++
		}
	}
	return s
}

// Leaders returns up to most of the declarations of a module, the most used first.
func (g *Graph) Leaders(ctx context.Context, module string, most int) ([]Symbol, error) {
	var ranked []hit
	for _, f := range g.files {
		for n := f.first + 1; n < f.past && path.Dir(f.path) == module; n++ {
			ranked = append(ranked, hit{n, g.weight(n)})
		}
	}
	sortHits(ranked)
	r := g.reader(ctx)
	var leaders []Symbol
	for _, h := range ranked[:min(most, len(ranked))] {
		leaders = append(leaders, r.described(h.node))
	}
	return leaders, r.err
}
