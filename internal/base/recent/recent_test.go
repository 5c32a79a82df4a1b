package recent_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/base/recent"
)

func TestTheLatestAreKeptAndTheRestBounded(t *testing.T) {
	const generation = 8
	rapid.Check(t, func(t *rapid.T) {
		var m recent.Map[int, int]
		var used []int // the latest first
		values := map[int]int{}
		for step, key := range rapid.SliceOfN(rapid.IntRange(0, 30), 0, 200).Draw(t, "keys") {
			got, found := m.Get(key)
			if found && got != values[key] || !found && slices.Contains(used[:min(len(used), generation)], key) {
				t.Fatalf("key %d: got %d, %v; want %d, after %v", key, got, found, values[key], used)
			}
			if !found || step%2 == 0 {
				values[key] = step
				m.Put(key, step, 1.0/generation)
			}
			used = slices.Insert(slices.DeleteFunc(used, func(k int) bool { return k == key }), 0, key)
			if m.Len() > 2*generation {
				t.Fatalf("it holds %d", m.Len())
			}
		}
	})
}
