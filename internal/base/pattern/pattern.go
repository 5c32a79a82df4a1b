// Package pattern matches model and route names against the patterns that
// settings and presets hold. Letter case is ignored, and the only special
// character is *, which stands for any text, slashes included.
package pattern

import (
	"slices"
	"strings"
)

// Match reports whether the whole of name fits pattern.
func Match(pattern, name string) bool {
	return match(strings.ToLower(pattern), strings.ToLower(name))
}

// Any reports whether name fits one of the patterns.
func Any(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Match(p, name) })
}

// Closest returns how many literal bytes the most specific matching pattern has,
// or -1 if none matches. It settles a conflict between two lists.
func Closest(patterns []string, name string) int {
	best := -1
	for _, p := range patterns {
		if Match(p, name) {
			best = max(best, len(p)-strings.Count(p, "*"))
		}
	}
	return best
}

// match takes each literal piece at its earliest place, which is never wrong
// when * is the only wildcard, so nothing is tried twice.
func match(pattern, name string) bool {
	piece, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return piece == name
	}
	name, found := strings.CutPrefix(name, piece)
	for found {
		if piece, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, piece)
		}
		_, name, found = strings.Cut(name, piece)
	}
	return false
}
