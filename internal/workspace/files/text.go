package files

import (
	"bytes"
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var errBinary = errors.New("it is not text")

// A text is a file's content, with what it takes to save it as it was.
type text struct {
	body string
	bom  string
	wide encoding.Encoding // nil unless it is UTF-16
}

// decode takes data over: nothing may change it afterwards.
func decode(data []byte) (t text, err error) {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		t.wide = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		t.wide = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte("\uFEFF")):
		t.bom = "\uFEFF"
	}
	if t.wide != nil {
		data, err = t.wide.NewDecoder().Bytes(data)
	}
	if err != nil || bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 {
		return text{}, errBinary
	}
	t.body = unsafe.String(unsafe.SliceData(data), len(data))[len(t.bom):] // a search would otherwise copy every file
	return t, nil
}

func (t text) encode() ([]byte, error) {
	if t.wide != nil {
		return t.wide.NewEncoder().Bytes([]byte(t.body))
	}
	return []byte(t.bom + t.body), nil
}

// fit gives a model's text the line ending that most of t has.
func (t text) fit(s string) string {
	if 2*strings.Count(t.body, "\r\n") <= strings.Count(t.body, "\n") {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", "\r\n")
}

// shown returns a line as a model is shown it, in at most so many bytes.
func shown(line string, most int) string {
	if line = strings.TrimRight(line, "\r\n"); len(line) > most {
		line = line[:most] + " [line cut]"
	}
	return strings.ToValidUTF8(line, "\uFFFD")
}
