package config

// Graph adjusts the code graph.
type Graph struct{}

func defaultGraph() Graph { return Graph{} }

func (r *reader) checkGraph(*Graph) {}
