package skill

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/archive"
	"outrigger/internal/base/store"
)

// A Candidate is a skill that has been fetched, and not yet installed.
type Candidate struct {
	Skill
	Entry
	Findings []Finding `json:"findings"`
	Hides    Root      `json:"hides,omitempty"` // the bundled skill that it would be offered in place of
	Same     bool      `json:"unchanged"`       // it is installed already, just so
}

// ErrUnseen ends an install whose candidates are not the ones that were agreed to.
var ErrUnseen = errors.New("the source has changed since it was audited, so nothing was installed: audit it again")

// Seal stands for exactly these candidates.
func Seal(found []Candidate) string {
	sum := sha256.New()
	for _, c := range found {
		fmt.Fprintln(sum, c.Name, c.Digest)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// An Install is a request to add or update skills.
type Install struct {
	Source Source
	Names  []string // none means all that the source has
	// Replace lets them take the place of skills that were edited, or are from elsewhere.
	Replace bool
	Offline bool // nothing may be fetched from another machine
	Judge   Judge
	// Agree is shown exactly what would be installed. Its error ends the install.
	Agree func([]Candidate) error
}

// Install adds all of the skills, or none of them.
func (l Library) Install(ctx context.Context, in Install) (found []Candidate, err error) {
	if in.Offline && in.Source.Git != "" && !strings.HasPrefix(in.Source.Git, "file://") {
		return nil, fmt.Errorf("OUTRIGGER_OFFLINE is set, so %s is not fetched: unset it first", in.Source)
	} else if err := os.MkdirAll(l.Home, 0o700); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp(l.Home, ".skills-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	if found, err = in.gather(ctx, stage); err != nil {
		return nil, fmt.Errorf("reading %s: %w", in.Source, err)
	}
	if _, err := l.admit(found, in.Replace); err != nil {
		return nil, err
	} else if !slices.ContainsFunc(found, func(c Candidate) bool { return !c.Same }) {
		return found, nil
	} else if err := in.Agree(found); err != nil {
		return nil, err
	}
	unlock, err := store.Lock(l.Folder())
	if err != nil {
		return nil, err
	}
	defer unlock()
	lock, err := l.admit(found, in.Replace) // again, since the question may have stood for long
	if err != nil {
		return nil, err
	}
	var moves [][2]string
	for _, c := range found {
		place := filepath.Join(l.Folder(), c.Name)
		if _, err := os.Lstat(place); err == nil {
			moves = append(moves, [2]string{place, filepath.Join(stage, "old."+c.Name)})
		}
		moves, lock[c.Name] = append(moves, [2]string{filepath.Join(stage, "new."+c.Name), place}), c.Entry
	}
	return found, l.commit(moves, lock)
}

// gather copies the wanted skills into the stage, and audits those copies.
func (in Install) gather(ctx context.Context, stage string) (found []Candidate, err error) {
	dir, commit, err := in.Source.fetch(ctx, filepath.Join(stage, "source"))
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // it was only read
	all, err := discover(root.FS(), cmp.Or(in.Source.Within, "."), strings.TrimSuffix(filepath.Base(in.Source.Git+in.Source.Local), ".git"))
	if err != nil {
		return nil, err
	}
	if all, err = pick(all, in.Names); err != nil {
		return nil, err
	}
	for _, s := range all {
		copied := filepath.Join(stage, "new."+s.Name)
		if err := archive.Copy(s.files, copied, limits()); err != nil {
			return nil, fmt.Errorf("the skill %s: %w", s.Name, err)
		}
		c := Candidate{Skill: read(os.DirFS(copied), s.Name, User), Entry: Entry{Source: in.Source, Commit: commit}}
		if c.Digest, err = digest(c.files); err != nil {
			return nil, err
		}
		c.Findings = c.Audit(in.Judge)
		found = append(found, c)
	}
	return found, nil
}

// discover returns the skills under dir. Repositories often repeat one for each agent, so of
// those with one name, the first that is in no hidden folder counts.
func discover(tree fs.FS, dir, top string) ([]Skill, error) {
	var plain, hidden []Skill
	err := fs.WalkDir(tree, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		} else if entry.Name() == ".git" || entry.Name() == "node_modules" {
			return fs.SkipDir
		} else if _, lack := fs.Lstat(tree, path.Join(name, File)); lack != nil {
			return nil //nolint:nilerr // it is no skill, but may hold some
		}
		files, err := fs.Sub(tree, name)
		if s := read(files, path.Base(path.Join(top, name)), User); name != "." && strings.Contains("/"+name, "/.") {
			hidden = append(hidden, s)
		} else {
			plain = append(plain, s)
		}
		return cmp.Or(err, fs.SkipDir)
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(append(plain, hidden...), func(s Skill) (repeated bool) {
		repeated, seen[s.Name] = seen[s.Name], true
		return repeated
	}), err
}

func pick(all []Skill, names []string) (picked []Skill, err error) {
	var has []string
	for _, s := range all {
		if has = append(has, s.Name); len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, s.Name) }) {
			continue
		} else if s.Problem != "" {
			return nil, fmt.Errorf("the skill %s cannot be used: %s. To install others without it, name them", s.Name, s.Problem)
		}
		picked = append(picked, s)
	}
	if has == nil {
		return nil, errors.New("it holds no " + File)
	}
	for _, name := range names {
		if !slices.Contains(has, strings.ToLower(name)) {
			return nil, fmt.Errorf("it has no skill %q, only %s", name, strings.Join(has, ", "))
		}
	}
	return picked, nil
}

// admit checks the candidates against what is there, and returns the lock file.
func (l Library) admit(found []Candidate, replace bool) (Lock, error) {
	lock, err := l.Lock()
	if err != nil {
		return nil, err
	}
	present, err := l.List()
	if err != nil {
		return nil, err
	}
	for i := range found {
		c := &found[i]
		for _, s := range present {
			if s.Name == c.Name && s.Usable() && (s.Root == Starter || s.Root == Extra) {
				c.Hides = s.Root
			}
		}
		if _, err := os.Lstat(filepath.Join(l.Folder(), c.Name)); err != nil {
			if s, err := Find(present, c.Name); err == nil && s.Root == User {
				return nil, fmt.Errorf("another folder in %s already has a skill named %s: rename or remove that one", l.Folder(), c.Name)
			}
			continue
		}
		was, installed := lock[c.Name]
		const force = ": pass --force to replace it"
		switch edited := l.Edited(c.Name, was); {
		case installed && !edited && was.Source == c.Source:
			c.Same = was.Digest == c.Digest
		case replace:
		case !installed:
			return nil, fmt.Errorf("you have a skill of your own named %s"+force, c.Name)
		case edited:
			return nil, fmt.Errorf("the skill %s was edited after it was installed"+force, c.Name)
		default:
			return nil, fmt.Errorf("a skill named %s is installed from %s"+force, c.Name, was.Source)
		}
	}
	return lock, nil
}
