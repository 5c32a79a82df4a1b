// Package worktree gives a writer a git worktree and a branch of its own, and removes one
// only on proof that no work would be lost.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/git"
)

// Folder holds a repository's worktrees, from the top of its main one.
const Folder = ".outrigger/worktrees"

const branchPrefix = "outrigger/"

// A Worktree is one of ours.
type Worktree struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Branch string `json:"branch"`
}

// A Set is the worktrees of one repository.
type Set struct {
	Here *git.Repository // the work tree that it was opened from
	main string          // the top of the first
	data string          // git's own folder, which they share
}

// Open returns the set of the repository around a folder.
func Open(ctx context.Context, folder string) (*Set, error) {
	repo, err := git.Open(ctx, folder)
	if err != nil {
		return nil, err
	}
	data, err := repo.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	s := &Set{Here: repo, main: repo.Root, data: filepath.FromSlash(strings.TrimSuffix(string(data), "\n"))}
	if filepath.Base(s.data) == ".git" { // and not a submodule's, or a bare one
		s.main = filepath.Dir(s.data)
	}
	return s, err
}

// Named returns where the worktree of that name is, or would be.
func (s *Set) Named(name string) (Worktree, error) {
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return Worktree{}, fmt.Errorf("%q cannot name a worktree: use up to 64 lower-case letters, digits, - and _", name)
	}
	return Worktree{name, filepath.Join(s.main, filepath.FromSlash(Folder), name), branchPrefix + name}, nil
}

// Create makes a worktree at the commit that is checked out here, and returns that too.
// What is not committed stays behind.
func (s *Set) Create(ctx context.Context, name string) (w Worktree, base string, err error) {
	if w, err = s.Named(name); err != nil {
		return w, "", err
	}
	head, err := s.Here.Run(ctx, "rev-parse", "--verify", "--quiet", "--short", "HEAD")
	if err != nil {
		return w, "", errors.New("a worktree starts from a commit, and this repository has none: commit first")
	}
	for _, dir := range []string{filepath.Dir(w.Path), filepath.Dir(filepath.Dir(w.Path))} {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() { // a checkout could lead it anywhere
			return w, "", fmt.Errorf("%s is a link or a file, so no worktree is made there", dir)
		}
	}
	unlock, err := s.lock()
	if err != nil {
		return w, "", err
	}
	defer unlock()
	if err := s.exclude(); err != nil {
		return w, "", err
	}
	base = strings.TrimSpace(string(head))
	_, err = s.Here.Run(ctx, "worktree", "add", "--quiet", "-b", w.Branch, w.Path, base)
	return w, base, err
}

// lock keeps changes apart, since git's own records of worktrees have no lock.
func (s *Set) lock() (unlock func(), err error) {
	return store.Lock(filepath.Join(s.data, "outrigger-worktrees"))
}

// exclude keeps the worktrees out of the main one's status.
func (s *Set) exclude() error {
	const line = "/" + Folder + "/"
	path := filepath.Join(s.data, "info", "exclude")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || slices.Contains(strings.Fields(string(text)), line) {
		return err
	} else if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return store.Replace(path, append(text, line+"\n"...), 0o644)
}

// Work is what a worktree holds that nothing else does.
type Work struct {
	Unsaved  []string `json:"unsaved"`  // changed or new paths
	Ignored  []string `json:"ignored"`  // which git does not save
	Unmerged int      `json:"unmerged"` // commits that no other branch or tag has
}

// None reports whether there is nothing at all.
func (w Work) None() bool { return len(w.Unsaved)+len(w.Ignored)+w.Unmerged == 0 }

func (w Work) String() string {
	return fmt.Sprintf("%d uncommitted changes, %d unmerged commits and %d ignored paths", len(w.Unsaved), w.Unmerged, len(w.Ignored))
}

// Work finds what would be lost with a worktree.
func (s *Set) Work(ctx context.Context, w Worktree) (work Work, err error) {
	repo, err := git.Open(ctx, w.Path)
	if err != nil {
		return work, err
	} else if repo.Root != w.Path {
		return work, fmt.Errorf("%s is not a worktree", w.Path)
	}
	status, err := repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored")
	if err != nil {
		return work, err
	}
	for entry := range strings.SplitSeq(string(status), "\x00") {
		if path, ignored := strings.CutPrefix(entry, "!! "); ignored {
			work.Ignored = append(work.Ignored, path)
		} else if entry != "" {
			work.Unsaved = append(work.Unsaved, entry[3:])
		}
	}
	count, err := repo.Run(ctx, "rev-list", "--count", "HEAD", "refs/heads/"+w.Branch,
		"--not", "--exclude="+branchPrefix+"*", "--branches", "--remotes", "--tags", "main-worktree/HEAD")
	if err == nil {
		work.Unmerged, err = strconv.Atoi(strings.TrimSpace(string(count)))
	}
	return work, err
}

// Tidy removes a worktree and its branch if they hold no work, and returns what they hold.
// Any doubt is an error, and keeps them.
func (s *Set) Tidy(ctx context.Context, w Worktree) (Work, error) {
	unlock, err := s.lock()
	if err != nil {
		return Work{}, err
	}
	defer unlock()
	work, err := s.Work(ctx, w)
	if err != nil || !work.None() {
		return work, err
	}
	if _, err = s.Here.Run(ctx, "worktree", "remove", w.Path); err == nil { // which looks for changes once more
		_, err = s.Here.Run(ctx, "branch", "-D", w.Branch)
	}
	return work, err
}
