package codex

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"outrigger/internal/host"
)

// A setting is one dotted key of Codex's, for a launch or for config.toml.
type setting struct {
	key   string
	value any
}

// overrides returns the arguments that put settings over those in Codex's files.
func overrides(settings []setting) (args []string) {
	for _, s := range settings {
		args = append(args, "-c", s.key+"="+inline(s.value))
	}
	return args
}

// inline writes a value as TOML on one line.
func inline(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return quote(v)
	case []string:
		for _, item := range v {
			parts = append(parts, quote(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case []any:
		for _, item := range v {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case host.Object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, quote(key)+"="+inline(v[key]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	default:
		return fmt.Sprint(v)
	}
}

// quote writes text as a TOML string on one line.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || r == '\x7f' {
			fmt.Fprintf(&b, `\u%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
