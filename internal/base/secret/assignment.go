package secret

import (
	"slices"
	"strings"
)

const (
	maxName = 64 // how much of a name's end is read
	maxGap  = 32 // blanks and quotes between a name and its operator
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
	holds := s.announces(name)
	if holds == nothing {
		return
	}
	next := at + 1
	if s.text[at] == ':' && strings.HasPrefix(rest, "=") || s.text[at] == '=' && strings.HasPrefix(rest, ">") {
		next++
	}
	start := s.span(next, blank)
	// In NAME=value and --name=value, the value cannot be an expression.
	env := s.text[at] == '=' && start == at+1 && s.is(at-1, alphanumeric) && (name == strings.ToUpper(name) || strings.HasPrefix(name, "--"))
	if holds == envToken && name != strings.ToUpper(name) {
		return
	}
	opening := s.span(start, backslash)
	switch quoted := s.is(opening, quote); {
	case holds == credentials && quoted:
		s.scheme(opening + 1)
	case holds == credentials:
		s.scheme(start)
	case quoted:
		s.quoted(opening, holds, env)
	default:
		s.bare(start, holds, env)
	}
}

// nameBefore returns the name that ends before at, with quotes and blanks between.
func (s *scanner) nameBefore(at int) string {
	end := at
	for end > 0 && at-end < maxGap && (s.is(end-1, blank|quote|backslash) || s.text[end-1] == ']') {
		end--
	}
	if end == 0 || s.rules.labels[s.text[end-1]|0x20] == nil && s.text[end-1] != 'g' && s.text[end-1] != 'r' {
		return "" // no label ends so, nor does a type's name
	}
	start := end
	for end-start < maxName && s.is(start-1, dashed) {
		start--
	}
	if start < end && s.is(start-1, backslash) {
		start++ // the letter of an escape such as \n
	}
	return s.text[start:end]
}

// announces returns what sort of credential a name says that its value is.
func (s *scanner) announces(name string) holding {
	if name == "" {
		return nothing
	}
	for _, l := range s.rules.labels[name[len(name)-1]|0x20] {
		i, left := len(name), len(l.ending)
		for ; i > 0 && left > 0; i-- {
			if c := name[i-1]; c|0x20 == l.ending[left-1] {
				left--
			} else if c != '_' && c != '-' {
				break
			}
		}
		if left > 0 {
			continue
		}
		classes := &s.rules.classes
		if !l.whole || i == 0 || classes[name[i-1]]&alphanumeric == 0 || classes[name[i-1]]&lower != 0 && classes[name[i]]&capitals != 0 {
			return l.holds
		}
	}
	return nothing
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
func (s *scanner) bare(start int, holds holding, env bool) {
	end := s.span(start, value)
	if n := strings.LastIndex(s.text[start:end], "://"); n >= 0 {
		s.read = start + n // a URL, which is read from its colon
		return
	}
	if env && holds == password { // any character may be in it, if it runs to the end of the line
		const longest = 128
		line := s.text[end:min(end+longest, len(s.text))]
		n := strings.IndexFunc(line+" ", func(r rune) bool { return r <= ' ' || r > '~' || s.rules.classes[r]&(quote|backslash) != 0 })
		if n > 0 && s.endsLine(end+n) && strings.IndexByte("),;", line[n-1]) < 0 {
			end += n
		}
	}
	s.read = end
	v := strings.TrimRight(s.text[start:end], ".")
	if s.secretValue(v, holds, env) && (env || s.setting(v, start, holds)) {
		s.add(start, start+len(v), Assignment)
	}
}

// setting reports whether a bare value is a literal, as in YAML or a query, and not
// a variable or a call.
func (s *scanner) setting(v string, start int, holds holding) bool {
	next := s.text[start+len(v) : min(start+len(v)+1, len(s.text))]
	if strings.ContainsAny(next, "([{<") || s.announces(strings.TrimRight(v, "0123456789")) != nothing {
		return false // a call, or a name such as newPassword2
	}
	ends := s.endsLine(start+len(v)) || s.text[start-1] == '=' && strings.ContainsAny(next, "&;\"'")
	return len(v) >= 16 && s.opaque(v) ||
		holds == password && ends && strings.ContainsAny(v, "0123456789") && !strings.ContainsAny(v, "._")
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

// url reads the password in scheme://user:password@host.
func (s *scanner) url(slashes int) {
	const longest = 512
	start := slashes
	for start < len(s.text) && (s.text[start] == '/' || s.text[start] == '\\') {
		start++
	}
	authority := s.text[start:min(start+longest, len(s.text))]
	if n := strings.IndexFunc(authority, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/\\\"`<>", r) }); n >= 0 {
		authority = authority[:n]
	}
	at := strings.LastIndexByte(authority, '@')
	user, v, _ := strings.Cut(authority[:max(at, 0)], ":")
	if len(v) >= 4 && v != user && !strings.ContainsAny(v, "?',") && !s.standIn(v) {
		s.add(start+len(user)+1, start+at, URLPassword)
		s.read = start + at
	}
}
