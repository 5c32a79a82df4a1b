package config

// Verify adjusts that feature.
type Verify struct{}

func defaultVerify() Verify { return Verify{} }

func (r *reader) checkVerify(*Verify) {}
