package config

// Checkpoints bounds what checkpoints keep.
type Checkpoints struct{}

func defaultCheckpoints() Checkpoints { return Checkpoints{} }

func (r *reader) checkCheckpoints(*Checkpoints) {}
