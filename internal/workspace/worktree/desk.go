package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/workspace/git"
)

// A Desk is a worktree that we commit in, on its writer's behalf. A change to it is never
// interrupted, since git would leave its lock and half of the files.
type Desk struct {
	Worktree
	repo *git.Repository
}

// Desk opens a worktree that exists.
func (s *Set) Desk(ctx context.Context, w Worktree) (*Desk, error) {
	repo, err := git.Open(ctx, w.Path)
	if err != nil {
		return nil, err
	} else if repo.Root != w.Path { // git has found the repository around it
		return nil, fmt.Errorf("%s is not a worktree", w.Path)
	}
	return &Desk{w, repo.Own().Signed(ctx)}, nil
}

// Take merges a commit in. Conflicts stay in the files, for the writer to settle, and are returned.
func (d *Desk) Take(ctx context.Context, commit string) (conflicts []string, err error) {
	ctx = context.WithoutCancel(ctx)
	if _, err = d.repo.Run(ctx, "merge", "--quiet", "--ff", "--no-edit", "--no-gpg-sign", "--no-overwrite-ignore", commit); err == nil {
		return nil, nil
	} else if conflicts, _ = d.Conflicts(ctx); len(conflicts) == 0 {
		return nil, err
	}
	return conflicts, nil
}

// Merging reports whether a merge is under way.
func (d *Desk) Merging(ctx context.Context) bool {
	_, err := d.repo.Run(ctx, "rev-parse", "--verify", "--quiet", "MERGE_HEAD")
	return err == nil
}

// Move puts the branch at a commit, unless it has work that no other branch does.
func (d *Desk) Move(ctx context.Context, commit string) error {
	own, err := line(ctx, d.repo, "rev-list", "-1", "--no-merges", "HEAD", "--not", "--exclude="+d.Branch, "--branches")
	if err == nil && own == "" {
		_, err = d.repo.Run(context.WithoutCancel(ctx), "reset", "--quiet", "--keep", commit)
	}
	return err
}

// Conflicts returns the paths that a merge under way could not settle.
func (d *Desk) Conflicts(ctx context.Context) ([]string, error) {
	return names(ctx, d.repo, "diff", "--name-only", "--diff-filter=U", "-z")
}

// Unsettled returns those of them that still have a conflict's markers.
func (d *Desk) Unsettled(ctx context.Context) ([]string, error) {
	paths, err := d.Conflicts(ctx)
	return slices.DeleteFunc(paths, func(path string) bool {
		data, _ := os.ReadFile(filepath.Join(d.Path, path)) // to delete it is one way to settle it
		return !strings.Contains("\n"+string(data), "\n<<<<<<< ")
	}), err
}

// Save commits all that has changed, but for new files that private accepts, and returns the
// commit that the branch then has.
func (d *Desk) Save(ctx context.Context, message string, private func(path string) bool) (string, error) {
	ctx = context.WithoutCancel(ctx)
	if branch, _ := line(ctx, d.repo, "branch", "--show-current"); branch != d.Branch {
		return "", fmt.Errorf("%s has left its branch, %s, so nothing was committed", d.Path, d.Branch)
	}
	fresh, err := names(ctx, d.repo, "ls-files", "-z", "--others", "--exclude-standard")
	if err == nil {
		_, err = d.repo.Run(ctx, "add", "--update")
	}
	for batch := range slices.Chunk(slices.DeleteFunc(fresh, private), 200) {
		if err == nil {
			_, err = d.repo.Run(ctx, append([]string{"add", "--"}, batch...)...)
		}
	}
	if err != nil {
		return "", err
	}
	if _, changed := d.repo.Run(ctx, "diff", "--cached", "--quiet"); changed != nil || d.Merging(ctx) {
		_, err = d.repo.Run(ctx, "commit", "--quiet", "--no-gpg-sign", "-m", message)
	}
	head, headErr := line(ctx, d.repo, "rev-parse", "HEAD")
	return head, cmp.Or(err, headErr)
}

// SetAside moves what is uncommitted to a branch of its own, and returns that, or nothing if
// there is nothing.
func (d *Desk) SetAside(ctx context.Context, private func(path string) bool) (branch string, err error) {
	ctx = context.WithoutCancel(ctx)
	before, err := line(ctx, d.repo, "rev-parse", "HEAD")
	if err != nil {
		return "", err
	}
	saved, err := d.Save(ctx, "Unfinished work of "+d.Name, private)
	if err != nil || saved == before {
		return "", err
	}
	branch = d.Branch + "-aside-" + saved[:7]
	if _, err = d.repo.Run(ctx, "branch", "--force", branch, saved); err == nil {
		_, err = d.repo.Run(ctx, "reset", "--quiet", "--keep", before)
	}
	return branch, err
}
