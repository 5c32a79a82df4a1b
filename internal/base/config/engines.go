package config

// Engines adjusts that feature.
type Engines struct{}

func defaultEngines() Engines { return Engines{} }

func (r *reader) checkEngines(*Engines) {}
