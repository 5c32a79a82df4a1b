package config

// Review adjusts that feature.
type Review struct{}

func defaultReview() Review { return Review{} }

func (r *reader) checkReview(*Review) {}
