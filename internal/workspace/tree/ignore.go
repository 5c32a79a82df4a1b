package tree

import (
	"slices"
	"strings"
	"unicode"
)

// A rule is one line of an ignore file, as gitignore(5) defines it.
type rule struct {
	base     string   // the folder of its file, ending in a slash unless it is the root
	name     string   // a pattern for the last part of a path, at any depth; or else
	parts    []string // patterns for every part, from base
	ends     byte     // the last of any path that it matches, or zero if that is open
	negated  bool
	onlyDirs bool
}

func parseRules(text, base string) (rules []rule) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		trimmed := strings.TrimRight(line, " ")
		if slashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); slashes%2 == 1 && trimmed != line {
			trimmed += " "
		}
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		r := rule{base: base}
		line, r.negated = strings.CutPrefix(trimmed, "!")
		line, r.onlyDirs = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			r.name = line
		} else if r.parts = splitPattern(strings.TrimPrefix(line, "/")); anyDepth(r.parts[len(r.parts)-1]) {
			r.parts = slices.Insert(r.parts, len(r.parts)-1, "*") // "a/**" is what is in a, and not a itself
		}
		if line != "" && !strings.ContainsAny(line[len(line)-1:], "*?]/") {
			r.ends = line[len(line)-1]
		}
		rules = append(rules, r)
	}
	return rules
}

// splitPattern does not split at a slash in a set, as in "[^/]*".
func splitPattern(pattern string) (parts []string) {
	for rest := pattern; rest != ""; {
		if rest[0] == '/' {
			parts, pattern = append(parts, pattern[:len(pattern)-len(rest)]), rest[1:]
		}
		rest, _ = matchByte(rest, 0)
	}
	return append(parts, pattern)
}

// ignored gives the last matching rule's word on a path.
func ignored(rules []rule, path string, folder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(rules) - 1; i >= 0; i-- {
		r := &rules[i]
		if r.ends != 0 && r.ends != path[len(path)-1] || r.onlyDirs && !folder { // which rules out most at once
			continue
		}
		if r.parts == nil && matchName(r.name, name) || r.parts != nil && matchPath(r.parts, path[len(r.base):]) {
			return !r.negated
		}
	}
	return false
}

func anyDepth(part string) bool { return len(part) > 1 && strings.Trim(part, "*") == "" }

// matchPath and matchName go back only to the latest wildcard, so that no
// pattern in a stranger's repository can take exponential time.
func matchPath(parts []string, path string) bool {
	var afterStar []string
	retry, starred := "", false
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case len(parts) > 0 && anyDepth(parts[0]):
			parts = parts[1:]
			afterStar, retry, starred = parts, path, true
		case len(parts) > 0 && matchName(parts[0], name):
			parts, path = parts[1:], rest
		case starred:
			_, retry, _ = strings.Cut(retry, "/")
			parts, path = afterStar, retry
		default:
			return false
		}
	}
	return !slices.ContainsFunc(parts, func(part string) bool { return !anyDepth(part) })
}

func matchName(pattern, name string) bool {
	if pattern == "" {
		return false
	}
	afterStar, retry, starred := "", "", false
	for name != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			afterStar, retry, starred = pattern, name, true
		} else if rest, ok := matchByte(pattern, name[0]); ok {
			pattern, name = rest, name[1:]
		} else if starred {
			retry = retry[1:]
			pattern, name = afterStar, retry
		} else {
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

// matchByte matches the first item of a pattern, and returns what follows it.
func matchByte(pattern string, c byte) (rest string, ok bool) {
	switch {
	case pattern == "" || pattern == `\`:
		return "", false
	case pattern[0] == '[':
		return matchSet(pattern[1:], c)
	case pattern[0] == '\\':
		return pattern[2:], pattern[1] == c
	}
	return pattern[1:], pattern[0] == '?' || pattern[0] == c
}

func matchSet(set string, c byte) (rest string, ok bool) {
	negated := set != "" && (set[0] == '!' || set[0] == '^')
	if negated {
		set = set[1:]
	}
	next := func() (b byte) {
		if len(set) > 1 && set[0] == '\\' {
			set = set[1:]
		}
		b, set = set[0], set[1:]
		return b
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], ok != negated
		}
		if strings.HasPrefix(set, "[:") {
			if class, after, closed := strings.Cut(set[2:], ":]"); closed {
				ok, set = ok || inClass(class, rune(c)), after
				continue
			}
		}
		low := next()
		if ok = ok || low == c; len(set) > 1 && set[0] == '-' && set[1] != ']' {
			set = set[1:]
			high := next()
			ok = ok || low <= c && c <= high
		}
	}
	return "", false // a set that is never closed matches nothing
}

func inClass(class string, c rune) bool {
	letter, digit, visible := unicode.IsLetter(c), unicode.IsDigit(c), c > ' ' && c <= '~'
	return c <= unicode.MaxASCII && map[string]bool{
		"alpha": letter, "digit": digit, "alnum": letter || digit, "upper": unicode.IsUpper(c), "lower": unicode.IsLower(c),
		"space": unicode.IsSpace(c), "blank": c == ' ' || c == '\t', "cntrl": unicode.IsControl(c), "graph": visible,
		"print": visible || c == ' ', "punct": visible && !letter && !digit, "xdigit": strings.ContainsRune("0123456789abcdefABCDEF", c),
	}[class]
}
