package trim

import "maps"

// decisions are all that rendering depends on besides the history. The maps are by
// item, and are replaced, never modified.
type decisions struct {
	Levels  map[uint64]level  `json:"levels,omitempty"`
	Limits  map[uint64]int    `json:"limits,omitempty"`
	Notices map[uint64]string `json:"notices,omitempty"`
	Band    int               `json:"band,omitzero"`
}

// with returns the decisions of both, as when two requests of a conversation were under way at once.
func (d decisions) with(later decisions) decisions {
	both := decisions{Levels: amended(d.Levels), Limits: amended(d.Limits), Notices: amended(d.Notices), Band: later.Band}
	for key, l := range later.Levels {
		both.Levels[key] = max(both.Levels[key], l)
	}
	maps.Copy(both.Limits, later.Limits)
	maps.Copy(both.Notices, later.Notices)
	return both
}

func (d decisions) equal(other decisions) bool {
	return maps.Equal(d.Levels, other.Levels) && maps.Equal(d.Limits, other.Limits) && maps.Equal(d.Notices, other.Notices)
}

// amended returns a copy that can be added to.
func amended[V any](m map[uint64]V) map[uint64]V {
	more := make(map[uint64]V, len(m)+1)
	maps.Copy(more, m)
	return more
}
