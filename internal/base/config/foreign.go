package config

import (
	"fmt"
	"maps"
	"slices"
)

// Foreign returns another program's TOML, to be edited as carefully as our own.
func Foreign(name, text string) (*Document, error) {
	d := &Document{name: name, foreign: true}
	return d, d.reset(text)
}

// Text returns the document as it now stands.
func (d *Document) Text() string { return d.text }

// Tree returns what the document says.
func (d *Document) Tree() map[string]any { return d.tree }

func (d *Document) canonical(path []string) []string {
	if d.foreign {
		return path
	}
	return canonical(path)
}

// Append adds an item to the end of the list at path, in the form that the list has.
func (d *Document) Append(item any, path ...string) error {
	s, assigned := d.holder(path)
	table, isTable := item.(map[string]any)
	switch {
	case assigned && len(s.path) < len(path):
		return fmt.Errorf("%s is inside an inline table: write that table out under its own header", written(path))
	case assigned:
		text, err := Render(item)
		if err == nil && d.splice(s.to-1, s.to-1, ", "+text) != nil { // it is empty, or ends in a comma
			err = d.splice(s.to-1, s.to-1, text)
		}
		return err
	case !isTable:
		return d.Set([]any{item}, path...)
	}
	lines := "\n[[" + dotted(path) + "]]\n"
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text, err := Render(table[key])
		if err != nil {
			return err
		}
		lines += dotted([]string{key}) + " = " + text + "\n"
	}
	return d.insertLines(len(d.text), lines)
}
