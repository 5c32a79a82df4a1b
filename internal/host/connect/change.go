package connect

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"outrigger/internal/host"
)

// A format edits the text of one kind of settings file, as little as it can.
type format interface {
	tree(text string) (host.Object, error)
	set(text string, path []string, value any) (string, error)
	add(text string, path []string, item any) (string, error)
	// remove takes out the member at path, or with an index of zero or more, that item of it.
	remove(text string, path []string, index int) (string, error)
}

func formatOf(file string) format {
	if strings.HasSuffix(strings.ToLower(file), ".toml") {
		return tomlFormat{file}
	}
	return jsonFormat{}
}

// A Change is one edit as it was made, with what is needed to undo it.
type Change struct {
	Path     []string `json:"path"`
	Value    any      `json:"value"`
	Item     bool     `json:"item,omitzero"`
	Replaced bool     `json:"replaced,omitzero"`
	Was      any      `json:"was,omitzero"`
	Existed  int      `json:"existed"` // how much of Path was there before
	Old      string   `json:"old"`     // the text that gave way
	New      string   `json:"new"`     // and what took its place
}

// apply makes an edit. It returns no change if the file already says so.
func apply(f format, text string, e host.Edit) (string, *Change, error) {
	tree, err := f.tree(text)
	if err != nil {
		return "", nil, err
	}
	c := &Change{Path: e.Path, Item: e.Item}
	if encoded, err := host.Encode(e.Value); err != nil {
		return "", nil, err
	} else if err := host.Unmarshal(encoded, &c.Value); err != nil {
		return "", nil, err
	}
	var at any
	at, c.Existed = lookUp(tree, c.Path)
	found := c.Existed == len(c.Path)
	items, isList := at.([]any)
	_, isObject := at.(host.Object)

	var edited string
	switch {
	case !found && !isObject, found && c.Item && !isList:
		return "", nil, fmt.Errorf("%s is not of the kind that the host expects there", strings.Join(c.Path[:c.Existed], "."))
	case found && (c.Item && index(items, c.Value) >= 0 || !c.Item && same(at, c.Value)):
		return text, nil, nil
	case c.Item:
		edited, err = f.add(text, c.Path, c.Value)
	default:
		if c.Replaced = found; found {
			c.Was = at
		}
		edited, err = f.set(text, c.Path, c.Value)
	}
	if err == nil {
		_, err = f.tree(edited)
	}
	c.Old, c.New = difference(text, edited)
	return edited, c, err
}

// undo takes a change back. It reports false, and leaves the text alone, if the
// user has since made that setting their own.
//
// Editing by structure always works, but cannot know what the spacing was.
// Putting the old text back is exact, and is taken if it comes to mean the same.
func undo(f format, text string, c Change) (string, bool, error) {
	tree, err := f.tree(text)
	if err != nil {
		return "", false, err
	}
	at, depth := lookUp(tree, c.Path)
	items, _ := at.([]any)
	var plain string
	switch {
	case depth < len(c.Path):
		plain = text // the user has removed it
	case c.Item && index(items, c.Value) >= 0:
		plain, err = f.remove(text, c.Path, index(items, c.Value))
	case c.Item:
		return text, !slices.ContainsFunc(items, func(item any) bool { return slices.Contains(texts(item), longest(texts(c.Value))) }), nil
	case c.Replaced && same(at, c.Was):
		return text, true, nil
	case !same(at, c.Value):
		return text, false, nil
	case c.Replaced:
		plain, err = f.set(text, c.Path, c.Was)
	default:
		plain, err = f.remove(text, c.Path, -1)
	}
	if err == nil {
		plain, tree, err = prune(f, plain, c)
	}
	if err != nil {
		return "", false, err
	}
	const mostPlaces = 50
	for from, tried := 0, 0; c.New != "" && tried < mostPlaces; tried++ {
		i := strings.Index(text[from:], c.New)
		if i < 0 {
			break
		}
		exact := text[:from+i] + c.Old + text[from+i+len(c.New):]
		if meant, err := f.tree(exact); err == nil && same(meant, tree) {
			return exact, true, nil
		}
		from += i + 1
	}
	return plain, true, nil
}

// prune removes the tables and lists that a change made, unless they now hold something.
func prune(f format, text string, c Change) (string, host.Object, error) {
	for n := len(c.Path); ; n-- {
		tree, err := f.tree(text)
		if err != nil || n <= c.Existed {
			return text, tree, err
		}
		if at, depth := lookUp(tree, c.Path[:n]); depth == n && (same(at, host.Object{}) || same(at, []any{})) {
			if text, err = f.remove(text, c.Path[:n], -1); err != nil {
				return "", nil, err
			}
		}
	}
}

// lookUp follows path as far as it goes.
func lookUp(tree host.Object, path []string) (at any, depth int) {
	for at = tree; depth < len(path); depth++ {
		object, _ := at.(host.Object)
		next, ok := object[path[depth]]
		if !ok {
			break
		}
		at = next
	}
	return at, depth
}

func same(a, b any) bool {
	x, errA := host.Encode(a)
	y, errB := host.Encode(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

// index finds our item by its texts, such as a hook's command. It is still ours
// after the user has changed a number or a switch in it.
func index(items []any, item any) int {
	ours := texts(item)
	return slices.IndexFunc(items, func(other any) bool { return same(other, item) || len(ours) > 0 && slices.Equal(texts(other), ours) })
}

// texts returns every string in a value, sorted.
func texts(value any) (all []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case host.Object:
		return texts(slices.Collect(maps.Values(v)))
	case []any:
		for _, item := range v {
			all = append(all, texts(item)...)
		}
	}
	slices.Sort(all)
	return all
}

func longest(texts []string) string {
	return slices.MaxFunc(append(texts, ""), func(a, b string) int { return len(a) - len(b) })
}

// difference returns the parts of two texts between what they share at each end.
// Each is whole characters, and the second is empty only if they are equal.
func difference(before, after string) (string, string) {
	a, b := []rune(before), []rune(after)
	for len(a) > 0 && len(b) > 1 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 1 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return string(a), string(b)
}
