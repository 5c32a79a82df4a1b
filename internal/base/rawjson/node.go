package rawjson

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Node is one value of a [Document]. The zero Node is absent; so is null, to
// every method that reads. Reading a value as another type gives the zero value
// and sets [Document.Mismatch], so that a decoder checks once, at its end.
type Node struct {
	doc *Document
	i   uint32
}

func (n Node) kind() jsontext.Kind {
	if n.doc == nil {
		return 'n'
	}
	return n.doc.nodes[n.i].kind
}

// Exists reports whether n is neither absent nor null.
func (n Node) Exists() bool { return n.kind() != 'n' }

// IsString reports whether n is a string.
func (n Node) IsString() bool { return n.kind() == '"' }

// IsObject reports whether n is an object.
func (n Node) IsObject() bool { return n.kind() == '{' }

// IsArray reports whether n is an array.
func (n Node) IsArray() bool { return n.kind() == '[' }

func (n Node) is(kind jsontext.Kind, name string) bool {
	k := n.kind()
	if k != kind && k != 'n' {
		n.Reject("must be " + name)
	}
	return k == kind
}

func (n Node) source() string {
	at := &n.doc.nodes[n.i]
	return n.doc.src[at.start:at.end]
}

// Span returns where n stands in the source, and false if it is absent. Null is not.
func (n Node) Span() (start, end int, ok bool) {
	if n.doc == nil {
		return 0, 0, false
	}
	return int(n.doc.nodes[n.i].start), int(n.doc.nodes[n.i].end), true
}

// Name returns where the name of the member n starts.
func (n Node) Name() (start int) { return int(n.doc.nodes[n.i-1].start) }

// Value returns n as it was written.
func (n Node) Value() Value {
	if !n.Exists() {
		return ""
	}
	return Value(n.source())
}

// Text returns a string, still escaped.
func (n Node) Text() Text {
	if !n.is('"', "a string") {
		return ""
	}
	s := n.source()
	return Text(s[1 : len(s)-1])
}

// Plain returns a string, unescaped.
func (n Node) Plain() string { return n.Text().Plain() }

// Float returns a number.
func (n Node) Float() float64 {
	if !n.is('0', "a number") {
		return 0
	}
	f, _ := strconv.ParseFloat(n.source(), 64) // out of range gives an infinity
	return max(min(f, math.MaxFloat64), -math.MaxFloat64)
}

// Count returns a number that cannot be negative, without its fraction.
func (n Node) Count() int {
	f := n.Float()
	if f < 0 {
		n.Reject("must not be negative")
		return 0
	}
	return int(min(f, math.MaxInt32))
}

// Number returns a number as it was written.
func (n Node) Number() Value {
	if !n.is('0', "a number") {
		return ""
	}
	return n.Value()
}

// Bool returns a boolean.
func (n Node) Bool() bool { return n.Flag() == "true" }

// Flag returns a boolean as it was written, so that absent differs from false.
func (n Node) Flag() Value {
	if n.kind() != 't' && !n.is('f', "true or false") {
		return ""
	}
	return n.Value()
}

// Object returns an object as it was written.
func (n Node) Object() Value {
	if !n.is('{', "an object") {
		return ""
	}
	return n.Value()
}

// Get returns the last member of an object with that name, and leaves the name
// out of [Node.Rest].
func (n Node) Get(name string) Node { return n.member(name, true) }

// Peek is [Node.Get], except that the member stays in [Node.Rest].
func (n Node) Peek(name string) Node { return n.member(name, false) }

func (n Node) member(name string, take bool) (found Node) {
	if !n.is('{', "an object") {
		return found
	}
	nodes := n.doc.nodes
	for i := n.i + 1; i < nodes[n.i].next; i = nodes[i+1].next {
		key := &nodes[i]
		written := n.doc.src[key.start+1 : key.end-1]
		if written == name || key.escaped && Text(written).Plain() == name {
			key.read = key.read || take
			found = Node{n.doc, i + 1}
		}
	}
	return found
}

// Rest appends the members that Get has not asked for, except null ones, as
// fields of the nested object in.
func (n Node) Rest(fields []Field, in string) []Field {
	for name, value := range n.Members() {
		if !n.doc.nodes[value.i-1].read && value.Exists() {
			fields = append(fields, Field{In: in, Name: name, Value: value.Value()})
		}
	}
	return fields
}

// Members iterates over an object. Anything else has none.
func (n Node) Members() iter.Seq2[Text, Node] {
	return func(yield func(Text, Node) bool) {
		if !n.IsObject() {
			return
		}
		nodes := n.doc.nodes
		for i := n.i + 1; i < nodes[n.i].next; i = nodes[i+1].next {
			if !yield(Node{n.doc, i}.Text(), Node{n.doc, i + 1}) {
				return
			}
		}
	}
}

// Items iterates over an array.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.is('[', "an array") {
			return
		}
		nodes := n.doc.nodes
		for i := n.i + 1; i < nodes[n.i].next; i = nodes[i].next {
			if !yield(Node{n.doc, i}) {
				return
			}
		}
	}
}

// First returns the first item of an array.
func (n Node) First() Node {
	for item := range n.Items() {
		return item
	}
	return Node{}
}

// Len returns the length of an array, and zero for anything else.
func (n Node) Len() (length int) {
	if n.IsArray() {
		for range n.Items() {
			length++
		}
	}
	return length
}

// Need is [Node.Get] for a member that must be there.
func (n Node) Need(name string) Node {
	member := n.Get(name)
	if !member.Exists() {
		n.Reject(`needs "` + name + `"`)
	}
	return member
}

// Reject complains that n "must be a string", say. The first complaint is kept,
// with the path to n.
func (n Node) Reject(complaint string) {
	if n.doc != nil && n.doc.mismatch == nil {
		n.doc.mismatch = fmt.Errorf("%s %s", n.path(), complaint)
	}
}

func (n Node) path() string {
	if n.i == 0 {
		return "the body"
	}
	holds := func(child Node) bool { return n.i < n.doc.nodes[child.i].next }
	var path strings.Builder
	for at := n.doc.Root(); at != n; {
		if at.IsObject() {
			for name, child := range at.Members() {
				if holds(child) {
					fmt.Fprintf(&path, ".%.64s", name)
					at = child
					break
				}
			}
			continue
		}
		index := 0
		for child := range at.Items() {
			if holds(child) {
				fmt.Fprintf(&path, "[%d]", index)
				at = child
				break
			}
			index++
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
