package config

// Skills adjusts that feature.
type Skills struct{}

func defaultSkills() Skills { return Skills{} }

func (r *reader) checkSkills(*Skills) {}
