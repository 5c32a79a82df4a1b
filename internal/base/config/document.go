package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/store"
)

// A Document is the text of a settings file, with the place of each statement.
// It is always well-formed TOML, but may hold mistakes.
type Document struct {
	name       string
	foreign    bool // another program's, so its keys are not ours to check or respell
	marked     bool // its file began with a byte order mark
	text       string
	tree       map[string]any
	statements []statement
	lines      map[string]int // by the written form of a path, down to list elements
}

// A statement is a table's header or an assignment. Offsets are into the text.
type statement struct {
	path       []string // from the root, in canonical spelling
	table      int      // how much of path the enclosing header supplies
	header     bool
	start, end int // whole lines, with a trailing comment and the line break
	from, to   int // an assignment's value
}

func parseDocument(name string, data []byte) (*Document, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB for settings: check that it is the right file", name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	d := &Document{name: name, marked: !bytes.Equal(text, data)}
	if err := d.reset(string(text)); err != nil {
		return nil, err
	}
	if v, _ := d.tree["version"].(int64); v > version {
		return nil, d.mistake([]string{"version"}, store.ErrNewer.Error())
	}
	return d, nil
}

// reset makes text the document's own, unless it is not TOML.
func (d *Document) reset(text string) error {
	data := []byte(text)
	next := &Document{name: d.name, foreign: d.foreign, marked: d.marked, text: text, tree: map[string]any{}, lines: map[string]int{}}
	ix := indexer{Document: next, line: 1, elements: map[string]int{}}
	ix.parser.Reset(data)
	for ix.parser.NextExpression() { // it stops at a syntax error, which the decoder then explains
		if ix.statement(ix.parser.Expression()); ix.excess != nil {
			return ix.excess
		}
	}
	if err := toml.Unmarshal(data, &next.tree); err != nil {
		return syntaxMistake(d.name, text, err)
	}
	*d = *next
	return nil
}

func syntaxMistake(name, text string, err error) error {
	var cause *toml.DecodeError
	if !errors.As(err, &cause) {
		return fmt.Errorf("%s: %w", name, err)
	}
	m := &Mistake{File: name, Key: written(cause.Key()), Problem: "invalid TOML: " + strings.TrimPrefix(cause.Error(), "toml: ")}
	var column int
	m.Line, column = cause.Position()
	line := strings.Split(text, "\n")[m.Line-1]
	if key, value, ok := strings.Cut(line, "="); ok && m.Key == "" && bare(strings.ReplaceAll(strings.TrimSpace(key), ".", "")) {
		if m.Key = strings.TrimSpace(key); column > len(key) && !strings.ContainsAny(value, `"'[{`) {
			m.Problem += "; text needs quotes around it"
		}
	}
	// Web pages and input methods supply look-alikes of spaces, quotes and signs.
	if r, size := utf8.DecodeRuneInString(line[min(column-1, len(line)):]); size > 1 {
		m.Problem = fmt.Sprintf("invalid TOML: %#U cannot stand outside quotes: type the line again with plain spaces, quotes and signs", r)
	}
	return m
}
