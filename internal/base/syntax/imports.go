package syntax

import "cmp"

func (x *extractor) imports(n int32, s *scope) {
	var root ExprID
	if x.table.Absolute {
		root = x.intern(Expr{Op: Module})
	}
	x.importItem(n, s, root, "")
}

// importItem reads an import, or an item of one. What lies before it has named the
// module prefix, whose last word is called.
func (x *extractor) importItem(n int32, s *scope, prefix ExprID, called string) {
	r := x.rule(n)
	path := []int32{n}
	if r.Is == isImport {
		path = x.all(n, r.Of)
	} else {
		r = &noRule
	}
	if from := x.first(n, r.From); from != 0 {
		prefix = x.intern(Expr{Op: Module, Name: x.word(from)})
		x.imported(n, prefix)
	}
	if r.Member != "" {
		prefix = x.member(prefix, r.Member)
	}
	var bound ExprID
	for _, p := range path {
		parts, _ := x.parts(p)
		for _, part := range parts {
			word := x.word(part)
			switch {
			case prefix == 0:
				prefix = x.intern(Expr{Op: Name, Name: word, X: s.holder})
			case x.table.Self[word]: // the module itself, in a list of its members
				continue
			default:
				prefix = x.member(prefix, word)
			}
			if !r.First || bound == 0 {
				bound, called = prefix, word
			}
		}
	}
	if r.Items != nil {
		for _, item := range x.all(n, r.Items) {
			x.importItem(item, s, prefix, called)
		}
		return
	}
	if x.imported(n, prefix); r.First {
		prefix = bound
	}
	if name := cmp.Or(r.As, x.word(x.first(n, r.Name)), called); name != "" {
		x.alias(n, name, s, func() ExprID { return prefix })
	}
}

func (x *extractor) imported(n int32, e ExprID) {
	if uses := x.file.Uses; e != 0 && (len(uses) == 0 || uses[len(uses)-1].Of != e) {
		x.file.Uses = append(x.file.Uses, Use{Relation: Imports, Of: e, Line: x.nodes[n].line})
	}
}

// alias gives a name to something that is declared elsewhere.
func (x *extractor) alias(n int32, name string, s *scope, value lazy) {
	if s.local && name != "*" {
		s.bind(name, &binding{from: x.nodes[n].start, value: value, declared: true})
		return
	}
	x.mayHold(x.declare(n, 0, 0, Alias, &scope{holder: s.holder, owner: s.holder}, &rule{As: name}), value)
}
