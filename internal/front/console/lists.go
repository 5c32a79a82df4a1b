package console

import "slices"

// only returns a copy of the items that are wanted.
func only[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// atMost returns the first n items, or all if there are fewer.
func atMost[T any](n int, items []T) []T { return items[:min(len(items), n)] }
