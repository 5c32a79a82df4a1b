package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	maxKeys = 10000
	maxKey  = 1024 // bytes
)

// An indexer finds where things are, in one pass over the text.
type indexer struct {
	*Document
	parser       unstable.Parser
	offset, line int            // the furthest place whose line is known
	table        []string       // the current header's path
	element      []string       // the same, with the index if it is one of a list of tables
	elements     map[string]int // the length so far of each list of tables
	keys         int
	excess       *Mistake // set once past a limit
}

func (ix *indexer) statement(n *unstable.Node) {
	key, from, to := keyOf(n)
	s := statement{start: strings.LastIndexByte(ix.text[:from], '\n') + 1}
	if s.header = n.Kind != unstable.KeyValue; s.header {
		ix.count(from, to)
		ix.table = ix.canonical(key)
		ix.element = ix.table
		if n.Kind == unstable.ArrayTable {
			list := written(ix.table)
			ix.element = under(ix.table, position(ix.elements[list]))
			ix.elements[list]++
		}
		ix.note(ix.element, from)
		s.path, s.table = ix.table, len(ix.table)
	} else {
		s.path, s.table = ix.canonical(slices.Concat(ix.table, key)), len(ix.table)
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
	key, from, to := keyOf(n)
	if ix.count(from, to); ix.excess != nil {
		return
	}
	path := ix.canonical(slices.Concat(table, key))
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

// count holds a key against the limits, since the decoder's cost grows with the
// square of the keys in a table.
func (ix *indexer) count(from, to int) {
	if ix.keys++; ix.excess == nil && (ix.keys > maxKeys || to-from > maxKey) {
		ix.excess = &Mistake{
			File: ix.name, Line: strings.Count(ix.text[:from], "\n") + 1,
			Problem: "past the limit of 10,000 keys, of 1,024 bytes each: check that it is the right file",
		}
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
