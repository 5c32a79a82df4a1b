package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/base/shell"
)

// A Stage is one of the project's own checks.
type Stage struct {
	Kind    string `json:"kind"` // build, types, test or lint
	Command string `json:"command"`
	Dir     string `json:"dir"`    // with slashes, from the top
	Source  string `json:"source"` // the file that declares it

	scripts []string // what the command is known to run in turn, for the policy to judge too
}

var kinds = []string{"build", "types", "test", "lint"}

// declared returns the stages of the top, and of each nested package that holds one of the
// paths, since the checks of the top need not reach into it.
func declared(root string, paths []string) (all []Stage, _ error) {
	dirs := map[string]bool{".": true}
	for _, p := range paths {
		samples := slices.ContainsFunc(strings.Split(p, "/"), func(name string) bool { return shell.Among(name, "testdata fixtures node_modules vendor") })
		for dir := path.Dir(p); !samples && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		f := &folder{root: root, dir: dir}
		own := slices.DeleteFunc([][]Stage{f.golang(), f.node(), f.python(), f.cargo()}, func(s []Stage) bool { return s == nil })
		stages := slices.Concat(own...)
		if dir == "." {
			made := f.make()
			stages = append(slices.DeleteFunc(stages, func(s Stage) bool { // with several languages, a target may cover only one
				return len(own) == 1 && slices.ContainsFunc(made, func(m Stage) bool { return m.Kind == s.Kind })
			}), made...)
		}
		if f.err != nil {
			return nil, f.err
		}
		all = append(all, stages...)
	}
	slices.SortStableFunc(all, func(a, b Stage) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return all, nil
}

// A folder reads manifests, and remembers the first that it could not.
type folder struct {
	root, dir string
	err       error
}

func (f *folder) has(name string) bool {
	_, err := os.Stat(filepath.Join(f.root, f.dir, name))
	return err == nil
}

// read returns nothing for a file that is not there.
func (f *folder) read(name string) string {
	const longest = 2 << 20
	full := filepath.Join(f.root, f.dir, name)
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() {
		return ""
	} else if info.Size() > longest {
		f.fail(name, errors.New("it is larger than 2 MiB"))
		return ""
	}
	data, err := os.ReadFile(full)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	f.fail(name, err)
	return string(data)
}

func (f *folder) fail(name string, err error) {
	if f.err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.err = fmt.Errorf("reading the project's checks from %s: %w", path.Join(f.dir, name), err)
	}
}

func (f *folder) stage(source, kind, command string, scripts ...string) Stage {
	return Stage{Kind: kind, Command: command, Dir: f.dir, Source: path.Join(f.dir, source), scripts: scripts}
}

func (f *folder) golang() []Stage {
	if !f.has("go.mod") {
		return nil
	}
	return []Stage{
		f.stage("go.mod", "build", "go build -o "+os.DevNull+" ./..."), // or a lone program would be left in the project
		f.stage("go.mod", "test", "go test ./..."), f.stage("go.mod", "lint", "go vet ./..."),
	}
}

func (f *folder) cargo() []Stage {
	if !f.has("Cargo.toml") {
		return nil
	}
	stages := []Stage{f.stage("Cargo.toml", "build", "cargo check --workspace --all-targets"), f.stage("Cargo.toml", "test", "cargo test --workspace")}
	if f.has("clippy.toml") || f.has(".clippy.toml") || strings.Contains(f.read("Cargo.toml"), "lints.clippy") {
		stages = append(stages, f.stage("Cargo.toml", "lint", "cargo clippy --workspace --all-targets"))
	}
	return stages
}

// named returns a stage for each kind that has a script by one of its usual names.
func named(find func(kind, name string) (Stage, bool)) (stages []Stage) {
	for i, names := range []string{"build", "typecheck type-check check-types types", "test tests check", "lint vet"} {
		for name := range strings.FieldsSeq(names) {
			if s, ok := find(kinds[i], name); ok {
				stages = append(stages, s)
				break
			}
		}
	}
	return stages
}

func (f *folder) node() []Stage {
	var manifest struct {
		Scripts map[string]any `json:"scripts"`
	}
	if text := f.read("package.json"); text != "" {
		f.fail("package.json", json.Unmarshal([]byte(text), &manifest, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	}
	script := func(name string) string { text, _ := manifest.Scripts[name].(string); return text }
	return named(func(kind, name string) (Stage, bool) {
		if strings.TrimSpace(script(name)) == "" || strings.Contains(script(name), "no test specified") { // as `npm init` leaves it
			return Stage{}, false
		}
		return f.stage("package.json", kind, f.packageManager()+" run "+name, script("pre"+name), script(name), script("post"+name)), true
	})
}

func (f *folder) packageManager() string {
	for _, pair := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if f.has(pair[0]) || (&folder{root: f.root}).has(pair[0]) {
			return pair[1]
		}
	}
	return "npm"
}

func (f *folder) python() (stages []Stage) {
	project := f.read("pyproject.toml")
	add := func(kind, program, args string, files ...string) {
		source := "pyproject.toml"
		if i := slices.IndexFunc(files, f.has); i >= 0 {
			source = files[i]
		} else if !strings.Contains(project, "[tool."+program) {
			return
		}
		for _, own := range []string{".venv/bin/" + program, "venv/bin/" + program, ".venv/Scripts/" + program + ".exe"} {
			if f.has(own) {
				program = own
				break
			}
		}
		stages = append(stages, f.stage(source, kind, program+args))
	}
	tests := []string{"pytest.ini"}
	if f.dir == "." && (project != "" || f.has("setup.py") || f.has("requirements.txt")) {
		tests = append(tests, "conftest.py", "tests", "test")
	}
	add("types", "mypy", " .", "mypy.ini", ".mypy.ini")
	add("test", "pytest", " -q", tests...)
	add("lint", "ruff", " check --no-fix", "ruff.toml", ".ruff.toml")
	return stages
}

func (f *folder) make() []Stage {
	files := []string{"GNUmakefile", "makefile", "Makefile"}
	i := slices.IndexFunc(files, f.has)
	if i < 0 {
		return nil
	}
	text := f.read(files[i]) + "\n"
	return named(func(kind, name string) (Stage, bool) {
		rule := regexp.MustCompile(`(?m)^(?:[\w./-]+ +)*` + name + `(?: +[\w./-]+)* *::?(?:[^=:\n][^=\n]*)?(?:#.*)?\n((?:\t.*\n)*)`).FindStringSubmatch(text)
		if rule == nil {
			return Stage{}, false
		}
		var recipe []string
		for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(rule[1])) {
			if !strings.Contains(line, "$") { // only make knows what the others say
				recipe = append(recipe, strings.TrimLeft(strings.TrimSpace(line), "@-+"))
			}
		}
		return f.stage(files[i], kind, "make "+name, recipe...), true
	})
}
