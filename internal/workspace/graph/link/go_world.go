package link

import (
	"cmp"
	"go/build/constraint"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/syntax"
)

// A goWorld type-checks Go with no toolchain. Only the files being linked are read
// whole: their neighbours and imports are checked from stubs. What lies outside the
// project stays unresolved, which the checker tolerates.
type goWorld struct {
	*Project
	modules []goModule // the deepest folder first
	fset    *token.FileSet
	ids     sync.Map // by *token.File, a map from the position of a name to its ID
	folders sync.Map // by path, a *goFolder

	cycles sync.Mutex // guards the search for them
	visits int
}

type goModule struct{ dir, name string }

// A goFolder is the Go files of a folder.
type goFolder struct {
	dir   string
	files func() []*goFile
	// public is the files of the package that an import of the folder gives.
	public func() []*goFile
	pkg    func() *types.Package

	order, low int       // of the search for cycles
	component  *goFolder // the same for all of one cycle
	cyclic     bool
	nearCycle  bool // it is in one, or imports one
}

type goFile struct {
	*Unit
	condition constraint.Expr
	test      bool
	// needed is the imports that its stubs use.
	needed func() []goImport
}

type goImport struct {
	syntax.GoImport
	folder *goFolder
}

func (p *Project) golang() *goWorld {
	p.goOnce.Do(func() {
		w := &goWorld{Project: p, fset: token.NewFileSet()}
		for _, file := range p.Providers[askManifests.with("go.mod")] {
			w.modules = append(w.modules, goModule{path.Dir(file), p.Load(file).Manifest.Name})
		}
		slices.SortStableFunc(w.modules, func(a, b goModule) int { return len(path.Join("/", b.dir)) - len(path.Join("/", a.dir)) })
		p.goWorld = w
	})
	return p.goWorld
}

// within returns the rest of a path after a folder or a module's name.
func within(parent, child string) (string, bool) {
	if parent == "." || parent == child {
		return strings.TrimPrefix(child, strings.TrimSuffix(parent, ".")), true
	}
	return strings.CutPrefix(child, parent+"/")
}

// moduleOf returns the module around a folder. Without one, imports start from the
// root, as they do in the standard library.
func (w *goWorld) moduleOf(dir string) (m goModule, rest string) {
	for _, m := range w.modules {
		if rest, ok := within(m.dir, dir); ok {
			return m, rest
		}
	}
	return goModule{".", "std"}, dir
}

// resolve returns the folder that an import names, which may not exist.
func (w *goWorld) resolve(from, imported string) string {
	own, _ := w.moduleOf(from)
	best, dir := goModule{}, ""
	for _, m := range w.modules {
		if rest, ok := within(m.name, imported); ok && m.name != "" && (len(m.name) > len(best.name) || m == own && m.name == best.name) {
			best, dir = m, path.Join(m.dir, rest)
		}
	}
	if first, _, _ := strings.Cut(imported, "/"); dir == "" && !strings.Contains(first, ".") {
		if i := slices.IndexFunc(w.modules, func(m goModule) bool { return m.name == "std" }); i >= 0 {
			dir = path.Join(w.modules[i].dir, imported)
		} else if own.name == "std" {
			dir = path.Clean(imported)
		}
	}
	if dir = cmp.Or(dir, path.Join(own.dir, "vendor", imported)); w.importPath(dir) != imported { // it is another module's
		return "/"
	}
	return dir
}

// importPath is the inverse of resolve.
func (w *goWorld) importPath(dir string) string {
	m, rest := w.moduleOf(dir)
	if vendored, ok := strings.CutPrefix(rest, "vendor/"); ok || m.name == "std" {
		return vendored
	}
	return path.Join(m.name, rest)
}

func (w *goWorld) filesIn(dir string) []string { return w.Providers[askFolder.with("go").with(dir)] }

func (w *goWorld) folder(dir string) *goFolder {
	if f, ok := w.folders.Load(dir); ok {
		return f.(*goFolder)
	}
	f := &goFolder{dir: dir}
	f.files = sync.OnceValue(func() (files []*goFile) {
		for _, file := range w.filesIn(dir) {
			files = append(files, w.file(w.Load(file)))
		}
		return files
	})
	f.public = sync.OnceValue(func() []*goFile { return publicFiles(f.files()) })
	f.pkg = sync.OnceValue(func() *types.Package {
		return w.checkStubs(f, f.public(), func(other *goFolder) bool { return other.component != f.component })
	})
	stored, _ := w.folders.LoadOrStore(dir, f)
	return stored.(*goFolder)
}

func (w *goWorld) file(u *Unit) *goFile {
	f := &goFile{Unit: u, condition: condition(u), test: strings.HasSuffix(u.Path, "_test.go")}
	f.needed = sync.OnceValue(func() (needed []goImport) {
		for _, imp := range u.Go.Imports {
			folder := w.folder(w.resolve(path.Dir(u.Path), imp.Path))
			if imp.Name == "" && len(folder.public()) > 0 {
				imp.Name = folder.public()[0].Go.Package
			}
			if imp.Name != "" && len(folder.public()) > 0 && slices.ContainsFunc(u.Go.Stubs, func(s syntax.GoStub) bool { return uses(s, imp) }) {
				needed = append(needed, goImport{imp, folder})
			}
		}
		return needed
	})
	return f
}

func uses(stub syntax.GoStub, imp syntax.GoImport) bool {
	return imp.Name == "." || strings.Contains(stub.Text, imp.Name+".")
}

func publicFiles(files []*goFile) []*goFile {
	var first *goFile
	var chosen build
	for _, f := range files {
		if b, ok := buildFor(f.condition); ok && !f.test && (first == nil || b == hostBuild) {
			if first, chosen = f, b; b == hostBuild {
				break
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *goFile) bool {
		return first == nil || f.test || f.Go.Package != first.Go.Package || !chosen.includes(f.condition)
	})
}

// searched returns a folder whose cycles are known. The imports within a cycle are left
// unresolved, so the result does not depend on where checking begins.
func (w *goWorld) searched(f *goFolder) *goFolder {
	w.cycles.Lock()
	defer w.cycles.Unlock()
	if f.order == 0 {
		w.search(f, new([]*goFolder))
	}
	return f
}

// search is Tarjan's algorithm.
func (w *goWorld) search(f *goFolder, stack *[]*goFolder) {
	w.visits++
	f.order, f.low = w.visits, w.visits
	bottom := len(*stack)
	*stack = append(*stack, f)
	for _, file := range f.public() {
		for _, imp := range file.needed() {
			next := imp.folder
			if next.order == 0 {
				w.search(next, stack)
			}
			if next.component == nil {
				f.low, f.cyclic = min(f.low, next.low), true
			}
			f.nearCycle = f.nearCycle || f.cyclic || next.nearCycle
		}
	}
	if f.low == f.order {
		for _, member := range (*stack)[bottom:] {
			member.component = f
		}
		*stack = (*stack)[:bottom]
	}
}
