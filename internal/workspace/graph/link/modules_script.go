package link

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
)

// scriptModule follows an import of TypeScript or JavaScript: a relative path, a path
// that a tsconfig maps, or a package of the same repository.
func (l *linker) scriptModule(u *Unit, name string) []value {
	if strings.HasPrefix(name, ".") {
		return l.script(u, path.Join(path.Dir(u.Path), name))
	}
	for dir := range above(u.Path) {
		if m := l.manifest(path.Join(dir, "package.json")); m != nil && strings.HasPrefix(name, "#") {
			return l.packaged(u, dir, m.targets(name))
		}
		for _, config := range []string{"tsconfig.json", "jsconfig.json"} {
			if found := l.mapped(u, path.Join(dir, config), name, map[string]bool{}); found != nil {
				return found
			}
		}
	}
	pkg, rest := splitPackage(name)
	dir, m := l.packageNamed(u, "package.json", pkg)
	if m == nil || pkg == "" {
		return nil
	}
	return l.packaged(u, dir, slices.Concat(m.targets("."+rest), []string{"." + rest, "src" + rest}))
}

// splitPackage cuts "@scope/name/rest" before "/rest".
func splitPackage(name string) (pkg, rest string) {
	from := 0
	if strings.HasPrefix(name, "@") {
		from = strings.Index(name, "/") + 1
	}
	if i := strings.Index(name[from:], "/"); i >= 0 {
		return name[:from+i], name[from+i:]
	}
	return name, ""
}

func (l *linker) script(u *Unit, file string) []value {
	if language := syntax.LanguageOf(file); language != nil && language.Family == "script" {
		return l.file(u, stem(file), file+"/index")
	}
	return l.file(u, file, file+"/index")
}

// mapped follows the paths of a tsconfig, or of those that it takes after.
func (l *linker) mapped(u *Unit, config, name string, seen map[string]bool) []value {
	m, dir := l.manifest(config), path.Dir(config)
	if m == nil || seen[config] {
		return nil
	}
	seen[config] = true
	targets := m.targets(name)
	if m.Base != "" {
		targets = append(slices.Clip(targets), name)
	}
	for _, target := range targets {
		if found := l.script(u, path.Join(dir, m.Base, target)); found != nil {
			return found
		}
	}
	for i, other := range slices.Concat(m.Extends, m.Parts) {
		if !strings.HasSuffix(other, ".json") {
			other += ".json"
		}
		file := path.Join(dir, other)
		if i >= len(m.Extends) && path.Dir(file) != dir { // another project, which u is no part of
			continue
		}
		if pkg, rest := splitPackage(other); i < len(m.Extends) && !strings.HasPrefix(other, ".") {
			folder, _ := l.packageNamed(u, "package.json", pkg)
			file = path.Join(cmp.Or(folder, "node_modules"), rest)
		}
		if found := l.mapped(u, file, name, seen); found != nil {
			return found
		}
	}
	return nil
}

// packaged finds the source of a package's entry points. They usually name what is
// built, so dist/esm/a.js is first looked for as src/esm/a and src/a.
func (l *linker) packaged(u *Unit, dir string, entries []string) []value {
	for _, entry := range entries {
		for rest, more := path.Clean(entry), true; more; {
			if _, rest, more = strings.Cut(rest, "/"); more {
				if found := l.script(u, path.Join(dir, "src", rest)); found != nil {
					return found
				}
			}
		}
		if found := l.script(u, path.Join(dir, entry)); found != nil {
			return found
		}
	}
	return nil
}
