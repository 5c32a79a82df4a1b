package secret

import "strings"

const (
	longestURL        = 512
	shortestInAddress = 4 // of a password, where its place leaves no doubt
)

// url reads the password in scheme://user:password@host.
func (s *scanner) url(slashes int) {
	start := slashes
	for start < len(s.text) && (s.text[start] == '/' || s.text[start] == '\\') {
		start++
	}
	end := start
	for end < min(start+longestURL, len(s.text)) && s.inWord(end) && s.text[end] != '<' && s.text[end] != '>' && !strings.HasPrefix(s.text[end:], "://") {
		end++
	}
	user, rest, _ := strings.Cut(s.text[start:end], ":")
	if len(rest) <= shortestInAddress || strings.ContainsAny(user, "/?[") || len(user) == 1 && rest[0] == '/' {
		return // no password, an IPv6 address or a drive
	}
	// People paste passwords unescaped, so a slash ends the authority only after a host.
	at := strings.IndexByte(rest[shortestInAddress:], '@')
	if at < 0 {
		return
	}
	at += shortestInAddress
	host := rest[at:]
	if n := strings.IndexAny(host, "/?,"); n >= 0 {
		host = host[:n]
	}
	v := rest[:at+strings.LastIndexByte(host, '@')]
	if n := strings.IndexAny(v, "/?,"); n > 0 && (isPort(v[:n]) || strings.Contains(user, "@")) {
		return
	}
	s.login(start+len(user)+1, user, v)
}

func isPort(s string) bool {
	return len(s) <= len("65535") && strings.Trim(s, "0123456789") == "" || strings.EqualFold(s, "port")
}

// login adds the password of user:password, which begins at start.
func (s *scanner) login(start int, user, v string) {
	if len(v) >= shortestInAddress && v != user && !s.standIn(v) {
		s.add(start, start+len(v), URLPassword)
		s.read = start + len(v)
	}
}

// dsn reads the password in user:password@tcp(host), back from the at sign.
func (s *scanner) dsn(at int) {
	start := at
	for start > max(at-longestURL, s.read) && s.inWord(start-1) {
		start--
	}
	if user, v, _ := strings.Cut(s.text[start:at], ":"); !strings.HasPrefix(v, "//") {
		s.login(start+len(user)+1, user, v)
	}
	s.read = at
}

// webhook reads a URL whose last segment is its credential.
func (s *scanner) webhook(host int) {
	const shortest = 20
	start, end := host, s.span(host, dotted)
	for strings.HasPrefix(s.text[end:], "/") || strings.HasPrefix(s.text[end:], `\/`) {
		from := s.span(end, backslash) + 1
		if !s.is(from, dashed) {
			break
		}
		start, end = from, s.span(from, dashed)
	}
	s.read = end
	if v := s.text[start:end]; start > host && len(v) >= shortest && !s.standIn(v) && strings.Contains(s.text[host:start], "hooks") {
		s.add(start, end, URLPassword)
	}
}
