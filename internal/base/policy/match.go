package policy

import (
	"slices"
	"strings"

	"outrigger/internal/base/pattern"
	"outrigger/internal/base/shell"
)

// A mark is one argument that a pattern named. In a run of letters, it is one letter.
type mark struct {
	arg    int
	letter string
}

// A fit is a rule that applies to a command, and what of the command it named.
type fit struct {
	*Rule
	marks map[mark]bool
}

// covers reports whether f named all that other did.
func (f fit) covers(other fit) bool {
	for m := range other.marks {
		if !f.marks[m] {
			return false
		}
	}
	return true
}

// length is the number of words that a pattern asks for.
func (r *Rule) length() int { return len(strings.Fields(strings.ReplaceAll(r.Pattern, "...", ""))) }

// startsWith reports whether the pattern is about that program.
func startsWith(text, program string) bool {
	first, _, _ := strings.Cut(text, " ")
	for choice := range strings.SplitSeq(first, "|") {
		if choice == program || strings.Contains(choice, "*") && pattern.Match(choice, program) || shell.Program(choice) == program {
			return true
		}
	}
	return false
}

func (r *Rule) fit(c *shell.Command, place *Place) (fit, bool) {
	if !startsWith(r.Pattern, c.Name) || c.Has(r.Unless) {
		return fit{}, false
	}
	m := matcher{fit: fit{r, map[mark]bool{}}, c: c, place: place}
	for _, word := range strings.Fields(r.Pattern)[1:] {
		if !m.word(word) {
			return fit{}, false
		}
	}
	return m.fit, true
}

// A matcher holds one pattern against one command, a word at a time.
type matcher struct {
	fit
	c        *shell.Command
	place    *Place
	next     int      // the first argument that an operand may be
	anywhere bool     // the last word was "..."
	values   []string // of the option that the last word named
}

func (m *matcher) word(word string) bool {
	values, anywhere := m.values, m.anywhere
	m.values, m.anywhere = nil, word == "..."
	switch {
	case m.anywhere:
		return true
	case word == download:
		m.marks[mark{arg: -1}] = true
		return m.c.RunsDownload
	case word[0] == '-':
		return m.option(word)
	}
	return slices.ContainsFunc(values, func(value string) bool { return m.place.fits(word, m.c.Dir, value) }) || m.operand(word, anywhere)
}

// strict reports whether doubt should count as a fit.
func (m *matcher) strict() bool { return Stricter(m.Decision, Allow) }

func (m *matcher) option(word string) (found bool) {
	choices := strings.Split(word, "|")
	abbreviates := m.strict() && shell.Among(m.c.Name, "git rm chmod chown")
	for _, choice := range choices {
		option, value, valued := strings.Cut(choice, "=")
		for i, a := range m.c.Args {
			is := a.Is(option) || abbreviates && a.Abbreviates(option) && !slices.ContainsFunc(choices, a.Is)
			if !is || valued && !pattern.Match(value, a.Value) {
				continue
			}
			if found, m.marks[mark{i, option}] = true, true; a.Value != "" && !valued {
				m.values = append(m.values, a.Value)
			}
		}
	}
	return found
}

func (m *matcher) operand(word string, anywhere bool) (found bool) {
	args := m.c.Args
	for i := m.next; i < len(args); i++ {
		if args[i].Option != "" {
			continue
		}
		if m.place.fits(word, m.c.Dir, args[i].Value) {
			if m.marks[mark{arg: i}] = true; !found {
				found, m.next = true, i+1
			}
		}
		// Of most programs we do not know which options take a value, as in `tool --env prod deploy`.
		mayBeValue := m.strict() && m.c.Name != "git" && i > 0 && args[i-1].Option != "" && args[i-1].Value == ""
		if !anywhere && (found || !mayBeValue) {
			break
		}
	}
	return found
}
