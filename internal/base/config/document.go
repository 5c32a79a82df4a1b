package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/store"
)

// A Document is the text of a settings file, with the place of each statement.
// It is always well-formed TOML, but may hold mistakes.
type Document struct {
	name       string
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
	d := &Document{name: name}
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
	tree := map[string]any{}
	if err := toml.Unmarshal(data, &tree); err != nil {
		return syntaxMistake(d.name, text, err)
	}
	d.text, d.tree, d.statements, d.lines = text, tree, nil, map[string]int{}
	ix := indexer{Document: d, line: 1, elements: map[string]int{}}
	ix.parser.Reset(data)
	for ix.parser.NextExpression() {
		ix.statement(ix.parser.Expression())
	}
	return ix.parser.Error()
}

func syntaxMistake(name, text string, err error) error {
	var cause *toml.DecodeError
	if !errors.As(err, &cause) {
		return fmt.Errorf("%s: %w", name, err)
	}
	m := &Mistake{File: name, Key: written(cause.Key()), Problem: "invalid TOML: " + strings.TrimPrefix(cause.Error(), "toml: ")}
	m.Line, _ = cause.Position()
	line := strings.Split(text, "\n")[m.Line-1]
	if key, value, ok := strings.Cut(line, "="); ok && m.Key == "" && bare(strings.ReplaceAll(strings.TrimSpace(key), ".", "")) {
		m.Key = strings.TrimSpace(key)
		if !strings.ContainsAny(value, `"'[{`) {
			m.Problem += "; text needs straight quotes around it"
		}
	}
	return m
}

// An indexer finds where things are, in one pass over the text.
type indexer struct {
	*Document
	parser       unstable.Parser
	offset, line int            // the furthest place whose line is known
	table        []string       // the current header's path
	element      []string       // the same, with the index if it is one of a list of tables
	elements     map[string]int // the length so far of each list of tables
}

func (ix *indexer) statement(n *unstable.Node) {
	key, from, to := keyOf(n)
	s := statement{start: strings.LastIndexByte(ix.text[:from], '\n') + 1}
	if s.header = n.Kind != unstable.KeyValue; s.header {
		ix.table = canonical(key)
		ix.element = ix.table
		if n.Kind == unstable.ArrayTable {
			list := written(ix.table)
			ix.element = under(ix.table, position(ix.elements[list]))
			ix.elements[list]++
		}
		ix.note(ix.element, from)
		s.path, s.table = ix.table, len(ix.table)
	} else {
		s.path, s.table = canonical(slices.Concat(ix.table, key)), len(ix.table)
		s.to = int(n.Raw.Offset + n.Raw.Length)
		s.from = s.to - len(strings.TrimLeft(ix.text[to:s.to], " \t="))
		to = s.to
		ix.assignment(ix.element, n)
	}
	s.end = len(ix.text)
	if i := strings.IndexByte(ix.text[to:], '\n'); i >= 0 {
		s.end = to + i + 1
	}
	ix.statements = append(ix.statements, s)
}

func (ix *indexer) assignment(table []string, n *unstable.Node) {
	key, from, _ := keyOf(n)
	path := canonical(slices.Concat(table, key))
	ix.note(path, from)
	ix.value(path, n.Value())
}

func (ix *indexer) value(path []string, n *unstable.Node) {
	if len(path) > maxDepth {
		return
	}
	for i, children := 0, n.Children(); children.Next(); i++ {
		child := children.Node()
		if n.Kind == unstable.InlineTable {
			ix.assignment(path, child)
			continue
		}
		element := under(path, position(i))
		ix.note(element, int(child.Raw.Offset))
		ix.value(element, child)
	}
}

// note records the line of path, and of each enclosing table not seen before.
func (ix *indexer) note(path []string, offset int) {
	if offset > ix.offset {
		ix.line += strings.Count(ix.text[ix.offset:offset], "\n")
		ix.offset = offset
	}
	for n := min(len(path), maxDepth); n > 0 && ix.lines[written(path[:n])] == 0; n-- {
		ix.lines[written(path[:n])] = ix.line
	}
}

func keyOf(n *unstable.Node) (key []string, from, to int) {
	for parts := n.Key(); parts.Next(); {
		part := parts.Node()
		if key == nil {
			from = int(part.Raw.Offset)
		}
		key, to = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, from, to
}

// position is the step of a path that selects a list's element.
func position(i int) string { return "[" + strconv.Itoa(i) + "]" }

// under returns a new path that extends path.
func under(path []string, steps ...string) []string { return slices.Concat(path, steps) }
