package secret

import "strings"

// A Restorer puts a session's secrets back into one streamed text.
type Restorer struct {
	session *Session
	depth   int
	held    string // may be the start of a placeholder
}

// Restorer returns a restorer for a text of the given depth, as for [Session.Mask].
func (s *Session) Restorer(depth int) *Restorer { return &Restorer{session: s, depth: depth} }

// Write takes the next fragment and returns what can be passed on. It holds back
// an ending that the next fragment may complete to a placeholder.
func (r *Restorer) Write(fragment string) string {
	if len(r.session.secrets) == 0 {
		return fragment
	}
	text := r.held + fragment
	r.held = ""
	var b strings.Builder
	written := 0
	for at := 0; ; {
		n := strings.IndexByte(text[at:], placeholderPrefix[0])
		if n < 0 {
			break
		}
		at += n
		rest := text[at:]
		if len(rest) < placeholderSize {
			if couldBegin(rest) {
				r.held, text = strings.Clone(rest), text[:at]
				break
			}
		} else if m, ok := r.session.secrets[rest[:placeholderSize]]; ok {
			if m.contextual {
				r.session.masker.remember(m.secret)
			}
			b.WriteString(text[written:at])
			b.WriteString(escape(m.secret, r.depth))
			written = at + placeholderSize
		}
		at = max(at+1, written)
	}
	if written == 0 {
		return text
	}
	b.WriteString(text[written:])
	return b.String()
}

// Flush returns what was held back, once the text has ended.
func (r *Restorer) Flush() string {
	held := r.held
	r.held = ""
	return held
}

func couldBegin(s string) bool {
	hash, found := strings.CutPrefix(s, placeholderPrefix)
	if !found {
		return strings.HasPrefix(placeholderPrefix, s)
	}
	return strings.Trim(hash, "0123456789abcdef") == ""
}
