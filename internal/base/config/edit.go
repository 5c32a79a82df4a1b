package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Set gives the setting at path a value, changing as little text as it can. The
// value is a scalar, or a list or string-keyed map of such values.
func (d *Document) Set(value any, path ...string) error {
	path, err := d.editable(path)
	if err != nil {
		return err
	}
	text, err := Render(value)
	if err != nil {
		return fmt.Errorf("%s: %w", written(path), err)
	}
	if s, ok := d.holder(path); ok {
		if len(s.path) == len(path) {
			return d.splice(s.from, s.to, text)
		}
		return d.editInline(s, path, value)
	}
	if err := d.Delete(path...); err != nil { // it may be written out as tables
		return err
	}
	return d.insert(path, text)
}

// Delete removes the setting or table at path, if it is there. Comments on lines
// of their own stay.
func (d *Document) Delete(path ...string) error {
	if len(path) == 0 {
		return errors.New("name a setting")
	}
	if path = d.canonical(path); !d.Has(path...) {
		return nil
	}
	if s, ok := d.holder(path); ok && len(s.path) < len(path) {
		return d.editInline(s, path, nil)
	}
	var kept strings.Builder
	from := 0
	for _, s := range d.statements {
		if within(s.path, path) {
			kept.WriteString(d.text[from:s.start])
			from = s.end
		}
	}
	return d.reset(kept.String() + d.text[from:])
}

// Has reports whether the text mentions the setting or table at path.
func (d *Document) Has(path ...string) bool { return d.lines[written(d.canonical(path))] > 0 }

func (d *Document) editable(path []string) ([]string, error) {
	if len(path) == 0 {
		return nil, errors.New("name a setting")
	}
	if d.foreign {
		return path, nil
	}
	_, err := typeAt(path)
	return d.canonical(path), err
}

// within reports whether path is table, or lies inside it.
func within(path, table []string) bool {
	return len(path) >= len(table) && slices.Equal(path[:len(table)], table)
}

// holder finds the assignment whose value is path, or an inline table around it.
func (d *Document) holder(path []string) (statement, bool) {
	for _, s := range d.statements {
		if !s.header && within(path, s.path) {
			return s, true
		}
	}
	return statement{}, false
}

func (d *Document) splice(from, to int, text string) error {
	return d.reset(d.text[:from] + text + d.text[to:])
}

// editInline rewrites the inline table of s with path set, or deleted if value is nil.
func (d *Document) editInline(s statement, path []string, value any) error {
	old, err := readValue(d.text[s.from:s.to])
	if err != nil {
		return err
	}
	text, err := Render(d.replaced(old, path, len(s.path), value))
	if err != nil {
		return err
	}
	return d.splice(s.from, s.to, text)
}

// replaced returns old, which is the value at path[:depth], with path changed.
func (d *Document) replaced(old any, path []string, depth int, value any) any {
	if depth == len(path) {
		return value
	}
	table, ok := old.(map[string]any)
	if !ok {
		if value == nil {
			return old
		}
		table = map[string]any{}
	}
	key := path[depth]
	for spelling := range table {
		if d.canonical(under(path[:depth], spelling))[depth] == path[depth] {
			key = spelling
		}
	}
	if table[key] = d.replaced(table[key], path, depth+1, value); table[key] == nil {
		delete(table, key)
	}
	return table
}

// insert adds an assignment after the last one of its table, or in a new table.
func (d *Document) insert(path []string, value string) error {
	parent := path[:len(path)-1]
	for _, s := range slices.Backward(d.statements) {
		// A table exists by its own header, or by dotted keys under a shorter one.
		if s.table <= len(parent) && within(s.path, parent) {
			return d.insertLines(s.end, dotted(d.spelled(path)[s.table:])+" = "+value+"\n")
		}
	}
	assignment := dotted(path[len(parent):]) + " = " + value + "\n"
	switch {
	case len(parent) > 0:
		header := "[" + dotted(d.spelled(parent)) + "]\n"
		if d.text != "" && !strings.HasSuffix(strings.ReplaceAll(d.text, "\r", ""), "\n\n") {
			header = "\n" + header
		}
		return d.insertLines(len(d.text), header+assignment)
	case len(d.statements) > 0:
		return d.insertLines(d.aboveComments(d.statements[0].start), assignment+"\n")
	}
	return d.insertLines(len(d.text), assignment)
}

// spelled returns path in the letter case that the file already uses, since TOML
// would take another spelling for another table.
func (d *Document) spelled(path []string) []string {
	out, table := slices.Clone(path), d.tree
	for i := range path {
		for spelling := range table {
			if d.canonical(under(path[:i], spelling))[i] == path[i] {
				out[i] = spelling
			}
		}
		table, _ = table[out[i]].(map[string]any)
	}
	return out
}

// aboveComments moves from the start of a line to above the comments on top of it.
func (d *Document) aboveComments(at int) int {
	for at > 0 {
		previous := strings.LastIndexByte(d.text[:at-1], '\n') + 1
		if !strings.HasPrefix(strings.TrimSpace(d.text[previous:at]), "#") {
			break
		}
		at = previous
	}
	return at
}

func (d *Document) insertLines(at int, lines string) error {
	if at > 0 && d.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	if strings.Contains(d.text, "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return d.splice(at, at, lines)
}

func dotted(path []string) string {
	steps := slices.Clone(path)
	for i, key := range steps {
		if !bare(key) {
			steps[i] = quote(key)
		}
	}
	return strings.Join(steps, ".")
}

// quote writes a TOML string in double quotes, as the manual does. The library
// prefers single ones.
func quote(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// Render writes a value as TOML on one line.
func Render(value any) (string, error) {
	var parts []string
	add := func(prefix string, element any) error {
		text, err := Render(element)
		parts = append(parts, prefix+text)
		return err
	}
	var err error
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return quote(v.String()), nil
	case reflect.Slice:
		for _, element := range v.Seq2() {
			err = errors.Join(err, add("", element.Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]", err
	case reflect.Map:
		table, ok := value.(map[string]any)
		if !ok {
			return "", fmt.Errorf("cannot write a %T", value)
		}
		for _, key := range slices.Sorted(maps.Keys(table)) {
			err = errors.Join(err, add(dotted([]string{key})+" = ", table[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}", err
	default:
		line, err := toml.Marshal(map[string]any{"v": value})
		text, ok := strings.CutPrefix(strings.TrimSpace(string(line)), "v = ")
		if err != nil || !ok {
			return "", fmt.Errorf("cannot write a %T", value)
		}
		return text, nil
	}
}
