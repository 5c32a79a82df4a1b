// Package rawjson reads and writes JSON without unescaping its strings.
//
// An agent's request is mostly large strings that a gateway only moves from one
// envelope to another. Keeping each as a still-escaped slice of the input makes
// translation one validating pass and one copy. The syntax is checked by
// jsontext; this package adds only the slicing.
package rawjson

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Text is the inside of a JSON string: escaped, without the quotes. Two Texts
// concatenate to a Text. One that came from a [Reader] shares the input's memory.
type Text string

// Value is one complete JSON value. The zero Value means absent.
type Value string

// A Field is one member of an object.
type Field struct {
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
	r := NewReader(string(v))
	defer r.Release()
	isObject := r.Kind() == '{'
	r.Skip()
	return r.End() == nil && isObject
}
