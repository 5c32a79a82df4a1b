package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/workspace/hunk"
)

// ErrNoTurn means that there is no turn left to take back.
var ErrNoTurn = errors.New("there is nothing to undo")

// PlanUndo returns how to take back what a turn's calls changed, and nothing
// else. Without a name it takes the latest turn here that changed anything and
// has not been undone.
func (p *Project) PlanUndo(ctx context.Context, name string, o Options) (*Plan, error) {
	present, err := p.observe(ctx, false) // a call may have been cut short
	if err != nil {
		return nil, err
	}
	turn, history, err := p.findTurn(name)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Root: p.Root, Checkpoint: turn, label: "before undoing " + turn.ID, purpose: undoing, scope: turn.Scope, mayWrite: o.MayWrite}
	if len(o.Paths) > 0 {
		plan.purpose = reverting // the rest of the turn stands
	}
	paths := slices.Sorted(maps.Keys(history))
	if present, plan.also, err = p.reveal(ctx, present, paths); err != nil {
		return nil, err
	}
	for _, path := range paths {
		now, err := p.lookup(present, path)
		if err == nil && among(o.Paths, path) {
			err = p.undoPath(plan, history[path], now.itself(), o.Force)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := p.noteOthers(plan, history, present); err != nil {
		return nil, err
	}
	return plan, p.settle(plan, present)
}

func (p *Project) findTurn(name string) (Checkpoint, map[string][]edit, error) {
	if name != "" {
		turn, err := p.Find(name)
		if err != nil {
			return turn, nil, err
		}
		history, err := p.history(turn)
		if err == nil && len(history) == 0 {
			err = fmt.Errorf("no change is recorded under %s: `outrigger checkpoint restore %[1]s` goes back to it as a whole", turn.ID)
		}
		return turn, history, err
	}
	turns, err := p.checkpoints(`
		JOIN (SELECT turn, max(seq) AS latest FROM calls WHERE ended > began GROUP BY turn) ON turn = id
		WHERE undone = 0 ORDER BY latest DESC`)
	if err != nil {
		return Checkpoint{}, nil, err
	}
	for _, turn := range turns {
		if !under(turn.Scope, p.Scope) && !under(p.Scope, turn.Scope) {
			continue
		}
		if history, err := p.history(turn); err != nil || len(history) > 0 {
			return turn, history, err
		}
	}
	return Checkpoint{}, nil, fmt.Errorf("%w in %s: no turn of an agent's has changed it, or each has been undone", ErrNoTurn, p.onDisk(p.Scope))
}

// history returns each path's edits in a turn, oldest first. Those that follow
// on from each other are one.
func (p *Project) history(turn Checkpoint) (map[string][]edit, error) {
	steps, err := p.steps(`WHERE seq IN (SELECT steps.seq FROM calls JOIN steps ON steps.seq > began AND steps.seq <= ended WHERE turn = ?) ORDER BY seq`, turn.ID)
	if err != nil {
		return nil, err
	}
	history, moved := map[string][]edit{}, strays{}
	for _, s := range steps {
		edits, err := p.edits(s, turn.ID)
		if err != nil {
			return nil, err
		}
		moved.mark(edits)
		for _, e := range edits {
			if reason, unsaved := e.unsaved(); e.by == nil || e.by.turn != turn.ID || unsaved && reason == "" {
				continue
			}
			earlier := history[e.path]
			if last := len(earlier) - 1; last >= 0 && earlier[last].to == e.from {
				e.from, e.doubt, e.note = earlier[last].from, cmp.Or(e.doubt, earlier[last].doubt), cmp.Or(e.note, earlier[last].note)
				earlier = earlier[:last]
			}
			if history[e.path] = earlier; e.from != e.to {
				history[e.path] = append(earlier, e)
			} else if len(earlier) == 0 {
				delete(history, e.path)
			}
		}
	}
	return history, nil
}

// undoPath adds to a plan what becomes of one path, which is now as given.
func (p *Project) undoPath(plan *Plan, edits []edit, now entry, force bool) error {
	path, first := edits[0].path, edits[0].from
	if now == first {
		return nil
	} else if reason, unsaved := (difference{path, first, now}).unsaved(); unsaved {
		plan.keep(path, reason)
		return nil
	}
	goal, note := Change{to: now}, ""
	for _, e := range slices.Backward(edits) {
		if force {
			goal.to = first
			break
		} else if e.doubt != "" {
			plan.spare(path, e.doubt)
			return nil
		}
		if ok, err := p.takeBack(e.difference, &goal); err != nil {
			return err
		} else if !ok {
			plan.spare(path, "someone else has changed it since")
			return nil
		}
		note = cmp.Or(note, e.note)
	}
	if goal.to == now {
		return nil
	} else if goal.to != first {
		note = cmp.Or(note, "later edits are kept")
	}
	c := newChange(path, now, goal.to)
	c.merged, c.Note = goal.merged, cmp.Or(note, c.Note)
	plan.Changes = append(plan.Changes, c)
	return nil
}

// takeBack removes one difference from the goal of a change, if it can be told apart.
func (p *Project) takeBack(d difference, goal *Change) (bool, error) {
	now := goal.to
	// An undo that is killed while it swaps a file and a folder leaves neither.
	midSwap := now.kind == absent && d.to.kind != absent && (d.from.kind == folder) != (d.to.kind == folder)
	switch {
	case now == d.from:
		return true, nil
	case d.from.kind.unsaved():
		return false, nil
	case now == d.to, midSwap:
		goal.to, goal.merged = d.from, nil
		return true, nil
	case now.kind != d.from.kind || now.kind != d.to.kind:
		return now.kind == folder && d.from.kind == folder, nil
	}
	if now.mode == d.to.mode {
		goal.to.mode = d.from.mode
	}
	if d.from.id == d.to.id || now.id == d.from.id {
		return true, nil
	} else if now.id == d.to.id {
		goal.to.id, goal.to.size, goal.merged = d.from.id, d.from.size, nil
		return true, nil
	}
	before, after, err := p.sides(Change{from: d.from, to: d.to})
	current, other := p.contentOf(now, goal.merged)
	if err != nil || other != nil || now.kind != file || !allText(before, after, current) {
		return false, errors.Join(err, other)
	}
	text, ok := hunk.TakeBack(string(before), string(after), string(current))
	goal.setText(text)
	return ok, nil
}

func (c *Change) setText(text string) {
	c.merged = append([]byte{}, text...)
	c.to.id, c.to.size = sha256.Sum256(c.merged), int64(len(text))
}

func allText(contents ...[]byte) bool {
	return !slices.ContainsFunc(contents, func(content []byte) bool { return !hunk.IsText(content) })
}

// noteOthers lists what else has changed since the turn began, and what the turn
// wrote outside the project.
func (p *Project) noteOthers(plan *Plan, history map[string][]edit, present id) error {
	found, err := p.compare(plan.Checkpoint.tree, present)
	if err != nil {
		return err
	}
	for _, d := range found {
		if _, unsaved := d.unsaved(); !unsaved && history[d.path] == nil && d.from.kind != folder && d.to.kind != folder {
			plan.keep(d.path, "no call of this turn changed it")
		}
	}
	named, err := all(p, column[string], `SELECT paths FROM calls WHERE turn = ? AND reported AND exact`, plan.Checkpoint.ID)
	for path := range strings.SplitSeq(strings.Join(named, "\x00"), "\x00") {
		if filepath.IsAbs(path) {
			plan.keep(path, "it is outside the project")
		}
	}
	return err
}
