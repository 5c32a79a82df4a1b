package secret

import (
	"slices"
	"strings"
)

// operator looks at a colon or an equals sign, which may be part of a URL or
// stand between a credential's name and its value.
func (s *scanner) operator(at int) {
	if at < s.read {
		return
	}
	rest := s.text[at+1:]
	if s.text[at] == ':' && (strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, `\/\/`)) {
		s.url(at + 1)
		return
	}
	name := s.nameBefore(at)
	if s.text[at] == '=' && (name == "string" || name == "str" || name == "String") { // a declaration with a type
		end := strings.LastIndex(s.text[:at], name)
		name = s.nameBefore(len(strings.TrimRight(s.text[:end], " :&")))
	}
	next := at + 1
	if s.text[at] == ':' && strings.HasPrefix(rest, "=") || s.text[at] == '=' && strings.HasPrefix(rest, ">") {
		next++
	}
	start := s.span(next, blank)
	if strings.EqualFold(name, "name") || strings.EqualFold(name, "key") {
		s.pair(start)
	}
	holds := s.announces(name)
	if holds == nothing || strings.HasSuffix(s.text[:at], "--- PASS") { // a Go test's result
		return
	}
	form := setting
	switch tight := start == at+1 && s.is(at-1, alphanumeric); {
	case s.text[at] == '=' && tight && (name == strings.ToUpper(name) || strings.HasPrefix(name, "--")):
		form = literal
	case s.text[at] == '=' && !tight || next > at+1:
		form = statement
	}
	s.value(start, holds, form)
}

// A form says how likely a value is to be source code, and not the credential itself.
type form uint8

const (
	literal   form = iota // NAME=value, --name=value: it cannot be an expression
	setting               // name: value, name=value
	statement             // name = value
)

// value reads what stands under a credential's name.
func (s *scanner) value(start int, holds holding, form form) {
	opening := s.span(start, backslash)
	switch quoted := s.is(opening, quote); {
	case holds == credentials && quoted:
		s.scheme(opening + 1)
	case holds == credentials:
		s.scheme(start)
	case quoted:
		s.quoted(opening, holds, form == literal)
	default:
		s.bare(start, holds, form)
	}
}

// quoted reads a value in quotes. One with blanks in it is prose.
func (s *scanner) quoted(opening int, holds holding, env bool) {
	end := opening + 1
	for end < len(s.text) && s.text[end] > ' ' && s.text[end] <= '~' && s.text[end] != s.text[opening] {
		end++
	}
	if end == len(s.text) || s.text[end] != s.text[opening] {
		return
	}
	v := strings.TrimRight(s.text[opening+1:end], `\`)
	if s.secretValue(v, holds, env) {
		s.add(opening+1, opening+1+len(v), Assignment)
		s.read = end
	}
}

// bare reads a value without quotes, which in source code would be an expression.
func (s *scanner) bare(start int, holds holding, form form) {
	end := s.span(start, value)
	if n := strings.LastIndex(s.text[start:end], "://"); n >= 0 {
		s.read = start + n // a URL, which is read from its colon
		return
	}
	if holds == password {
		end = s.passwordEnd(end, form)
	}
	s.read = end
	v := strings.TrimRight(s.text[start:end], ".")
	if s.secretValue(v, holds, form == literal) && (form == literal || s.constant(v, start, holds, form)) {
		s.add(start, start+len(v), Assignment)
	}
}

// passwordEnd carries a password on over punctuation that would end another value.
func (s *scanner) passwordEnd(end int, form form) int {
	const longest = 128
	tail := s.text[end:s.wordEnd(end, longest)]
	closes := tail != "" && strings.IndexByte("),;", tail[len(tail)-1]) >= 0
	code := strings.ContainsAny(tail, "=:") || strings.TrimRight(tail, "([{<>}]") != tail
	if tail != "" && s.endsLine(end+len(tail)) && !closes && (form == literal || form == setting && !code) {
		return end + len(tail) // any character may be in one that runs to the end of the line
	}
	for strings.HasPrefix(tail, "&") {
		n := min(s.span(end+1, value)-end, len(tail))
		if strings.Contains(tail[:n], "=") {
			break // a query's next parameter
		}
		end, tail = end+n, tail[n:]
	}
	return end
}

// constant reports whether a bare value is written out, as in YAML or a query, and is
// not a variable or a call.
func (s *scanner) constant(v string, start int, holds holding, form form) bool {
	next := s.text[start+len(v) : min(start+len(v)+1, len(s.text))]
	if strings.ContainsAny(next, "([{<") || s.variable(v, form) {
		return false
	}
	ends := s.endsLine(start+len(v)) || s.text[start-1] == '=' && strings.ContainsAny(next, "&;\"'")
	return len(v) >= 16 && s.opaque(v) ||
		holds == password && ends && (strings.ContainsAny(v, "0123456789") || strings.ContainsAny(v[1:len(v)-1], "!#%&@^"))
}

// variable reports whether v reads like newPassword2 or, in a statement, like cfg.db2.value.
func (s *scanner) variable(v string, form form) bool {
	stem := strings.TrimRight(v, "0123456789")
	for i := range len(v) {
		c := s.rules.classes[v[i]]
		switch {
		case c&dotted == 0, c&digit != 0 && (i == 0 || v[i-1] == '.'):
			return false
		case c&digit != 0 && i+1 < len(v) && s.rules.classes[v[i+1]]&lower != 0:
			return false // a digit for a letter, as in s3cret
		}
	}
	return len(v)-len(stem) <= 1 && s.label(stem) != nothing || form == statement && strings.Contains(v, ".") && !s.opaque(v)
}

// endsLine reports whether only blanks and a comment follow on the line.
func (s *scanner) endsLine(at int) bool {
	at = s.span(at, blank)
	return at == len(s.text) || strings.IndexByte("\r\n\\#"+boundary, s.text[at]) >= 0
}

// secretValue reports whether a value under a credential's name could be one.
func (s *scanner) secretValue(v string, holds holding, env bool) bool {
	const shortestPassword, shortestToken = 6, 12
	switch {
	case len(v) < shortestPassword, v[0] == '\\', s.standIn(v), strings.Contains(v, "://"):
		return false
	case strings.IndexByte("/~.=:", v[0]) >= 0 && (len(v) < 2*shortestToken || strings.Contains(v, ".") || !s.opaque(v)):
		return false // a path, or the rest of an operator
	case holds == password:
		return env || strings.ContainsAny(v, "0123456789!#%&*@^") || s.opaque(v)
	}
	return len(v) >= shortestToken && s.opaque(v)
}

// standIn reports whether v is a variable, a template or an example.
func (s *scanner) standIn(v string) bool {
	if strings.IndexByte("$%{<[(*&", v[0]) >= 0 && !s.opaque(v) || strings.Contains(v, "${") || strings.Contains(v, "{{") {
		return true
	}
	v = strings.ToLower(v)
	return slices.Contains(s.rules.common, v) ||
		slices.ContainsFunc(s.rules.examples, func(example string) bool { return strings.Contains(v, example) })
}

// opaque reports whether v looks generated. Words and names seldom switch between
// digits, capitals and small letters; random text does so all the time.
func (s *scanner) opaque(v string) bool {
	const kinds = digit | capitals | lower
	switches, digits, letters := 0, 0, 0
	for i := range len(v) {
		c := s.rules.classes[v[i]] & kinds
		if c&digit != 0 {
			digits++
		} else if c != 0 {
			letters++
		}
		// A capital followed by a small letter is how any word begins.
		if i > 0 && c != 0 {
			if before := s.rules.classes[v[i-1]] & kinds; before != 0 && before != c && (before != capitals || c != lower) {
				switches++
			}
		}
	}
	if digits == 0 {
		return letters >= 16 && switches*9 >= letters*2
	}
	return letters > 0 && (switches >= 3 && switches*5 >= digits+letters || digits >= 6 && switches > 0)
}

// scheme reads the value of an Authorization header.
func (s *scanner) scheme(start int) {
	end := s.span(start, alphanumeric)
	switch strings.ToLower(s.text[start:min(end, start+len("bearer")+1)]) {
	case "bearer", "basic", "token", "apikey", "bot":
		start = s.span(end, blank)
	}
	s.credentials(start)
}

func (s *scanner) credentials(start int) {
	const shortest = 8
	if start < s.read {
		return
	}
	s.read = s.span(start, dotted|base64)
	v := strings.TrimRight(s.text[start:s.read], ".")
	if len(v) >= shortest && !s.standIn(v) && (s.opaque(v) || strings.HasSuffix(v, "=") && s.span(start, base64) == s.read) {
		s.add(start, start+len(v), Authorization)
	}
}
