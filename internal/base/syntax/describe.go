package syntax

import (
	"slices"
	"strings"
)

// outermost returns the statement that holds a declaration and nothing else of note.
func (x *extractor) outermost(n int32) int32 {
	for x.table.Around[x.kind(x.nodes[n].parent).name] {
		n = x.nodes[n].parent
	}
	return n
}

// describe fills in the lines, the signature and the comment.
func (x *extractor) describe(d *Decl, n, name, rest int32) {
	first, commentEnd := x.lead(x.outermost(n))
	d.Start, d.End = min(d.Line, x.nodes[first].line), max(d.Line, x.lastLine(n))
	d.Signature = signature(strings.ToValidUTF8(x.head(n, name, rest), ""))
	if doc := x.first(n, x.table.Doc); doc != 0 {
		d.Doc = summary(x.text(doc))
	} else if x.kind(first).comment {
		d.Doc = summary(x.source[x.nodes[first].start:commentEnd])
	}
	at := x.nodes[name].start
	marks := x.source[min(at, max(x.nodes[first].start, at-longestSignature)):at]
	if slices.ContainsFunc(x.table.TestMarks, func(mark string) bool { return strings.Contains(marks, mark) }) {
		d.Flags |= Test
	}
}

// lead returns the first of the comments and marks that stand right above a statement,
// or else the statement, and the byte at which the leading comments end.
func (x *extractor) lead(statement int32) (first, commentEnd int32) {
	const mostLines = 200
	first, commentEnd = statement, x.nodes[statement].start
	for p := x.previous(first); p != 0 && x.nodes[statement].line-x.nodes[p].line < mostLines; p = x.previous(p) {
		mark := x.table.Marks[x.kind(p).name]
		if !mark && !x.kind(p).comment || x.lastLine(p)+1 < x.nodes[first].line {
			break
		}
		if before := x.previous(p); !mark && before != 0 && x.lastLine(before) == x.nodes[p].line { // it trails other code
			break
		}
		if first = p; mark {
			commentEnd = x.nodes[p].start
		}
	}
	return first, commentEnd
}

// head returns a declaration's text from the line of its name up to the node rest. It
// holds no variable's value, which may be a secret.
func (x *extractor) head(n, name, rest int32) string {
	at, outer := x.nodes[name].start, x.outermost(n)
	if rest != 0 && rest < name { // one of several names, after another's value
		return x.text(name)
	}
	begin := x.nodes[outer].start
	if outer != n && x.nodes[x.previous(x.previous(n))].kind == x.nodes[n].kind { // likewise
		begin = x.nodes[n].start
	}
	begin = min(at, max(begin, at-longestSignature))
	begin += int32(1 + strings.LastIndexByte(x.source[begin:at], '\n'))
	end := x.nodes[n].end
	if rest != 0 {
		end = x.nodes[rest].start
		for p := x.previous(rest); p != 0 && x.kind(p).comment; p = x.previous(p) {
			end = x.nodes[p].start
		}
	}
	return x.source[begin:max(begin, min(end, begin+8*longestSignature))]
}
