package link

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"
	"golang.org/x/mod/modfile"

	"outrigger/internal/base/syntax"
)

// A Manifest is what a file such as go.mod, package.json or tsconfig.json says about
// where imports lead. Its paths start from its own folder.
type Manifest struct {
	Name    string
	Paths   map[string][]string // from an import, in which * matches anything, to files
	Base    string              // where other imports are looked for
	Extends []string            // manifests that say what this one does not
	Parts   []string            // the projects that a tsconfig refers to
}

// IsManifest reports whether a file's name is that of a manifest.
func IsManifest(file string) bool {
	switch name := path.Base(file); name {
	case "go.mod", "package.json", "Cargo.toml", "pyproject.toml", "setup.cfg":
		return true
	default:
		return strings.HasSuffix(name, ".json") && (strings.Contains(name, "tsconfig") || strings.Contains(name, "jsconfig"))
	}
}

// ReadManifest reads a file that [IsManifest] accepts.
func ReadManifest(file string, content []byte) (*Manifest, error) {
	content = syntax.Text(content)
	var m Manifest
	var err error
	switch path.Base(file) {
	case "pyproject.toml", "setup.cfg": // it marks a root, whatever it says
	case "go.mod":
		m.Name = modfile.ModulePath(content)
	case "Cargo.toml":
		var cargo struct{ Package, Lib struct{ Name string } }
		err = toml.Unmarshal(content, &cargo)
		m.Name = strings.ReplaceAll(cmp.Or(cargo.Lib.Name, cargo.Package.Name), "-", "_")
	case "package.json":
		err = m.readPackage(content)
	default:
		err = m.readTSConfig(content)
	}
	if err != nil {
		return nil, errors.New("not a valid manifest, so imports that rely on it are not followed")
	}
	return &m, nil
}

func readJSON(content []byte, into any) error {
	return json.Unmarshal(jsonc.ToJSON(content), into, jsontext.AllowDuplicateNames(true))
}

func (m *Manifest) readPackage(content []byte) error {
	var p map[string]any
	if err := readJSON(content, &p); err != nil {
		return err
	}
	m.Name, _ = p["name"].(string)
	m.Paths = map[string][]string{".": leaves([]any{p["source"], p["types"], p["module"], p["main"]})}
	for _, field := range []string{"exports", "imports"} {
		entries, ok := p[field].(map[string]any)
		if !ok {
			entries = map[string]any{".": p[field]}
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			entry := name
			if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "#") { // a condition
				entry = "."
			}
			m.Paths[entry] = append(leaves(entries[name]), m.Paths[entry]...)
		}
	}
	return nil
}

// leaves returns the strings in a JSON value.
func leaves(value any) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, leaves(item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			found = append(found, leaves(value[name])...)
		}
	}
	return found
}

func (m *Manifest) readTSConfig(content []byte) error {
	var config struct {
		Extends    any `json:"extends"`
		References any `json:"references"`
		Options    struct {
			Base  string              `json:"baseUrl"`
			Paths map[string][]string `json:"paths"`
		} `json:"compilerOptions"`
	}
	err := readJSON(content, &config)
	m.Base, m.Paths, m.Extends, m.Parts = config.Options.Base, config.Options.Paths, leaves(config.Extends), leaves(config.References)
	return err
}

// targets returns the files that the best of the manifest's patterns maps an import to.
func (m *Manifest) targets(name string) (files []string) {
	if exact, ok := m.Paths[name]; ok {
		return exact
	}
	var best, star string
	for pattern := range m.Paths {
		before, after, ok := strings.Cut(pattern, "*")
		if ok && len(name) >= len(before)+len(after) && strings.HasPrefix(name, before) && strings.HasSuffix(name, after) &&
			cmp.Or(len(before)-strings.Index(best, "*"), len(pattern)-len(best), strings.Compare(pattern, best)) > 0 {
			best, star = pattern, name[len(before):len(name)-len(after)]
		}
	}
	for _, target := range m.Paths[best] {
		files = append(files, strings.Replace(target, "*", star, 1))
	}
	return files
}
