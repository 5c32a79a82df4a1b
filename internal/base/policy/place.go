package policy

import (
	"path"
	"slices"
	"strings"

	"outrigger/internal/base/pattern"
	"outrigger/internal/base/shell"
)

// The classes stand in a pattern for what no fixed word could.
const (
	vital    = "<vital>"    // a home, a root or a system's own folder, or all that one holds
	project  = "<project>"  // the whole project, or its history
	outside  = "<outside>"  // beyond the project, and neither temporary nor a cache
	unset    = "<unset>"    // the root, should a variable be empty
	existing = "<existing>" // a file or folder that is there
	download = "<download>" // not an operand: the command runs what was just fetched

	classes = vital + " " + project + " " + outside + " " + unset + " " + existing + " " + download
)

const (
	systemFolders = "/bin /boot /dev /etc /home /lib /lib64 /opt /root /sbin /srv /sys /usr /usr/bin /usr/lib /usr/local /var /var/lib " +
		"/applications /library /system /users /volumes /windows /windows/system32 /programdata"
	scratchFolders = "tmp temp .cache caches node_modules __pycache__ .venv venv dist build target out coverage .next .gradle .npm deriveddata " +
		".pytest_cache .mypy_cache .ruff_cache .tox .turbo .nuxt .svelte-kit .parcel-cache .terraform .dart_tool pods _build obj"
)

// Scratch reports whether a folder's name says that what it holds can be made again.
func Scratch(name string) bool { return shell.Among(strings.ToLower(name), scratchFolders) }

// A Place is where commands run. Its paths are absolute.
type Place struct {
	Home, Temporary string
	Project         func() string // few commands need it
	// Locate returns where an absolute path leads, and whether something is there.
	Locate func(path string) (resolved string, exists bool)

	home, root string // resolved, once they are needed
}

func examplePlace() *Place {
	return &Place{Home: "/home/user", Project: func() string { return "/home/user/project" }, Temporary: "/tmp", Locate: func(file string) (string, bool) {
		return file, path.Ext(file) != "" || path.Base(file) == "."
	}}
}

// fits reports whether an operand, given in dir, is one of a word's alternatives.
func (p *Place) fits(word, dir, operand string) bool {
	for choice := range strings.SplitSeq(word, "|") {
		if choice[0] == '<' && operand != "" && p.isOf(choice, shell.Join(dir, operand)) || choice[0] != '<' && pattern.Match(choice, operand) {
			return true
		}
	}
	return false
}

func (p *Place) isOf(class, file string) bool {
	if rest, unknown := strings.CutPrefix(file, shell.Unknown); unknown {
		return class == unset && shell.Among(rest, "/ /* /.*")
	}
	if class == existing {
		_, exists := p.Locate(file)
		return exists || strings.Contains(file, "*")
	}
	// All that a folder holds is as much as the folder.
	for dir, name := path.Split(strings.TrimRight(file, "/")); shell.Among(name, "* ** .* *.* .[!.]* .??*") && dir != ""; dir, name = path.Split(strings.TrimRight(dir, "/")) {
		file = dir
	}
	// Removing a link leaves what it leads to, unless a slash follows its name.
	dir, name := path.Split(file)
	if name == ".." {
		dir, name = file, ""
	}
	dir, _ = p.Locate(dir)
	at := shell.Fold(dir + "/" + name)
	if p.home == "" {
		p.home, p.root = p.resolved(p.Home), p.resolved(p.Project())
	}
	home, root := p.home, p.root
	switch class {
	case vital:
		local := at[strings.IndexByte(at, '/'):] // without a drive
		return under(home, at) || under(shell.Fold(p.Home), at) || local == "/" || strings.HasPrefix(local, "/program files") && path.Dir(local) == "/" ||
			shell.Among(local, systemFolders) || shell.Among(path.Dir(local), "/home /users")
	case project:
		return under(root, at) || at == root+"/.git" || path.Dir(at) == root+"/.git" && shell.Among(path.Base(at), "objects refs logs")
	case outside:
		if under(at, root) && root != home {
			return false
		}
		rest, inHome := strings.CutPrefix(at, home+"/")
		return (inHome || !under(at, p.resolved(p.Temporary))) &&
			!slices.ContainsFunc(strings.Split(rest, "/"), Scratch)
	}
	return false
}

func (p *Place) resolved(folder string) string {
	folder, _ = p.Locate(folder + "/")
	return shell.Fold(folder)
}

func under(file, folder string) bool {
	return strings.HasPrefix(file+"/", strings.TrimSuffix(folder, "/")+"/")
}
