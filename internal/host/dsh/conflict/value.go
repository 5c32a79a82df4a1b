package conflict

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

// mostHops bounds the names, imports and wrappers between a use and its value.
const mostHops = 16

// A value is an expression in its module. The zero value is unknown; a module
// without a node stands for all its exports.
type value struct {
	*module
	node js.INode
}

// resolve looks through constants, imports and the wrappers that return their argument.
func (r *reader) resolve(v value) value {
	hops := mostHops
	return r.resolveWithin(v, &hops)
}

func (r *reader) resolveWithin(v value, hops *int) value {
	for ; *hops > 0; *hops-- {
		switch n := v.node.(type) {
		case *js.GroupExpr:
			v.node = n.X
		case *js.Var:
			if n = declared(n); v.values[n] != nil {
				v.node = v.values[n]
			} else if n.Decl == js.NoDecl {
				v = r.linked(v.module, link{name: string(n.Data)}, map[origin]bool{})
			} else {
				return value{}
			}
		case *js.DotExpr:
			*hops--
			v, _ = r.property(r.resolveWithin(value{v.module, n.X}, hops), nameOf(n))
		case *js.CallExpr:
			if len(n.Args.List) != 1 || !slices.Contains([]string{"defineTool", "settingsNamespace", "freeze"}, nameOf(n.X)) {
				return v
			}
			v.node = n.Args.List[0].Value
		default:
			return v
		}
	}
	return value{}
}

type origin struct {
	*module
	link
}

// linked returns what a link in m stands for. Modules may export each other in a circle.
func (r *reader) linked(m *module, l link, seen map[origin]bool) value {
	if seen[origin{m, l}] || len(seen) > mostModules {
		return value{}
	}
	seen[origin{m, l}] = true
	if l.file != "" {
		return r.exported(r.follow(m, l.file), l.name, seen)
	} else if node := m.named[l.name]; node != nil {
		return value{m, node}
	} else if imported, ok := m.imports[l.name]; ok {
		return r.linked(m, imported, seen)
	}
	return value{}
}

func (r *reader) exported(m *module, name string, seen map[origin]bool) value {
	if m == nil || name == everything {
		return value{module: m}
	}
	if l, ok := m.exports[name]; ok {
		return r.linked(m, l, seen)
	}
	for _, file := range m.stars {
		if v := r.linked(m, link{file, name}, seen); v.module != nil {
			return v
		}
	}
	return value{}
}

// property returns a resolved object's property. If it may or may not have one, as
// after a spread, the value is unknown and present is true.
func (r *reader) property(object value, name string) (v value, present bool) {
	if object.module != nil && object.node == nil {
		return r.exported(object.module, name, map[origin]bool{}), true
	}
	literal, ok := object.node.(*js.ObjectExpr)
	if !ok {
		return value{}, true
	}
	for _, p := range slices.Backward(literal.List) {
		if p.Spread || p.Name != nil && p.Name.IsComputed() {
			return value{}, true
		} else if keyOf(p) == name {
			return value{object.module, p.Value}, true
		}
	}
	return value{}, false
}

func keyOf(p js.Property) string {
	if method, ok := p.Value.(*js.MethodDecl); ok {
		return string(method.Name.Literal.Data)
	} else if p.Name != nil {
		return string(p.Name.Literal.Data)
	}
	return ""
}

// text returns a literal string or number, or "" if the value is computed.
func (r *reader) text(v value) string {
	switch n := r.resolve(v).node.(type) {
	case *js.LiteralExpr:
		if n.TokenType == js.StringToken {
			return unquote(n.Data)
		} else if js.IsNumeric(n.TokenType) {
			return string(n.Data)
		}
	case *js.TemplateExpr:
		if n.Tag == nil && len(n.List) == 0 {
			return unquote(n.Tail)
		}
	}
	return ""
}

// texts returns the text of each item of an array.
func (r *reader) texts(v value) (texts []string) {
	v = r.resolve(v)
	if array, ok := v.node.(*js.ArrayExpr); ok {
		for _, item := range array.List {
			texts = append(texts, r.text(value{v.module, item.Value}))
		}
	}
	return texts
}

// field returns the text of an object's property.
func (r *reader) field(object value, name string) (text string, present bool) {
	v, present := r.property(r.resolve(object), name)
	return r.text(v), present
}

// nameOf returns the last name in a.b.c, or in (0, a.b) as compilers write it.
func nameOf(n js.INode) string {
	switch n := n.(type) {
	case *js.Var:
		return string(n.Data)
	case *js.LiteralExpr:
		return string(n.Data)
	case js.LiteralExpr:
		return string(n.Data)
	case *js.DotExpr:
		return nameOf(n.Y)
	case *js.GroupExpr:
		return nameOf(n.X)
	case *js.CommaExpr:
		return nameOf(n.List[len(n.List)-1])
	}
	return ""
}
