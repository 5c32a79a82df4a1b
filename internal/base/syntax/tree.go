package syntax

import (
	"iter"
	"strconv"
	"strings"
)

// A grammar parses one language.
type grammar struct {
	kinds  []nodeKind
	fields []string
	parse  func(source []byte) (*tree, error)
}

type nodeKind struct {
	name    string
	named   bool // it is not a keyword or punctuation
	comment bool
	rules   []*rule
}

// A tree is a syntax tree in one array, each node before its descendants. Node 0
// stands for none, and node 1 is the root.
type tree struct {
	*grammar
	source string
	nodes  []node
	broken bool
}

type node struct {
	kind, field uint16
	start, end  int32 // bytes
	line        int32
	after       int32 // the first node that is no descendant
	parent      int32
}

func newTree(g *grammar, source string, nodes []node, broken bool) *tree {
	for i := range nodes {
		if int(nodes[i].kind) >= len(g.kinds) { // an error, which is then of no kind
			nodes[i].kind = 0
		}
	}
	return &tree{g, source, nodes, broken}
}

func (t *tree) text(n int32) string    { return t.source[t.nodes[n].start:t.nodes[n].end] }
func (t *tree) kind(n int32) *nodeKind { return &t.kinds[t.nodes[n].kind] }

func (t *tree) lastLine(n int32) int32 {
	last := max(n, t.nodes[n].after-1) // counting from the last token keeps nesting from costing more
	rest := t.source[min(t.nodes[last].start, t.nodes[n].end):t.nodes[n].end]
	return t.nodes[last].line + int32(strings.Count(strings.TrimRight(rest, " \t\r\n"), "\n"))
}

func (t *tree) children(n int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for c := n + 1; c < t.nodes[n].after && yield(c); {
			c = t.nodes[c].after
		}
	}
}

// A selector finds nodes from a node. It is written as paths with spaces between
// them, and a path as steps with slashes between them:
//
//	body     the children in that field
//	:block   the children of that kind
//	*        the named children; 0 is the first of them and $ the last
//	.  ..    the node itself, and its parent
//	<  >     its siblings before and after, named or not
//	=block   the node itself, if it is of that kind
//	'super   the node itself, if that is its text
type selector [][]step

type step struct {
	sign byte // 'f' for a field, '#' for a number, or else as written
	word string
	nth  int
}

// UnmarshalText reads a selector in a language's table.
func (s *selector) UnmarshalText(text []byte) error {
	for path := range strings.FieldsSeq(string(text)) {
		var steps []step
		for word := range strings.SplitSeq(path, "/") {
			if nth, err := strconv.Atoi(word); err == nil {
				steps = append(steps, step{sign: '#', nth: nth})
			} else if strings.ContainsAny(word[:1], ":*$.='<>") {
				steps = append(steps, step{sign: word[0], word: word[1:]})
			} else {
				steps = append(steps, step{sign: 'f', word: word})
			}
		}
		*s = append(*s, steps)
	}
	return nil
}

// first returns the first node that s finds, or 0.
func (t *tree) first(n int32, s selector) (found int32) {
	for _, path := range s {
		if !t.follow(n, path, func(m int32) bool { found = m; return false }) {
			break
		}
	}
	return found
}

func (t *tree) all(n int32, s selector) (found []int32) {
	for _, path := range s {
		t.follow(n, path, func(m int32) bool { found = append(found, m); return true })
	}
	return found
}

func (t *tree) follow(n int32, path []step, yield func(int32) bool) bool {
	if n == 0 || len(path) == 0 {
		return n == 0 || yield(n)
	}
	s, rest := &path[0], path[1:]
	switch s.sign {
	case '.':
		if s.word == "." {
			n = t.nodes[n].parent
		}
		return t.follow(n, rest, yield)
	case '<':
		return t.follow(t.previous(n), rest, yield)
	case '>':
		next := t.nodes[n].after
		return next >= t.nodes[t.nodes[n].parent].after || t.follow(next, rest, yield)
	case '=':
		return t.kind(n).name != s.word || t.follow(n, rest, yield)
	case '\'':
		return t.text(n) != s.word || t.follow(n, rest, yield)
	}
	var last int32
	nth := 0
	for c := n + 1; c < t.nodes[n].after; c = t.nodes[c].after {
		kind, fits := t.kind(c), false
		switch {
		case s.sign == 'f':
			fits = t.fields[t.nodes[c].field] == s.word
		case s.sign == ':':
			fits = kind.name == s.word
		case kind.named && !kind.comment:
			if s.sign == '#' && nth == s.nth {
				return t.follow(c, rest, yield)
			}
			fits, last = s.sign == '*', c
			nth++
		}
		if fits && !t.follow(c, rest, yield) {
			return false
		}
	}
	return s.sign != '$' || t.follow(last, rest, yield)
}

// rule returns the rule that fits a node. One that none fits has no role.
func (t *tree) rule(n int32) *rule {
	for _, r := range t.kind(n).rules {
		if r.If == nil || t.first(n, r.If) != 0 {
			return r
		}
	}
	return &noRule
}

var noRule rule

// previous returns the sibling before n, or 0.
func (t *tree) previous(n int32) int32 {
	parent := t.nodes[n].parent
	for n--; n > parent && t.nodes[n].parent != parent; {
		n = t.nodes[n].parent
	}
	if n <= parent {
		return 0
	}
	return n
}

// unwrap looks through parentheses and the like.
func (t *tree) unwrap(n int32) int32 {
	for r := t.rule(n); r.Is == isSame; r = t.rule(n) {
		inner := t.first(n, r.Of)
		if inner <= n {
			break
		}
		n = inner
	}
	return n
}
