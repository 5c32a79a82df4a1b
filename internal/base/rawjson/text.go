// Package rawjson reads and writes JSON without unescaping its strings.
//
// An agent's request is mostly large strings that a gateway only moves from one
// envelope to another. Keeping each as a still-escaped slice of the input makes
// translation one validating pass and one copy. The syntax is checked by
// jsontext; this package adds only the slicing.
package rawjson

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Text is the inside of a JSON string: escaped, without the quotes. Two Texts
// concatenate to a Text. One that came from a [Node] shares the input's memory.
type Text string

// Value is one complete JSON value. The zero Value means absent.
type Value string

// A Field is one member of an object.
type Field struct {
	In    string // which nested object it belongs to, by a name of the caller's choosing
	Name  Text
	Value Value
}

// Quote escapes s. Invalid UTF-8 becomes U+FFFD.
func Quote(s string) Text {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+len(s)/8+2), s) // the only error is the one above
	return Text(quoted[1 : len(quoted)-1])
}

// Plain unescapes t into a string that shares no memory with it. A lone
// surrogate, which JavaScript clients send when they cut text, becomes U+FFFD.
func (t Text) Plain() string {
	if strings.IndexByte(string(t), '\\') < 0 {
		return strings.Clone(string(t))
	}
	plain, _ := jsontext.AppendUnquote(make([]byte, 0, len(t)), `"`+t+`"`) // the only error is the one above
	return string(plain)
}

// Value returns t as a JSON string.
func (t Text) Value() Value { return Value(`"` + t + `"`) }

// IsObject reports whether v is one well-formed JSON object.
func (v Value) IsObject() bool {
	doc, err := Parse(string(v))
	if err != nil {
		return false
	}
	defer doc.Release()
	return doc.Root().IsObject()
}

// MapStrings returns v with f applied to each of its strings, names included.
func (v Value) MapStrings(f func(Text) Text) Value {
	doc, err := Parse(string(v))
	if err != nil {
		return v
	}
	defer doc.Release()
	var out strings.Builder
	copied := 0
	for _, n := range doc.nodes {
		if n.kind == '"' {
			out.WriteString(string(v[copied : n.start+1]))
			out.WriteString(string(f(Text(v[n.start+1 : n.end-1]))))
			copied = int(n.end - 1)
		}
	}
	out.WriteString(string(v[copied:]))
	return Value(out.String())
}

// Has reports whether fields holds a top-level field of that name.
func Has(fields []Field, name Text) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.In == "" && f.Name == name })
}

// Within reports whether any of fields belongs to the nested object in.
func Within(fields []Field, in string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.In == in })
}
