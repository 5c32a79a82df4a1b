package config

// Search adjusts that feature.
type Search struct{}

func defaultSearch() Search { return Search{} }

func (r *reader) checkSearch(*Search) {}
