// Package recent is a map of bounded size, for what is only worth remembering while it is in use.
package recent

import "sync"

// A Map keeps two generations of entries. Once the young one is full, the old one is forgotten
// but for those that were used meanwhile. The zero value is empty, and safe for concurrent use.
type Map[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]entry[K, V]
	full       float64 // the shares of the young
}

type entry[K comparable, V any] struct {
	key   K // as it was put, since the one that Get is given may be a slice of something large
	value V
	share float64
}

// Get returns the value under key, which counts as a use.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.young[key]
	if !ok {
		if e, ok = m.old[key]; ok {
			m.store(e)
		}
	}
	return e.value, ok
}

// Put sets the value under key. Share is how much of a generation it takes: 1/n for one of n alike.
func (m *Map[K, V]) Put(key K, value V, share float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(entry[K, V]{key, value, share})
}

func (m *Map[K, V]) store(e entry[K, V]) {
	if m.full += e.share - m.young[e.key].share; m.young == nil || m.full > 1 {
		m.young, m.old, m.full = map[K]entry[K, V]{}, m.young, e.share
	}
	m.young[e.key] = e
	delete(m.old, e.key)
}

// Len returns how many entries there are.
func (m *Map[K, V]) Len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.young) + len(m.old)
}
