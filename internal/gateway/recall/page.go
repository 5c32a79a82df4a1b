package recall

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/condense"
)

// pageBytes is under what any host would cut short or put in a file.
const pageBytes = 9000

// A Query asks for part of an original.
type Query struct {
	ID     string `json:"id" jsonschema:"From the marker"`
	Lines  string `json:"lines,omitempty" jsonschema:"Such as 12-80; default all"`
	Search string `json:"search,omitempty" jsonschema:"Only lines with this text"`
	Offset int    `json:"offset,omitempty" jsonschema:"From the last page"`
}

// Page returns what q asks for, byte for byte, and a note if there is more.
func Page(original string, q Query) (page, note string, err error) {
	chosen, err := choose(original, q)
	switch {
	case err != nil:
		return "", "", err
	case q.Offset < 0 || q.Offset >= len(chosen) || !utf8.RuneStart(chosen[q.Offset]):
		return "", "", fmt.Errorf("offset %d is not the start of a page of these %d bytes: leave it out to start again", q.Offset, len(chosen))
	}
	page = chosen[q.Offset:]
	if len(page) <= pageBytes {
		return page, "", nil
	}
	end := strings.LastIndexByte(page[:pageBytes], '\n') + 1
	if end < pageBytes/2 {
		end = len(condense.Head(page, pageBytes))
	}
	if end == 0 { // one word fills the page, and so is no credential
		end = pageBytes
		for end > pageBytes-utf8.UTFMax && !utf8.RuneStart(page[end]) {
			end--
		}
	}
	return page[:end], fmt.Sprintf("(%d more bytes: ask the same with offset %d)", len(page)-end, q.Offset+end), nil
}

// Labelled says where a page holds lines of a private key without its header, by which
// alone masking knows them.
func Labelled(page, original string) string {
	if !strings.Contains(original, "PRIVATE KEY") {
		return page
	}
	keyLines := func(text string) map[string]bool {
		lines := map[string]bool{}
		for _, found := range secret.Find(text) {
			if found.Kind == secret.PrivateKey {
				lines[text[found.Start:found.End]] = true
			}
		}
		return lines
	}
	all, known := keyLines(original), keyLines(page)
	var b strings.Builder
	within := false
	for line := range strings.Lines(page) {
		bare := slices.ContainsFunc(strings.Fields(line), func(word string) bool { return all[word] && !known[word] })
		if bare && !within {
			b.WriteString("(these lines follow -----BEGIN PRIVATE KEY-----)\n")
		}
		within = bare
		b.WriteString(line)
	}
	return b.String()
}

func choose(original string, q Query) (string, error) {
	n := condense.FirstLine(original)
	first, last := n, n+strings.Count(strings.TrimSuffix(original, "\n"), "\n")
	from, to, err := parseRange(q.Lines, first, last)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	sought := strings.ToLower(q.Search)
	for line := range strings.Lines(original) {
		switch {
		case n < from || n > to:
		case sought == "":
			b.WriteString(line)
		case strings.Contains(strings.ToLower(line), sought):
			fmt.Fprintf(&b, "(%d) %s", n, line)
		}
		n++
	}
	if b.Len() == 0 {
		return "", fmt.Errorf("no line fits that; the text has lines %d-%d", max(first, 1), last)
	}
	return b.String(), nil
}

// parseRange reads "12-80", "12", "12-" or "-80".
func parseRange(text string, first, last int) (from, to int, err error) {
	ends := []int{first, last}
	start, end, isRange := strings.Cut(text, "-")
	if !isRange {
		end = start
	}
	for i, given := range []string{start, end} {
		if given = strings.TrimSpace(given); given != "" {
			if ends[i], err = strconv.Atoi(given); err != nil {
				return 0, 0, fmt.Errorf("lines is a range such as 12-80, not %.40q", text)
			}
		}
	}
	return ends[0], ends[1], nil
}
