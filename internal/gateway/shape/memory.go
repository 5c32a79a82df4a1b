package shape

import "sync"

// memoryBytes bounds each of a memory's two generations.
const memoryBytes = 8 << 20

// A memory is a bounded map that forgets what has gone unused for longest. It is
// never written to disk, because it holds parts of conversations.
type memory[V any] struct {
	mu         sync.Mutex
	young, old map[uint64]entry[V]
	bytes      int // in young
}

type entry[V any] struct {
	value V
	bytes int
}

func (m *memory[V]) get(key uint64) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.young[key]
	if !ok {
		if e, ok = m.old[key]; ok {
			m.store(key, e)
		}
	}
	return e.value, ok
}

func (m *memory[V]) put(key uint64, value V, bytes int) {
	const overhead = 128
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(key, entry[V]{value, bytes + overhead})
}

func (m *memory[V]) store(key uint64, e entry[V]) {
	if m.young == nil || m.bytes+e.bytes > memoryBytes {
		m.young, m.old, m.bytes = map[uint64]entry[V]{}, m.young, 0
	}
	m.young[key] = e
	m.bytes += e.bytes
}
