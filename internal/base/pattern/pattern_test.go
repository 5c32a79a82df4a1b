package pattern

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"kilo/*", "Kilo/z-ai/glm-5.2:free", true},
		{"*GLM*:free", "kilo/z-ai/glm-5.2:free", true},
		{"glm", "glm-5", false},
		{"a*a", "a", false},
		{"gpt-?", "gpt-5", false},
		{"[a]", "[a]", true},
		{"*", "", true},
		{"", "x", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func TestMatchAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[aAb/*]{0,7}`).Draw(t, "pattern")
		name := rapid.StringMatching(`[abB/]{0,8}`).Draw(t, "name")
		want := regexp.MustCompile("(?i)^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if Match(pattern, name) != want || (Set{parse("other"), parse(pattern)}).Has(strings.ToLower(name)) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestClosestCountsTheLiteralTextOfTheBestMatch(t *testing.T) {
	patterns := []string{"*", "kilo/*", "kilo/other-model"}
	for name, want := range map[string]int{"kilo/a": 5, "groq/a": 0} {
		if got := Closest(patterns, name); got != want {
			t.Errorf("Closest(%q) = %d, want %d", name, got, want)
		}
	}
	if got := Closest(patterns[1:], "groq/a"); got != -1 {
		t.Errorf("with no match, got %d", got)
	}
}
