package syntax

import "strings"

// An extractor reads a tree twice. The walk finds scopes, declarations and the places
// that use names. Expressions are made afterwards, since a name may be declared
// further down.
type extractor struct {
	*tree
	table *Table
	file  *File
	notes []note // by node

	uses     []pendingUse
	later    []func() // runs after the walk; may add to itself
	values   map[int32][]lazy
	members  map[memberKey]int32
	interned map[Expr]ExprID
}

// A note is what is known of a node.
type note struct {
	scope *scope // around it
	inner *scope // that it opens
	decl  int32  // that it makes
	expr  ExprID // plus one, once it is made
	inert bool   // it declares a name or picks a member, so it uses nothing
}

type pendingUse struct {
	relation Relation
	from     int32
	node     int32
}

type memberKey struct {
	parent int32
	name   string
}

// A lazy is an expression that cannot be made before the walk has ended.
type lazy func() ExprID

func extract(t *tree, language *Language) *File {
	x := &extractor{
		tree: t, table: language.Table(), notes: make([]note, len(t.nodes)),
		file:   &File{Decls: []Decl{wholeFile(t.source)}, Exprs: []Expr{{}}, Broken: t.broken},
		values: map[int32][]lazy{}, members: map[memberKey]int32{}, interned: make(map[Expr]ExprID, len(t.nodes)/16),
	}
	x.file.Decls[0].Doc = summary(x.text(x.first(1, x.table.Doc)))
	x.walkInside(1, &scope{})
	for i := 0; i < len(x.later); i++ {
		x.later[i]()
	}
	for i := range x.file.Decls {
		for _, value := range x.values[int32(i)] {
			x.file.Decls[i].Value = x.either(x.file.Decls[i].Value, value())
		}
	}
	x.settleUses()
	return x.file
}

func wholeFile(source string) Decl {
	return Decl{Kind: Source, Line: 1, Start: 1, End: int32(1 + strings.Count(strings.TrimSuffix(source, "\n"), "\n"))}
}

func (x *extractor) walkInside(n int32, s *scope) {
	for c := n + 1; c < x.nodes[n].after; c = x.nodes[c].after {
		if x.nodes[c].after > c+1 || x.kind(c).named {
			s = x.walk(c, s)
		}
	}
}

// walk returns the scope of what follows n.
func (x *extractor) walk(n int32, s *scope) *scope {
	x.notes[n].scope = s
	inner := s
	switch r := x.rule(n); r.Is {
	case isFunction, isConstructor:
		inner = x.function(n, r, s)
	case isClass, isStruct, isInterface, isEnum, isType, isExtension:
		inner = x.namedType(n, r, s)
	case isNamespace:
		if inner = x.namespace(n, r, s); inner.body == 0 {
			return inner
		}
	case isVariable, isConstant, isParameter, isProperty, isEach:
		inner = x.variable(n, r, s)
	case isAssign:
		inner = x.assign(n, r, s)
	case isImport:
		x.imports(n, s)
		return s
	case isExport:
		x.alias(n, r.As, s, x.lazily(x.first(n, r.Value)))
	case isMixin:
		x.inherit(s.self, x.all(n, r.Bases))
	case isReturn:
		if s.function != nil {
			s.function.returns = append(s.function.returns, x.first(n, r.Value))
		}
	case isBlock:
		if n != s.body {
			inner = s.nested()
		}
	case isIgnored:
		return s
	case isLambda:
		inner = x.lambda(n, r, s)
	case isPair:
		x.pair(n, r, s)
	case isModule:
		x.use(Imports, 0, n)
	case isCall:
		x.notes[x.first(n, r.Name)].inert = true
		x.use(Calls, s.owner, n)
	case isMember:
		x.notes[x.first(n, r.Name)].inert = true
		x.use(References, s.owner, n)
	case isPath:
		if parts, _ := x.parts(n); len(parts) > 1 {
			for _, part := range parts[1:] {
				x.notes[part].inert = true
			}
			if x.rule(x.nodes[n].parent).Is != isPath {
				x.use(References, s.owner, n)
			}
		}
	case isName, isOwn:
		if r.Calls {
			x.use(Calls, s.owner, n)
		} else {
			x.use(References, s.owner, n)
		}
		return s
	}
	x.walkInside(n, inner)
	return s
}

func (x *extractor) use(relation Relation, from, n int32) {
	if !x.notes[n].inert {
		x.uses = append(x.uses, pendingUse{relation, from, n})
	}
}

// settleUses keeps the first of each use that a linker could follow.
func (x *extractor) settleUses() {
	type key struct{ from, of, args int32 }
	const mere = -1 // the args of any mention, by which a call hides the mention inside it
	seen := make(map[key]bool, len(x.uses)/2)
	for _, u := range x.uses {
		use := Use{Relation: u.relation, From: u.from, Line: x.nodes[u.node].line}
		switch r := x.rule(u.node); {
		case r.Is == isCall && u.relation == Calls:
			use.Of, use.Args, use.Line = x.callee(u.node, r), int32(len(x.all(u.node, r.Args))), x.calledAt(u.node, r)
		case r.Is == isName:
			if b := x.notes[u.node].scope.find(x.text(u.node), x.nodes[u.node].start); b != nil && !b.declared && u.relation <= References {
				continue // a local variable: whatever it holds was used where it was set
			}
			use.Of = x.name(u.node)
		case r.Is == isPath:
			use.Of = x.path(u.node)
		default:
			use.Of = x.expr(u.node)
		}
		switch e := x.file.Exprs[use.Of]; {
		case e.Op < Name || e.Op > Member && u.relation != Extends, e.Op == Member && e.X == 0 && u.relation != Calls:
			continue
		case u.relation == References && seen[key{u.from, use.Of, mere}], u.relation == Calls && seen[key{u.from, use.Of, use.Args}]:
			continue
		case u.relation == Calls:
			seen[key{u.from, use.Of, use.Args}] = true
		}
		seen[key{u.from, use.Of, mere}] = true
		x.file.Uses = append(x.file.Uses, use)
	}
}

// calledAt returns the line of the name that is called, which ends a chain of calls.
func (x *extractor) calledAt(n int32, r *rule) int32 {
	if name := x.first(n, r.Name); name != 0 {
		return x.nodes[name].line
	}
	if of := x.first(n, r.Of); of != 0 {
		return x.nodes[x.nodes[of].after-1].line
	}
	return x.nodes[n].line
}
