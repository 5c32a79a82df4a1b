package config

// Graph adjusts the code graph.
type Graph struct {
	MapTokens int `toml:"map_tokens" en:"Size of the repository map (tokens): What the outline at a conversation's start may take." zh:"仓库地图大小（token）：会话开始时的项目概览最多占用的数量。"`
}

func defaultGraph() Graph { return Graph{MapTokens: 1024} }

func (r *reader) checkGraph(g *Graph) {
	const least, most = 100, 1900 // a section of standing context holds no more
	if g.MapTokens < least || g.MapTokens > most {
		r.fail([]string{"graph", "map_tokens"}, "must be from %d to %d; for no map, set features.repo_map to false", least, most)
	}
}
