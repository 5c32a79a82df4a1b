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

func (x *extractor) function(n int32, r *rule, s *scope) *scope {
	name, s := x.owned(n, x.first(n, r.Name), x.first(n, r.Of), s)
	if name != 0 || r.As != "" {
		x.notes[n].decl = x.callable(n, name, n, r, s)
	}
	return x.lambda(n, r, s)
}

// callable declares a function. Its parameters and body are those of the node fn.
func (x *extractor) callable(n, name, fn int32, r *rule, s *scope) int32 {
	shape := x.rule(fn)
	body := cmp.Or(x.first(fn, shape.Body), x.first(fn, shape.Value))
	i := x.declare(n, name, body, Function, s, r)
	d := &x.file.Decls[i]
	if x.holdsMembers(s) && !r.Unbound {
		d.Kind = Method
		if r.Is == isConstructor || x.table.Constructors[d.Name] || x.table.Constructors["*"] && d.Name == x.file.Decls[s.self].Name {
			d.Kind = Constructor
		}
	}
	if d.Params = int32(len(x.all(fn, shape.Params))); body == 0 {
		d.Flags |= Bodiless
	}
	if x.first(n, x.table.Getter) != 0 {
		d.Flags |= Getter
	}
	x.notes[fn].decl = i
	x.mayHold(i, func() ExprID { return x.result(fn, shape) })
	return i
}

// lambda opens the scope of a function, named or not.
func (x *extractor) lambda(n int32, r *rule, s *scope) *scope {
	inner := s.nested()
	inner.function, inner.body = &function{}, x.first(n, r.Body)
	decl := x.notes[n].decl
	if decl != 0 {
		inner.owner = decl
	} else {
		inner.function.receiver = x.receiverAround(n)
	}
	if r.Detached && (decl == 0 || x.file.Decls[decl].Kind == Function) {
		inner.self = 0
	} else if decl != 0 && x.file.Decls[x.file.Decls[decl].Parent].Kind == Extension {
		inner.self, inner.holder = x.file.Decls[decl].Parent, x.file.Decls[decl].Parent
	}
	for !x.table.ImplicitSelf && x.file.Decls[inner.holder].Kind != Namespace && inner.holder != 0 {
		inner.holder = x.file.Decls[inner.holder].Parent
	}
	x.notes[n].inner = inner
	for _, param := range x.all(n, r.Params) {
		if is := x.rule(param).Is; is != isParameter && is != isProperty {
			x.pattern(param, x.passed(inner), func(name int32, value lazy) { x.local(name, inner, binding{value: value}) })
		}
	}
	return inner
}

// receiverAround returns the receiver of the method to which n is passed, or 0.
func (x *extractor) receiverAround(n int32) int32 {
	for range 3 {
		n = x.nodes[n].parent
		if r := x.rule(n); r.Is == isCall {
			of := x.first(n, r.Of)
			if callee := x.rule(of); r.Name == nil {
				return x.first(of, callee.Of)
			}
			return of
		}
	}
	return 0
}

// passed returns what the next parameter holds if it has no type: the first is taken
// to be an element of the collection whose method calls the function.
func (x *extractor) passed(s *scope) lazy {
	if s.function == nil || s.function.receiver == 0 {
		return unknown
	}
	receiver := s.function.receiver
	s.function.receiver = 0
	return func() ExprID { return x.wrap(Element, x.expr(receiver)) }
}

// pair declares a record's member if that is a function.
func (x *extractor) pair(n int32, r *rule, s *scope) {
	name, value := x.first(n, r.Name), x.first(n, r.Value)
	x.notes[name].inert = name != value
	if r.Unbound && name != 0 && x.rule(value).Is == isLambda {
		x.callable(n, name, value, r, s)
	}
}

// variable binds the names that n declares, and returns the scope of its value.
func (x *extractor) variable(n int32, r *rule, s *scope) *scope {
	typ, value := x.first(n, r.Type), x.first(n, r.Value)
	content := x.content(typ, value)
	switch {
	case r.Is == isEach:
		content = func() ExprID { return cmp.Or(x.content(typ, 0)(), x.wrap(Element, x.expr(value))) }
	case r.Is == isParameter && typ == 0 && value == 0:
		content = x.passed(s)
	}
	fn := x.unwrap(cmp.Or(value, typ))
	inner := s
	for _, pattern := range x.all(n, r.Name) {
		x.pattern(pattern, content, func(name int32, content lazy) {
			b := binding{from: x.nodes[cmp.Or(value, name)].end, value: content, typed: typ != 0}
			if r.Hoisted {
				b.from = 0
			}
			switch {
			case r.Is == isParameter || r.Is == isEach:
				x.local(name, s, b)
			case r.Is == isProperty:
				x.local(name, s, b)
				if s.self != 0 {
					x.mayHold(x.declare(n, name, value, Field, x.inside(s.self, 0, s), r), content)
				}
			case x.rule(fn).Is == isLambda && name == pattern && (value != 0 || !s.local):
				name, in := x.owned(n, name, x.first(n, r.Of), s)
				x.notes[n].decl = x.callable(n, name, fn, r, in)
			case s.local:
				x.local(name, s, b)
			case x.rule(fn).Is == isModule:
				x.notes[name].inert = true
				x.alias(n, x.text(name), s, content)
			case x.rule(name).Is != isMember && x.rule(name).Is != isCall:
				owned := *s
				owned.owner, owned.local, owned.parent, owned.names = x.stored(n, name, r, s, content), true, s, nil
				inner = &owned
			}
		})
	}
	return inner
}

// stored declares a field or a variable that is not local.
func (x *extractor) stored(n, name int32, r *rule, s *scope, content lazy) int32 {
	name, s = x.owned(n, name, 0, s)
	i, again := x.members[memberKey{s.owner, x.text(name)}]
	if !again || r.Is != isAssign || x.file.Decls[i].Kind < Field || x.file.Decls[i].Kind > Constant {
		kind := Variable
		if r.Is == isConstant {
			kind = Constant
		} else if x.holdsMembers(s) {
			kind = Field
		}
		i = x.declare(n, name, cmp.Or(x.first(n, r.Value), x.first(n, r.Body)), kind, s, r)
	}
	x.notes[n].decl, x.notes[name].inert = i, true
	x.mayHold(i, content)
	return i
}
