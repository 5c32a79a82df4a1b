package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Work is what a worktree holds that nothing else does.
type Work struct {
	Unsaved  []string `json:"unsaved"`  // changed or new paths
	Ignored  []string `json:"ignored"`  // which git does not save, but for copies of the main worktree's files
	Unmerged int      `json:"unmerged"` // commits that none of the user's branches has
}

// None reports whether there is nothing at all.
func (w Work) None() bool { return len(w.Unsaved)+len(w.Ignored)+w.Unmerged == 0 }

func (w Work) String() string {
	var parts []string
	if w.Unmerged > 0 {
		parts = append(parts, fmt.Sprint("unmerged commits: ", w.Unmerged))
	}
	for i, paths := range [][]string{w.Unsaved, w.Ignored} {
		const named = 3
		if len(paths) > named {
			paths = append(paths[:named:named], fmt.Sprint("and ", len(paths)-named, " more"))
		}
		if len(paths) > 0 {
			parts = append(parts, []string{"uncommitted: ", "ignored by git: "}[i]+strings.Join(paths, ", "))
		}
	}
	if parts == nil {
		return "nothing new"
	}
	return strings.Join(parts, "; ")
}

// Work finds what would be lost with a worktree. If its folder was deleted, that is only its branch.
func (s *Set) Work(ctx context.Context, w Worktree) (work Work, err error) {
	repo, tips := s.Here, []string{"refs/heads/" + w.Branch}
	if _, err := os.Lstat(w.Path); !errors.Is(err, fs.ErrNotExist) {
		desk, err := s.Desk(ctx, w)
		if err != nil {
			return work, err
		} else if work, err = s.unsaved(ctx, desk); err != nil {
			return work, err
		}
		repo, tips = desk.repo, append(tips, "HEAD")
	}
	count, err := line(ctx, repo, slices.Concat([]string{"rev-list", "--count"}, tips,
		[]string{"--not", "--exclude=" + branchPrefix + "*", "--branches", "--remotes", "--tags"})...)
	if err == nil {
		work.Unmerged, err = strconv.Atoi(count)
	}
	return work, err
}

func (s *Set) unsaved(ctx context.Context, desk *Desk) (work Work, err error) {
	status, err := names(ctx, desk.repo, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored")
	if err != nil {
		return work, err
	}
	for _, entry := range status {
		if path := entry[3:]; !strings.HasPrefix(entry, "!! ") {
			work.Unsaved = append(work.Unsaved, path)
		} else if !same(filepath.Join(desk.Path, path), filepath.Join(s.Main, path)) {
			work.Ignored = append(work.Ignored, path)
		}
	}
	return work, nil
}

// same reports whether two paths are small files of the same content.
func same(a, b string) bool {
	var data [2][]byte
	for i, path := range []string{a, b} {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > largestCopy {
			return false
		} else if data[i], err = os.ReadFile(path); err != nil {
			return false
		}
	}
	return bytes.Equal(data[0], data[1])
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
	return work, s.remove(ctx, w) // which looks for changes once more
}

// Discard removes a worktree and its branch, whatever they hold. Only the user may ask for it.
func (s *Set) Discard(ctx context.Context, w Worktree) error {
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return s.remove(ctx, w, "--force")
}

func (s *Set) remove(ctx context.Context, w Worktree, flags ...string) error {
	main := s.Here.In(s.Main) // since it may have been opened from the one that goes
	_, err := main.Run(ctx, append(append([]string{"worktree", "remove"}, flags...), w.Path)...)
	if err == nil {
		_, err = main.Run(ctx, "branch", "-D", w.Branch)
	}
	return err
}
