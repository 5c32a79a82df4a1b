package syntax

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A GoFile is what a type checker needs of a Go file whose bodies it will not read.
type GoFile struct {
	Package    string
	Constraint string // the //go:build line
	Imports    []GoImport
	// Stubs are the file's declarations, without comments, bodies or the contents of literals.
	Stubs []GoStub
}

// A GoImport is one import. Its name is empty unless it is written.
type GoImport struct{ Name, Path string }

// A GoStub is one top-level declaration.
type GoStub struct {
	Text  string
	Names []string // that it declares; a type's do not include its members
}

// A GoDecl is a declaration in a Go syntax tree.
type GoDecl struct {
	Name     *ast.Ident
	Receiver string
	Kind     Kind
	Parent   int32
	Node     ast.Node
	Doc      *ast.CommentGroup
	Type     ast.Expr
}

// GoDecls lists the declarations of a file as [File.Decls] does after its first.
func GoDecls(file *ast.File) (decls []GoDecl) {
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			d := GoDecl{Name: decl.Name, Kind: Function, Node: decl, Doc: decl.Doc, Type: decl.Type}
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				d.Kind, d.Receiver = Method, GoTypeName(decl.Recv.List[0].Type).String()
			}
			decls = append(decls, d)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				decls = appendSpec(decls, decl, spec)
			}
		}
	}
	return decls
}

func appendSpec(decls []GoDecl, decl *ast.GenDecl, spec ast.Spec) []GoDecl {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		d := GoDecl{Kind: Variable, Node: spec, Doc: spec.Doc, Type: spec.Type}
		if decl.Tok == token.CONST {
			d.Kind = Constant
		}
		if !decl.Lparen.IsValid() {
			d.Doc = decl.Doc
		}
		for _, d.Name = range spec.Names {
			if d.Name.Name != "_" {
				decls = append(decls, d)
			}
		}
	case *ast.TypeSpec:
		d := GoDecl{Name: spec.Name, Kind: Type, Node: spec, Doc: spec.Doc, Type: spec.Type}
		if !decl.Lparen.IsValid() {
			d.Doc = decl.Doc
		}
		members, kind := &ast.FieldList{}, Field
		switch t := spec.Type.(type) {
		case *ast.StructType:
			d.Kind, members = Struct, t.Fields
		case *ast.InterfaceType:
			d.Kind, members, kind = Interface, t.Methods, Method
		}
		decls = append(decls, d)
		parent := int32(len(decls))
		for _, member := range members.List {
			for _, name := range member.Names {
				if name.Name != "_" {
					decls = append(decls, GoDecl{Name: name, Kind: kind, Parent: parent, Node: member, Doc: member.Doc, Type: member.Type})
				}
			}
		}
	}
	return decls
}

// GoTypeName returns the name in a type such as *pkg.List[T], or nil.
func GoTypeName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.StarExpr:
		return GoTypeName(e.X)
	case *ast.IndexExpr:
		return GoTypeName(e.X)
	case *ast.IndexListExpr:
		return GoTypeName(e.X)
	}
	return nil
}

// A goReader turns one Go syntax tree into a File.
type goReader struct {
	source string
	lines  *token.File
}

func parseGo(source []byte) *File {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", source, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	r := goReader{string(source), fset.File(tree.FileStart)}
	f := &File{Decls: []Decl{wholeFile(r.source)}, Broken: err != nil, Go: GoFile{Package: tree.Name.Name}}
	f.Decls[0].Doc = summary(tree.Doc.Text())
	for _, group := range tree.Comments {
		for _, c := range group.List {
			if c.Pos() < tree.Package && constraint.IsGoBuild(c.Text) {
				f.Go.Constraint = strings.TrimSpace(c.Text)
			}
		}
	}
	for _, imp := range tree.Imports {
		if path, err := strconv.Unquote(imp.Path.Value); err == nil && imp.Name != nil {
			f.Go.Imports = append(f.Go.Imports, GoImport{imp.Name.Name, path})
		} else if err == nil {
			f.Go.Imports = append(f.Go.Imports, GoImport{Path: path})
		}
	}
	for _, decl := range GoDecls(tree) {
		f.Decls = append(f.Decls, r.describe(decl))
	}
	for _, decl := range tree.Decls {
		f.Go.Stubs = r.appendStubs(f.Go.Stubs, decl)
	}
	f.Go.Stubs = slices.DeleteFunc(f.Go.Stubs, func(stub GoStub) bool { return len(stub.Names) == 0 || f.Broken && !parses(stub) })
	return f
}

func (r goReader) line(p token.Pos) int32 { return int32(r.lines.PositionFor(p, false).Line) }

func (r goReader) text(from, to token.Pos) string {
	start := r.lines.Offset(from)
	return r.source[start:max(start, r.lines.Offset(to))]
}

func (r goReader) describe(g GoDecl) Decl {
	d := Decl{Name: g.Name.Name, Receiver: g.Receiver, Kind: g.Kind, Parent: g.Parent,
		Line: r.line(g.Name.Pos()), Start: r.line(g.Node.Pos()), End: r.line(g.Node.End())}
	if d.End = max(d.End, d.Line); g.Doc != nil {
		d.Start, d.Doc = r.line(g.Doc.Pos()), summary(r.text(g.Doc.Pos(), g.Doc.End()))
	}
	if !g.Name.IsExported() {
		d.Flags |= Private
	}
	end := g.Name.End()
	if g.Type != nil {
		end = g.Type.End()
	}
	switch t := g.Type.(type) {
	case *ast.StructType:
		end = t.Fields.Pos()
	case *ast.InterfaceType:
		end = t.Methods.Pos()
	case *ast.FuncType:
		if d.Params = int32(t.Params.NumFields()); g.Kind == Method {
			d.Shape = xxhash.Sum64String(g.Name.Name + shape(t.Params) + "→" + shape(t.Results))
		}
	}
	if g.Parent != 0 && g.Kind == Method {
		d.Flags |= Bodiless
	}
	keyword := ""
	switch {
	case g.Kind.IsType():
		keyword = "type "
	case g.Kind == Variable:
		keyword = "var "
	case g.Kind == Constant:
		keyword = "const "
	}
	d.Signature = keyword + signature(r.text(g.Node.Pos(), end))
	return d
}

// shape writes the types of a list alike in every package: without the names of
// parameters or packages.
func shape(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var all strings.Builder
	for _, field := range fields.List {
		var one strings.Builder
		ast.Inspect(field.Type, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.SelectorExpr:
				one.WriteString(n.Sel.Name)
			case *ast.FuncType:
				one.WriteString("func(" + shape(n.Params) + ")" + shape(n.Results))
			case *ast.Ident, *ast.InterfaceType:
				text := types.ExprString(n.(ast.Expr))
				if i := slices.Index([]string{"interface{}", "uint8", "int32"}, text); i >= 0 {
					text = [...]string{"any", "byte", "rune"}[i]
				}
				one.WriteString(text)
			case *ast.StarExpr:
				one.WriteByte('*')
				return true
			case *ast.ArrayType, *ast.MapType, *ast.Ellipsis:
				one.WriteByte('[')
				return true
			default:
				return true
			}
			return false
		})
		all.WriteString(strings.Repeat(one.String()+",", max(1, len(field.Names))))
	}
	return all.String()
}
