package graph

import (
	"context"
	"strconv"
	"strings"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/index"
)

// A Symbol is a declaration, a file or a Go package.
type Symbol struct {
	Path      string      `json:"path"`
	Line      int         `json:"line"` // of its name
	Name      string      `json:"name"`
	Container string      `json:"container,omitempty"` // the names around it
	Kind      syntax.Kind `json:"kind"`
	Start     int         `json:"start"` // with its comment
	End       int         `json:"end"`
	Signature string      `json:"signature,omitempty"` // given where a question shows it
	Doc       string      `json:"doc,omitempty"`

	node int32
}

// Qualified returns a name such as "Server.Close".
func (s Symbol) Qualified() string {
	if s.Container == "" {
		return s.Name
	}
	return s.Container + "." + s.Name
}

// Ref returns words by which [Graph.Find] finds the symbol.
func (s Symbol) Ref() string {
	if s.Kind <= syntax.Package {
		return s.Path
	}
	return s.Path + ":" + strconv.Itoa(s.Line)
}

func (s Symbol) String() string {
	if s.Kind <= syntax.Package {
		return s.Path
	}
	return s.Qualified() + " " + s.Ref()
}

func (g *Graph) symbol(n int32) Symbol {
	it := &g.nodes[n]
	return Symbol{
		Path: g.files[it.file].path, Line: int(it.line), Name: it.name, Container: g.container(n),
		Kind: it.kind, Start: int(it.start), End: int(it.end), node: n,
	}
}

func (g *Graph) symbols(nodes []int32) []Symbol {
	symbols := make([]Symbol, len(nodes))
	for i, n := range nodes {
		symbols[i] = g.symbol(n)
	}
	return symbols
}

func (g *Graph) container(n int32) string {
	it := &g.nodes[n]
	if written := g.extra(n).container; written != "" || g.nodes[it.parent].kind <= syntax.Package {
		return written
	}
	return strings.TrimPrefix(g.container(it.parent)+"."+g.nodes[it.parent].name, ".")
}

// A reader gives signatures and comments, reading each file's once.
type reader struct {
	*Graph
	ctx   context.Context
	notes map[int32][]index.Note
	err   error
}

func (g *Graph) reader(ctx context.Context) *reader {
	return &reader{Graph: g, ctx: ctx, notes: map[int32][]index.Note{}}
}

func (r *reader) note(n int32) index.Note {
	f := r.nodes[n].file
	notes, ok := r.notes[f]
	if !ok && r.err == nil {
		notes, r.err = r.index.Notes(r.ctx, r.files[f].id)
		r.notes[f] = notes
	}
	if i := int(n - r.files[f].first); i < len(notes) && notes[i].ID == uint32(r.nodes[n].id) { // the index may have moved on
		return notes[i]
	}
	return index.Note{}
}

func (r *reader) described(n int32) Symbol {
	s, note := r.symbol(n), r.note(n)
	s.Signature, s.Doc = note.Signature, note.Doc
	return s
}
