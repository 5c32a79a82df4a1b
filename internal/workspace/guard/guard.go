// Package guard judges an agent's actions before they happen. It keeps an agent
// from the switches of its own guards: Outrigger's home, a project's Outrigger
// settings, the hosts' hook settings, and the commands that are a person's alone.
//
// It guards against mistakes. It is not a sandbox: a script can do what its name hides.
package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
)

const mostLinks, longestPath = 40, 4096 // as the kernel has them

// A Guard knows what to protect.
type Guard struct {
	Home     string // Outrigger's
	UserHome string
	// Settings are files and folders that can switch hooks off. One that is not
	// absolute counts under any folder.
	Settings []string
}

// Judge decides about one action, taken in folder.
func (g *Guard) Judge(folder string, a hook.Action) hook.Decision {
	var d hook.Decision
	if a.Verb == hook.Shell {
		if a.Dir != "" {
			folder = g.absolute(folder, a.Dir)
		}
		d = g.judgeShell(folder, a.Command)
	}
	u := writes
	if a.Verb == hook.Read {
		u = searches // given a folder, a tool that reads may read all of it
	}
	for _, path := range a.Paths {
		d = stricter(d, g.judgePath(folder, path, u))
	}
	return d
}

func stricter(a, b hook.Decision) hook.Decision {
	if b.Verdict > a.Verdict {
		return b
	}
	return a
}

// A use is what is done with a path.
type use uint8

const (
	reads    use = iota
	searches     // and reads all that is under it
	mayWrite
	mayMove // or remove, with all that is under it
	writes
)

func (g *Guard) judgePath(folder, path string, u use) hook.Decision {
	written := g.absolute(folder, path)
	places := []string{written, resolve(written)}
	within := func(protected string) bool {
		return slices.ContainsFunc(places, func(place string) bool {
			return under(place, protected) || filepath.IsAbs(protected) && under(place, resolve(protected))
		})
	}
	mayChange := ask("This command may change " + path + ", which holds settings that can switch the guards off.")
	switch {
	case within(g.Home):
		return deny(path + " is in Outrigger's own folder, which holds keys and settings that only the user may read or change.")
	case u == searches && under(resolve(g.Home), places[1]):
		return ask("A search of " + path + " would read Outrigger's own folder, which holds keys. A narrower one would not.")
	case u <= searches:
		return hook.Decision{}
	case u == mayMove && slices.ContainsFunc(g.Settings, func(s string) bool { return holds(written, s) }):
		return mayChange
	case !slices.ContainsFunc(g.Settings, within) && (!within(".outrigger") || within(".outrigger/media")):
		return hook.Decision{}
	case u == writes:
		return deny(path + " holds settings that can switch the guards off, so only the user may change it. Tell them the change that you need.")
	default:
		return mayChange
	}
}

// holds reports whether path is the hidden folder that a settings file is in.
// Moving that away removes the file just as well.
func holds(path, settings string) bool {
	folder := filepath.Dir(settings)
	return folder != "." && strings.HasPrefix(filepath.Base(folder), ".") && under(path, folder) && !under(filepath.Dir(filepath.Clean(path)), folder)
}

func ask(reason string) hook.Decision { return hook.Decision{Verdict: hook.Ask, Reason: reason} }

func deny(reason string) hook.Decision { return hook.Decision{Verdict: hook.Deny, Reason: reason} }

func (g *Guard) absolute(folder, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		path = g.UserHome + path[1:]
	} else if !filepath.IsAbs(path) {
		path = folder + string(filepath.Separator) + path // not cleaned: ".." after a link leads elsewhere
	}
	return path
}

// resolve follows the links in as much of path as exists, and a last one that dangles.
func resolve(path string) string {
	rest := ""
	for links := 0; links < mostLinks && len(path) < longestPath; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		dir, name := filepath.Split(strings.TrimRight(path, `/\`))
		if target, err := os.Readlink(path); err == nil {
			if path, links = target, links+1; !filepath.IsAbs(target) {
				path = dir + target
			}
		} else if dir == "" {
			break
		} else {
			path, rest = dir, filepath.Join(name, rest)
		}
	}
	return filepath.Join(path, rest)
}

// under reports whether path is protected, or inside it. Letter case is ignored,
// as the file systems of macOS and Windows ignore it.
func under(path, protected string) bool {
	form := func(p string) string {
		return strings.TrimSuffix("/"+strings.Trim(strings.ToLower(filepath.ToSlash(filepath.Clean(p))), "/"), "/") + "/"
	}
	if filepath.IsAbs(protected) {
		return strings.HasPrefix(form(path), form(protected))
	}
	return strings.Contains(form(path), form(protected))
}
