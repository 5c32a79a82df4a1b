package secret

import "strings"

const (
	maxName = 64 // how much of a name is read
	maxGap  = 32 // blanks and quotes between a name and its operator
)

// nameAt returns the name that begins at start, which may have dots in it.
func (s *scanner) nameAt(start int) string {
	end := start
	for end-start < maxName && s.is(end, dotted) {
		end++
	}
	return s.text[min(start, len(s.text)):min(end, len(s.text))]
}

// nameBefore returns the name that ends before at, with quotes and blanks between.
func (s *scanner) nameBefore(at int) string {
	end := at
	for end > 0 && at-end < maxGap && (s.is(end-1, blank|quote|backslash) || s.text[end-1] == ']') {
		end--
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

// announces returns what sort of credential a name says that its value is. Words may
// follow the label, as in DB_PASSWORD_PROD, unless one makes it a fact about the
// credential, as in PASSWORD_FILE.
func (s *scanner) announces(name string) holding {
	const mostWords = 3
	for stem, words := name, 0; stem != "" && words <= mostWords; words++ {
		holds := s.label(stem)
		if holds == envToken && name != strings.ToUpper(name) {
			holds = nothing
		}
		if holds != nothing {
			if s.describes(name, len(stem)) {
				return nothing
			}
			return holds
		}
		stem, _ = s.lastWord(stem)
	}
	return nothing
}

// describes reports whether a word after the label, which ends at from, names an attribute.
func (s *scanner) describes(name string, from int) bool {
	for len(name) > from {
		var word string
		if name, word = s.lastWord(name); s.rules.attributes[strings.ToLower(word)] {
			return true
		}
	}
	return false
}

// lastWord splits a name in any of the usual styles. A number is a word.
func (s *scanner) lastWord(name string) (stem, word string) {
	const kinds = digit | capitals | lower
	i := len(name) - 1
	kind := s.rules.classes[name[i]] & kinds
	for i > 0 && s.rules.classes[name[i-1]]&kinds == kind {
		i--
	}
	if kind == lower && i > 0 && s.rules.classes[name[i-1]]&kinds == capitals {
		i--
	}
	end := i
	for end > 0 && s.rules.classes[name[end-1]]&alphanumeric == 0 {
		end--
	}
	return name[:end], name[i:]
}

// label returns what the end of a name announces.
func (s *scanner) label(name string) holding {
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
