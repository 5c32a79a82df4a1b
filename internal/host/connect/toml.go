package connect

import (
	"slices"

	"outrigger/internal/base/config"
	"outrigger/internal/host"
)

type tomlFormat struct{ name string }

func (f tomlFormat) tree(text string) (host.Object, error) {
	d, err := config.Foreign(f.name, text)
	return d.Tree(), err
}

func (f tomlFormat) edit(text string, change func(*config.Document) error) (string, error) {
	d, err := config.Foreign(f.name, text)
	if err == nil {
		err = change(d)
	}
	return d.Text(), err
}

func (f tomlFormat) set(text string, path []string, value any) (string, error) {
	return f.edit(text, func(d *config.Document) error { return d.Set(integers(value), path...) })
}

func (f tomlFormat) add(text string, path []string, item any) (string, error) {
	return f.edit(text, func(d *config.Document) error { return d.Append(integers(item), path...) })
}

func (f tomlFormat) remove(text string, path []string, index int) (string, error) {
	return f.edit(text, func(d *config.Document) error {
		if index < 0 {
			return d.Delete(path...)
		}
		at, _ := lookUp(d.Tree(), path)
		return d.Set(slices.Delete(slices.Clone(at.([]any)), index, index+1), path...)
	})
}

// integers undoes what a trip through JSON does to whole numbers, since TOML
// tells 1 from 1.0.
func integers(value any) any {
	switch v := value.(type) {
	case float64:
		if v == float64(int64(v)) {
			return int64(v)
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = integers(item)
		}
		return items
	case host.Object:
		object := host.Object{}
		for key, member := range v {
			object[key] = integers(member)
		}
		return object
	}
	return value
}
