package secret

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"outrigger/internal/base/rawjson"
)

// Secrets are found in plain text and replaced in escaped text, so that all else
// keeps its exact bytes. That takes a decoder which can say where each byte came
// from, and which passes over what is not an escape, as tool arguments may be broken.

// escapeAt decodes the escape that s begins with, and returns its length. A
// backslash that begins none stands for itself.
func escapeAt(s string) (r rune, size int) {
	if len(s) >= 2 {
		if i := strings.IndexByte(`n"\t/rbf`, s[1]); i >= 0 {
			return rune("\n\"\\\t/\r\b\f"[i]), 2
		}
	}
	r, ok := unicodeAt(s)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if low, ok := unicodeAt(s[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 12
	}
	return utf8.RuneError, 6
}

func unicodeAt(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// unescape removes one level of escapes. Quotes that were not escaped delimit
// strings, and become boundaries.
func unescape(s string) string {
	plain := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		switch c := s[i]; c {
		case '\\':
			r, size := escapeAt(s[i:])
			plain, i = utf8.AppendRune(plain, r), i+size-1
		case '"':
			plain = append(plain, boundary...)
		default:
			plain = append(plain, c)
		}
	}
	return string(plain)
}

// locate moves findings, which are in order, from unescape(s) to s.
func locate(found []Finding, s string) {
	escaped, plain := 0, 0
	seek := func(target int) int {
		for plain < target {
			size, width := 1, 1
			if s[escaped] == '\\' {
				var r rune
				r, size = escapeAt(s[escaped:])
				width = utf8.RuneLen(r)
			}
			escaped, plain = escaped+size, plain+width
		}
		return escaped
	}
	for i := range found {
		found[i].Start = seek(found[i].Start)
		found[i].End = seek(found[i].End)
	}
}

// withinStrings keeps what lies inside a single string of a JSON text, as
// replacing anything else would break it.
func withinStrings(found []Finding, plain string) []Finding {
	kept, inside, at := found[:0], false, 0
	for _, f := range found {
		inside = inside != (strings.Count(plain[at:f.Start], boundary)%2 == 1)
		at = f.Start
		if inside && !strings.Contains(plain[f.Start:f.End], boundary) {
			kept = append(kept, f)
		}
	}
	return kept
}

func escape(s string, depth int) string {
	for range depth {
		s = string(rawjson.Quote(s))
	}
	return s
}
