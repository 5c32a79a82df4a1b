package rawjson

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Writer appends JSON to Bytes, placing the commas. Each method takes the name
// of a member, which must need no escaping, or "" for an item of an array or a
// value at the top.
type Writer struct {
	Bytes []byte

	// Borrow leaves long strings where they are, for [Writer.Pieces] to put in
	// their places, and so Bytes holds only what goes between them.
	Borrow bool
	loans  []loan
}

type loan struct {
	at   int // in Bytes
	text string
}

// Pieces returns everything written, in order.
func (w *Writer) Pieces() []string {
	own, from := string(w.Bytes), 0
	pieces := make([]string, 0, 2*len(w.loans)+1)
	for _, l := range w.loans {
		pieces, from = append(pieces, own[from:l.at], l.text), l.at
	}
	return append(pieces, own[from:])
}

// Len returns the length of everything written.
func (w *Writer) Len() int {
	length := len(w.Bytes)
	for _, l := range w.loans {
		length += len(l.text)
	}
	return length
}

func (w *Writer) member(name string) {
	if n := len(w.Bytes); n > 0 {
		// A space or newline ends whatever frames the JSON: no value ends in one.
		if c := w.Bytes[n-1]; c != '{' && c != '[' && c != ':' && c != ' ' && c != '\n' {
			w.Bytes = append(w.Bytes, ',')
		}
	}
	if name != "" {
		w.Bytes = append(append(append(w.Bytes, '"'), name...), '"', ':')
	}
}

// Append adds s as it is.
func (w *Writer) Append(s string) *Writer {
	const long = 128
	if w.Borrow && len(s) > long {
		last := len(s) - 1 // stays in Bytes, where it decides the next comma
		w.loans, s = append(w.loans, loan{len(w.Bytes), s[:last]}), s[last:]
	}
	w.Bytes = append(w.Bytes, s...)
	return w
}

// Object opens an object, which [Writer.End] closes.
func (w *Writer) Object(name string) *Writer { return w.Value(name, "{") }

// End closes an object.
func (w *Writer) End() *Writer { return w.Append("}") }

// Array opens an array, which [Writer.EndArray] closes.
func (w *Writer) Array(name string) *Writer { return w.Value(name, "[") }

// EndArray closes an array.
func (w *Writer) EndArray() *Writer { return w.Append("]") }

// Value writes v, unless it is absent.
func (w *Writer) Value(name string, v Value) *Writer {
	if v == "" {
		return w
	}
	w.member(name)
	return w.Append(string(v))
}

// Text writes one string, made of the given pieces.
func (w *Writer) Text(name string, pieces ...Text) *Writer {
	w.Value(name, `"`)
	for _, piece := range pieces {
		w.Append(string(piece))
	}
	return w.Append(`"`)
}

// OptionalText writes a string, unless it is empty.
func (w *Writer) OptionalText(name string, t Text) *Writer {
	if t == "" {
		return w
	}
	return w.Text(name, t)
}

// Plain escapes and writes a string. Invalid UTF-8 becomes U+FFFD.
func (w *Writer) Plain(name, s string) *Writer {
	w.member(name)
	w.Bytes, _ = jsontext.AppendQuote(w.Bytes, s) // the only error is the one above
	return w
}

// OptionalPlain escapes and writes a string, unless it is empty.
func (w *Writer) OptionalPlain(name, s string) *Writer {
	if s == "" {
		return w
	}
	return w.Plain(name, s)
}

// Int writes a whole number.
func (w *Writer) Int(name string, n int) *Writer {
	w.member(name)
	w.Bytes = strconv.AppendInt(w.Bytes, int64(n), 10)
	return w
}

// OptionalInt writes a whole number, unless it is zero.
func (w *Writer) OptionalInt(name string, n int) *Writer {
	if n == 0 {
		return w
	}
	return w.Int(name, n)
}

// Bool writes a boolean.
func (w *Writer) Bool(name string, b bool) *Writer {
	return w.Value(name, Value(strconv.FormatBool(b)))
}

// Null writes null.
func (w *Writer) Null(name string) *Writer { return w.Value(name, "null") }

// Texts writes an array of strings, unless it is empty.
func (w *Writer) Texts(name string, list []Text) *Writer {
	if len(list) == 0 {
		return w
	}
	w.Array(name)
	for _, t := range list {
		w.Text("", t)
	}
	return w.EndArray()
}

// Field writes one member. If it has no value, the next value written is its own.
func (w *Writer) Field(f Field) *Writer {
	return w.Text("", f.Name).Append(":").Append(string(f.Value))
}

// Fields writes those of fields that belong to the nested object in.
func (w *Writer) Fields(fields []Field, in string) *Writer {
	for _, f := range fields {
		if f.In == in {
			w.Field(f)
		}
	}
	return w
}
