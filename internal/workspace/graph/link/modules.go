package link

import (
	"iter"
	"path"
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
)

// module returns what an import in u leads to.
func (l *linker) module(u *Unit, name string) (found []value) {
	switch family := u.language.Family; {
	case family == "script":
		found = l.scriptModule(u, name)
	case family == "python":
		found = l.pythonModule(u, name)
	case family == "rust":
		found = l.rustModule(u, name)
	case name == "":
		return []value{{form: namespace, key: u.ask(askGlobal)}}
	default:
		found = l.included(u, name)
	}
	if found == nil {
		return elsewhere
	}
	return found
}

// file returns the first module that has one of the paths, which have no extensions.
// Of several, source is preferred to what was compiled from it, or describes it.
func (l *linker) file(u *Unit, stems ...string) []value {
	for _, name := range stems {
		if files := l.providers(u.ask(askModule).with(path.Clean(name))); len(files) > 0 {
			i := slices.IndexFunc(files, func(f string) bool { return f == stem(f)+".ts" || f == stem(f)+".tsx" })
			return []value{{form: module, unit: l.Load(files[max(0, i)])}}
		}
	}
	return nil
}

// manifest returns the manifest at a path, or nil.
func (l *linker) manifest(file string) *Manifest {
	if len(l.providers(askManifest.with(file))) == 0 {
		return nil
	}
	return l.Load(file).Manifest
}

// packageNamed returns the folder and manifest of the project's nearest package of that name.
func (l *linker) packageNamed(u *Unit, manifest, name string) (string, *Manifest) {
	for _, file := range nearest(l.providers(askPackage.with(manifest).with(name)), u.Path, 1) {
		return path.Dir(file), l.Load(file).Manifest
	}
	return "", nil
}

// above yields the folders around a file, the nearest first.
func above(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for file != "." && file != "/" {
			if file = path.Dir(file); !yield(file) {
				return
			}
		}
	}
}

// included finds a file as C, Ruby and PHP do: beside u, or else under a search path
// that only the build knows, for which the nearest file that fits stands in.
func (l *linker) included(u *Unit, name string) []value {
	name, extension := strings.TrimPrefix(name, "/"), ""
	if syntax.LanguageOf(name) == nil && u.language.Family == "ruby" {
		extension = ".rb"
	}
	name += extension
	files := nearest(l.providers(u.ask(askBase).with(path.Base(stem(name)))), u.Path, 8*mostFiles)
	i := slices.Index(files, path.Join(path.Dir(u.Path), name))
	if i < 0 {
		i = slices.IndexFunc(files, func(f string) bool { return f == name || strings.HasSuffix(f, "/"+name) })
	}
	if i < 0 {
		return nil
	}
	return []value{{form: module, unit: l.Load(files[i])}}
}

func (l *linker) pythonModule(u *Unit, name string) []value {
	rest := strings.TrimLeft(name, ".")
	found := []value{{form: folder}} // the search path
	if dots := len(name) - len(rest); dots > 0 {
		dir := path.Join(path.Dir(u.Path), strings.Repeat("../", dots-1))
		if found[0].name = dir; rest == "" {
			if init := l.file(u, dir+"/__init__"); init != nil && init[0].unit != u {
				return init
			}
		}
	}
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
		dir := found[0].name
		if found[0].form == module {
			dir = path.Dir(found[0].unit.Path)
		}
		if found = l.pythonMember(u, dir, part); found == nil || found[0].form == outside {
			return nil
		}
	}
	return found
}

// pythonMember returns the module or package in a folder, or for no folder on the search path.
func (l *linker) pythonMember(u *Unit, dir, name string) []value {
	dirs := []string{dir}
	if dir == "" {
		dirs = l.pythonPath(u)
	}
	for _, dir := range dirs {
		if found := l.file(u, path.Join(dir, name, "__init__"), path.Join(dir, name)); found != nil {
			return found
		}
	}
	for _, dir := range dirs {
		if len(l.providers(u.ask(askFolder).with(path.Join(dir, name)))) > 0 {
			return []value{{form: folder, name: path.Join(dir, name)}}
		}
	}
	if dir == "" {
		return elsewhere
	}
	return nil
}

// pythonPath returns where u's imports may start: each folder around it that is no
// package, and the root of each of the project's distributions.
func (l *linker) pythonPath(u *Unit) (dirs []string) {
	for _, v := range l.once(question{kind: ofExport, at: -1, unit: u}, func() (roots []value) {
		add := func(dir string) { roots = append(roots, value{name: dir}, value{name: path.Join(dir, "src")}) }
		for dir := range above(u.Path) {
			if dir == "." || len(l.providers(u.ask(askModule).with(dir+"/__init__"))) == 0 {
				add(dir)
			}
		}
		for _, name := range []string{"pyproject.toml", "setup.cfg"} {
			for _, file := range nearest(l.providers(askManifests.with(name)), u.Path, mostFiles) {
				add(path.Dir(file))
			}
		}
		return roots
	}) {
		dirs = append(dirs, v.name)
	}
	return dirs
}

// rustModule returns the file of "mod name;".
func (l *linker) rustModule(u *Unit, name string) []value {
	own, beside := path.Join(stem(u.Path), name), path.Join(path.Dir(u.Path), name)
	return l.file(u, own, own+"/mod", beside, beside+"/mod")
}

// rustRoot returns what begins a path, if nothing in scope does.
func (l *linker) rustRoot(u *Unit, from int32, name string) (found []value) {
	switch dir := path.Dir(u.Path); {
	case name == "self", name == "super" && u.Decls[from].Kind == syntax.Namespace:
		return []value{{form: module, unit: u}}
	case name == "super":
		if path.Base(u.Path) == "mod.rs" {
			dir = path.Dir(dir)
		}
		found = l.file(u, dir, dir+"/mod", dir+"/lib", dir+"/main")
	case name == "crate":
		if base := path.Base(u.Path); base == "main.rs" || base == "lib.rs" {
			return []value{{form: module, unit: u}}
		}
		for dir := range above(u.Path) {
			if found = l.file(u, dir+"/lib", dir+"/main"); found != nil {
				break
			}
		}
	default:
		if dir, m := l.packageNamed(u, "Cargo.toml", name); m != nil {
			found = l.file(u, dir+"/src/lib")
		}
	}
	if found == nil {
		return []value{{form: outside, name: name}}
	}
	return found
}
