package config

// Memory adjusts that feature.
type Memory struct{}

func defaultMemory() Memory { return Memory{} }

func (r *reader) checkMemory(*Memory) {}
