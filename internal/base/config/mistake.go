package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxMistakes bounds a report, for the file that is not settings at all.
const maxMistakes = 20

// A Mistake is one thing wrong in a settings file.
type Mistake struct {
	File    string
	Line    int    // zero if the settings did not come from a file
	Key     string // empty only where the syntax is too broken to tell
	Problem string // the cause and the remedy
}

func (m *Mistake) Error() string {
	place := m.File
	if m.Line > 0 {
		place += ":" + strconv.Itoa(m.Line)
	}
	if m.Key != "" {
		place += ": " + m.Key
	}
	return place + ": " + m.Problem
}

// Mistake locates a problem that only another package can see, such as a provider
// that is no preset. A step written "[2]" selects an element of a list.
func (s *Settings) Mistake(problem string, path ...string) *Mistake {
	return cmp.Or(s.source, &Document{name: Path("")}).mistake(path, problem)
}

// mistake blames the line of path, or else of the nearest table around it.
func (d *Document) mistake(path []string, problem string) *Mistake {
	m := &Mistake{File: d.name, Key: written(path), Problem: problem}
	for n := len(path); n > 0 && m.Line == 0; n-- {
		m.Line = d.lines[written(path[:n])]
	}
	return m
}

// Join makes one error of mistakes, in the order of the file; nil if there are none.
func Join(mistakes []*Mistake) error {
	slices.SortFunc(mistakes, func(a, b *Mistake) int {
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Key, b.Key))
	})
	var errs []error
	for i, m := range mistakes {
		if i == maxMistakes {
			errs = append(errs, fmt.Errorf("and %d more mistakes", len(mistakes)-i))
			break
		}
		errs = append(errs, m)
	}
	return errors.Join(errs...)
}

// written spells a path for people, quoting the steps that need it.
func written(path []string) string {
	var b strings.Builder
	for i, step := range path {
		index := strings.HasPrefix(step, "[") && strings.Trim(step, "[0123456789]") == ""
		if i > 0 && !index {
			b.WriteByte('.')
		}
		if !index && !bare(step) {
			step = strconv.Quote(step)
		}
		b.WriteString(step)
	}
	return b.String()
}

// bare reports whether TOML allows key without quotes.
func bare(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	})
}

// Suggest returns the choice that a mistyped word most likely meant, or "".
func Suggest(word string, choices []string) string {
	best, least := "", min(len(word)/3+1, 3)+1
	for _, choice := range choices {
		if len(word) >= len(choice)+least {
			continue
		}
		if d := distance(strings.ToLower(word), choice); d < least {
			best, least = choice, d
		}
	}
	return best
}

// distance counts the insertions, deletions and substitutions between a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
