package selection

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/agent/review/rules"
	"outrigger/internal/workspace/git"
)

// A Reason is why a file is not reviewed.
type Reason string

// The reasons, in the order of their gates.
const (
	Deleted     Reason = "deleted"
	Credential  Reason = "credential"
	Submodule   Reason = "submodule"
	Link        Reason = "link"
	Excluded    Reason = "user_exclude"
	Dependency  Reason = "dependency"
	Vendored    Reason = "vendored"
	BuildOutput Reason = "build_output"
	Generated   Reason = "generated"
	Lockfile    Reason = "lockfile"
	Oversized   Reason = "oversized"
	Binary      Reason = "binary"
	Unchanged   Reason = "unchanged" // only its name, its mode or its line endings differ
)

// unactionable are the paths where a finding could not be acted on. Tests are not among
// them: one that asserts nothing is among the worst things to miss.
var unactionable = []struct {
	reason               Reason
	folders, tops, names []string // a folder at any depth, or at the top only; globs over the file's name
}{
	{reason: Dependency, folders: []string{"node_modules", "bower_components", ".venv", "site-packages", ".yarn", "Pods"}},
	{reason: Vendored, folders: []string{"vendor", "third_party", "third-party"}},
	{
		reason: BuildOutput, folders: []string{"dist", "__pycache__", ".next", ".nuxt", ".gradle"}, tops: []string{"build", "target", "out", "coverage"},
		names: []string{"*.min.js", "*.min.css", "*.js.map", "*.css.map"},
	},
	{reason: Generated, folders: []string{"__generated__"}, names: []string{"*.pb.go", "*_pb2.py", "*.pb.cc", "*.pb.h", "*.generated.*", "*.tsbuildinfo", ".ds_store"}},
	{reason: Lockfile, names: []string{"*.lock", "*.lockb", "*.lockfile", "go.sum", "go.work.sum", "package-lock.json", "packages.lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "package.resolved"}},
}

// gates are those that go by a file's name and kind.
type gates struct {
	shielded func(path string) bool
	rules    *rules.Set
	exclude  []string
}

func (g gates) judge(f *File, kind git.Kind) (reason Reason, pattern string) {
	switch {
	case f.Status == Removed:
		return Deleted, ""
	case g.shielded(f.Path), f.OldPath != "" && g.shielded(f.OldPath):
		return Credential, ""
	case kind == git.Submodule:
		return Submodule, ""
	case kind == git.Link:
		return Link, ""
	}
	excludedBy, includedBy := g.rules.Filter(f.Path)
	if i := slices.IndexFunc(g.exclude, func(p string) bool { return ignores(p, f.Path) }); i >= 0 {
		excludedBy = g.exclude[i]
	}
	if excludedBy != "" {
		return Excluded, excludedBy
	} else if includedBy != "" {
		return "", ""
	}
	parts := strings.Split(f.Path, "/")
	folders, name := parts[:len(parts)-1], strings.ToLower(parts[len(parts)-1])
	for _, u := range unactionable {
		for depth, folder := range folders {
			// A capital in our list is required: "Pods" is CocoaPods', and "pods" anyone's code.
			if lower := strings.ToLower(folder); slices.Contains(u.folders, folder) || slices.Contains(u.folders, lower) || depth == 0 && slices.Contains(u.tops, lower) {
				return u.reason, folder + "/"
			}
		}
		for _, glob := range u.names {
			if fits, _ := path.Match(glob, name); fits { // ours are well formed
				return u.reason, glob
			}
		}
	}
	return "", ""
}

// ignores matches as .gitignore does: a pattern with no slash but at its end fits at any
// depth, and a folder's covers all that is in it.
func ignores(pattern, file string) bool {
	glob, onlyFolder := strings.CutSuffix(pattern, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	return !onlyFolder && rules.Match(glob, file) || rules.Match(glob+"/**/*", file)
}

// Patterns splits lists at the commas that are outside braces, and checks each pattern.
func Patterns(lists []string) (patterns []string, err error) {
	for _, list := range lists {
		depth, start := 0, 0
		for i, c := range list + "," {
			switch {
			case c == '{':
				depth++
			case c == '}':
				depth--
			case c == ',' && (depth == 0 || i == len(list)):
				pattern := strings.TrimSpace(list[start:i])
				if start = i + 1; !doublestar.ValidatePattern(pattern) || strings.HasPrefix(pattern, "!") {
					return nil, fmt.Errorf(`%q is not a pattern to exclude, such as "*.pb.go" or "docs/"`, pattern)
				} else if pattern != "" {
					patterns = append(patterns, pattern)
				}
			}
		}
	}
	return patterns, nil
}

// saysGenerated looks for the two conventional marks at the head of a file.
func saysGenerated(text string) bool {
	for line := range strings.Lines(text[:min(len(text), 1024)]) {
		words := strings.TrimLeft(line, "/#*-;<! \t")
		if len(words) < len(line) && (strings.HasPrefix(words, "@generated") || strings.HasPrefix(words, "Code generated") && strings.Contains(words, "DO NOT EDIT")) {
			return true
		}
	}
	return false
}
