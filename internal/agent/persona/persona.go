// Package persona finds the kinds of agent that can be given a task, and holds each to its
// contract of inputs and outputs.
package persona

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"outrigger/internal/base/config"
)

//go:embed bundled
var bundled embed.FS

// A Persona is a definition, and where it was found.
type Persona struct {
	Name   string
	Source string
	config.Persona
	Unknown []string // keys of another program's file, which have no effect
	Problem error    // why it cannot be used
}

// A Shelf is a folder of files named NAME.toml. It need not exist.
type Shelf struct {
	FS      fs.FS
	Dir     string // within FS
	Where   string // what FS is, for a person to read
	Foreign bool   // another program's
}

// List returns the personas by name. The first definition of a name wins, even if it is
// broken: the settings', then each shelf's, then ours.
func List(inline map[string]config.Persona, shelves ...Shelf) ([]Persona, error) {
	found := map[string]Persona{}
	for name, p := range inline {
		found[fold(name)] = Persona{Name: fold(name), Source: "config.toml", Persona: p}
	}
	for _, shelf := range append(slices.Clone(shelves), Shelf{FS: bundled, Dir: "bundled"}) {
		entries, err := fs.ReadDir(shelf.FS, shelf.Dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading the personas in %s: %w", path.Join(shelf.Where, shelf.Dir), err)
		}
		for _, entry := range entries {
			name, isPersona := strings.CutSuffix(strings.ToLower(entry.Name()), ".toml")
			if _, taken := found[fold(name)]; isPersona && !taken && !strings.HasPrefix(name, ".") {
				found[fold(name)] = shelf.read(fold(name), path.Join(shelf.Dir, entry.Name()))
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Persona) int { return cmp.Compare(a.Name, b.Name) }), nil
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (s Shelf) read(name, file string) Persona {
	p := Persona{Name: name, Source: path.Join(s.Where, file)}
	info, err := fs.Stat(s.FS, file)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		err = fmt.Errorf("%s is not a file of at most 1 MiB", p.Source)
	}
	var data []byte
	if err == nil {
		data, err = fs.ReadFile(s.FS, file)
	}
	if s.Foreign {
		data = Rename(data)
	}
	if p.Problem = err; err == nil {
		p.Persona, p.Unknown, p.Problem = config.ParsePersona(p.Source, data, s.Foreign)
	}
	return p
}

// Find returns the one of that name, if it can be used.
func Find(all []Persona, name string) (Persona, error) {
	var names []string
	for _, p := range all {
		if names = append(names, p.Name); p.Name == fold(name) {
			return p, p.Problem
		}
	}
	return Persona{}, fmt.Errorf("there is no persona %q: choose from %s", name, strings.Join(names, ", "))
}

// Brief returns a task with its inputs, or refuses it for lack of a required one.
func (p Persona) Brief(task string, inputs map[string]string) (string, error) {
	given := map[string]string{}
	for name, value := range inputs {
		given[fold(name)] = strings.TrimSpace(value)
	}
	var missing []string
	for _, term := range p.Inputs {
		if term.Required && given[fold(term.Name)] == "" {
			missing = append(missing, describe(term))
		}
	}
	if missing != nil {
		return "", fmt.Errorf("%s was not started, since it needs the input %s", p.Name, strings.Join(missing, ", and "))
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		task += "\n\n## " + name + "\n" + given[name]
	}
	return task, nil
}

func describe(term config.Term) string {
	if term.Description == "" {
		return term.Name
	}
	return term.Name + " (" + term.Description + ")"
}

// Charge returns its instructions, with the form of its report.
func (p Persona) Charge() string {
	text := p.Instructions
	if p.Outputs != nil {
		text += "\n\nEnd with a report that has a Markdown heading for each of these:"
	}
	for _, term := range p.Outputs {
		text += "\n- " + describe(term)
	}
	return strings.TrimSpace(text)
}

// Lacks returns the required outputs that a report has no heading or label for.
func (p Persona) Lacks(report string) (names []string) {
	words := strings.NewReplacer("_", " ", "-", " ")
	labels := map[string]bool{}
	for line := range strings.Lines(report) {
		label := strings.TrimLeft(line, "#*-_ \t0123456789.")
		if end := strings.IndexAny(label, ":：("); end >= 0 {
			label = label[:end]
		}
		labels[fold(words.Replace(strings.Trim(label, "*_`#\r\n ")))] = true
	}
	for _, term := range p.Outputs {
		if term.Required && !labels[fold(words.Replace(term.Name))] {
			names = append(names, term.Name)
		}
	}
	return names
}
