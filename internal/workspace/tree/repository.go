package tree

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A view is what decides, in one folder, which names are ignored.
type view struct {
	rules   []rule // from the weakest to the strongest
	closed  bool   // the folder itself is ignored, so no rule can bring anything back
	base    string // where the repository begins, as in a rule
	tracked func() []string
}

// openRepository returns the view at the top of a work tree. A folder that is no
// repository has the user's global rules, and tracks nothing.
func openRepository(at, base string) view {
	own, shared := gitFolders(at)
	rules := parseRules(readText(globalRules(shared)), base)
	if own == "" {
		return view{rules: rules, base: base, tracked: func() []string { return nil }}
	}
	rules = append(rules, parseRules(readText(filepath.Join(shared, "info", "exclude")), base)...)
	return view{rules: rules, base: base, tracked: sync.OnceValue(func() []string { return trackedPaths(own, shared) })}
}

// withFile adds the rules of a folder's .gitignore. Like git, it follows no link to one.
func (v view) withFile(at, base string) view {
	file := filepath.Join(at, ".gitignore")
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && !v.closed {
		v.rules = slices.Concat(v.rules, parseRules(readText(file), base))
	}
	return v
}

func (v view) ignores(path string, folder bool) bool {
	return v.closed || ignored(v.rules, path, folder)
}

func (v view) tracks(path string, folder bool) bool {
	return holds(v.tracked(), path[len(v.base):], folder)
}

// gitFolders returns where a work tree keeps its index, and where it keeps what
// all work trees of its repository share. Both are empty if it is none.
func gitFolders(top string) (own, shared string) {
	own = filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(readText(own), "gitdir:"); ok {
		own = resolve(top, target)
	}
	if _, err := os.Lstat(filepath.Join(own, "HEAD")); err != nil {
		return "", ""
	}
	return own, resolve(own, readText(filepath.Join(own, "commondir")))
}

func resolve(from, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(from, path)
}

// globalRules returns the file that core.excludesFile names, or git's default.
func globalRules(shared string) string {
	home, _ := os.UserHomeDir()
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(folder, "config"), filepath.Join(home, ".gitconfig")}
	if chosen := os.Getenv("GIT_CONFIG_GLOBAL"); chosen != "" {
		configs = []string{chosen}
	}
	if shared != "" {
		configs = append(configs, filepath.Join(shared, "config"))
	}
	file := filepath.Join(folder, "ignore")
	for _, config := range configs {
		file = cmp.Or(setting(readText(config), "core", "excludesfile"), file)
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return file
}

// setting returns a key's last value in the text of a git configuration.
func setting(config, section, key string) (value string) {
	inside := false
	for line := range strings.Lines(strings.TrimPrefix(config, "\uFEFF")) {
		if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			heading, line, _ = strings.Cut(heading, "]")
			inside = strings.EqualFold(heading, section)
		}
		name, text, _ := strings.Cut(line, "=")
		if !inside || !strings.EqualFold(strings.TrimSpace(name), key) {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(text), `"`); ok {
			text, _, _ = strings.Cut(quoted, `"`)
		} else if comment := strings.IndexAny(text, "#;"); comment >= 0 {
			text = text[:comment]
		}
		value = strings.ReplaceAll(strings.TrimSpace(text), `\\`, `\`)
	}
	return value
}

// readText returns a regular file's content. To git, a file that is missing or
// unreadable says nothing; and a pipe in its place must not stall us.
func readText(file string) string {
	const longest = 512 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	data, _ := os.ReadFile(file)
	return string(data)
}
