package config

// Media adjusts that feature.
type Media struct{}

func defaultMedia() Media { return Media{} }

func (r *reader) checkMedia(*Media) {}
