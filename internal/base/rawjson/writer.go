package rawjson

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Writer appends JSON to Bytes, placing the commas. Each method takes the name
// of a member, which must need no escaping, or "" for an item of an array or a
// value at the top.
type Writer struct{ Bytes []byte }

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
