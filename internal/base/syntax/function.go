package syntax

import "cmp"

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
