package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/jsonc"

	"outrigger/internal/base/rawjson"
	"outrigger/internal/host"
)

// jsonFormat edits JSON, with or without comments and trailing commas.
type jsonFormat struct{}

func (jsonFormat) tree(text string) (host.Object, error) {
	return readJSON(text, jsonc.ToJSON([]byte(text)))
}

// readJSON reads data, which has the same offsets as text.
func readJSON(text string, data []byte) (tree host.Object, err error) {
	err = host.Unmarshal(data, &tree)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n"), syntax.Err)
	} else if err != nil || tree == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return tree, nil
}

// A jsonText is a file, beside a copy with its comments and trailing commas blanked.
type jsonText struct {
	text, blanked string
	root          rawjson.Node
}

func editJSON(text string, change func(jsonText) string) (string, error) {
	blanked := string(jsonc.ToJSON([]byte(text)))
	doc, err := rawjson.Parse(blanked)
	if err != nil {
		return "", err
	}
	defer doc.Release()
	return change(jsonText{text, blanked, doc.Root()}), nil
}

// walk follows path as far as it goes.
func (t jsonText) walk(path []string) (at rawjson.Node, rest []string) {
	for at = t.root; len(path) > 0; path = path[1:] {
		next := at.Get(path[0])
		if _, _, ok := next.Span(); !ok {
			break
		}
		at = next
	}
	return at, path
}

func (jsonFormat) set(text string, path []string, value any) (string, error) {
	return editJSON(text, func(t jsonText) string { return t.set(path, value) })
}

func (t jsonText) set(path []string, value any) string {
	at, rest := t.walk(path)
	if len(rest) == 0 {
		start, end, _ := at.Span()
		return t.text[:start] + t.render(value, t.indentAt(start)) + t.text[end:]
	}
	for _, key := range slices.Backward(rest[1:]) {
		value = host.Object{key: value}
	}
	return t.append(at, string(rawjson.Quote(rest[0]).Value())+": ", value)
}

func (jsonFormat) add(text string, path []string, item any) (string, error) {
	return editJSON(text, func(t jsonText) string {
		if at, rest := t.walk(path); len(rest) == 0 {
			return t.append(at, "", item)
		}
		return t.set(path, []any{item})
	})
}

const blanks = " \t\r\n"

// append adds to the end of a container, after any comments there.
func (t jsonText) append(container rawjson.Node, label string, value any) string {
	start, end, _ := container.Span()
	last := len(strings.TrimRight(t.blanked[:end-1], blanks)) // the end of the last value
	place := len(strings.TrimRight(t.text[:end-1], blanks))
	indent := t.indentAt(start) + t.unit()
	added := t.newline() + indent + label + t.render(value, indent)
	comma := ""
	switch {
	case t.commaAfter(last) >= 0:
		added += ","
	case last > start+1:
		comma = ","
	}
	if !strings.Contains(t.text[place:end], "\n") {
		added += t.newline() + t.indentAt(start)
	}
	return t.text[:last] + comma + t.text[last:place] + added + t.text[place:]
}

func (jsonFormat) remove(text string, path []string, index int) (string, error) {
	return editJSON(text, func(t jsonText) string {
		at, _ := t.walk(path)
		start, end := at.Name(), 0
		if _, end, _ = at.Span(); index >= 0 {
			start, end, _ = slices.Collect(at.Items())[index].Span()
		}
		before, after := t.text[:start], t.text[end:]
		if comma := t.commaAfter(end); comma >= 0 {
			after = t.text[end:comma] + t.text[comma+1:]
		} else if comma := len(strings.TrimRight(t.blanked[:start], blanks)) - 1; t.blanked[comma] == ',' {
			before = t.text[:comma] + t.text[comma+1:start]
		}
		// Its line goes too, if nothing else is on it.
		if rest := strings.TrimLeft(after, " \t\r"); strings.HasPrefix(rest, "\n") {
			before = strings.TrimRight(before, " \t")
			before = strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")
		}
		return before + after
	})
}

// commaAfter returns the place of the comma that follows a value's end, or -1.
// A trailing comma is blank in the copy, so it is looked for with a value after it.
func (t jsonText) commaAfter(end int) int {
	gap := len(t.blanked) - len(strings.TrimLeft(t.blanked[end:], blanks))
	if gap < len(t.blanked) && t.blanked[gap] == ',' {
		return gap
	}
	if i := slices.Index(jsonc.ToJSON([]byte(t.text[end:gap]+"0")), ','); i >= 0 {
		return end + i
	}
	return -1
}

func (t jsonText) newline() string {
	if strings.Contains(t.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (t jsonText) indentAt(offset int) string {
	line := t.text[strings.LastIndexByte(t.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unit is one level of the file's own indentation.
func (t jsonText) unit() string {
	for _, member := range t.root.Members() {
		if indent := t.indentAt(member.Name()); indent != "" {
			return indent
		}
	}
	return "  "
}

func (t jsonText) render(value any, indent string) string {
	encoded, _ := host.Encode(value) // it has been JSON before
	text := jsontext.Value(encoded)
	_ = text.Indent(jsontext.WithIndentPrefix(indent), jsontext.WithIndent(t.unit()))
	return strings.ReplaceAll(string(text), "\n", t.newline())
}
