package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// load type-checks a module as the go command builds it, with all its dependencies.
func load(folder string, patterns ...string) ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Dir: folder, Tests: true, Mode: packages.LoadAllSyntax}, patterns...)
}

// goCalls is the oracle for Go. A call of an interface's method may have an edge to that
// method, and any other call of a function must have its edge.
func goCalls(folder string) ([]byte, error) {
	loaded, err := load(folder, "./...")
	var out bytes.Buffer
	seen := map[string]bool{}
	for _, pkg := range loaded {
		where := func(p token.Pos) (string, int) {
			at := pkg.Fset.Position(p)
			path, _ := filepath.Rel(folder, at.Filename)
			return filepath.ToSlash(path), at.Line
		}
		for _, file := range pkg.Syntax {
			path, _ := where(file.Package)
			if seen[path] || !filepath.IsLocal(path) {
				continue
			}
			seen[path] = true
			t := truth{Path: path}
			for n := range ast.Preorder(file) {
				_, line := where(n.Pos())
				switch n := n.(type) {
				case *ast.FuncDecl:
					_, end := where(n.End())
					t.Functions = append(t.Functions, [2]int{line, end})
				case *ast.CallExpr:
					c := call{Line: line, Known: pkg.TypesInfo.TypeOf(n.Fun) != nil}
					if selector, ok := n.Fun.(*ast.SelectorExpr); ok {
						c.Name = selector.Sel.Name
					}
					if callee := typeutil.Callee(pkg.TypesInfo, n); callee != nil {
						if path, line := where(callee.Pos()); callee.Pos().IsValid() && filepath.IsLocal(path) {
							c.Name, c.Targets = callee.Name(), []target{{path, callee.Name(), [2]int{line, line}}}
							c.Required = typeutil.StaticCallee(pkg.TypesInfo, n) != nil
						}
					}
					t.Calls = append(t.Calls, c)
				}
			}
			err = errors.Join(err, json.NewEncoder(&out).Encode(t))
		}
	}
	return out.Bytes(), err
}

type importer map[string]*packages.Package

func (i importer) Import(path string) (*types.Package, error) {
	if i[path] == nil {
		return nil, errors.New("not loaded")
	}
	return i[path].Types, nil
}

// checkTimes returns the milliseconds that each file's package takes to parse and check,
// with its imports already in memory.
func checkTimes(folder string, files []string) (times []float64, err error) {
	var patterns []string
	for _, file := range files {
		patterns = append(patterns, "./"+filepath.Dir(file))
	}
	loaded, err := load(folder, patterns...)
	for _, file := range files {
		i := slices.IndexFunc(loaded, func(p *packages.Package) bool {
			return slices.Contains(slices.Concat(p.GoFiles, p.IgnoredFiles), filepath.Join(folder, file))
		})
		if i < 0 {
			continue
		}
		began, fset := time.Now(), token.NewFileSet()
		var trees []*ast.File
		for _, name := range loaded[i].GoFiles {
			if tree, err := parser.ParseFile(fset, name, nil, parser.SkipObjectResolution); err == nil {
				trees = append(trees, tree)
			}
		}
		config := types.Config{Importer: importer(loaded[i].Imports), FakeImportC: true, Error: func(error) {}}
		_, _ = config.Check(loaded[i].PkgPath, fset, trees, &types.Info{Uses: map[*ast.Ident]types.Object{}}) // only its time matters
		times = append(times, ms(time.Since(began)))
	}
	if err == nil && times == nil {
		err = errors.New("the go command loads none of the edited packages")
	}
	return times, err
}
