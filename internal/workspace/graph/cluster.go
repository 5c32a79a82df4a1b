package graph

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
)

// A tie is a weighted edge of an undirected graph.
type tie struct {
	to     int32
	weight float64
}

// clusters groups files by the Louvain method.
func (g *Graph) clusters(uses []map[int32]float64) (clusters []Cluster) {
	ties := make([][]tie, len(g.files))
	for from, others := range uses {
		for _, to := range slices.Sorted(maps.Keys(others)) {
			weight := math.Sqrt(others[to])
			ties[from], ties[to] = append(ties[from], tie{to, weight}), append(ties[to], tie{int32(from), weight})
		}
	}
	members := map[int32][]hit{}
	for f, community := range communities(ties) {
		members[community] = append(members[community], hit{int32(f), degree(ties[f])})
	}
	for _, files := range members {
		if len(files) < 2 {
			continue
		}
		sortHits(files)
		var c Cluster
		folders := map[string]int{}
		for _, f := range files {
			name := g.files[f.node].path
			if folders[path.Dir(name)]++; folders[path.Dir(name)] > folders[c.Folder] {
				c.Folder = path.Dir(name)
			}
			c.Files = append(c.Files, name)
		}
		clusters = append(clusters, c)
	}
	slices.SortFunc(clusters, func(a, b Cluster) int {
		return cmp.Or(len(b.Files)-len(a.Files), strings.Compare(a.Files[0], b.Files[0]))
	})
	return clusters
}

func degree(ties []tie) (sum float64) {
	for _, t := range ties {
		sum += t.weight
	}
	return sum
}

// communities moves each vertex to the neighbouring community that most raises
// modularity, and then does the same with the communities as vertices.
func communities(ties [][]tie) []int32 {
	const mostRounds = 10
	of, degrees, total := make([]int32, len(ties)), make([]float64, len(ties)), 0.0
	for v := range ties {
		of[v], degrees[v] = int32(v), degree(ties[v])
		total += degrees[v]
	}
	mass, pull, merged := slices.Clone(degrees), make([]float64, len(ties)), false
	for round, moved := 0, true; moved && round < mostRounds; round++ {
		moved = false
		for v := range ties {
			for _, t := range ties[v] {
				if int(t.to) != v {
					pull[of[t.to]] += t.weight
				}
			}
			mass[of[v]] -= degrees[v]
			gain := func(c int32) float64 { return pull[c] - mass[c]*degrees[v]/total }
			best := of[v]
			for _, t := range ties[v] {
				if gain(of[t.to]) > gain(best)+1e-9 {
					best, moved, merged = of[t.to], true, true
				}
			}
			for _, t := range ties[v] {
				pull[of[t.to]] = 0
			}
			of[v], mass[best] = best, mass[best]+degrees[v]
		}
	}
	if !merged {
		return of
	}
	coarse := make([][]tie, len(ties))
	for v := range ties {
		for _, t := range ties[v] {
			coarse[of[v]] = append(coarse[of[v]], tie{of[t.to], t.weight})
		}
	}
	above := communities(coarse)
	for v := range of {
		of[v] = above[of[v]]
	}
	return of
}
