package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/workspace/board"
	"outrigger/internal/workspace/worktree"
)

// A WorktreeStatus is a worktree, and what it holds.
type WorktreeStatus struct {
	worktree.Worktree
	worktree.Work
	Problem string `json:"problem,omitempty"` // why that is not known
}

func (s WorktreeStatus) String() string {
	if s.Problem != "" {
		return s.Problem
	}
	return s.Work.String()
}

// ListWorktrees returns ours in the repository around a folder.
func (l *Local) ListWorktrees(ctx context.Context, folder string) ([]WorktreeStatus, error) {
	set, err := l.Worktrees(ctx, folder)
	if err != nil {
		return nil, err
	}
	trees, err := set.List(ctx)
	all := make([]WorktreeStatus, len(trees))
	for i, w := range trees {
		work, err := set.Work(ctx, w)
		if all[i] = (WorktreeStatus{Worktree: w, Work: work}); err != nil {
			all[i].Problem = err.Error()
		}
	}
	return all, err
}

// EnterWorktree returns a worktree, which it makes if need be, and what there is to say of it.
func (l *Local) EnterWorktree(ctx context.Context, folder, name string) (w worktree.Worktree, said string, err error) {
	set, err := l.Worktrees(ctx, folder)
	if err != nil {
		return w, "", err
	}
	w, base, err := set.Enter(ctx, strings.ToLower(strings.TrimSpace(name)))
	if said = "It is on the branch " + w.Branch; base != "" {
		said += ", and starts from " + base + ", without what is uncommitted"
	}
	return w, said + ".", err
}

// reenter makes a conversation's worktree again, if that has been removed since its last turn.
func (l *Local) reenter(ctx context.Context, folder string) error {
	top, main, ours := worktree.Around(folder)
	if _, err := os.Lstat(folder); !ours || err == nil {
		return nil
	}
	if _, _, err := l.EnterWorktree(ctx, main, filepath.Base(top)); err != nil {
		return err
	}
	return os.MkdirAll(folder, 0o777)
}

// ExitWorktree removes a worktree that holds no work, or with discard whatever it holds.
func (l *Local) ExitWorktree(ctx context.Context, folder, name string, discard bool) (said string, err error) {
	set, w, err := l.worktree(ctx, folder, name)
	if err != nil {
		return "", err
	} else if m, _ := l.member(ctx, folder, w.Name); m.Live {
		return "", fmt.Errorf("%s is on duty in that worktree: stop it first", m.Name)
	} else if discard {
		return "The worktree " + w.Name + " and its branch were discarded.", set.Discard(ctx, w)
	}
	work, err := set.Tidy(ctx, w)
	if err == nil && !work.None() {
		err = fmt.Errorf("it holds work (%s), which only `outrigger worktree exit %s --discard` throws away", work, w.Name)
	}
	if err != nil {
		return "", fmt.Errorf("the worktree %s is kept: %w", w.Name, err)
	}
	return "The worktree " + w.Name + " held nothing new, and was removed.", nil
}

func (l *Local) worktree(ctx context.Context, folder, name string) (set *worktree.Set, w worktree.Worktree, err error) {
	if set, err = l.Worktrees(ctx, folder); err != nil {
		return nil, w, err
	}
	all, err := set.List(ctx) // which has those whose folders were deleted too
	if i := slices.IndexFunc(all, func(w worktree.Worktree) bool { return strings.EqualFold(w.Name, strings.TrimSpace(name)) }); i >= 0 {
		return set, all[i], err
	}
	return set, w, cmp.Or(err, fmt.Errorf("%w %q: `outrigger worktree list` shows them", errNoWorktree, name))
}

var errNoWorktree = errors.New("there is no worktree")

// A Merge is what became of a worktree's branch.
type Merge struct {
	Name      string   `json:"name"`
	Merged    []string `json:"merged"`            // the paths that changed
	Conflicts []string `json:"conflicts"`         // if any, nothing was merged
	Left      []string `json:"uncommitted"`       // in the worktree, and so not merged
	Task      int      `json:"settling,omitzero"` // the one that was planned for the conflicts
}

func (m Merge) String() string {
	text := fmt.Sprintf("Merged %s. Files changed: %d.", m.Name, len(m.Merged))
	switch {
	case m.Task != 0:
		return fmt.Sprintf("%s: %v. Task %d has its member settle them: start it, and merge again once that is done.", m.Name, &worktree.Conflict{Paths: m.Conflicts}, m.Task)
	case m.Conflicts != nil:
		return fmt.Sprintf("%s: %v. Merge your branch into its worktree, settle them there, and merge again.", m.Name, &worktree.Conflict{Paths: m.Conflicts})
	case m.Merged == nil:
		text = m.Name + " has nothing to merge."
	}
	if m.Left != nil {
		text += " It has uncommitted changes too, which stay in its worktree."
	}
	return text
}

// MergeWorktree brings a worktree's commits into the branch of a folder. For an agent, it refuses a
// change that the guards would. A member's conflicts become a task of its own.
func (l *Local) MergeWorktree(ctx context.Context, folder, name, who string) (m Merge, err error) {
	set, w, err := l.worktree(ctx, folder, name)
	if err != nil {
		return m, err
	}
	may, err := l.MayWrite(set.Here.Root)
	if err != nil {
		return m, err
	}
	work, _ := set.Work(ctx, w) // it is only news
	m = Merge{Name: w.Name, Left: work.Unsaved}
	m.Merged, err = set.Merge(ctx, w, func(path string) bool { return who == User || may(filepath.FromSlash(path)) })
	conflict, conflicted := errors.AsType[*worktree.Conflict](err)
	if !conflicted {
		return m, err
	}
	m.Conflicts = conflict.Paths
	if _, err := l.member(ctx, folder, w.Name); err != nil {
		return m, nil //nolint:nilerr // it is no member's, so the conflicts are the user's to settle
	}
	b, err := l.Board(folder)
	if err == nil {
		m.Task, err = b.PlanOnce(ctx, who, board.Draft{For: w.Name, Title: "Bring " + w.Name + "'s work up to date",
			Detail: "The project's latest commit has been merged into your worktree. Check that the result builds, and that both sides' changes still work."})
	}
	return m, err
}
