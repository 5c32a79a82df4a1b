// Package secret finds credentials in text, and masks them in requests so that a
// provider sees placeholders while the client still gets the real values back.
//
// Detection is one pass that stops only at a long word, a colon or an equals sign,
// and a search for each of a few landmarks. Each looks a bounded distance from there
// and no rule backtracks, so time is linear in the text whatever it holds.
// What counts as a credential is data, in rules.go.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// A Finding is a credential at text[Start:End].
type Finding struct {
	Start, End int
	Kind       string // a vendor's name, or one of the constants
}

// The kinds of finding that their surroundings give away, and not their own shape.
const (
	PrivateKey    = "private-key" // one line of it
	URLPassword   = "url-password"
	Authorization = "authorization"
	Assignment    = "assignment"
	Known         = "known" // a literal given to [Masker.Begin], or found earlier
)

// contextual reports whether the same text elsewhere would go unrecognised.
func (f Finding) contextual() bool {
	return f.Kind == PrivateKey || f.Kind == URLPassword || f.Kind == Authorization || f.Kind == Assignment
}

// longWord is the length of the shortest credential that is known by its shape.
const longWord = 20

// Find returns the credentials in plain text, in order and without overlaps. The
// text may itself hold escapes, as source code and JSON files do.
func Find(text string) []Finding {
	s := scanner{text: text, rules: rules()}
	classes := &s.rules.classes
	run := 0
	for i := 0; i < len(text); i++ {
		class := classes[text[i]]
		run = (run + 1) & -int(class&dotted) // no branch: words are too irregular to predict
		if run == longWord {
			end := s.span(i, dotted)
			s.word(i+1-longWord, end)
			i, run = end-1, 0
		} else if class&operator != 0 {
			s.operator(i)
		}
	}
	s.privateKeys()
	s.idioms()
	return merge(s.found)
}

// Redact returns text with a mark in place of each credential, and no way back. Its lines keep their numbers.
func Redact(text, mark string) string {
	var b strings.Builder
	from := 0
	for _, found := range Find(text) {
		b.WriteString(text[from:found.Start] + mark + strings.Repeat("\n", strings.Count(text[found.Start:found.End], "\n")))
		from = found.End
	}
	return b.String() + text[from:]
}

type scanner struct {
	text  string
	rules *ruleSet
	found []Finding
	read  int // values and URLs have been read up to here, and are not read again
}

func (s *scanner) add(start, end int, kind string) {
	if !strings.HasPrefix(s.text[start:end], placeholderPrefix) {
		s.found = append(s.found, Finding{start, end, kind})
	}
}

// is reports whether there is a byte at i, and it is in the class.
func (s *scanner) is(i int, c class) bool {
	return i >= 0 && i < len(s.text) && s.rules.classes[s.text[i]]&c != 0
}

// span returns the end of the bytes from i on that are in the class.
func (s *scanner) span(i int, c class) int {
	for s.is(i, c) {
		i++
	}
	return i
}

// wordEnd returns the end of the printable ASCII from i on, up to a blank, a quote, a
// backslash or the limit.
func (s *scanner) wordEnd(i, limit int) int {
	for last := min(i+limit, len(s.text)); i < last && s.inWord(i); {
		i++
	}
	return i
}

func (s *scanner) inWord(i int) bool {
	return s.text[i] > ' ' && s.text[i] <= '~' && !s.is(i, quote|backslash)
}

// word looks for vendors' formats in a long word, wherever a part of it may begin.
func (s *scanner) word(start, end int) {
	// The tail of an escape such as \n, \u0022, %20 or ESC[31m sticks to what follows.
	glued := start
	if start > 0 && strings.IndexByte(`\%[;`, s.text[start-1]) >= 0 {
		glued += len("u0022")
	}
	before := len(s.found)
	for i := start; i+longWord <= end; i++ {
		if i <= glued || !s.is(i-1, alphanumeric) {
			i = max(s.vendorKey(i)-1, i)
		}
	}
	const bearer = "bearer "
	if len(s.found) == before && start >= len(bearer) && strings.EqualFold(s.text[start-len(bearer):start], bearer) {
		s.credentials(start)
	}
}

// vendorKey tries the formats that may begin at i, and returns how far it read.
func (s *scanner) vendorKey(i int) int {
	for _, f := range s.rules.formats[s.text[i]] {
		if !strings.HasPrefix(s.text[i:], f.prefix) {
			continue
		}
		start := i + len(f.prefix)
		end := s.span(start, f.body)
		body := strings.TrimRight(s.text[start:end], ".")
		if len(body) < f.least {
			continue
		}
		// A body with separators could be a name such as sk-learn-compatible-estimator.
		plain := f.body&(dashed|dotted) != 0 && !strings.ContainsFunc(body, func(r rune) bool { return s.rules.classes[byte(r)]&capitals != 0 })
		if !plain && strings.Count(body, ".") >= f.dots {
			s.add(i, start+len(body), f.kind)
		}
		return end
	}
	return i
}

// privateKeys finds the lines of PEM, OpenSSH and PGP private keys. Each line is a
// finding of its own, so that line numbers, quotes and indentation stay visible.
func (s *scanner) privateKeys() {
	const label, reach = "PRIVATE KEY", len("-----BEGIN SSH2 ENCRYPTED ")
	for at := 0; ; {
		n := strings.Index(s.text[at:], label)
		if n < 0 {
			return
		}
		at += n + len(label)
		if strings.Contains(s.text[max(at-len(label)-reach, 0):at], "BEGIN ") {
			at = s.keyLines(at)
		}
	}
}

// keyLines reads a key's body, which may have been cut short, and returns the end
// of its last line.
func (s *scanner) keyLines(at int) int {
	const fullLine, shortLine, widestGap = 40, 16, 200
	before := len(s.found)
	var last Finding // a short run that is part of the key if the footer follows
	for i := at; i < len(s.text) && i-at < widestGap; {
		switch rest := s.text[i:]; {
		case strings.HasPrefix(rest, "--END "), strings.HasPrefix(rest, "-- END "):
			if last.End > at && (len(s.found) > before || last.End-last.Start >= shortLine && s.opaque(s.text[last.Start:last.End])) {
				s.add(last.Start, last.End, PrivateKey)
			}
			return i
		case rest[0] == '\\' && !strings.HasPrefix(rest, `\/`):
			i = s.span(i, backslash) + 1
		case rest[0] == '\\' || s.is(i, base64):
			start := i
			for i = s.span(i, base64); strings.HasPrefix(s.text[i:], `\/`); {
				i = s.span(i+1, base64)
			}
			if i-start >= fullLine {
				s.add(start, i, PrivateKey)
				at = i
			} else if i-start >= 4 && s.span(start, digit) < i {
				last = Finding{Start: start, End: i}
			}
		default:
			i++
		}
	}
	return at
}

// merge sorts findings and joins those that overlap. Of two kinds for the same
// text, the more telling survives.
func merge(found []Finding) []Finding {
	slices.SortFunc(found, func(a, b Finding) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	merged := found[:0]
	for _, f := range found {
		if len(merged) == 0 || f.Start >= merged[len(merged)-1].End {
			merged = append(merged, f)
			continue
		}
		last := &merged[len(merged)-1]
		if f.Start == last.Start && f.End == last.End && f.Kind != Known && (last.contextual() || last.Kind == Known) {
			last.Kind = f.Kind
		}
		last.End = max(last.End, f.End)
	}
	return merged
}
