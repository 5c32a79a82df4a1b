package config

// Chains adjusts that feature.
type Chains struct{}

func defaultChains() Chains { return Chains{} }

func (r *reader) checkChains(*Chains) {}
