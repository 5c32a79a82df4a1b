package conflict

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	manifestName = "package.json"
	largestPatch = 1 << 20 // or manifest
)

// A manifest is what we read of a package.json.
type manifest struct {
	Main    string `json:"main"`
	Exports any    `json:"exports"`
	DSH     struct {
		Profile struct {
			Bundles []string `json:"bundles"`
		} `json:"profile"`
		Bundle struct {
			Patch string `json:"patch"`
		} `json:"bundle"`
		Client struct {
			Platform string `json:"platform"`
		} `json:"client"`
	} `json:"dsh"`
}

func readManifest(dir string) (m manifest, err error) {
	path := filepath.Join(dir, manifestName)
	data, err := readFile(path, largestPatch)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(data, &m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// readFile refuses what would block or fill the memory.
func readFile(path string, largest int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	case info.Size() > largest:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, largest>>20)
	}
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// above returns the nearest folder, from dir upwards, that holds the file, or "".
func above(dir, file string) string {
	for !isFile(filepath.Join(dir, file)) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// findPackage returns the real folder of a package as Node would find it from the
// first anchor that can, or "".
func findPackage(name string, anchors ...string) string {
	inside := filepath.Join("node_modules", name)
	for _, anchor := range anchors {
		if anchor == "" {
			continue
		}
		if dir := above(anchor, filepath.Join(inside, manifestName)); dir != "" {
			dir, _ = filepath.EvalSymlinks(filepath.Join(dir, inside)) // "" if it has just gone
			return dir
		}
	}
	return ""
}

// A location is where a row's code is.
type location struct {
	root    string // the real folder of its package
	main    string
	browser string // empty if it has no part that runs there
}

func (p Profile) locate(module string) (location, error) {
	if u, err := url.Parse(module); err == nil && u.Scheme == "file" {
		if module = filepath.FromSlash(u.Path); !filepath.IsAbs(module) && module != "" {
			module = module[1:] // before a drive
		}
	} else if strings.HasPrefix(module, ".") {
		module = filepath.Join(p.dir(), module)
	} else if !filepath.IsAbs(module) {
		return p.locatePackage(module)
	}
	path, err := filepath.EvalSymlinks(module)
	return location{root: cmp.Or(above(filepath.Dir(path), manifestName), filepath.Dir(path)), main: path}, err
}

func (p Profile) locatePackage(module string) (location, error) {
	parts, length := strings.Split(module, "/"), 1
	if strings.HasPrefix(module, "@") {
		length = min(2, len(parts))
	}
	name := strings.Join(parts[:length], "/")
	subpath := "." + module[len(name):]
	root := p.find(name, p.dir(), p.installation())
	if root == "" {
		return location{}, errors.New("its package is not installed")
	}
	m, err := readManifest(root)
	if err != nil {
		return location{}, err
	}
	main := m.export(subpath)
	if main == "" {
		return location{}, fmt.Errorf("its package does not export %q", subpath)
	}
	l := location{root: root, main: filepath.Join(root, main)}
	if client := m.export("./client"); subpath == "." && m.DSH.Client.Platform == "web" && client != "" {
		l.browser = filepath.Join(root, client)
	}
	return l, nil
}

// export returns the file that importing a subpath, such as "." or "./client", leads to.
func (m manifest) export(subpath string) string {
	if m.Exports == nil && subpath == "." {
		return cmp.Or(m.Main, "index.js")
	} else if m.Exports == nil {
		return subpath
	}
	paths, _ := m.Exports.(map[string]any)
	if target, listed := paths[subpath]; listed {
		return imported(target)
	} else if subpath == "." {
		return imported(m.Exports)
	}
	best, file := "", ""
	for pattern, target := range paths {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		rest, begins := strings.CutPrefix(subpath, prefix)
		rest, ends := strings.CutSuffix(rest, suffix)
		if wild && begins && ends && cmp.Or(len(prefix)-strings.Index(best, "*"), len(pattern)-len(best)) > 0 {
			best, file = pattern, strings.ReplaceAll(imported(target), "*", rest)
		}
	}
	return file
}

// imported picks among an export's conditions and fallbacks.
func imported(target any) string {
	choices, _ := target.([]any)
	switch target := target.(type) {
	case string:
		return target
	case map[string]any:
		choices = []any{target["node"], target["import"], target["default"]}
	}
	for _, choice := range choices {
		if file := imported(choice); file != "" {
			return file
		}
	}
	return ""
}

// within returns the real path of the module that path names, if it belongs to the
// package at root. Links are followed first, so that none leads outside.
func within(root, path string) (string, error) {
	for _, ending := range []string{"", ".js", "/index.js"} {
		actual, err := filepath.EvalSymlinks(path + ending)
		if err != nil || !isFile(actual) {
			continue
		}
		inside, err := filepath.Rel(root, actual)
		if err != nil || !filepath.IsLocal(inside) || slices.Contains(strings.Split(filepath.ToSlash(inside), "/"), "node_modules") {
			return "", fmt.Errorf("%s is outside its package", path)
		}
		return actual, nil
	}
	return "", fmt.Errorf("%s does not exist", path)
}
