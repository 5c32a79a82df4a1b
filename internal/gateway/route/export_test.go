package route

// Sizes returns how many routes and conversations are in memory.
func (r *Router) Sizes() (records, conversations int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.records), r.memories.Len()
}
