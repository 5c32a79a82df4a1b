// Package worktree gives a writer a git worktree and a branch of its own, and removes one
// only on proof that no work would be lost.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/git"
	"outrigger/internal/workspace/tree"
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

// Around returns the top of the worktree of ours that a path is in, and the folder that holds them
// all. It goes by the path alone, which whoever works there cannot change.
func Around(path string) (top, main string, ours bool) {
	main, within, ours := strings.Cut(filepath.ToSlash(path), "/"+Folder+"/")
	name, _, _ := strings.Cut(within, "/")
	return filepath.Join(main, Folder, name), filepath.FromSlash(main), ours && main != ""
}

// A Set is the worktrees of one repository.
type Set struct {
	Here *git.Repository // the work tree that it was opened from
	Main string          // the top of the first
	Copy []string        // globs of ignored files, which a new worktree gets copies of

	data string // git's own folder, which they share
}

// Open returns the set of the repository around a folder.
func Open(ctx context.Context, folder string) (*Set, error) {
	repo, err := git.Open(ctx, folder)
	if err != nil {
		return nil, err
	}
	data, err := repo.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	s := &Set{Here: repo.Own(), Main: tree.Main(repo.Root), data: filepath.FromSlash(strings.TrimSuffix(string(data), "\n"))}
	return s, err
}

func (s *Set) named(name string) Worktree {
	return Worktree{name, filepath.Join(s.Main, filepath.FromSlash(Folder), name), branchPrefix + name}
}

// CheckName says why a name will not do for a worktree, if it will not.
func CheckName(name string) error {
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%q will not do as a name: use up to 64 lower-case letters, digits, - and _", name)
	}
	return nil
}

// List returns those that git knows of, by name.
func (s *Set) List(ctx context.Context) ([]Worktree, error) {
	out, err := s.Here.Run(ctx, "worktree", "list", "--porcelain")
	all := []Worktree{}
	for line := range strings.SplitSeq(string(out), "\n") {
		if path, ok := strings.CutPrefix(line, "worktree "); ok && s.named(filepath.Base(path)).Path == filepath.FromSlash(path) {
			all = append(all, s.named(filepath.Base(path)))
		}
	}
	slices.SortFunc(all, func(a, b Worktree) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Find returns the worktree of that name, and whether it is there.
func (s *Set) Find(ctx context.Context, name string) (w Worktree, exists bool, err error) {
	if err := CheckName(name); err != nil {
		return w, false, err
	}
	all, err := s.List(ctx)
	_, gone := os.Stat(s.named(name).Path)
	return s.named(name), slices.Contains(all, s.named(name)) && gone == nil, err
}

// Head returns the commit that is checked out here.
func (s *Set) Head(ctx context.Context) (string, error) {
	head, err := line(ctx, s.Here, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return "", cmp.Or(ctx.Err(), errors.New("a worktree starts from a commit, and this repository has none: commit first"))
	}
	return head, nil
}

// Enter returns the worktree of that name. If it has to be made, it also says from what: the
// commit that is checked out here, or its branch if that has outlasted it.
func (s *Set) Enter(ctx context.Context, name string) (w Worktree, base string, err error) {
	unlock, err := s.lock()
	if err != nil {
		return w, "", err
	}
	defer unlock()
	w, exists, err := s.Find(ctx, name)
	if err != nil || exists {
		return w, "", err
	}
	for _, dir := range []string{filepath.Dir(w.Path), filepath.Dir(filepath.Dir(w.Path))} {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() { // a checkout could lead it anywhere
			return w, "", fmt.Errorf("%s is a link or a file, so no worktree is made there", dir)
		}
	}
	head, err := s.Head(ctx)
	if err = cmp.Or(err, s.exclude()); err != nil {
		return w, "", err
	}
	base, args := "the commit "+head[:7], []string{"-b", w.Branch, w.Path, head}
	if _, err := s.Here.Run(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+w.Branch); err == nil {
		base, args = "the branch "+w.Branch, []string{w.Path, w.Branch}
		_, _ = s.Here.Run(ctx, "worktree", "remove", w.Path) // git's record of it, if its folder was deleted
	}
	if _, err := s.Here.Run(context.WithoutCancel(ctx), append([]string{"worktree", "add", "--quiet"}, args...)...); err != nil {
		return w, "", err
	}
	return w, base, s.copyInto(w)
}

const largestCopy = 16 << 20

func (s *Set) copyInto(w Worktree) error {
	to, err := os.OpenRoot(w.Path) // which no link in the checkout can leave
	if err != nil {
		return err
	}
	defer to.Close() //nolint:errcheck // each write has been checked
	for _, glob := range s.Copy {
		err := doublestar.GlobWalk(os.DirFS(s.Main), glob, func(name string, entry fs.DirEntry) error {
			info, err := entry.Info()
			if _, absent := to.Lstat(name); err != nil || absent == nil || !info.Mode().IsRegular() || info.Size() > largestCopy || strings.HasPrefix(name, Folder) {
				return err
			}
			data, err := os.ReadFile(filepath.Join(s.Main, name))
			if err != nil {
				return err
			}
			return cmp.Or(to.MkdirAll(filepath.Dir(name), 0o777), to.WriteFile(name, data, info.Mode().Perm()))
		}, doublestar.WithNoFollow())
		if err != nil {
			return fmt.Errorf("copying %s into the worktree: %w", glob, err)
		}
	}
	return nil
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
