package syntax

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

func (r goReader) appendStubs(stubs []GoStub, decl ast.Decl) []GoStub {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv != nil || decl.Name.Name != "init" {
			stubs = append(stubs, GoStub{r.text(decl.Pos(), decl.Type.End()), usable(decl.Name)})
		}
	case *ast.GenDecl:
		var constants []string
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				stubs = append(stubs, GoStub{"type " + r.hollow(spec, false), usable(spec.Name)})
			case *ast.ValueSpec:
				names := usable(spec.Names...)
				if constants = append(constants, names...); decl.Tok == token.VAR {
					stubs = append(stubs, GoStub{"var " + r.hollow(spec, false), names})
				}
			}
		}
		if decl.Tok == token.CONST { // whole, since each takes after the one before
			specs := make([]string, len(decl.Specs))
			for i, spec := range decl.Specs {
				specs[i] = r.hollow(spec, true)
			}
			stubs = append(stubs, GoStub{"const (\n" + strings.Join(specs, "\n") + "\n)", constants})
		}
	}
	return stubs
}

// usable returns the names by which other code could use a declaration.
func usable(idents ...*ast.Ident) (names []string) {
	for _, ident := range idents {
		if ident.Name != "_" {
			names = append(names, ident.Name)
		}
	}
	return names
}

// parses reports whether a stub is sound. One that is not could swallow the next.
func parses(stub GoStub) bool {
	_, err := parser.ParseFile(token.NewFileSet(), "", "package p;"+stub.Text, parser.SkipObjectResolution)
	return err == nil
}

// hollow returns the text of a node without what no type depends on. No string is
// kept, since it may be a secret. A constant's leaves a digest, because the checker skips
// the entries of a map whose keys seem the same.
func (r goReader) hollow(n ast.Node, constant bool) string {
	var text strings.Builder
	at := n.Pos()
	cut := func(from, to token.Pos, with string) bool {
		if from >= at && to >= from {
			text.WriteString(r.text(at, from) + with)
			at = to
		}
		return false
	}
	ast.Inspect(n, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.CommentGroup:
			return inner.End() > n.End() || cut(inner.Pos(), inner.End(), "")
		case *ast.BasicLit:
			if inner.Kind == token.STRING && constant {
				return cut(inner.Pos(), inner.End(), `"`+strconv.FormatUint(xxhash.Sum64String(inner.Value), 36)+`"`)
			} else if inner.Kind == token.STRING { // an array's length may be that of a string, and must stay valid
				return cut(inner.Pos(), inner.End(), `" "`)
			}
		case *ast.FuncLit:
			return cut(inner.Body.Pos(), inner.Body.End(), "{}")
		case *ast.CompositeLit:
			if array, ok := inner.Type.(*ast.ArrayType); ok {
				if _, counted := array.Len.(*ast.Ellipsis); counted {
					return true
				}
			}
			return cut(inner.Lbrace, inner.End(), "{}")
		}
		return true
	})
	return text.String() + r.text(at, n.End())
}
