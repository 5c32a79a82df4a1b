package index

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words yields the words of prose or of a name: parseHTTPRequest has three. Each Chinese
// or Japanese character is one.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1
		var last rune
		for i, r := range text {
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
			if start >= 0 && (!inWord || begins(last, r, text[i:])) {
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
			if last = r; start < 0 && inWord {
				start = i
			}
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

func begins(last, r rune, rest string) bool {
	const firstIdeograph = 0x2E80
	switch {
	case last >= firstIdeograph || r >= firstIdeograph:
		return true
	case !unicode.IsUpper(r):
		return false
	}
	next, _ := utf8.DecodeRuneInString(rest[utf8.RuneLen(r):])
	return !unicode.IsUpper(last) || unicode.IsLower(next)
}

// Term returns the form in which a word is stored and searched for: in lower case, and
// without an English ending, so that "parses", "parsed" and "parsing" meet.
func Term(word string) string {
	const shortest = 3
	word = strings.ToLower(word)
	for _, ending := range [...]string{"ing", "ies", "ied", "ed", "es", "s", "e", "y"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= shortest && !strings.HasSuffix(word, "ss") {
			return stem
		}
	}
	return word
}
