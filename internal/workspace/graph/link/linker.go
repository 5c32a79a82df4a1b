package link

import (
	"slices"

	"outrigger/internal/base/syntax"
)

// A linker links one file that is not Go. It shares no conclusions with another, so
// that its questions are all its own, and its answers the same in any order of files.
type linker struct {
	*Project
	self     *Unit
	asked    map[Key]bool
	known    map[question][]value
	depth    int
	imported []*Unit
	methods  map[string][]value // of those files and its own, once a guess needs them
}

// A question is something that is worked out once.
type question struct {
	kind uint8
	at   int32
	unit *Unit
	name string
}

const (
	ofValue uint8 = iota
	ofType
	ofExport
	ofMember
	ofHolders
)

func newLinker(p *Project, u *Unit) *linker {
	return &linker{Project: p, self: u, asked: map[Key]bool{}, known: make(map[question][]value, len(u.Exprs))}
}

const deepest = 300

// descend counts steps towards the deepest, until its result is called.
func (l *linker) descend(steps int) func() {
	l.depth += steps
	return func() { l.depth -= steps }
}

// once answers a question. One that leads back to itself, or too deep, has no answer.
func (l *linker) once(q question, answer func() []value) []value {
	values, ok := l.known[q]
	if !ok && l.depth < deepest {
		l.known[q] = nil
		l.depth++
		values = answer()
		l.depth--
		l.known[q] = values
	}
	return values
}

// providers returns the files that answer a key.
func (l *linker) providers(key Key) []string {
	l.asked[key] = true
	return l.Providers[key]
}

// look notes that the result depends on what a file declares by a name.
func (l *linker) look(u *Unit, name string) {
	if u != l.self {
		l.asked[Key(u.IDs[0]).with(name)] = true
	}
}

func (l *linker) link() Result {
	u := l.self
	var out edges
	for _, use := range u.Uses {
		if use.Relation != syntax.Imports {
			continue
		}
		values := l.eval(u, use.Of, ofValue)
		if i := slices.IndexFunc(values, func(v value) bool { return v.unit != nil && v.unit != u }); i >= 0 {
			out.add(Edge{From: u.IDs[0], To: values[i].unit.IDs[0], Relation: syntax.Imports, Line: use.Line})
			if !slices.Contains(l.imported, values[i].unit) {
				l.imported = append(l.imported, values[i].unit)
			}
		}
	}
	for _, use := range u.Uses {
		if use.Relation != syntax.Imports {
			l.follow(use, &out)
		}
	}
	for i, d := range u.Decls {
		if d.Kind.Listed() && u.Decls[d.Parent].Kind == syntax.Extension {
			if owner := l.subject(u, d.Parent); owner.decl().Kind.IsType() {
				out.add(Edge{From: u.IDs[i], To: owner.unit.IDs[owner.at], Relation: syntax.Belongs, Line: d.Line})
			}
		}
	}
	return Result{Edges: out.list, Needs: needsOf(l.asked)}
}

// subject returns a declaration or, if it extends one of the project's types, that type.
func (l *linker) subject(u *Unit, decl int32) value {
	if u.Decls[decl].Kind == syntax.Extension {
		for _, v := range l.settle(prefer(l.eval(u, u.Decls[decl].Value, ofType), isType)) {
			if v.form == declared && v.decl().Kind.IsType() {
				return v
			}
		}
	}
	return value{form: declared, unit: u, at: decl}
}

func (l *linker) follow(use syntax.Use, out *edges) {
	from := l.subject(l.self, use.From)
	for !from.decl().Kind.Listed() {
		from.at = from.decl().Parent
	}
	targets := l.targets(use)
	for _, to := range targets {
		if to.form != declared || !to.decl().Kind.Listed() {
			continue
		}
		relation, kind := use.Relation, to.decl().Kind
		switch {
		case relation == syntax.Calls && (kind >= syntax.Field || to.decl().Flags&syntax.Getter != 0):
			relation = syntax.References // what it holds is called, and that is not known
		case relation == syntax.Extends && (!kind.IsType() || !from.decl().Kind.IsType()):
			relation = syntax.References
		case relation == syntax.Extends && kind == syntax.Interface && from.decl().Kind != syntax.Interface:
			relation = syntax.Implements
		}
		out.add(Edge{
			From: from.unit.IDs[from.at], To: to.unit.IDs[to.at], Relation: relation, Line: use.Line,
			Guessed: to.guessed || len(targets) > 1 && use.Relation == syntax.Calls,
		})
	}
}

func (l *linker) targets(use syntax.Use) []value {
	u, e := l.self, l.self.Exprs[use.Of]
	switch use.Relation {
	case syntax.Extends:
		return overload(l.settle(prefer(l.eval(u, use.Of, ofType), isType)), 0)
	case syntax.References:
		values := l.eval(u, use.Of, ofValue)
		return slices.CompactFunc(slices.Clone(values), twins)
	}
	if e.Op == syntax.Super {
		bases := l.bases(l.subject(u, e.X))
		return bases[:min(1, len(bases))]
	}
	targets := each(overload(l.eval(u, use.Of, ofValue), use.Args), func(v value) []value {
		if v.form == declared && (v.decl().Kind >= syntax.Field || v.decl().Kind == syntax.Type) { // it may be another name of something
			if held := overload(l.settle([]value{v}), use.Args); len(held) == 1 && held[0].form == declared && (held[0].decl().Kind.Callable() || held[0].decl().Kind.IsType()) {
				return held
			}
		}
		return []value{v}
	})
	if len(targets) == 0 && e.Op == syntax.Member && len(l.settle(l.eval(u, e.X, ofValue))) == 0 {
		// A method that calls its own name on something else is passing the call on.
		return slices.DeleteFunc(slices.Clone(l.guess(e.Name)), func(v value) bool { return v.unit == u && v.at == use.From })
	}
	return targets
}

// guess returns the method that a call on an unknown receiver probably means: the
// only one of that name in this file and those that it imports.
func (l *linker) guess(name string) []value {
	if l.self.table.Common[name] {
		return nil
	}
	if l.methods == nil {
		l.methods = map[string][]value{}
		for _, u := range append(l.imported, l.self) {
			for i := range u.Decls {
				if d := &u.Decls[i]; d.Kind == syntax.Method {
					l.methods[d.Name] = append(l.methods[d.Name], value{form: declared, unit: u, at: int32(i), guessed: true})
				}
			}
		}
	}
	if l.asked[l.self.ask(askMethod).with(name)] = true; len(l.methods[name]) != 1 {
		return nil
	}
	return l.methods[name]
}
