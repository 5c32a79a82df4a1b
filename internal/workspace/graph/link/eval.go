package link

import (
	"slices"

	"outrigger/internal/base/syntax"
)

// eval returns what an expression may stand for, where it is read as a value or as a type.
// A variable stays a declaration until it is settled.
func (l *linker) eval(u *Unit, id syntax.ExprID, as uint8) []value {
	if id == 0 {
		return nil
	}
	return l.once(question{kind: as, unit: u, at: id}, func() []value {
		switch e := u.Exprs[id]; e.Op {
		case syntax.Name:
			return l.name(u, e.X, e.Name, as)
		case syntax.Declared:
			l.look(u, u.Decls[e.X].Name)
			return []value{l.subject(u, e.X)}
		case syntax.Super:
			return l.bases(l.subject(u, e.X))
		case syntax.Module:
			return l.module(u, e.Name)
		case syntax.Member:
			if of := u.Exprs[e.X]; of.Op == syntax.Super {
				return l.inherited(l.subject(u, of.X), e.Name)
			}
			return each(l.receivers(u, e.X), func(v value) []value { return l.member(u, v, e.Name) })
		case syntax.Call:
			return each(overload(l.eval(u, e.X, ofValue), e.Y), l.call)
		case syntax.Instance:
			return l.instances(l.eval(u, e.X, ofType))
		case syntax.List:
			return []value{{form: list, inner: l.eval(u, e.X, as)}}
		case syntax.Element:
			return each(l.settle(l.eval(u, e.X, as)), l.element)
		case syntax.Either:
			return union(l.eval(u, e.X, as), l.eval(u, e.Y, as))
		case syntax.Record:
			return []value{{form: record, unit: u, at: id}}
		case syntax.Func:
			return []value{{form: function, unit: u, at: e.X}}
		}
		return elsewhere
	})
}

func (l *linker) receivers(u *Unit, id syntax.ExprID) []value {
	values := l.eval(u, id, ofValue)
	return l.settle(prefer(prefer(values, func(d *syntax.Decl) bool { return !d.Kind.Callable() }), runs))
}

// settle replaces variables, and other names for types, with what they stand for.
func (l *linker) settle(values []value) []value {
	return each(values, func(v value) []value {
		if v.form == result {
			return l.settle(v.inner)
		}
		if v.form != declared {
			return []value{v}
		}
		d := v.decl()
		switch {
		case d.Kind == syntax.Type && d.Value != 0:
			return l.once(question{ofType, -v.at, v.unit, ""}, func() []value { return l.settle(prefer(l.eval(v.unit, d.Value, ofType), isType)) })
		case syntax.Field <= d.Kind && d.Kind <= syntax.Constant, d.Flags&syntax.Getter != 0:
			return l.once(question{ofValue, -v.at, v.unit, ""}, func() []value { return l.held(v) })
		}
		return []value{v}
	})
}

func (l *linker) held(v value) []value {
	d := v.decl()
	if held := l.settle(l.eval(v.unit, d.Value, ofValue)); len(held) > 0 || d.Kind != syntax.Field {
		return held
	}
	owner := l.subject(v.unit, d.Parent)
	if v.unit.language.Name == "Ruby" && d.Name != "" && d.Name[0] != '@' { // an attribute reads the variable of its name
		return l.settle(l.memberOfType(owner, "@"+d.Name))
	}
	return l.settle(l.inherited(owner, d.Name))
}

func (l *linker) instances(types []value) []value {
	return each(l.settle(prefer(types, isType)), func(v value) []value {
		switch {
		case v.form == declared && (v.decl().Kind.IsType() || v.decl().Kind == syntax.Extension):
			v.form = instance
		case v.form == list && !v.typed && l.depth < deepest:
			defer l.descend(deepest / 4)() // a type may be a list of itself
			v.inner, v.typed = l.instances(v.inner), true
		case v.form == record:
			v.typed = true
		}
		return []value{v}
	})
}

func (l *linker) call(callee value) []value {
	if callee.form == result {
		return callee.inner
	}
	return each(l.settle([]value{callee}), func(v value) []value {
		switch {
		case v.form == function:
			return l.eval(v.unit, v.at, ofValue)
		case v.form == declared && v.decl().Kind == syntax.Constructor:
			return l.instances([]value{l.subject(v.unit, v.decl().Parent)})
		case v.form == declared && v.decl().Kind.Callable():
			return l.eval(v.unit, v.decl().Value, ofValue)
		case v.form == declared:
			return l.instances([]value{v})
		case v.form == outside: // if it is a type, the project may extend it
			return []value{v}
		case v.form == namespace:
			return elsewhere
		case callee.form == declared && callee.unit.table.Global || callee.form == declared && callee.decl().Kind == syntax.Constant:
			return []value{v} // an accessor, or a case of an enumeration
		}
		return nil
	})
}

func (l *linker) element(v value) []value {
	switch {
	case v.form == list:
		return v.inner
	case v.form == record:
		return l.field(v, "0")
	case v.form == declared: // a generic type with its arguments
		return []value{v}
	case v.form == outside:
		return elsewhere
	case v.form == instance && v.unit.language.Family == "c": // a pointer or an array
		return []value{v}
	}
	return nil
}

// member returns what v has by a name. The expression is in the unit u.
func (l *linker) member(u *Unit, v value, name string) (found []value) {
	switch v.form {
	case module:
		found = l.export(v.unit, name)
	case folder:
		found = l.pythonMember(u, v.name, name)
	case namespace:
		found = l.global(u, v.key, name)
	case declared, instance:
		found = l.memberOfType(v, name)
	case record:
		found = l.field(v, name)
	case outside:
		if v.name != "" { // the project may extend a library's type
			found = l.memberOfType(v, name)
		}
		if len(found) == 0 {
			return []value{{form: outside, name: name}}
		}
	case list:
		switch {
		case u.table.Picks[name]:
			return []value{{form: result, inner: v.inner}}
		case isPosition(name):
			return v.inner
		case !u.table.Same[name]:
			return elsewhere
		}
	}
	if u.table.Same[name] && (v.form == instance || v.form == list) && !slices.ContainsFunc(found, func(v value) bool { return v.form == declared }) {
		return []value{{form: result, inner: []value{v}}}
	}
	return found
}

func (l *linker) field(v value, name string) []value {
	at := v.at
	for ; v.unit.Exprs[at].Op == syntax.Record; at = v.unit.Exprs[at].Y {
		if e := v.unit.Exprs[at]; e.Name != name {
			continue
		} else if v.typed && isPosition(name) {
			return l.instances(l.eval(v.unit, e.X, ofType))
		}
		return l.eval(v.unit, v.unit.Exprs[at].X, ofValue)
	}
	return l.once(question{ofMember, -v.at, v.unit, name}, func() []value { // in what was spread into it
		return each(l.receivers(v.unit, at), func(rest value) []value {
			if rest.form == outside {
				return nil
			}
			return l.member(v.unit, rest, name)
		})
	})
}

// isPosition reports whether a name is that of a tuple's member.
func isPosition(name string) bool { return name != "" && '0' <= name[0] && name[0] <= '9' }
