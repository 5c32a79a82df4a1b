package secret

import "strings"

// idioms finds credentials that no operator ties to their name. A search for each
// landmark is quicker than stopping at its common first byte in [Find].
func (s *scanner) idioms() {
	s.each("</", s.element)
	s.each("(", s.arguments)
	s.each("-", s.option)
	s.each("@tcp", s.dsn)
	s.each("@unix(", s.dsn)
	s.each("hooks.slack.com", s.webhook)
	s.each("discord.com", s.webhook)
}

// each calls read wherever the landmark stands outside what has been read.
func (s *scanner) each(landmark string, read func(at int)) {
	s.read = 0
	for at := 0; at < len(s.text); at = max(at+len(landmark), s.read) {
		n := strings.Index(s.text[at:], landmark)
		if n < 0 {
			return
		}
		at += n
		read(at)
	}
}

// quotedName reads a name that may be in quotes, and returns where they end.
func (s *scanner) quotedName(start int) (name string, end int) {
	start = s.span(start, quote|backslash)
	name = s.nameAt(start)
	if end = s.span(start+len(name), backslash); s.is(end, quote) {
		return name, end + 1
	}
	return name, start + len(name)
}

// pair reads "name: DB_PASSWORD" and then "value: ...", in YAML, JSON or XML.
func (s *scanner) pair(start int) {
	const widestGap = 96 // of punctuation, indentation and a line number
	name, at := s.quotedName(start)
	holds := s.announces(name)
	if holds == nothing {
		return
	}
	for last := min(at+widestGap, len(s.text)); at < last && (s.is(at, digit) || !s.is(at, alphanumeric) || s.is(at-1, backslash)); {
		at++
	}
	key, at := s.quotedName(at)
	if at = s.span(at, blank); !strings.EqualFold(key, "value") || !s.is(at, operator) {
		return
	}
	start, form := s.span(at+1, blank), literal
	if s.text[at] == '=' && !s.is(start, quote|backslash) { // a call's argument
		form = statement
	}
	s.value(start, holds, form)
}

// element reads <password>...</password>, back from the closing tag.
func (s *scanner) element(closing int) {
	at := closing + len("</")
	name := s.nameAt(at)
	if at += len(name); strings.HasPrefix(s.text[at:], ":") {
		name = s.nameAt(at + 1)
	}
	content := s.text[s.read:closing]
	s.read = closing
	holds := s.announces(name)
	if holds == nothing {
		return
	}
	content, opening := strings.TrimRight(content, " \t\r\n"), ">"
	if data, ok := strings.CutSuffix(content, "]]>"); ok {
		content, opening = data, "[CDATA["
	}
	n := strings.LastIndex(content, opening)
	if n < 0 {
		return
	}
	v := strings.TrimLeft(content[n+len(opening):], " \t\r\n")
	end := strings.LastIndex(s.text[:closing], v) + len(v)
	if s.wordEnd(end-len(v), len(v)) == end && s.secretValue(v, holds, true) {
		s.add(end-len(v), end, Assignment)
	}
}

// arguments reads a call such as define('DB_PASSWORD', '...').
func (s *scanner) arguments(parenthesis int) {
	at := s.span(parenthesis+1, blank|backslash)
	if !s.is(at, quote) {
		return
	}
	name, at := s.quotedName(at)
	if at = s.span(at, blank); !strings.HasPrefix(s.text[at:], ",") {
		return
	}
	holds, opening := s.announces(name), s.span(at+1, blank|backslash)
	if holds == nothing || holds == credentials || !s.is(opening, quote) {
		return
	}
	// Two names in capitals are a list of variables.
	next := s.nameAt(opening + 1)
	s.quoted(opening, holds, name == strings.ToUpper(name) && next != strings.ToUpper(next))
}

// option reads --password X, curl's -u user:X and mysql's -pX.
func (s *scanner) option(dash int) {
	if !s.is(dash-1, blank|quote) {
		return
	}
	name, end := s.quotedName(dash)
	start := s.span(end, blank)
	if s.is(end-1, quote) && strings.HasPrefix(s.text[end:], ",") { // a list of arguments
		start = s.span(end+1, blank)
	}
	opening := s.span(start, backslash)
	switch {
	case name == "-u" || name == "--user" || name == "--proxy-user":
		s.curlUser(dash, s.span(start, quote|backslash))
	case strings.HasPrefix(name, "-u"):
		s.curlUser(dash, dash+len("-u"))
	case strings.HasPrefix(name, "-p") && len(name) > len("-p") && s.follows(dash, "mysql "):
		s.argument(dash+len("-p"), password)
	case !strings.HasPrefix(name, "--") || start == end || s.announces(name) == nothing:
	case s.is(opening, quote):
		s.quoted(opening, s.announces(name), true)
	default:
		s.argument(start, s.announces(name))
	}
}

// follows reports whether a command's name stands shortly before at.
func (s *scanner) follows(at int, command string) bool {
	const reach = 400
	return strings.Contains(s.text[max(at-reach, 0):at], command)
}

// argument reads a word of a command. A plain word there is more often prose about the option.
func (s *scanner) argument(start int, holds holding) {
	s.read = s.wordEnd(start, longestURL)
	v := strings.TrimRight(s.text[start:s.read], ".,;)")
	if !strings.HasPrefix(v, "-") && s.secretValue(v, holds, false) {
		s.add(start, start+len(v), Assignment)
	}
}

func (s *scanner) curlUser(dash, start int) {
	s.read = s.wordEnd(start, longestURL)
	user, v, _ := strings.Cut(s.text[start:s.read], ":")
	if v != "" && !strings.HasPrefix(v, "//") && s.follows(dash, "curl") {
		s.login(start+len(user)+1, user, v)
	}
}
