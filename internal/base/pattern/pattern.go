// Package pattern matches the names of models, tools and the like against the patterns that
// settings and presets hold. Letter case is ignored, and the only special
// character is *, which stands for any text, slashes included.
package pattern

import (
	"slices"
	"strings"
)

// Match reports whether the whole of name fits pattern.
func Match(pattern, name string) bool {
	return parse(pattern).fits(strings.ToLower(name))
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

// A Pattern is one made ready to be matched against thousands of names.
type Pattern struct {
	prefix, rest string // around the first star
	starred      bool
}

func parse(text string) (p Pattern) {
	p.prefix, p.rest, p.starred = strings.Cut(strings.ToLower(text), "*")
	return p
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Pattern) UnmarshalText(text []byte) error {
	*p = parse(string(text))
	return nil
}

// fits takes each literal piece at its earliest place, which is never wrong when
// * is the only wildcard, so nothing is tried twice.
func (p Pattern) fits(lower string) bool {
	lower, found := strings.CutPrefix(lower, p.prefix)
	if !p.starred {
		return found && lower == ""
	}
	for rest := p.rest; found; {
		piece, after, starred := strings.Cut(rest, "*")
		if !starred {
			return strings.HasSuffix(lower, piece)
		}
		_, lower, found = strings.Cut(lower, piece)
		rest = after
	}
	return false
}

// A Set is several patterns, any of which may match.
type Set []Pattern

// Has reports whether a name, which must be in lower case, fits one of them.
func (s Set) Has(lower string) bool {
	for i := range s {
		// Most patterns fail on their first byte, which is worth not making a call for.
		if p := &s[i]; (p.prefix == "" || lower != "" && p.prefix[0] == lower[0]) && p.fits(lower) {
			return true
		}
	}
	return false
}

// Mentions reports whether a text holds any of the phrases, letter for letter.
func Mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
