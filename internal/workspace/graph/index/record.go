package index

import (
	"maps"
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/link"
)

// A Symbol is a listed declaration. A file's first is the file itself.
type Symbol struct {
	ID               link.ID
	Name             string
	Container        string // the names around it, where Parent does not give them
	Kind             syntax.Kind
	Flags            syntax.Flags
	Parent           int32 // among the file's symbols
	Line, Start, End int32
	Shape            uint64
}

func symbolFields(c *codec, s *Symbol) {
	digest(c, &s.ID)
	text(c, &s.Name)
	text(c, &s.Container)
	number(c, &s.Kind)
	number(c, &s.Flags)
	number(c, &s.Parent)
	number(c, &s.Line)
	before, after, shaped := s.Line-s.Start, s.End-s.Line, s.Shape != 0
	number(c, &before)
	number(c, &after)
	s.Start, s.End = s.Line-before, s.Line+after
	if flag(c, &shaped); shaped {
		digest(c, &s.Shape)
	} else {
		s.Shape = 0
	}
}

// An Edge is an edge as it is stored.
type Edge struct {
	link.Edge
	again bool // it starts where the one before did
}

func edgeFields(c *codec, e *Edge) {
	bits := uint8(e.Relation) << 2
	if e.Guessed {
		bits |= 2
	}
	if e.again {
		bits |= 1
	}
	number(c, &bits)
	if e.Relation, e.Guessed, e.again = syntax.Relation(bits>>2), bits&2 != 0, bits&1 != 0; !e.again {
		digest(c, &e.From)
	}
	digest(c, &e.To)
	number(c, &e.Line)
}

func encodeEdges(edges []link.Edge) []byte {
	stored := make([]Edge, len(edges))
	for i, e := range edges {
		stored[i] = Edge{e, i > 0 && edges[i-1].From == e.From}
	}
	return encode(func(c *codec) { list(c, &stored, edgeFields) })
}

// A Note is what is shown of a symbol.
type Note struct {
	ID             uint32 // the low bits of the symbol's
	Signature, Doc string
}

func noteFields(c *codec, n *Note) {
	shortDigest(c, &n.ID)
	text(c, &n.Signature)
	text(c, &n.Doc)
}

// outline returns the listed declarations of a file.
func outline(u *link.Unit) (symbols []Symbol, notes []Note) {
	places := make([]int32, len(u.Decls)) // of the nearest listed declaration
	for i, d := range u.Decls {
		if places[i] = places[d.Parent]; !d.Kind.Listed() {
			continue
		}
		s := Symbol{u.IDs[i], d.Name, d.Receiver, d.Kind, d.Flags, places[i], d.Line, d.Start, d.End, d.Shape}
		if u.Decls[d.Parent].Kind == syntax.Extension {
			s.Container = u.Decls[d.Parent].Name
		}
		places[i] = int32(len(symbols))
		symbols, notes = append(symbols, s), append(notes, Note{uint32(s.ID), d.Signature, d.Doc})
	}
	return symbols, notes
}

// words returns what search finds a file by, each term once.
func words(path string, symbols []Symbol, notes []Note) string {
	var all strings.Builder
	seen := map[string]bool{}
	add := func(text string) {
		for word := range Words(text) {
			if !seen[word] {
				seen[word] = true
				all.WriteString(Term(word))
				all.WriteByte(' ')
			}
		}
	}
	add(path)
	for i, s := range symbols {
		add(s.Name)
		add(s.Container)
		add(notes[i].Doc)
	}
	return all.String()
}

// factFields are the parts of a file that linking reads.
func factFields(c *codec, f *syntax.File) {
	flag(c, &f.Broken)
	list(c, &f.Decls, func(c *codec, d *syntax.Decl) {
		text(c, &d.Name)
		text(c, &d.Receiver)
		number(c, &d.Kind)
		number(c, &d.Flags)
		for _, n := range []*int32{&d.Parent, &d.Line, &d.End, &d.Value, &d.Params} {
			number(c, n)
		}
		list(c, &d.Bases, number)
	})
	list(c, &f.Exprs, func(c *codec, e *syntax.Expr) {
		number(c, &e.Op)
		text(c, &e.Name)
		number(c, &e.X)
		number(c, &e.Y)
	})
	list(c, &f.Uses, func(c *codec, u *syntax.Use) {
		number(c, &u.Relation)
		for _, n := range []*int32{&u.From, &u.Of, &u.Line, &u.Args} {
			number(c, n)
		}
	})
	text(c, &f.Go.Package)
	text(c, &f.Go.Constraint)
	list(c, &f.Go.Imports, func(c *codec, imp *syntax.GoImport) {
		text(c, &imp.Name)
		text(c, &imp.Path)
	})
	list(c, &f.Go.Stubs, func(c *codec, stub *syntax.GoStub) {
		text(c, &stub.Text)
		list(c, &stub.Names, text)
	})
}

func manifestFields(c *codec, m *link.Manifest) {
	text(c, &m.Name)
	text(c, &m.Base)
	list(c, &m.Extends, text)
	list(c, &m.Parts, text)
	patterns := slices.Sorted(maps.Keys(m.Paths))
	if c.reading {
		m.Paths = map[string][]string{}
	}
	list(c, &patterns, func(c *codec, pattern *string) {
		text(c, pattern)
		targets := m.Paths[*pattern]
		list(c, &targets, text)
		m.Paths[*pattern] = targets
	})
}

// unitOf decodes the facts of a file.
func unitOf(path string, facts []byte) (*link.Unit, error) {
	if link.IsManifest(path) {
		u := &link.Unit{Path: path, Manifest: &link.Manifest{}}
		return u, unpack(facts, func(c *codec) { manifestFields(c, u.Manifest) })
	}
	var f syntax.File
	err := unpack(facts, func(c *codec) { factFields(c, &f) })
	if err == nil && len(f.Decls) == 0 {
		err = errDamaged
	}
	if err != nil {
		f = syntax.File{Decls: make([]syntax.Decl, 1)}
	}
	return link.NewUnit(path, &f), err
}
