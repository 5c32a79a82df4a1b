package config

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Settings returns what the document says, over the defaults. Its error lists
// each [Mistake] in the order of the file.
func (d *Document) Settings() (*Settings, error) {
	frozen := *d // later edits must not move this value's lines
	s := Default()
	s.source = &frozen
	r := reader{Document: d}
	r.decode(nil, d.tree, reflect.ValueOf(s).Elem())
	if len(r.mistakes) == 0 { // a value of the wrong type would be blamed twice
		r.check(s)
	}
	if err := Join(r.mistakes); err != nil {
		return nil, err
	}
	s.Features.obeyMaster()
	return s, nil
}

// A reader turns a TOML tree into settings. Unlike the library's decoder it goes
// on after a mistake, and explains each in the file's terms instead of Go's.
type reader struct {
	*Document
	mistakes []*Mistake
	unknown  []*Mistake // those of them that are unknown keys
}

func (r *reader) fail(path []string, format string, args ...any) {
	r.mistakes = append(r.mistakes, r.mistake(path, fmt.Sprintf(format, args...)))
}

func (r *reader) decode(path []string, value any, into reflect.Value) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if !r.assign(path, value, into) {
		r.fail(path, "must be %s", describe(into.Type()))
	}
}

// assign reports whether value has the right type for into.
func (r *reader) assign(path []string, value any, into reflect.Value) bool {
	kind := into.Kind()
	if parser, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		text, ok := value.(string)
		if ok {
			if err := parser.UnmarshalText([]byte(text)); err != nil {
				r.fail(path, "%v", err)
			}
		}
		return ok
	}
	switch value := value.(type) {
	case string:
		return set(into, strings.TrimSpace(value))
	case bool:
		return set(into, value)
	case int64:
		r.checkNumber(path, float64(value))
		return set(into, int(value)) || set(into, float64(value))
	case float64:
		r.checkNumber(path, value)
		return set(into, value) || value == math.Trunc(value) && set(into, int(value))
	case []any:
		if kind == reflect.Slice {
			into.Set(reflect.MakeSlice(into.Type(), len(value), len(value)))
			for i, element := range value {
				r.decode(under(path, position(i)), element, into.Index(i))
			}
			return true
		}
	case map[string]any:
		if kind == reflect.Map || kind == reflect.Struct {
			r.table(path, value, into)
			return true
		}
	}
	return false
}

// set stores value if it is of into's kind.
func set(into reflect.Value, value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() == into.Kind() {
		into.Set(v.Convert(into.Type()))
	}
	return v.Kind() == into.Kind()
}

// checkNumber holds for every setting: each is a count, a size or an amount.
func (r *reader) checkNumber(path []string, n float64) {
	if math.IsNaN(n) || n < 0 || n > 1e15 {
		r.fail(path, "must be zero or more, and finite")
	}
}

func (r *reader) table(path []string, table map[string]any, into reflect.Value) {
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	seen := map[string]bool{}
	for key, value := range table {
		key, inner := step(into.Type(), key)
		switch at := under(path, key); {
		case inner == nil:
			r.fail(at, "%s", unknownKey(into.Type(), key))
			r.unknown = append(r.unknown, r.mistakes[len(r.mistakes)-1])
		case seen[key]:
			r.fail(at, "is written in two ways that differ only in letter case or spaces: use one spelling")
		case into.Kind() == reflect.Map:
			entry := reflect.New(inner).Elem()
			r.decode(at, value, entry)
			into.SetMapIndex(reflect.ValueOf(key), entry)
		default:
			r.decode(at, value, into.Field(slices.Index(keys(into.Type()), key)))
		}
		seen[key] = true
	}
}
