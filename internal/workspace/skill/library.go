package skill

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/config"
	"outrigger/internal/base/pattern"
)

// ProjectFolder holds a project's skills, from its top.
const ProjectFolder = config.ProjectFolder + "/skills"

//go:embed starter extra
var bundled embed.FS

// A Library is the skills of one user, and perhaps of a project.
type Library struct {
	Home     string // absolute
	Project  fs.FS  // a trusted project's files, or nil
	Settings config.Skills
}

// Folder holds the user's skills, installed or written there.
func (l Library) Folder() string { return filepath.Join(l.Home, "skills") }

// List returns every skill, offered or not, by root and then by name.
func (l Library) List() ([]Skill, error) { return l.list(true) }

// Usable returns the skills that agents are offered, without the copies of an [Offer].
func (l Library) Usable() ([]Skill, error) {
	all, err := l.list(false)
	return slices.DeleteFunc(all, func(s Skill) bool { return !s.Usable() }), err
}

func (l Library) list(rootsThatAreOff bool) (all []Skill, err error) {
	taken := map[string]Root{}
	for _, r := range []struct {
		root Root
		tree fs.FS
		dir  string
		on   bool
	}{
		{Project, l.Project, ProjectFolder, true}, {User, os.DirFS(l.Folder()), ".", true},
		{Starter, bundled, "starter", l.Settings.Starter}, {Extra, bundled, "extra", l.Settings.Extra},
	} {
		if !r.on && len(l.Settings.On) == 0 && !rootsThatAreOff {
			continue
		}
		found, err := under(r.tree, r.dir, r.root)
		if err != nil {
			return nil, fmt.Errorf("reading the %s's skills: %w", r.root, err)
		}
		for _, s := range found {
			switch first, hidden := taken[s.Name]; {
			case !r.on && !pattern.Any(l.Settings.On, s.Name):
				s.Off = fmt.Sprintf("skills.%s is off", r.root)
			case pattern.Any(l.Settings.Off, s.Name):
				s.Off = "it is listed in skills.off"
			case hidden:
				s.Off = fmt.Sprintf("the %s skill of that name comes first", first)
			case s.Problem == "":
				taken[s.Name] = s.Root
			}
			all = append(all, s)
		}
	}
	return all, nil
}

func under(tree fs.FS, dir string, root Root) (found []Skill, err error) {
	if tree == nil {
		return nil, nil
	}
	entries, err := fs.ReadDir(tree, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") { // a link may lead to a folder among dotfiles
			files, err := fs.Sub(tree, filepath.ToSlash(filepath.Join(dir, entry.Name())))
			if err != nil {
				return nil, err
			}
			found = append(found, read(files, entry.Name(), root))
		}
	}
	return found, err
}

// Find returns the skill of that name, and of several the one that is offered.
func Find(all []Skill, name string) (Skill, error) {
	name = strings.ToLower(strings.TrimLeft(strings.TrimSpace(name), "/$"))
	i := slices.IndexFunc(all, func(s Skill) bool { return s.Name == name && s.Usable() })
	if i < 0 {
		i = slices.IndexFunc(all, func(s Skill) bool { return s.Name == name })
	}
	if i < 0 {
		return Skill{}, fmt.Errorf("there is no skill %q here: `outrigger skill list` shows them", name)
	}
	return all[i], nil
}

// Leads returns the other skills that s sends its reader to.
func (s Skill) Leads(all []Skill) (names []string) {
	quoted := map[string]bool{}
	for piece := range strings.SplitSeq(s.Body, "`") {
		quoted[strings.TrimLeft(piece, "/$")] = true
	}
	for _, other := range all {
		if quoted[other.Name] && other.Name != s.Name && !slices.Contains(names, other.Name) {
			names = append(names, other.Name)
		}
	}
	return names
}
