package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"outrigger/internal/workspace/tree"
)

// A Plan is what taking changes back would do, or after [Project.Apply] has done.
type Plan struct {
	Root       string      `json:"root"`
	Checkpoint Checkpoint  `json:"checkpoint"` // the one to restore, or that of the turn in question
	Changes    []Change    `json:"changes"`
	Kept       []tree.Skip `json:"kept"`            // what differs, and is left as it is
	Forcible   bool        `json:"forcible"`        // with [Options.Force], less would be kept
	Saved      string      `json:"saved,omitempty"` // once applied: the checkpoint of the state before

	label    string
	purpose  purpose
	scope    string   // for restoring Saved
	also     []string // as [Project.reveal] returns them
	mayWrite func(string) bool
}

type purpose uint8

const (
	restoring purpose = iota
	undoing
	reverting
)

// An Action is what happens to a path.
type Action string

// The actions.
const (
	Added    Action = "add"
	Modified Action = "change"
	Deleted  Action = "delete"
)

// A Change is one path's part in a plan or a diff.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	Kind   string `json:"kind"` // file, link or folder
	Note   string `json:"note,omitempty"`
	Patch  string `json:"patch,omitempty"` // see [Project.Patch]

	from, to entry
	merged   []byte // the content of to, if it was worked out and is not in the store
}

func newChange(path string, from, to entry) Change {
	c := Change{Path: path, Action: Modified, Kind: to.kind.String(), from: from, to: to}
	switch {
	case from.kind == absent:
		c.Action = Added
	case to.kind == absent:
		c.Action, c.Kind = Deleted, from.kind.String()
	case from.kind != to.kind:
		c.Note = "in place of a " + from.kind.String()
	case from.mode != to.mode:
		c.Note = fmt.Sprintf("mode %03o to %03o", from.mode.Perm(), to.mode.Perm())
	}
	return c
}

// Options narrow or widen a plan.
type Options struct {
	// Paths, from the root, take the place of the checkpoint's scope.
	Paths []string
	// Force takes back even what someone else has, or may have, changed.
	Force bool
	// MayWrite is set when an agent asks, and is given absolute paths.
	MayWrite func(path string) bool
}

// PlanRestore returns how to make the files in a checkpoint's scope what they were.
func (p *Project) PlanRestore(ctx context.Context, name string, o Options) (*Plan, error) {
	c, err := p.Find(name)
	if err != nil {
		return nil, err
	}
	found, present, also, err := p.since(ctx, c.tree)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Root: p.Root, Checkpoint: c, label: "before restoring " + c.ID, scope: c.Scope, also: also, mayWrite: o.MayWrite}
	for _, d := range found {
		switch reason, unsaved := d.unsaved(); {
		case !among(o.Paths, d.path):
		case unsaved:
			plan.keep(d.path, reason)
		case len(o.Paths) == 0 && !o.Force && !under(c.Scope, d.path):
			plan.spare(d.path, "it is outside "+c.Scope+", for which the checkpoint was made")
		default:
			plan.Changes = append(plan.Changes, newChange(d.path, d.to, d.from))
		}
	}
	return plan, p.settle(plan, present)
}

// keep notes why a path is left alone, if there is a reason to give.
func (plan *Plan) keep(path, reason string) {
	if reason != "" {
		plan.Kept = append(plan.Kept, tree.Skip{Path: path, Reason: reason})
	}
}

// spare keeps a path that force would not.
func (plan *Plan) spare(path, reason string) {
	plan.keep(path, reason)
	plan.Forcible = true
}

// settle leaves in a plan only the changes that can be made together, and adds
// the folders that they need.
func (p *Project) settle(plan *Plan, present id) error {
	changes := map[string]Change{}
	for _, c := range plan.Changes {
		if plan.mayWrite != nil && !plan.mayWrite(p.onDisk(c.Path)) {
			plan.keep(c.Path, "it is guarded, so only the user can restore it")
		} else {
			changes[c.Path] = c
		}
	}
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		if changes[at].to.kind == absent {
			continue
		}
		if obstacle, err := p.makeRoom(changes, present, path.Dir(at)); err != nil {
			return err
		} else if obstacle != "" {
			plan.keep(at, obstacle+" is not a folder now")
			delete(changes, at)
		}
	}
	plan.Changes = []Change{}
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(changes))) {
		c := changes[at]
		if stays, err := p.staysFolder(changes, present, c); err != nil {
			return err
		} else if !stays {
			plan.Changes = append(plan.Changes, c)
			continue
		}
		if delete(changes, at); c.to.kind != absent {
			plan.keep(at, "it is a folder now, with files that stay")
		}
	}
	slices.Reverse(plan.Changes)
	slices.SortStableFunc(plan.Kept, func(a, b tree.Skip) int { return strings.Compare(a.Path, b.Path) })
	plan.Kept = slices.CompactFunc(plan.Kept, func(a, b tree.Skip) bool { return a.Path == b.Path })
	return nil
}

// makeRoom sees to it that at will be a folder, or returns what is in the way.
// A link is in the way, so nothing is ever written through one.
func (p *Project) makeRoom(changes map[string]Change, present id, at string) (obstacle string, err error) {
	if at == "." {
		return "", nil
	}
	now, err := p.lookup(present, at)
	if err != nil {
		return "", err
	}
	then := now
	if c, changed := changes[at]; changed {
		then = c.to
	}
	if then.kind == folder {
		return "", nil
	} else if then.kind != absent {
		return at, nil
	}
	if obstacle, err = p.makeRoom(changes, present, path.Dir(at)); obstacle != "" || err != nil {
		return obstacle, err
	}
	if changes[at] = newChange(at, now, entry{kind: folder, mode: 0o755}); now.kind == folder {
		delete(changes, at)
	}
	return "", nil
}

// staysFolder reports whether c would remove a folder in which something remains.
func (p *Project) staysFolder(changes map[string]Change, present id, c Change) (bool, error) {
	if c.from.kind != folder || c.to.kind == folder {
		return false, nil
	}
	e, err := p.lookup(present, c.Path)
	if err != nil {
		return false, err
	}
	l, err := p.list(e)
	for name := range l {
		if changes[c.Path+"/"+name].Action != Deleted {
			return true, nil
		}
	}
	return false, err
}

// Digest changes if the plan's changes do. It ties a yes to the preview that it answered.
func (plan *Plan) Digest() string {
	var text strings.Builder
	for _, c := range plan.Changes {
		fmt.Fprintf(&text, "%q %d %d %x %d %d %x\n", c.Path, c.from.kind, c.from.mode, c.from.id, c.to.kind, c.to.mode, c.to.id)
	}
	return key(plan.Checkpoint.ID + text.String())
}
