package config

// Advisor adjusts that feature.
type Advisor struct{}

func defaultAdvisor() Advisor { return Advisor{} }

func (r *reader) checkAdvisor(*Advisor) {}
