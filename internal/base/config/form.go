package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Control is the way in which a person enters a value.
type Control uint8

// The controls.
const (
	Line   Control = iota // text, a number or a length of time
	Switch                // true or false
	Choice                // one of Choices
	Lines                 // a list of texts, one to a line
	Code                  // a TOML value
)

// A Field is one setting, as a form shows it.
type Field struct {
	Path           []string
	Label, Help    string
	Control        Control
	Choices        []string
	Value, Default string // as [ParseField] reads them; empty if not set
}

// Key returns the field's dotted key.
func (f Field) Key() string { return dotted(f.Path) }

// A Section is one table of settings. The first has no path, and holds the general ones.
type Section struct {
	Path        []string
	Label, Help string
	Fields      []Field
}

// Key returns the section's dotted key.
func (s Section) Key() string { return dotted(s.Path) }

// Form lists every setting, with labels and help in a language, "en" or "zh".
func (s *Settings) Form(language string) []Section {
	sections, defaults := []Section{{}}, reflect.ValueOf(Default()).Elem()
	for declared, value := range reflect.ValueOf(s).Elem().Fields() {
		label, help := words(declared, language)
		path := []string{declared.Tag.Get("toml")}
		switch usual := defaults.FieldByIndex(declared.Index); {
		case label == "": // not for people to set
		case value.Kind() == reflect.Map:
			names := value.MapKeys()
			slices.SortFunc(names, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
			for _, name := range names {
				at := under(path, name.String())
				sections = append(sections, Section{at, label, help, fields(at, value.MapIndex(name), reflect.Zero(value.Type().Elem()), language)})
			}
		case isTable(value.Type()):
			sections = append(sections, Section{path, label, help, fields(path, value, usual, language)})
		default:
			sections[0].Fields = append(sections[0].Fields, field(path, declared, value, usual, language))
		}
	}
	return sections
}

// Field returns the setting with that dotted key, as [Settings.Form] lists it.
func (s *Settings) Field(key, language string) (Field, error) {
	for _, section := range s.Form(language) {
		if i := slices.IndexFunc(section.Fields, func(f Field) bool { return f.Key() == key }); i >= 0 {
			return section.Fields[i], nil
		}
	}
	return Field{}, fmt.Errorf("there is no setting %s; its table may have been removed", key)
}

func isTable(t reflect.Type) bool { return t.Kind() == reflect.Struct && !textual(t) }

func words(declared reflect.StructField, language string) (label, help string) {
	label, help, _ = strings.Cut(declared.Tag.Get(language), map[string]string{"en": ": ", "zh": "："}[language])
	return label, help
}

func fields(path []string, table, defaults reflect.Value, language string) (all []Field) {
	for declared, value := range table.Fields() {
		switch at, usual := under(path, declared.Tag.Get("toml")), defaults.FieldByIndex(declared.Index); {
		case !declared.IsExported():
		case isTable(value.Type()):
			all = append(all, fields(at, value, usual, language)...)
		default:
			all = append(all, field(at, declared, value, usual, language))
		}
	}
	return all
}

func field(path []string, declared reflect.StructField, value, usual reflect.Value, language string) Field {
	f := Field{Path: path}
	f.Label, f.Help = words(declared, language)
	switch t := declared.Type; {
	case declared.Tag.Get("choices") != "":
		f.Control, f.Choices = Choice, strings.Split(declared.Tag.Get("choices"), ",")
	case t == reflect.TypeFor[*bool]():
		f.Control, f.Choices = Choice, []string{"true", "false"}
	case t.Kind() == reflect.Bool:
		f.Control = Switch
	case t.Kind() == reflect.Slice && isText(t.Elem()):
		f.Control = Lines
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map || t.Kind() == reflect.Pointer && isTable(t.Elem()):
		f.Control = Code
	}
	f.Value, f.Default = f.Control.text(value), f.Control.text(usual)
	if value.IsZero() && !usual.IsZero() && f.Control == Line { // set to zero, which is not to be unset
		f.Value = fmt.Sprint(value.Interface())
	}
	return f
}

func (c Control) text(v reflect.Value) string {
	switch value := plain(v); {
	case c == Switch:
		return fmt.Sprint(v.Bool())
	case value == nil:
		return ""
	case c == Code:
		text, _ := Render(value) // it was read from TOML
		return text
	case c == Lines:
		var lines []string
		for _, line := range value.([]any) {
			lines = append(lines, fmt.Sprint(line))
		}
		return strings.Join(lines, "\n")
	default:
		return fmt.Sprint(value)
	}
}

// ParseField reads what a person entered for a field. It gives nil for nothing,
// which stands for the default.
func ParseField(f Field, text string) (any, error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return nil, nil
	case f.Control == Lines:
		return items(text, "\n"), nil
	}
	return ParseValue(f.Path, text)
}
