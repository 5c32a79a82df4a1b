package link

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"sync"

	"outrigger/internal/base/syntax"
)

// A goBatch is files of one package and one build, which are checked together.
type goBatch struct {
	build build
	alone bool // no build includes its file, or that is one of too many broken ones
	files []*goFile
	lines int32
}

func (b *goBatch) sees(f *goFile) bool {
	return !b.alone && f.Go.Package == b.files[0].Go.Package && (!f.test || b.files[0].test) && b.build.includes(f.condition)
}

// batches groups the wanted files of a folder.
func batches(folder *goFolder, wanted []string) (all []*goBatch) {
	const mostLines = 60_000 // bounds the memory of syntax trees
	const mostBroken = 32    // each costs a check of its package
	broken := 0
	for _, f := range folder.files() {
		if f.Broken {
			broken++
		}
	}
	for _, f := range folder.files() {
		if _, ok := slices.BinarySearch(wanted, f.Path); !ok {
			continue
		}
		b, included := buildFor(f.condition)
		i := slices.IndexFunc(all, func(batch *goBatch) bool {
			first := batch.files[0] // a broken file is seen by others only as its stub
			return included && !f.Broken && !batch.alone && batch.build == b && batch.lines < mostLines &&
				first.Go.Package == f.Go.Package && first.test == f.test && !first.Broken
		})
		if i < 0 {
			i, all = len(all), append(all, &goBatch{build: b, alone: !included || f.Broken && broken > mostBroken})
		}
		all[i].files, all[i].lines = append(all[i].files, f), all[i].lines+f.Decls[0].End
	}
	return all
}

func (w *goWorld) link(dir string, wanted []string, done func(string, Result)) {
	folder := w.searched(w.folder(dir))
	stubs := map[*goFile]*ast.File{}
	// A test outside the package sees it with what its own tests add.
	tested := sync.OnceValue(func() *types.Package {
		public := folder.public()
		files := slices.DeleteFunc(slices.Clone(folder.files()), func(f *goFile) bool {
			return !slices.Contains(public, f) && (len(public) == 0 || !f.test || f.Go.Package != public[0].Go.Package || !hostBuild.includes(f.condition))
		})
		if len(files) == len(public) {
			return folder.pkg()
		}
		return w.checkStubs(folder, files, func(*goFolder) bool { return true })
	})
	for _, batch := range batches(folder, wanted) {
		var trees []*ast.File
		var readers []*goReader
		var visible []*goFile
		candidates, own := folder.files(), batch.files // in the same order
		if batch.alone {
			candidates = own
		}
		for _, f := range candidates {
			if len(own) > 0 && own[0] == f {
				own = own[1:]
				if source := w.Source(f.Path); source != nil {
					r := &goReader{goWorld: w, file: f, asked: map[Key]bool{askManifests.with("go.mod"): true}}
					r.tree, r.decls, r.declIDs = w.parse(f.Path, source)
					exposeMapValues(r.tree)
					trees, readers, visible = append(trees, r.tree), append(readers, r), append(visible, f)
					continue
				}
				done(f.Path, Result{Stale: true})
			}
			if batch.sees(f) {
				if stubs[f] == nil {
					stubs[f] = w.stub(f)
				}
				trees, visible = append(trees, stubs[f]), append(visible, f)
			}
		}
		info := &types.Info{Uses: make(map[*ast.Ident]types.Object, 2*batch.lines)}
		nearCycle := folder.nearCycle
		w.check(folder, trees, info, func(other *goFolder) *types.Package {
			if nearCycle = nearCycle || other.nearCycle; other == folder {
				return tested()
			}
			return other.pkg()
		})
		hidden := sync.OnceValue(func() map[string]ID { return hiddenMethods(visible) })
		for _, r := range readers {
			if r.uses, r.hidden = info.Uses, hidden; nearCycle {
				r.asked[askGoCycle] = true
			}
			if r.file.Broken {
				r.asked[askGoBroken.with(dir)] = true
			}
			done(r.file.Path, r.read())
		}
		for _, r := range readers {
			w.forget(r.tree)
		}
	}
	for _, tree := range stubs {
		w.forget(tree)
	}
}

// hiddenMethods returns the unexported methods whose name no other member has.
func hiddenMethods(files []*goFile) map[string]ID {
	methods := map[string]ID{}
	for _, f := range files {
		for i, d := range f.Decls {
			if _, taken := methods[d.Name]; d.Kind == syntax.Field || d.Kind == syntax.Method && taken {
				methods[d.Name] = 0
			} else if d.Kind == syntax.Method && d.Flags&syntax.Private != 0 {
				methods[d.Name] = f.IDs[i]
			}
		}
	}
	return methods
}

// A goReader finds the edges of one checked file.
type goReader struct {
	*goWorld
	file    *goFile
	tree    *ast.File
	decls   []syntax.GoDecl
	declIDs []ID
	uses    map[*ast.Ident]types.Object
	hidden  func() map[string]ID

	lines *token.File
	asked map[Key]bool
	roles map[*ast.Ident]syntax.Relation // of the names that are more than references
	out   edges
}

func (r *goReader) read() Result {
	r.lines, r.roles = r.fset.File(r.tree.FileStart), map[*ast.Ident]syntax.Relation{}
	self := r.file.IDs[0]
	for _, imp := range r.tree.Imports {
		if len(imp.Path.Value) > 2 {
			r.add(self, FileID(r.resolve(path.Dir(r.file.Path), imp.Path.Value[1:len(imp.Path.Value)-1])), syntax.Imports, imp, false)
		}
	}
	owners := make(map[ast.Node]ID, len(r.decls))
	for i, d := range slices.Backward(r.decls) {
		if d.Parent == 0 {
			owners[d.Node] = r.declIDs[i]
			r.noteStructure(d, r.declIDs[i])
		}
	}
	for _, decl := range r.tree.Decls {
		if group, ok := decl.(*ast.GenDecl); !ok {
			r.walk(decl, owners[decl])
		} else if group.Tok != token.IMPORT {
			for _, spec := range group.Specs {
				r.walk(spec, owners[spec])
			}
		}
	}
	return Result{Edges: r.out.list, Needs: needsOf(r.asked)}
}

func (r *goReader) add(from, to ID, relation syntax.Relation, at ast.Node, guessed bool) {
	r.out.add(Edge{From: from, To: to, Relation: relation, Guessed: guessed, Line: int32(r.lines.PositionFor(at.Pos(), false).Line)})
}

// noteStructure marks a method's receiver, and what a type embeds. An interface that
// embeds something unknown gets an edge to nothing, which says that it has more methods.
func (r *goReader) noteStructure(d syntax.GoDecl, id ID) {
	if fn, ok := d.Node.(*ast.FuncDecl); ok && d.Kind == syntax.Method {
		r.roles[syntax.GoTypeName(fn.Recv.List[0].Type)] = syntax.Belongs
	}
	var members []*ast.Field
	switch t := d.Type.(type) {
	case *ast.StructType:
		members = t.Fields.List
	case *ast.InterfaceType:
		members = t.Methods.List
	}
	for _, member := range members {
		if name := syntax.GoTypeName(member.Type); len(member.Names) == 0 && d.Kind.IsType() {
			if r.roles[name] = syntax.Extends; d.Kind == syntax.Interface && r.idOf(r.uses[name]) == 0 {
				r.add(id, 0, syntax.Extends, member, false)
			}
		}
	}
}

func (r *goReader) walk(n ast.Node, from ID) {
	if from == 0 {
		from = r.file.IDs[0]
	}
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			name := syntax.GoTypeName(n.Fun)
			if _, ok := r.uses[name].(*types.Func); ok {
				r.roles[name] = syntax.Calls
			} else if _, method := n.Fun.(*ast.SelectorExpr); method && r.uses[name] == nil && !name.IsExported() {
				// The receiver's type came through a library, but only this package can have the name.
				if to := r.hidden()[name.Name]; to != 0 {
					r.add(from, to, syntax.Calls, name, true)
				}
			}
		case *ast.Ident:
			r.asked[askGoName.with(n.Name)] = true
			if to := r.idOf(r.uses[n]); to != 0 {
				relation, ok := r.roles[n]
				if !ok {
					relation = syntax.References
				}
				r.add(from, to, relation, n, false)
			}
		}
		return true
	})
}
