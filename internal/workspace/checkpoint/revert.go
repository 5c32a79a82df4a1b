package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"outrigger/internal/workspace/hunk"
)

// PlanRevert returns how to take back one hunk in its file as that is now.
func (p *Project) PlanRevert(ctx context.Context, name string, o Options) (*Plan, error) {
	present, err := p.observe(ctx, false)
	if err != nil {
		return nil, err
	}
	h, err := p.findHunk(name)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Root: p.Root, label: "before reverting hunk " + h.ID, purpose: reverting, mayWrite: o.MayWrite}
	if plan.Checkpoint, err = p.Find(h.Turn); err != nil {
		return nil, err
	}
	plan.scope = plan.Checkpoint.Scope
	if present, plan.also, err = p.reveal(ctx, present, []string{h.Path}); err != nil {
		return nil, err
	}
	now, err := p.lookup(present, h.Path)
	if err != nil {
		return nil, err
	}
	current, err := p.contentOf(now, nil)
	if err != nil {
		return nil, err
	}
	if later, err := p.superseding(h, now.itself(), current); err != nil {
		return nil, err
	} else if later != "" {
		return nil, fmt.Errorf("hunk %s is %w: hunk %s changed the same lines of %s later, so revert that first", h.ID, ErrSuperseded, later, h.Path)
	}
	c, ok := h.revert(now.itself(), current)
	if !ok {
		return nil, fmt.Errorf("hunk %s has %w: what it wrote is no longer in %s, or is there more than once; `outrigger checkpoint diff %s` shows the file's changes",
			h.ID, ErrDrifted, h.Path, h.Turn)
	}
	plan.Changes = []Change{c}
	return plan, p.settle(plan, present)
}

// revert returns the change that takes h out of a path's present entry and content.
func (h *Hunk) revert(now entry, current []byte) (Change, bool) {
	if h.Line == 0 {
		return newChange(h.Path, now, h.edit.from), now == h.edit.to
	} else if now.kind != file {
		return Change{}, false
	}
	text, ok := hunk.Revert(h.region, h.after, string(current))
	c := newChange(h.Path, now, now)
	c.setText(text)
	return c, ok
}

// superseding returns the id of the hunk that covered h, unless that one has
// been taken back since. It stands if it is in the file, or superseded itself.
func (p *Project) superseding(h Hunk, now entry, current []byte) (string, error) {
	first := ""
	for {
		cover, covered, err := p.covering(h)
		if err != nil || !covered || cover.edit.by == nil {
			return "", err
		}
		h, first = cover, cmp.Or(first, cover.ID)
		if _, stands := cover.revert(now, current); stands {
			return first, nil
		}
	}
}

// covering returns the first later change to h's lines, whoever made it.
func (p *Project) covering(h Hunk) (Hunk, bool, error) {
	later, err := p.steps(`WHERE seq > ? ORDER BY seq`, h.step)
	if err != nil {
		return Hunk{}, false, err
	}
	for _, s := range later {
		// A failure to look a path up comes again when the trees are compared.
		before, _ := p.lookup(s.before, h.Path)
		if after, err := p.lookup(s.after, h.Path); err == nil && before == after {
			continue
		}
		edits, err := p.edits(s, "")
		place := slices.IndexFunc(edits, func(e edit) bool { return e.path == h.Path })
		var hunks []Hunk
		if place >= 0 && (h.Line == 0 || edits[place].from.id != edits[place].to.id) {
			hunks, err = p.hunksOf(s, place, edits[place])
		}
		switch {
		case err != nil:
			return Hunk{}, false, err
		case len(hunks) == 0:
			continue
		case h.Line == 0 || hunks[0].Line == 0:
			return hunks[0], true, nil
		}
		regions := make([]hunk.Region, len(hunks))
		for i := range hunks {
			regions[i] = hunks[i].region
		}
		if i := h.region.Follow(regions); i >= 0 {
			return hunks[i], true, nil
		}
	}
	return Hunk{}, false, nil
}
