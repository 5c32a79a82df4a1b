package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"outrigger/internal/workspace/tree"
)

const changedMeanwhile = "it has changed since the preview"

// Apply saves the present state and then carries out a plan, which may have been
// made while the project was open before. It leaves in the plan what was done,
// even if it fails. If it is killed, each file is whole, and the same request
// finishes the job.
func (p *Project) Apply(ctx context.Context, plan *Plan) error {
	if plan.Root != p.Root {
		return fmt.Errorf("the preview was of %s, and this project is %s: try again", plan.Root, p.Root)
	} else if len(plan.Changes) > 0 {
		if err := p.saveFor(ctx, plan); err != nil {
			plan.Changes = nil
			return err
		}
		err := p.write(plan)
		// What the user takes back is the work of no call that happens to be running.
		if _, seen := p.observe(ctx, plan.mayWrite == nil); err != nil || seen != nil {
			return errors.Join(err, seen)
		}
	}
	switch plan.purpose {
	case undoing:
		return p.exec(`UPDATE checkpoints SET undone = (SELECT max(seq) FROM checkpoints) WHERE seq = ? AND undone = 0`, plan.Checkpoint.seq)
	case restoring: // going back to before an undo brings the turn back
		return p.exec(`UPDATE checkpoints SET undone = 0 WHERE undone >= ?1 AND seq < ?1`, plan.Checkpoint.seq)
	}
	return nil
}

// saveFor makes sure that all which the plan would replace is safe on disk, and
// that all which it would write is at hand.
func (p *Project) saveFor(ctx context.Context, plan *Plan) error {
	present, err := p.observe(ctx, false)
	if err == nil && plan.also != nil {
		present, err = p.capture(ctx, tree.Options{Also: plan.also})
	}
	if err != nil {
		return err
	}
	var still []Change
	for _, c := range plan.Changes {
		now, err := p.lookup(present, c.Path)
		if err != nil {
			return err
		} else if now.itself() != c.from {
			plan.keep(c.Path, changedMeanwhile)
			continue
		}
		if _, _, err := p.sides(c); err != nil {
			return fmt.Errorf("nothing was changed, because of %s: %w", c.Path, err)
		}
		if still = append(still, c); !under(plan.scope, c.Path) {
			plan.scope = ""
		}
	}
	plan.Changes = still
	if err := p.settle(plan, present); err != nil {
		return err
	}
	saved, err := p.add(Checkpoint{ID: newID(), Cause: Restored, Label: plan.label, Scope: plan.scope}, present)
	if err != nil {
		return err
	}
	plan.Saved = saved.ID
	return p.exec(`PRAGMA wal_checkpoint(FULL)`) // a commit alone would not outlast a power cut
}

// sides returns the content before and after a change.
func (p *Project) sides(c Change) (from, to []byte, err error) {
	if from, err = p.contentOf(c.from, nil); err == nil {
		to, err = p.contentOf(c.to, c.merged)
	}
	return from, to, err
}

func (p *Project) contentOf(e entry, merged []byte) ([]byte, error) {
	if merged != nil || e.kind != file && e.kind != link {
		return merged, nil
	}
	return p.content(e.id)
}

// scratchName is where a file is written before it takes its place.
func (p *Project) scratchName() string { return ".outrigger-" + p.key + ".tmp" }

// write changes the files. One that fails does not stop the others.
func (p *Project) write(plan *Plan) error {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return err
	}
	w := &writer{Project: p, root: root, modes: map[string]fs.FileMode{}, opened: map[string]bool{}}
	var failures []error
	left := map[string]bool{}
	try := func(c Change, do func(Change) error) {
		if left[c.Path] {
			return
		}
		err := w.open(path.Dir(c.Path))
		if err == nil {
			err = do(c)
		}
		if left[c.Path] = err != nil; errors.Is(err, errChanged) {
			plan.keep(c.Path, changedMeanwhile)
		} else if err != nil {
			plan.keep(c.Path, "it could not be changed")
			failures = append(failures, err)
		}
	}
	// Removals come first, since two names may be one to the file system.
	for _, c := range slices.Backward(plan.Changes) {
		if c.from.kind != absent && (c.to.kind == absent || (c.from.kind == folder) != (c.to.kind == folder)) {
			try(c, w.remove)
		}
	}
	for _, c := range plan.Changes {
		if c.to.kind != absent {
			try(c, w.put)
		}
	}
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(w.modes))) {
		failures = append(failures, root.Chmod(at, w.modes[at]))
	}
	plan.Changes = slices.DeleteFunc(plan.Changes, func(c Change) bool { return left[c.Path] })
	if err := errors.Join(append(failures, root.Close())...); err != nil {
		return fmt.Errorf("not every file could be changed; the state before is checkpoint %s: %w", plan.Saved, err)
	}
	return nil
}
