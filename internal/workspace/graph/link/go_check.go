package link

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strconv"

	"outrigger/internal/base/syntax"
)

// parse reads a file or its stub, and records where it declares what.
func (w *goWorld) parse(file string, source []byte) (*ast.File, []syntax.GoDecl, []ID) {
	tree, _ := parser.ParseFile(w.fset, file, source, parser.SkipObjectResolution|parser.AllErrors) // what is broken was reported
	found := syntax.GoDecls(tree)
	decls := make([]syntax.Decl, 1, 1+len(found))
	for _, d := range found {
		decls = append(decls, syntax.Decl{Name: d.Name.Name, Receiver: d.Receiver, Kind: d.Kind, Parent: d.Parent})
	}
	ids := identify(file, decls)[1:]
	byPosition := make(map[token.Pos]ID, len(ids))
	for i, d := range found {
		byPosition[d.Name.Pos()] = ids[i]
	}
	w.ids.Store(w.fset.File(tree.FileStart), byPosition)
	return tree, found, ids
}

// exposeMapValues makes the checker look at the values of map literals. It skips one whose
// key it cannot make out, such as a library's constant, but it looks at every key. So the
// values move into one more key, as a slice.
func exposeMapValues(tree *ast.File) {
	ast.Inspect(tree, func(n ast.Node) bool {
		literal, ok := n.(*ast.CompositeLit)
		if !ok {
			return true
		}
		mapType, ok := literal.Type.(*ast.MapType)
		if !ok {
			return true
		}
		nothing := &ast.BadExpr{From: literal.Rbrace, To: literal.Rbrace}
		values := &ast.CompositeLit{Type: &ast.ArrayType{Lbrack: literal.Lbrace, Elt: mapType.Value}, Lbrace: literal.Lbrace, Rbrace: literal.Rbrace}
		for _, element := range literal.Elts {
			if entry, ok := element.(*ast.KeyValueExpr); ok {
				if _, plain := entry.Key.(*ast.BasicLit); !plain {
					values.Elts, entry.Value = append(values.Elts, entry.Value), nothing
				}
			}
		}
		if values.Elts != nil {
			literal.Elts = append(literal.Elts, &ast.KeyValueExpr{Key: values, Value: nothing})
		}
		return true
	})
}

func (w *goWorld) forget(tree *ast.File) {
	file := w.fset.File(tree.FileStart)
	w.ids.Delete(file)
	w.fset.RemoveFile(file)
}

// idOf returns the ID of a declared object, or 0 for one that is local or outside.
func (w *goWorld) idOf(object types.Object) ID {
	if object == nil || object.Pkg() == nil || object.Parent() != nil && object.Parent() != object.Pkg().Scope() {
		return 0
	}
	byPosition, _ := w.ids.Load(w.fset.File(object.Pos()))
	ids, _ := byPosition.(map[token.Pos]ID)
	return ids[object.Pos()]
}

func (w *goWorld) stub(f *goFile) *ast.File {
	text := []byte("package " + cmp.Or(f.Go.Package, "_") + "\n")
	for _, imp := range f.needed() {
		text = append(strconv.AppendQuote(append(text, "import "+imp.Name+" "...), imp.Path), '\n')
	}
	for _, stub := range f.Go.Stubs {
		text = append(append(text, stub.Text...), '\n')
	}
	tree, _, _ := w.parse(f.Path, text)
	return tree
}

func (w *goWorld) checkStubs(in *goFolder, files []*goFile, may func(*goFolder) bool) *types.Package {
	if len(files) == 0 {
		return nil
	}
	trees := make([]*ast.File, len(files))
	for i, f := range files {
		trees[i] = w.stub(f)
	}
	return w.check(in, trees, nil, func(other *goFolder) *types.Package {
		if !may(other) {
			return nil
		}
		return other.pkg()
	})
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

var errOutside = errors.New("outside the project")

// check type-checks files, with their bodies if there is an info to fill.
func (w *goWorld) check(in *goFolder, trees []*ast.File, info *types.Info, load func(*goFolder) *types.Package) (pkg *types.Package) {
	config := types.Config{
		IgnoreFuncBodies: info == nil, FakeImportC: true, DisableUnusedImportCheck: true, Error: func(error) {},
		Importer: importer(func(imported string) (*types.Package, error) {
			if pkg := load(w.searched(w.folder(w.resolve(in.dir, imported)))); pkg != nil {
				return pkg, nil
			}
			return nil, errOutside
		}),
	}
	defer func() { _ = recover() }() // the checker can fail on code that is wrong enough; what it found until then stands
	pkg, _ = config.Check(w.importPath(in.dir), w.fset, trees, info)
	return pkg
}
