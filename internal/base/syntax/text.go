package syntax

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's content as UTF-8 without a byte-order mark, in lines that end
// in a line feed. Bytes that are not UTF-8 are replaced.
func Text(content []byte) []byte {
	if !utf8.Valid(content) {
		content, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content) // it replaces, and never fails
	}
	if bytes.IndexByte(content, '\n') < 0 {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF"))
}

// binary lets a stray NUL pass, which source may have in a string.
func binary(text []byte) bool {
	nuls := bytes.Count(text, []byte{0})
	return nuls > len(text)/100 || nuls > 0 && bytes.Contains(text, []byte(string(utf8.RuneError)))
}

func minified(source []byte) bool {
	const small, longestMeanLine = 4 << 10, 500
	return len(source) > small && len(source)/(1+bytes.Count(source, []byte("\n"))) > longestMeanLine
}

const longestSignature, longestDoc = 200, 240

// oneLine joins the words of text by single spaces, up to about limit bytes.
func oneLine(text string, limit int) string {
	var line strings.Builder
	line.Grow(min(len(text), limit))
	for word := range strings.FieldsSeq(text[:min(len(text), 8*limit)]) {
		if line.Len()+len(word) > limit {
			line.WriteString("…")
			break
		}
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	return line.String()
}

func signature(text string) string {
	return strings.TrimRight(oneLine(text, longestSignature), " {:=;")
}

// summary returns the first paragraph of a comment, without its markers.
func summary(comment string) string {
	var paragraph strings.Builder
	for line := range strings.Lines(comment) {
		line = strings.Trim(line, "/*#!\"' \t\r\n")
		if paragraph.Len() > longestDoc || paragraph.Len() > 0 && (line == "" || line[0] == '@') {
			break
		}
		if line != "" {
			paragraph.WriteString(line)
			paragraph.WriteByte(' ')
		}
	}
	return oneLine(paragraph.String(), longestDoc)
}
