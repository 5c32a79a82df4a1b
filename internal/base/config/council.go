package config

// Council adjusts that feature.
type Council struct{}

func defaultCouncil() Council { return Council{} }

func (r *reader) checkCouncil(*Council) {}
