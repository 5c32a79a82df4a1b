package config

// Guard adds to the built-in guards.
type Guard struct{}

func defaultGuard() Guard { return Guard{} }

func (r *reader) checkGuard(*Guard) {}
