package syntax

import (
	"cmp"
	"slices"
	"strconv"
)

// A scope is a region in which names mean something.
type scope struct {
	parent *scope
	names  map[string][]*binding // the local ones, in the order of the text

	local    bool      // what is declared here can be named nowhere else
	holder   int32     // the declaration from which other names are looked up
	owner    int32     // the declaration that the text belongs to
	self     int32     // the type of the receiver, or 0
	body     int32     // a node that is this scope, and so opens no other
	function *function // around it
}

type function struct {
	returns  []int32
	receiver int32 // of the method to which it is passed, until its first parameter is bound
}

func (s *scope) nested() *scope {
	inner := *s
	inner.parent, inner.names, inner.local = s, nil, true
	return &inner
}

// A binding gives a local name a meaning, from some place in the text on.
type binding struct {
	from     int32 // byte
	until    int32 // the byte up to which it has surely run, if it is an assignment
	value    lazy
	earlier  *binding // what the name may still hold instead
	typed    bool     // its type is written down, so assignments change nothing
	declared bool     // it is a declaration or an import, not a variable
}

func (s *scope) bind(name string, b *binding) {
	if s.names == nil {
		s.names = map[string][]*binding{}
	}
	all := s.names[name]
	i := len(all)
	for i > 0 && all[i-1].from > b.from {
		i--
	}
	s.names[name] = slices.Insert(all, i, b)
}

// find returns the local meaning of a name at a byte, if it has one.
func (s *scope) find(name string, at int32) *binding {
	for in := s; in != nil; in = in.parent {
		all := in.names[name]
		before, _ := slices.BinarySearchFunc(all, at+1, func(b *binding, at int32) int { return cmp.Compare(b.from, at) })
		switch {
		case before > 0:
			return all[before-1]
		case len(all) > 0 && (in.function != s.function || all[0].declared): // a closure runs later
			return all[0]
		}
	}
	return nil
}

// held returns what a local name holds at a byte.
func (x *extractor) held(b *binding, at int32) ExprID {
	const mostAssignments = 4
	var e ExprID
	for range mostAssignments {
		if e = x.either(e, b.value()); b.earlier == nil || at < b.until && e != 0 {
			break
		}
		b = b.earlier
	}
	return e
}

// pattern calls bind for each name in a pattern, with its share of the value.
func (x *extractor) pattern(n int32, value lazy, bind func(name int32, value lazy)) {
	if n == 0 {
		return
	}
	member := func(name string) lazy { return func() ExprID { return x.member(value(), name) } }
	n = x.unwrap(n)
	switch r := x.rule(n); r.Is {
	case isName, isOwn, isMember, isPath, isCall:
		bind(n, value)
	case isIndex, isLiteral, isIgnored: // binds nothing
	case isTuple:
		for i, part := range x.all(n, r.Of) {
			x.pattern(part, member(strconv.Itoa(i)), bind)
		}
	case isRecord:
		for _, part := range x.all(n, r.Of) {
			if pair := x.rule(part); pair.Is == isPair {
				x.pattern(x.first(part, pair.Value), member(x.text(x.first(part, pair.Name))), bind)
			} else {
				x.pattern(part, member(x.text(x.unwrap(part))), bind)
			}
		}
	default:
		if x.nodes[n].after == n+1 && x.kind(n).named { // a kind of name that only declares
			bind(n, value)
		}
		for c := range x.children(n) {
			if x.kind(c).named && !x.kind(c).comment && x.fields[x.nodes[c].field] != "type" {
				x.pattern(c, unknown, bind)
			}
		}
	}
}

func unknown() ExprID { return 0 }

func (x *extractor) lazily(n int32) lazy { return func() ExprID { return x.expr(n) } }

// content returns what a name with that type and that value holds. Either may be missing.
func (x *extractor) content(typ, value int32) lazy {
	return func() ExprID {
		if e := x.wrap(Instance, x.expr(typ)); e != 0 {
			return e
		}
		return x.expr(value)
	}
}

// local binds a name for the rest of a scope.
func (x *extractor) local(name int32, s *scope, b binding) {
	x.notes[name].inert = true
	s.bind(x.text(name), &b)
}
