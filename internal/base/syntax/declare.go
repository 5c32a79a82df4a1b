package syntax

import (
	"cmp"
	"strings"
)

// declare adds the declaration that n makes. Its signature ends where the node rest begins.
func (x *extractor) declare(n, name, rest int32, kind Kind, s *scope, r *rule) int32 {
	d := Decl{Name: cmp.Or(r.As, x.word(name)), Kind: kind, Parent: s.owner, Line: x.nodes[cmp.Or(name, n)].line}
	if kind == Field {
		d.Name = strings.TrimPrefix(d.Name, "$")
	}
	if kind.Listed() {
		x.describe(&d, n, cmp.Or(name, n), rest)
	}
	if s.local || r.Unbound {
		d.Flags |= Local
	}
	if x.first(n, x.table.Private) != 0 || x.table.Public != nil && x.first(n, x.table.Public) == 0 {
		d.Flags |= Private
	}
	i := int32(len(x.file.Decls))
	x.file.Decls = append(x.file.Decls, d)
	x.notes[name].inert = true
	switch {
	case d.Flags&Local == 0:
		x.members[memberKey{d.Parent, d.Name}] = i
	case !r.Unbound && kind != Alias:
		s.bind(d.Name, &binding{from: x.nodes[n].start, declared: true, value: func() ExprID { return x.intern(Expr{Op: Declared, X: i}) }})
	}
	return i
}

// word returns the text of a name, without the quotes that some may have.
func (x *extractor) word(n int32) string {
	text := strings.Trim(x.text(n), "\"'`:<>")
	if len(text) > longestSignature || strings.ContainsAny(text, "\n\t") {
		return oneLine(text, longestSignature)
	}
	return text
}

// inside returns the scope of the members of a declaration.
func (x *extractor) inside(decl, body int32, s *scope) *scope {
	return &scope{parent: s, holder: decl, owner: decl, self: decl, body: body, function: s.function}
}

func (x *extractor) holdsMembers(s *scope) bool { return !s.local && s.self != 0 && s.self == s.owner }

func (x *extractor) namedType(n int32, r *rule, s *scope) *scope {
	name, body := x.first(n, r.Name), x.first(n, r.Body)
	if r.Is == isExtension {
		i := x.extension(n, name, s)
		x.inherit(i, x.all(n, r.Bases))
		return x.inside(i, body, s)
	}
	if name, s = x.owned(n, name, 0, s); name == 0 && r.As == "" {
		if r.Open {
			return s
		}
		return s.nested()
	}
	i := x.declare(n, name, body, Class+Kind(r.Is-isClass), s, r)
	x.notes[n].decl = i
	x.inherit(i, x.all(n, r.Bases))
	x.mayHold(i, x.lazily(x.first(n, r.Type)))
	if r.Open {
		return s
	}
	return x.inside(i, body, s)
}

// extension declares that what follows belongs to the type that the node target names.
func (x *extractor) extension(n, target int32, s *scope) int32 {
	parts, _ := x.parts(x.unwrap(target))
	return x.extend(n, parts, s)
}

func (x *extractor) extend(n int32, parts []int32, s *scope) int32 {
	i := x.declare(n, parts[len(parts)-1], 0, Extension, s, &rule{Unbound: s.local})
	x.mayHold(i, func() ExprID {
		if module := x.file.Decls[s.holder]; module.Kind == Namespace && module.Value != 0 { // declare module "x"
			return x.member(module.Value, x.file.Decls[i].Name)
		}
		return x.chain(x.named(x.word(parts[0]), s, x.nodes[n].start), parts[1:])
	})
	return i
}

// owned returns the last part of a declared name, and the scope that it is declared in.
// That is another type's if the name is a path, or if an owner is given.
func (x *extractor) owned(n, name, owner int32, s *scope) (int32, *scope) {
	if name == 0 {
		return 0, s
	}
	parts, _ := x.parts(x.unwrap(name))
	last := len(parts) - 1
	switch {
	case owner != 0:
		s = x.inside(x.extension(n, owner, s), 0, s)
	case last > 0:
		s = x.inside(x.extend(n, parts[:last], s), 0, s)
	}
	return parts[last], s
}

func (x *extractor) inherit(decl int32, bases []int32) {
	for _, base := range bases {
		if base = x.unwrap(base); decl == 0 || x.rule(base).Is == isPair {
			continue
		}
		x.use(Extends, decl, base)
		x.later = append(x.later, func() { x.file.Decls[decl].Bases = append(x.file.Decls[decl].Bases, x.expr(base)) })
	}
}

func (x *extractor) namespace(n int32, r *rule, s *scope) *scope {
	body := x.first(n, r.Body)
	if body == 0 {
		s = &scope{} // a second such statement does not lie within the first
	}
	inner := &scope{parent: s, holder: s.holder, owner: s.owner, body: body}
	if from := x.first(n, r.From); from != 0 {
		inner.holder = x.declare(n, from, 0, Namespace, s, r)
		x.file.Decls[inner.holder].Value = x.intern(Expr{Op: Module, Name: x.word(from)})
		inner.owner = inner.holder
	} else if name := x.first(n, r.Name); name != 0 {
		parts, _ := x.parts(name)
		for _, part := range parts {
			inner.holder = x.declare(n, part, 0, Namespace, inner, r)
			inner.owner = inner.holder
		}
	}
	return inner
}
