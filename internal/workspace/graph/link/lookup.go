package link

import (
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
)

// These bound the search for one name. The nearest count.
const mostFiles, mostExtensions = 64, 512

// name looks a name up from a declaration outwards.
func (l *linker) name(u *Unit, from int32, name string, as uint8) []value {
	for at := from; ; at = u.Decls[at].Parent {
		var found []value
		switch d := &u.Decls[at]; {
		case d.Kind == syntax.Source || d.Kind == syntax.Namespace:
			found = l.inModule(u, at, name, false)
		case !d.Kind.IsType() && d.Kind != syntax.Extension:
		case u.table.ImplicitSelf:
			found = l.inType(u, at, name, as)
		case at == from && u.language.Family == "python": // the class's body, but not its methods
			found = l.children(u, at, name)
		}
		if len(found) > 0 {
			return found
		}
		if at == 0 {
			break
		}
	}
	for at := from; u.table.Global; at = u.Decls[at].Parent {
		if found := l.wildcards(u, at, name); len(found) > 0 {
			return found
		} else if at == 0 {
			break
		}
	}
	if u.language.Family == "rust" {
		return l.rustRoot(u, from, name)
	}
	return []value{{form: outside, name: name}}
}

func (l *linker) inType(u *Unit, at int32, name string, as uint8) []value {
	owner := l.subject(u, at)
	found := slices.DeleteFunc(slices.Clone(l.memberOfType(owner, name)), func(v value) bool {
		return v.form != declared || v.decl().Kind == syntax.Constructor || as == ofType && !isType(v.decl())
	})
	if len(found) == 0 && owner.decl().Kind == syntax.Extension { // of a namespace, perhaps
		for _, v := range l.eval(u, owner.decl().Value, ofType) {
			if v.form == namespace {
				found = l.global(u, v.key, name)
			}
		}
	}
	return found
}

// inModule looks in a file or a namespace, from within or from outside.
func (l *linker) inModule(u *Unit, at int32, name string, exported bool) []value {
	l.look(u, name)
	decls := u.indexed().children[child{at, name}]
	if len(decls) > 1 && u.language.Family == "script" { // "export { a as b }" may stand beside another b
		seen := slices.DeleteFunc(slices.Clone(decls), func(i int32) bool {
			private := u.Decls[i].Flags&syntax.Private != 0
			return exported && private || !exported && !private && u.Decls[i].Kind == syntax.Alias
		})
		if len(seen) > 0 {
			decls = seen
		}
	}
	found := l.values(u, decls)
	switch {
	case !u.table.Global && len(found) == 0:
		return l.wildcards(u, at, name)
	case !u.table.Global:
		return found
	case at != 0 && u.table.Absolute && len(u.children[child{0, name}]) > 0: // an import comes before the package
		return found
	case len(found) == 0 || slices.ContainsFunc(found, isPrototype):
		return union(found, l.global(u, u.globals[at], name))
	}
	return found
}

func isPrototype(v value) bool { return v.form == declared && v.decl().Flags&syntax.Bodiless != 0 }

// children returns what a declaration has by a name in its own text.
func (l *linker) children(u *Unit, parent int32, name string) (found []value) {
	l.look(u, name)
	return l.values(u, u.indexed().children[child{parent, name}])
}

func (l *linker) values(u *Unit, decls []int32) (found []value) {
	for _, i := range decls[max(0, len(decls)-mostValues):] { // the body follows its overloads
		switch d := &u.Decls[i]; {
		case d.Kind == syntax.Extension:
		case d.Kind == syntax.Alias:
			found = union(found, l.eval(u, d.Value, ofValue))
		case d.Kind == syntax.Namespace && u.table.Global:
			found = union(found, []value{{form: namespace, key: u.globals[i]}})
		default:
			found = union(found, []value{{form: declared, unit: u, at: i}})
		}
	}
	return found
}

// wildcards looks in the modules that a file or a namespace imports whole.
func (l *linker) wildcards(u *Unit, at int32, name string) []value {
	l.look(u, "*")
	if u.language.Family == "python" && strings.HasPrefix(name, "_") || name == "default" {
		return nil
	}
	for _, i := range u.indexed().children[child{at, "*"}] {
		for _, from := range l.eval(u, u.Decls[i].Value, ofValue) {
			if from.form == outside || from.form == module && u.language.Family == "script" && l.hides(from.unit, name) {
				continue
			}
			if found := l.member(u, from, name); slices.ContainsFunc(found, func(v value) bool { return v.form != outside }) {
				return found
			}
		}
	}
	return nil
}

// hides reports whether a file has a name, and does not export it.
func (l *linker) hides(u *Unit, name string) bool {
	l.look(u, name)
	decls := u.indexed().children[child{0, name}]
	return len(decls) > 0 && !slices.ContainsFunc(decls, func(i int32) bool { return u.Decls[i].Flags&syntax.Private == 0 })
}

// export returns what a module has by a name.
func (l *linker) export(u *Unit, name string) []value {
	return l.once(question{kind: ofExport, unit: u, name: name}, func() []value {
		found := l.inModule(u, 0, name, true)
		switch {
		case len(found) > 0:
		case u.language.Family == "python":
			if dir, ok := strings.CutSuffix(stem(u.Path), "__init__"); ok {
				return l.pythonMember(u, "./"+dir, name)
			}
		case u.language.Family == "script" && name == "default":
			return []value{{form: module, unit: u}}
		case u.language.Family == "script": // module.exports
			return each(l.settle(l.children(u, 0, "default")), func(v value) []value { return l.member(u, v, name) })
		case u.language.Family == "rust":
			return l.rustRoot(u, 0, name)
		}
		return found
	})
}

// offers returns the declarations that other files offer under a key, the nearest to u first.
func (l *linker) offers(u *Unit, key Key) (found []value) {
	for _, file := range nearest(l.providers(key), u.Path, mostFiles) {
		other := l.Load(file).indexed()
		for _, i := range other.offered[key] {
			if other == u || other.Decls[i].Flags&syntax.Private == 0 || other.language.Name != "C" {
				l.look(other, other.Decls[i].Name)
				found = append(found, value{form: declared, unit: other, at: i})
			}
		}
	}
	return found
}

// global returns what a namespace has by a name, in any file.
func (l *linker) global(u *Unit, in Key, name string) []value {
	key := in.with(name)
	found := union(nil, l.offers(u, key))
	if len(l.providers(askNamespace.mix(uint64(key)))) > 0 {
		return union(found, []value{{form: namespace, key: key}})
	}
	return found
}

// holders returns the declarations that hold the members of a type: itself, others of
// its name that merge with it, and its extensions.
func (l *linker) holders(t value) []value {
	return l.once(question{ofHolders, t.at, t.unit, t.name}, func() (all []value) {
		name, from := t.name, l.self
		if t.unit != nil {
			t.form, name, from = declared, t.decl().Name, t.unit.indexed()
			l.look(from, name)
			all = []value{t}
			if key := from.globals[t.at]; key != 0 && from.language.Family != "c" && isType(t.decl()) {
				all = union(all, l.offers(from, key))
			} else if from.language.Family == "script" && t.decl().Flags&syntax.Local == 0 {
				all = union(all, l.values(from, from.children[child{t.decl().Parent, name}]))
			}
			all = slices.DeleteFunc(all, func(v value) bool { return v.form != declared })
		}
		l.known[question{ofHolders, t.at, t.unit, t.name}] = all // what an extension's own name is looked up in
		extensions := l.offers(from, from.ask(askExtension).with(name))
		for _, extension := range extensions[:min(len(extensions), mostExtensions)] {
			if slices.ContainsFunc(l.settle(l.eval(extension.unit, extension.decl().Value, ofType)), t.is) {
				all = append(slices.Clip(all), extension)
			}
		}
		return all
	})
}

// memberOfType returns what a type has by a name, or inherits.
func (l *linker) memberOfType(t value, name string) []value {
	return l.once(question{ofMember, t.at, t.unit, t.name + name}, func() (found []value) {
		if t.unit != nil && t.decl().Kind == syntax.Namespace {
			return l.inModule(t.unit, t.at, name, true)
		}
		for _, holder := range l.holders(t) {
			found = union(found, l.children(holder.unit, holder.at, name))
		}
		if len(found) > 0 || t.unit == nil {
			return found
		}
		return l.inherited(t, name)
	})
}

func (l *linker) bases(t value) (bases []value) {
	for _, holder := range l.holders(t) {
		for _, base := range holder.decl().Bases {
			bases = append(bases, l.settle(prefer(l.eval(holder.unit, base, ofType), isType))...)
		}
	}
	return bases
}

// inherited returns the member from the first base that has it, unless a later base
// overrides that very member.
func (l *linker) inherited(t value, name string) (found []value) {
	defer l.descend(5)() // which bounds a lineage at 50
	var unknown []value
	for _, base := range l.bases(t) {
		switch members := l.member(t.unit, base, name); {
		case len(members) == 0:
		case members[0].form != declared:
			unknown = elsewhere
		case found == nil || slices.ContainsFunc(l.overridden(members[0]), found[0].is):
			found = members
		}
	}
	if found == nil {
		return unknown
	}
	return found
}

func (l *linker) overridden(member value) []value {
	owner := l.subject(member.unit, member.decl().Parent)
	return each(l.bases(owner), func(base value) []value { return l.member(member.unit, base, member.decl().Name) })
}
