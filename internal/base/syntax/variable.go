package syntax

import "cmp"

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
	const mostNames = 256 // each is described by a look through all of n
	patterns := x.all(n, r.Name)
	for _, pattern := range patterns[:min(len(patterns), mostNames)] {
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

// assign records one more thing that a variable, or a member of the receiver, may hold.
func (x *extractor) assign(n int32, r *rule, s *scope) *scope {
	if r.Declares && !s.local && x.rule(x.first(n, r.Name)).Is != isMember {
		return x.variable(n, r, s)
	}
	typ := x.first(n, r.Type)
	x.pattern(x.first(n, r.Name), x.content(typ, x.first(n, r.Value)), func(target int32, value lazy) {
		switch t := x.rule(target); {
		case t.Is == isOwn:
			x.assignField(n, target, r, s, value)
		case t.Is == isMember && x.table.Self[x.text(x.first(target, t.Of))]:
			x.assignField(n, x.first(target, t.Name), r, s, value)
		case t.Is == isName:
			before := s.find(x.text(target), x.nodes[n].start)
			if before != nil && before.typed || before == nil && !r.Declares {
				return
			}
			in := s
			for !r.Declares && in.names[x.text(target)] == nil {
				in = in.parent
			}
			block := x.nodes[x.outermost(n)].parent
			x.local(target, in, binding{from: x.nodes[n].end, until: x.nodes[block].end, value: value, earlier: before, typed: typ != 0})
		}
	})
	return s
}

func (x *extractor) assignField(n, name int32, r *rule, s *scope, value lazy) {
	if s.self == 0 {
		return
	}
	x.later = append(x.later, func() { // by then every declared member is known
		field, ok := x.members[memberKey{s.self, x.text(name)}]
		if !ok && r.Fields {
			field = x.declare(n, name, x.first(n, r.Value), Field, &scope{holder: s.self, owner: s.self}, r)
		}
		if field != 0 && x.file.Decls[field].Kind == Field {
			x.mayHold(field, value)
		}
	})
}

// mayHold adds to what a declaration may hold or return.
func (x *extractor) mayHold(decl int32, value lazy) {
	const most = 6
	if len(x.values[decl]) < most {
		x.values[decl] = append(x.values[decl], value)
	}
}
