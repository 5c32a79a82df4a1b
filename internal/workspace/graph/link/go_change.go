package link

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"outrigger/internal/base/syntax"
)

// outdated returns the Go files that changes to declarations can reach. The type of any
// expression follows from the names in it, so those are the files, in the changed
// packages and their importers, that mention a changed name. A declaration that
// mentions one has changed too.
func (w *goWorld) outdated(changes []Change, needs map[string]Needs, changed map[Key]bool) map[string]bool {
	outdated, names := map[string]bool{}, map[Key]bool{}
	var dirs []string
	everything := false
	for _, c := range changes {
		if c.unit().isGo() {
			changed[askGoCycle] = true
			if (c.Old != nil && c.Old.Broken) != (c.New != nil && c.New.Broken) {
				changed[askGoBroken.with(path.Dir(c.unit().Path))] = true
			}
			differing := map[Key]bool{}
			differences(w.answers(c.Old), w.answers(c.New), differing)
			if displaces := w.displaces(c, needs); displaces || len(differing) > 0 {
				maps.Copy(names, differing)
				dirs, everything = append(dirs, path.Dir(c.unit().Path)), everything || displaces
			}
		}
	}
	reached := w.withImporters(dirs)
	if everything || slices.ContainsFunc(dirs, func(dir string) bool { return w.searched(w.folder(dir)).nearCycle }) {
		for _, file := range reached {
			outdated[file] = true
		}
		return outdated
	}
	for fresh := needsOf(names); len(fresh) > 0; {
		more := map[Key]bool{}
		for _, file := range reached {
			if need, unchanged := needs[file]; unchanged && !need.meets(fresh) {
				continue
			}
			outdated[file] = true
			for _, stub := range w.Load(file).Go.Stubs {
				if mentions(stub, names) {
					for _, name := range stub.Names {
						if key := askGoName.with(name); !names[key] {
							more[key] = true
						}
					}
				}
			}
		}
		maps.Copy(names, more)
		fresh = needsOf(more)
	}
	return outdated
}

// displaces reports whether a change may alter which of the folder's unchanged files an
// import gives: they are of another package, or none is built on this machine.
func (w *goWorld) displaces(c Change, unchanged map[string]Needs) bool {
	if c.Old != nil && c.New != nil && c.Old.Go.Package == c.New.Go.Package && c.Old.Go.Constraint == c.New.Go.Constraint {
		return false
	}
	others, native := false, false
	for _, f := range w.folder(path.Dir(c.unit().Path)).files() {
		b, built := buildFor(f.condition)
		if _, ok := unchanged[f.Path]; !ok || !built || f.test {
			continue
		}
		others, native = true, native || b == hostBuild
		for _, u := range []*Unit{c.Old, c.New} {
			if u != nil && u.Go.Package != f.Go.Package && u.Go.Package != f.Go.Package+"_test" {
				return true
			}
		}
	}
	return others && !native
}

func mentions(stub syntax.GoStub, names map[Key]bool) bool {
	for word := range strings.FieldsFuncSeq(stub.Text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if names[askGoName.with(word)] {
			return true
		}
	}
	return false
}

// answers returns a digest of each name that a file, which may be nil, declares.
func (w *goWorld) answers(u *Unit) map[Key]uint64 {
	if u == nil {
		return nil
	}
	answers := map[Key]uint64{}
	say := func(name string, digest Key) {
		answers[askGoName.with(name)] = uint64(digest.mix(answers[askGoName.with(name)]))
	}
	needed := w.file(u).needed()
	header := askGoName.with(u.Go.Package).with(u.Go.Constraint)
	for _, stub := range u.Go.Stubs {
		digest := header.with(stub.Text)
		for _, imp := range needed {
			if uses(stub, imp.GoImport) {
				digest = digest.with(imp.Name).with(imp.Path)
			}
		}
		for _, name := range stub.Names {
			say(name, digest)
		}
	}
	for i, d := range u.Decls { // what a guess goes by
		if d.Flags&syntax.Private != 0 && (d.Kind == syntax.Method || d.Kind == syntax.Field) {
			say(d.Name, header.mix(uint64(u.IDs[i])))
		}
	}
	return answers
}

// withImporters returns the files of the folders, and of all that import them, however indirectly.
func (w *goWorld) withImporters(dirs []string) (files []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(dirs); len(queue) > 0; queue = queue[1:] {
		if dir := queue[0]; !seen[dir] {
			seen[dir], files = true, append(files, w.filesIn(dir)...)
			for _, file := range w.Providers[askImporters.with(w.importPath(dir))] {
				queue = append(queue, path.Dir(file))
			}
		}
	}
	return files
}
