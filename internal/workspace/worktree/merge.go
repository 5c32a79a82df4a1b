package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/workspace/git"
)

// A Conflict is a merge that was not made.
type Conflict struct{ Paths []string }

func (c *Conflict) Error() string {
	return "nothing was merged, because of conflicts in " + strings.Join(c.Paths, ", ")
}

// Merge brings a worktree's branch into the branch that is checked out here, and returns the
// paths that changed. The merge is worked out apart from any files, and then arrives as a
// fast-forward, which git refuses rather than touch an uncommitted change. So a failure
// leaves everything as it was. A path that allowed does not accept is such a failure.
func (s *Set) Merge(ctx context.Context, w Worktree, allowed func(path string) bool) (paths []string, err error) {
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	ours, err := line(ctx, s.Here, "rev-parse", "HEAD")
	if err != nil {
		return nil, err
	}
	theirs, err := line(ctx, s.Here, "rev-parse", "--verify", "--quiet", "refs/heads/"+w.Branch)
	if err != nil {
		return nil, fmt.Errorf("there is no branch %s to merge", w.Branch)
	}
	result := theirs
	switch base, err := line(ctx, s.Here, "merge-base", ours, theirs); {
	case err != nil || base == theirs:
		return nil, err
	case base != ours:
		if result, err = s.combine(ctx, ours, theirs, "Merge "+w.Branch); err != nil {
			return nil, err
		}
	}
	if paths, err = names(ctx, s.Here, "diff", "--name-only", "--no-renames", "-z", ours, result); err != nil {
		return nil, err
	} else if i := slices.IndexFunc(paths, func(path string) bool { return !allowed(path) }); i >= 0 {
		return nil, fmt.Errorf("nothing was merged, because %s changes %s, which only the user may do", w.Branch, paths[i])
	}
	if _, err := s.Here.Run(ctx, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", result); err != nil {
		return nil, fmt.Errorf("nothing was merged: %w", err)
	}
	return paths, nil
}

// combine returns the commit that merges two others.
func (s *Set) combine(ctx context.Context, ours, theirs, message string) (string, error) {
	out, err := s.Here.Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	switch refusal, refused := errors.AsType[*git.Error](err); {
	case refused && refusal.Code == 1 && len(out) > 0:
		return "", &Conflict{split(out)[1:]}
	case refused && refusal.Code == 129:
		return "", errors.New("merging needs git 2.38 or later")
	case err != nil:
		return "", err
	}
	return line(ctx, s.Here.Signed(ctx), "commit-tree", "-p", ours, "-p", theirs, "-m", message, split(out)[0])
}

func line(ctx context.Context, repo *git.Repository, args ...string) (string, error) {
	out, err := repo.Run(ctx, args...)
	return strings.TrimSpace(string(out)), err
}

func names(ctx context.Context, repo *git.Repository, args ...string) ([]string, error) {
	out, err := repo.Run(ctx, args...)
	return split(out), err
}

func split(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
