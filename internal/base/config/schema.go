package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// The Settings type is the schema. This file answers questions about it by path.

// maxDepth is more steps than any setting's path has.
const maxDepth = 8

// textual reports whether values of t are written as a string that they parse.
func textual(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isText(t reflect.Type) bool { return t.Kind() == reflect.String || textual(t) }

// keys lists a struct's settings, in the order of its fields.
func keys(t reflect.Type) (names []string) {
	for f := range t.Fields() {
		if f.IsExported() {
			names = append(names, f.Tag.Get("toml"))
		}
	}
	return names
}

// step returns the canonical spelling and the type of the key inside t. The type
// is nil if there is no such key. Only the names of groups and models keep their
// letter case, since clients and providers tell those apart.
func step(t reflect.Type, key string) (string, reflect.Type) {
	var inner reflect.Type
	switch {
	case t == nil || textual(t):
	case t.Kind() == reflect.Map:
		if key, inner = strings.TrimSpace(key), t.Elem(); inner == reflect.TypeFor[Provider]() {
			key = strings.ToLower(key)
		}
	case t.Kind() == reflect.Slice && strings.HasPrefix(key, "["):
		inner = t.Elem()
	case t.Kind() == reflect.Struct:
		if i := slices.Index(keys(t), strings.ToLower(strings.TrimSpace(key))); i >= 0 {
			key, inner = t.Field(i).Tag.Get("toml"), t.Field(i).Type
		}
	}
	if inner != nil && inner.Kind() == reflect.Pointer {
		inner = inner.Elem()
	}
	return key, inner
}

func canonical(path []string) []string {
	path = slices.Clone(path)
	for i, t := 0, reflect.TypeFor[Settings](); i < len(path); i++ {
		path[i], t = step(t, path[i])
	}
	return path
}

// typeAt returns the type of the setting or table at path.
func typeAt(path []string) (reflect.Type, error) {
	t := reflect.TypeFor[Settings]()
	for i, key := range path {
		_, inner := step(t, key)
		if inner == nil || t.Kind() == reflect.Slice {
			return nil, fmt.Errorf("%s: %s", written(path[:i+1]), unknownKey(t, key))
		}
		t = inner
	}
	return t, nil
}

func unknownKey(t reflect.Type, key string) string {
	if t.Kind() != reflect.Struct || textual(t) {
		return "unknown setting: what comes before it is a value, not a table"
	}
	if t == reflect.TypeFor[Provider]() && slices.Contains([]string{"key", "api_key", "apikey", "token"}, strings.ToLower(key)) {
		return "keys do not belong in this file: store it with `outrigger provider add NAME`, or use key_env or key_command"
	}
	if meant := Suggest(key, keys(t)); meant != "" {
		return fmt.Sprintf("unknown setting: did you mean %s?", meant)
	}
	return "unknown setting: the ones here are " + strings.Join(keys(t), ", ")
}

// ParseKey splits a dotted key as TOML does. For one that is well formed but no
// setting, it returns the path as well as an error.
func ParseKey(dotted string) ([]string, error) {
	var d Document
	if err := d.reset(dotted + " = 0"); err != nil || len(d.statements) != 1 || d.statements[0].from != len(d.text)-1 {
		return nil, fmt.Errorf(`%q is not a key: write it as timeouts.stall, with quotes around a part such as "llama3.2:1b"`, dotted)
	}
	path := d.statements[0].path
	_, err := typeAt(path)
	return path, err
}

// ParseValue reads what a person typed for the setting at path. Text needs no
// quotes, and a list of texts may be separated by commas; the rest is TOML.
func ParseValue(path []string, text string) (any, error) {
	t, err := typeAt(path)
	if err != nil {
		return nil, err
	}
	switch {
	case isText(t):
		return text, nil
	case t.Kind() == reflect.Slice && isText(t.Elem()) && !strings.HasPrefix(strings.TrimSpace(text), "["):
		list := items(text, ",")
		if words := strings.Fields(text); len(list) == 1 && len(words) > 1 && path[len(path)-1] != "read_only" { // whose items are commands
			return nil, fmt.Errorf("%s: is a list: write %s, or [%q] for one item with spaces", written(path), strings.Join(words, ","), list[0])
		}
		return list, nil
	}
	value, err := readValue(text)
	if err != nil {
		return nil, fmt.Errorf("%s: must be %s", written(path), describe(t))
	}
	return value, nil
}

// items splits a list that was typed, and leaves out the blanks around each item.
func items(text, separator string) []string {
	list := []string{}
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

func readValue(text string) (any, error) {
	var holder map[string]any
	if err := toml.Unmarshal([]byte("v = "+text), &holder); err != nil {
		return nil, err
	}
	if len(holder) != 1 {
		return nil, errors.New("more than one value")
	}
	return holder["v"], nil
}

// describe says how a value of type t is written.
func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Duration]():
		return `a length of time in quotes, such as "90s"`
	case kind == reflect.String || textual(t):
		return "text in quotes"
	case kind == reflect.Bool:
		return "true or false, without quotes"
	case kind == reflect.Int:
		return "a whole number, without quotes"
	case kind == reflect.Float64:
		return "a number, without quotes"
	case kind == reflect.Slice:
		return "a list in square brackets"
	}
	return "a table"
}

// Get returns the value in force at path as plain maps, lists and scalars, or nil
// if it is not set. An empty path gives all the settings.
func (s *Settings) Get(path ...string) any {
	value := inForce(reflect.ValueOf(s).Elem(), reflect.ValueOf(Default()).Elem())
	for _, key := range canonical(path) {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// inForce is [plain] for a setting with a default, where false and zero are values too.
func inForce(v, usual reflect.Value) any {
	switch zeroed := v.IsZero() && !usual.IsZero(); {
	case isTable(v.Type()):
		table := map[string]any{}
		for i, key := range keys(v.Type()) {
			if value := inForce(v.Field(i), usual.Field(i)); value != nil {
				table[key] = value
			}
		}
		if len(table) > 0 {
			return table
		}
	case zeroed && isText(v.Type()):
		return fmt.Sprint(v.Interface())
	case zeroed || v.Kind() == reflect.Bool:
		return v.Interface()
	}
	return plain(v)
}

// plain is the inverse of decoding. It gives nil for what is not set.
func plain(v reflect.Value) any {
	table := map[string]any{}
	switch {
	case v.IsZero():
		return nil
	case textual(v.Type()) || v.Kind() == reflect.String:
		return fmt.Sprint(v.Interface())
	case v.Kind() == reflect.Pointer && v.Elem().Kind() == reflect.Struct:
		return plain(v.Elem())
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(v.Index(i))
		}
		return list
	case v.Kind() == reflect.Map:
		for key, entry := range v.Seq2() {
			if table[key.String()] = plain(entry); entry.IsZero() {
				table[key.String()] = map[string]any{}
			}
		}
		return table
	case v.Kind() == reflect.Struct:
		for i, key := range keys(v.Type()) {
			if value := plain(v.Field(i)); value != nil {
				table[key] = value
			}
		}
		return table
	}
	return reflect.Indirect(v).Interface()
}
