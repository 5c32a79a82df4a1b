package condense

import (
	"strings"
	"unicode/utf8"
)

// A line is cut only between words. Masking comes later, and would not know a part of a credential.

// breaks reports whether a text may be cut before this byte.
func breaks(c byte) bool {
	return c <= ' ' || c >= utf8.RuneSelf && utf8.RuneStart(c) || strings.IndexByte("\"'`\\,;()[]{}<>", c) >= 0
}

// Head returns as much of a text's start as fits n bytes without ending inside a word.
func Head(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !breaks(text[n]) {
		n--
	}
	return text[:n]
}

// tail is the like of [Head] for a text's end.
func tail(text string, n int) string {
	from := max(len(text)-n, 0)
	for from > 0 && from < len(text) && !breaks(text[from]) {
		from++
	}
	return text[from:]
}
