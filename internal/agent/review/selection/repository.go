package selection

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"outrigger/internal/agent/review/rules"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/git"
	"outrigger/internal/workspace/shield"
	"outrigger/internal/workspace/tree"
)

// A Scope is what someone asks to have reviewed.
type Scope struct {
	Folder string `json:"folder"`
	git.Target
	Exclude []string `json:"exclude,omitempty"`
	Rule    string   `json:"rule,omitempty"` // the absolute path of a rule file
	// CI trusts nothing in the checkout: the project's rules are those of the commit that
	// the change is meant to join, whether or not the folder is trusted.
	CI bool `json:"ci,omitzero"`
}

// A Selector makes ledgers.
type Selector struct {
	Home string
	// Shielded says whether an absolute slash path holds credentials.
	Shielded func(path string) bool
	// Settings returns the folder that holds the rules of the project at a root, or "" if it is not trusted.
	Settings func(root string) (string, error)
}

// shield adds the built-in rules, which hold for a review even if the guard is off.
func (s Selector) shield(root string) func(string) bool {
	return func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.ToSlash(root) + "/" + path
		}
		return shield.Credential(path) || s.Shielded(path)
	}
}

// Rule returns the rule of a file, which need not exist, by its path from a folder.
func (s Selector) Rule(root, folder, custom, file string) (rules.Rule, error) {
	inside, is := Inside(root, filepath.Clean(files.Disk{Root: folder}.Locate(file)))
	if !is || file == "" {
		return rules.Rule{}, fmt.Errorf("%q is not the path of a file in %s", file, root)
	}
	set, err := s.ownRules(root, custom, s.Disk(root).Read)
	if err != nil {
		return rules.Rule{}, err
	}
	rule := set.For(inside)
	rule.Warnings = set.Warnings
	return rule, nil
}

// ownRules opens the project's only if it is trusted: they can hide any file from a review, and
// tell the reviewer what to overlook.
func (s Selector) ownRules(root, custom string, project func(string) ([]byte, error)) (*rules.Set, error) {
	switch from, err := s.Settings(root); {
	case err != nil:
		return nil, err
	case from == root:
		return s.rules(root, custom, project)
	case from != "":
		return s.rules(from, custom, s.Disk(from).Read)
	}
	set, err := s.rules(root, custom, func(string) ([]byte, error) { return nil, fs.ErrNotExist })
	for _, name := range rules.ProjectFiles {
		if _, absent := os.Lstat(filepath.Join(root, name)); absent == nil && err == nil && filepath.Join(root, name) != custom {
			set.Warnings = append(set.Warnings, name+" was not read, because the project is not trusted. If you trust its authors, run `outrigger trust` there.")
			break
		}
	}
	return set, err
}

func (s Selector) rules(root, custom string, project func(string) ([]byte, error)) (*rules.Set, error) {
	covers := s.shield(root)
	return rules.Load(rules.Sources{Project: project, Custom: custom, Home: s.Home, Shielded: func(path string) bool {
		if !filepath.IsAbs(path) {
			return covers(path) // project minds its own links
		}
		resolved, err := filepath.EvalSymlinks(path)
		return covers(path) || err == nil && covers(filepath.ToSlash(resolved))
	}})
}

// Select makes the ledger of a change in a repository.
func (s Selector) Select(ctx context.Context, scope Scope) (*Ledger, error) {
	repo, err := git.Open(ctx, scope.Folder)
	if err != nil {
		return nil, err
	}
	span, err := repo.Resolve(ctx, scope.Target)
	if err != nil {
		return nil, err
	}
	l := &Ledger{Change: Change{Root: repo.Root, Mode: Workspace, Base: span.Base, Head: span.Head}, Source: s.Disk(repo.Root)}
	if span.Head != "" {
		l.Source = shielded{repo.Tree(ctx, span.Head), s.shield(repo.Root)}
		if l.Change.Mode = Commit; scope.From != "" {
			l.Change.Mode = Range
		}
	}
	var set *rules.Set
	if scope.CI {
		if inside, is := Inside(repo.Root, scope.Rule); is {
			scope.Rule = inside
		}
		set, err = s.rules(repo.Root, scope.Rule, repo.Tree(ctx, span.Onto).Read)
	} else {
		set, err = s.ownRules(repo.Root, scope.Rule, s.Disk(repo.Root).Read)
	}
	if err != nil {
		return nil, err
	}
	changes, err := repo.Changes(ctx, span)
	if err != nil {
		return nil, err
	}
	return l, l.enter(ctx, repo, changes, gates{s.shield(repo.Root), set, scope.Exclude})
}

// Inside returns an absolute path as a slash path from a root, if the way to it leads
// through there. Links below the root are not followed, since they are the checkout's.
func Inside(root, path string) (string, bool) {
	if path == "" {
		return "", false
	}
	if parent := filepath.Dir(path); parent != path {
		if above, is := Inside(root, parent); is {
			return filepath.ToSlash(filepath.Join(above, filepath.Base(path))), true
		}
	}
	resolved, err := filepath.EvalSymlinks(path)
	inside, is := tree.Within(root, resolved)
	return inside, is && err == nil
}

func (l *Ledger) enter(ctx context.Context, repo *git.Repository, changes []git.Change, g gates) error {
	l.Files = make([]*File, len(changes))
	for i := range changes {
		c := &changes[i]
		f := &File{Path: c.New.Path, Status: Modified}
		switch {
		case c.New.Kind == git.Absent:
			f.Status = Removed
		case c.Old.Kind == git.Absent:
			f.Status = Added
		case c.Old.Path != c.New.Path:
			f.Status, f.OldPath = Renamed, c.Old.Path
		}
		if c.Old.Kind != git.File {
			c.Old.Blob = ""
		}
		if c.New.Kind == git.File && c.New.Blob == "" {
			if info, err := os.Lstat(filepath.Join(repo.Root, f.Path)); err != nil {
				f.Problem = "its size could not be judged: " + errors.Unwrap(err).Error()
			} else if f.Bytes = info.Size(); info.Mode()&fs.ModeSymlink != 0 {
				c.New.Kind = git.Link
			}
		}
		f.Reason, f.Pattern = g.judge(f, c.New.Kind)
		l.Files[i] = f
	}
	blobs, err := l.fetch(ctx, repo, changes)
	if errors.Is(err, git.ErrTooMuch) {
		return fmt.Errorf("the change holds %w: review it in parts, or exclude some", err)
	} else if err != nil {
		return err
	}
	l.close(g.rules, func(i int) (before, after []byte, err error) {
		c := changes[i]
		if after = blobs[c.New.Blob].Content; c.New.Blob == "" {
			after, err = files.Disk{Root: repo.Root}.Read(c.New.Path)
		}
		return blobs[c.Old.Blob].Content, after, err // what is left of an oversized file is read as new
	})
	return ctx.Err()
}

// fetch reads the blobs of the files that no gate has stopped, and judges their sizes.
func (l *Ledger) fetch(ctx context.Context, repo *git.Repository, changes []git.Change) (map[string]git.Blob, error) {
	var ids []string
	var onDisk int64
	for i, f := range l.Files {
		if f.Reason == "" && f.Bytes <= Largest {
			ids, onDisk = append(ids, changes[i].Old.Blob, changes[i].New.Blob), onDisk+f.Bytes
		}
	}
	if onDisk > git.MostBytes {
		return nil, git.ErrTooMuch
	}
	blobs, err := repo.Blobs(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == "" }), Largest)
	for i, f := range l.Files {
		c := changes[i]
		if f.Bytes = max(f.Bytes, blobs[c.New.Blob].Size); f.Reason == "" && f.Bytes > Largest {
			f.Reason = Oversized
		}
		for _, id := range []string{c.Old.Blob, c.New.Blob} {
			if _, has := blobs[id]; f.Reason == "" && id != "" && !has {
				f.Problem = "its size could not be judged: the repository lacks its content"
			}
		}
	}
	return blobs, err
}

// shielded is a source without its credential files.
type shielded struct {
	files.Source
	covers func(path string) bool
}

func (s shielded) Read(path string) ([]byte, error) {
	if s.covers(path) {
		return nil, fmt.Errorf("%s holds credentials", path)
	}
	return s.Source.Read(path)
}

// Disk returns a work tree without its credential files, or the links that lead to them.
func (s Selector) Disk(root string) files.Source {
	covers := s.shield(root)
	return shielded{files.Disk{Root: root}, func(path string) bool {
		resolved, err := filepath.EvalSymlinks(filepath.Join(root, path))
		return err == nil && (covers(path) || covers(filepath.ToSlash(resolved)))
	}}
}
