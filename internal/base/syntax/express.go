package syntax

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (x *extractor) intern(e Expr) ExprID {
	id, ok := x.interned[e]
	if !ok {
		id = ExprID(len(x.file.Exprs))
		x.file.Exprs, x.interned[e] = append(x.file.Exprs, e), id
	}
	return id
}

// known returns e, unless it is a member of something unknown. That is kept only so
// that a call of it can be guessed.
func (x *extractor) known(e ExprID) ExprID {
	if it := &x.file.Exprs[e]; it.Op == Member && it.X == 0 {
		return 0
	}
	return e
}

func (x *extractor) wrap(op Op, e ExprID) ExprID {
	if e = x.known(e); op == Instance && x.file.Exprs[e].Op == Builtin || e == 0 && op != List {
		return e
	}
	return x.intern(Expr{Op: op, X: e})
}

func (x *extractor) member(of ExprID, name string) ExprID {
	if x.file.Exprs[of].Op == Builtin {
		return of
	}
	return x.intern(Expr{Op: Member, Name: strings.TrimPrefix(name, "$"), X: x.known(of)})
}

func (x *extractor) either(a, b ExprID) ExprID {
	if a, b = x.known(a), x.known(b); a == 0 || b == 0 || a == b {
		return max(a, b)
	}
	return x.intern(Expr{Op: Either, X: a, Y: b})
}

// expr returns what a node stands for. One that depends on itself is unknown.
func (x *extractor) expr(n int32) ExprID {
	if n == 0 || x.notes[n].scope == nil {
		return 0
	}
	if x.notes[n].expr == 0 {
		x.notes[n].expr = 1
		x.notes[n].expr = 1 + x.express(n, x.rule(n))
	}
	return x.notes[n].expr - 1
}

func (x *extractor) express(n int32, r *rule) ExprID {
	if decl := x.notes[n].decl; decl != 0 && r.Is != isAssign {
		return x.intern(Expr{Op: Declared, X: decl})
	}
	switch r.Is {
	case isName:
		if r.Calls && x.notes[n].scope.find(x.text(n), x.nodes[n].start) == nil {
			return x.wrap(Call, x.name(n))
		}
		return x.name(n)
	case isOwn:
		return x.member(x.receiver(x.notes[n].scope), x.text(n))
	case isSuper:
		return x.intern(Expr{Op: Super, X: x.notes[n].scope.self})
	case isLiteral:
		return x.intern(Expr{Op: Builtin})
	case isModule:
		return x.intern(Expr{Op: Module, Name: x.word(x.first(n, r.From))})
	case isMember:
		return x.callee(n, r)
	case isPath:
		parts, args := x.parts(n)
		return cmp.Or(x.generic(parts[len(parts)-1], args), x.path(n))
	case isCall:
		return x.call(n, r)
	case isSame:
		return x.content(x.first(n, r.Type), x.first(n, r.Of))()
	case isAssign:
		return x.expr(x.first(n, r.Value))
	case isEither:
		return x.anyOf(x.all(n, r.Of))
	case isIndex:
		of := x.first(n, r.Of)
		if e := x.generic(x.nodes[of].after-1, x.all(n, r.Args)); e != 0 {
			return e
		}
		return x.wrap(Element, x.expr(of))
	case isList:
		e := x.anyOf(x.all(n, r.Of))
		if r.Type != nil {
			e = x.wrap(Instance, e)
		}
		return x.wrap(List, e)
	case isTuple, isRecord:
		return x.record(n, r)
	case isLambda:
		return x.intern(Expr{Op: Func, X: x.known(x.result(n, r))})
	}
	return 0
}

func (x *extractor) anyOf(nodes []int32) (e ExprID) {
	const most = 6
	for _, n := range nodes[:min(len(nodes), most)] {
		e = x.either(e, x.expr(n))
	}
	return e
}

func (x *extractor) name(n int32) ExprID {
	return x.named(x.text(n), x.notes[n].scope, x.nodes[n].start)
}

func (x *extractor) named(name string, s *scope, at int32) ExprID {
	if s.self != 0 {
		switch {
		case x.table.Self[name]:
			return x.receiver(s)
		case x.table.SelfType[name]:
			return x.intern(Expr{Op: Declared, X: s.self})
		case x.table.Super[name]:
			return x.intern(Expr{Op: Super, X: s.self})
		}
	}
	if b := s.find(name, at); b != nil {
		return x.known(x.held(b, at))
	}
	return x.intern(Expr{Op: Name, Name: name, X: s.holder})
}

func (x *extractor) receiver(s *scope) ExprID {
	if s.self == 0 {
		return 0
	}
	return x.wrap(Instance, x.intern(Expr{Op: Declared, X: s.self}))
}

// callee returns what a call calls, or what a member expression picks.
func (x *extractor) callee(n int32, r *rule) ExprID {
	of, name := x.first(n, r.Of), x.first(n, r.Name)
	if name == 0 {
		if x.rule(of).Is == isPath {
			return x.path(of)
		}
		return x.expr(of)
	}
	parts, _ := x.parts(name)
	switch {
	case of == 0:
		return x.named(x.text(parts[0]), x.notes[n].scope, x.nodes[n].start)
	case x.kind(of).named:
		return x.member(x.expr(of), x.text(parts[0]))
	}
	return x.member(x.named(x.text(of), x.notes[n].scope, x.nodes[n].start), x.text(parts[0])) // a keyword
}

func (x *extractor) call(n int32, r *rule) ExprID {
	if of := x.first(n, r.Of); x.rule(of).Is == isPath && r.Name == nil { // as in new Set<T>()
		if e := x.expr(of); e != x.path(of) {
			return x.wrap(Instance, e)
		}
	}
	callee, args := x.known(x.callee(n, r)), x.all(n, r.Args)
	e := x.file.Exprs[callee]
	if callee == 0 || e.Op == Builtin {
		return callee
	}
	call := x.intern(Expr{Op: Call, X: callee, Y: int32(len(args))})
	if e.Op == Member && x.table.Wrappers[x.file.Exprs[e.X].Name] || e.Op == Name && x.table.Same[e.Name] {
		return x.either(x.anyOf(args[:min(1, len(args))]), call) // as in Box::new(x), or sorted(x)
	}
	return call
}

// parts returns the names along a path, and the type arguments of the last.
func (x *extractor) parts(n int32) (parts, args []int32) {
	r := x.rule(n)
	if r.Is == isPath {
		for _, part := range x.all(n, r.Of) {
			var more []int32
			more, args = x.parts(part)
			parts = append(parts, more...)
		}
	}
	if parts == nil {
		return []int32{n}, nil
	}
	return parts, append(args, x.all(n, r.Args)...)
}

func (x *extractor) path(n int32) ExprID {
	parts, _ := x.parts(n)
	if parts[0] == n {
		return 0
	}
	if first := parts[0]; x.nodes[first].after == first+1 {
		return x.chain(x.named(x.text(first), x.notes[n].scope, x.nodes[n].start), parts[1:])
	}
	return x.chain(x.expr(parts[0]), parts[1:])
}

func (x *extractor) chain(e ExprID, parts []int32) ExprID {
	for _, part := range parts {
		e = x.member(e, x.text(part))
	}
	return e
}

// generic returns what one of the library's generic types stands for, or 0 for any other.
func (x *extractor) generic(name int32, args []int32) ExprID {
	switch word := x.text(name); {
	case len(args) == 0:
		return 0
	case x.table.Wrappers[word]:
		return x.expr(args[0])
	case x.table.Lists[word]:
		return x.wrap(List, x.expr(args[0]))
	case x.table.Maps[word]:
		return x.wrap(List, x.expr(args[len(args)-1]))
	}
	return 0
}

func (x *extractor) record(n int32, r *rule) ExprID {
	const most = 64
	items := x.all(n, r.Of)
	e := x.intern(Expr{Op: Builtin})
	for i, item := range slices.Backward(items[:min(len(items), most)]) {
		name, value := strconv.Itoa(i), x.expr(item)
		switch it := x.rule(item); {
		case r.Is == isTuple:
		case it.Is == isName:
			name = x.text(item)
		case it.Is == isSame: // a spread
			e = x.either(e, value)
			continue
		case it.Is == isPair && value == 0:
			value = x.content(x.first(item, it.Type), x.first(item, it.Value))()
			fallthrough
		default:
			name = x.word(x.first(item, it.Name))
		}
		if value = x.known(value); x.file.Exprs[value].Op != Builtin {
			e = x.intern(Expr{Op: Record, Name: name, X: value, Y: e})
		}
	}
	return e
}

// result returns what a function returns.
func (x *extractor) result(n int32, r *rule) ExprID {
	if e := x.wrap(Instance, x.expr(x.first(n, r.Type))); e != 0 || x.notes[n].inner == nil {
		return e
	}
	return x.anyOf(append(x.notes[n].inner.function.returns, x.first(n, r.Value)))
}
