package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/checkpoint"
	"outrigger/internal/workspace/tree"
)

// What one answer of these tools may hold.
const (
	checkpointRows  = 40
	checkpointBytes = 24 << 10
)

type checkpointsInput struct {
	Action string `json:"action" jsonschema:"list, diff, hunks, create or pin"`
	ID     string `json:"id,omitempty" jsonschema:"diff, pin: a checkpoint. hunks: only this tool call's"`
	Path   string `json:"path,omitempty" jsonschema:"diff, hunks: only this file or folder"`
	Label  string `json:"label,omitempty" jsonschema:"for create"`
}

func (l *Local) checkpointsTool(ctx context.Context, caller tool.Caller, in checkpointsInput) (string, error) {
	s, err := l.Checkpoints()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	var use func(*checkpoint.Project) error
	open := s.WithSaved
	switch strings.ToLower(strings.TrimSpace(in.Action)) {
	case "list":
		use = func(p *checkpoint.Project) error {
			found, err := p.List(checkpointRows)
			for _, c := range found {
				fmt.Fprintf(&out, "%s %s ago, %s: %q\n", c.ID, time.Since(c.Time).Round(time.Second), c.Cause, c.Label)
			}
			return err
		}
	case "diff":
		use = func(p *checkpoint.Project) error { return l.tellDiff(ctx, &out, p, in) }
	case "hunks":
		use = func(p *checkpoint.Project) error { return l.tellHunks(ctx, &out, p, in) }
	case "create":
		open, use = s.With, func(p *checkpoint.Project) error {
			c, err := p.Create(ctx, checkpoint.Checkpoint{Label: in.Label, Conversation: caller.Conversation})
			if err != nil {
				return err
			}
			fmt.Fprintf(&out, "Saved checkpoint %s.\n", c.ID)
			skips, err := p.Skipped(c)
			tellSkips(&out, "Not saved", skips)
			return err
		}
	case "pin":
		use = func(p *checkpoint.Project) error {
			c, err := p.Pin(in.ID, true)
			fmt.Fprintf(&out, "Pinned checkpoint %s.\n", c.ID)
			return err
		}
	default:
		return "", fmt.Errorf("there is no action %q: use list, diff, hunks, create or pin", in.Action)
	}
	if err := open(ctx, cmp.Or(caller.Folder, "."), use); err != nil {
		return "", err
	}
	return cmp.Or(out.String(), "There are none."), nil
}

func (l *Local) tellDiff(ctx context.Context, out *strings.Builder, p *checkpoint.Project, in checkpointsInput) error {
	show, err := l.Showable(p.Root)
	paths, outside := p.Inside(in.Path)
	if err = cmp.Or(err, outside); err != nil {
		return err
	}
	diff, err := p.Diff(ctx, in.ID, "", paths)
	if err != nil {
		return err
	}
	shown := diff.Changes[:min(len(diff.Changes), checkpointRows)]
	if err := p.Patch(shown, show, checkpointBytes); err != nil {
		return err
	}
	fmt.Fprintf(out, "Changes since checkpoint %s: %d\n", diff.From.ID, len(diff.Changes))
	tellChanges(out, diff.Changes)
	tellSkips(out, "Cannot be compared", diff.Skipped)
	for _, c := range shown {
		tellPatch(out, c.Patch)
	}
	return nil
}

func (l *Local) tellHunks(ctx context.Context, out *strings.Builder, p *checkpoint.Project, in checkpointsInput) error {
	show, err := l.Showable(p.Root)
	paths, outside := p.Inside(in.Path)
	if err = cmp.Or(err, outside); err != nil {
		return err
	}
	hunks, err := p.Hunks(ctx, checkpoint.Filter{Call: in.ID, Paths: paths, Most: checkpointRows, Show: show})
	for _, h := range hunks {
		fmt.Fprintf(out, "hunk %s: %s %q at line %d, -%d +%d, by %s call %s", h.ID, h.Action, h.Path, max(h.Line, 1), h.Removed, h.Added, h.Tool, h.Call)
		if h.Failed {
			out.WriteString(", which failed")
		}
		fmt.Fprintln(out, inBrackets(h.Doubt))
		if h.Line > 0 {
			tellPatch(out, h.Patch)
		}
	}
	if len(hunks) == checkpointRows {
		out.WriteString("There may be earlier ones: narrow by id or path.\n")
	}
	return err
}

type restoreInput struct {
	Checkpoint string   `json:"checkpoint,omitempty"`
	Paths      []string `json:"paths,omitempty" jsonschema:"only these"`
	Hunk       string   `json:"hunk,omitempty" jsonschema:"in place of a checkpoint"`
	Preview    bool     `json:"preview,omitempty" jsonschema:"only say what would change"`
}

func (l *Local) restoreTool(ctx context.Context, caller tool.Caller, in restoreInput) (string, error) {
	if (in.Checkpoint == "") == (in.Hunk == "") {
		return "", errors.New("give either a checkpoint or a hunk: outrigger_checkpoints lists both")
	}
	var plan *checkpoint.Plan
	folder := cmp.Or(caller.Folder, ".")
	err := l.WithCheckpoints(ctx, folder, func(p *checkpoint.Project) (err error) {
		var o checkpoint.Options
		if o.MayWrite, err = l.MayWrite(folder); err != nil {
			return err
		}
		if o.Paths, err = p.Inside(in.Paths...); err != nil {
			return err
		} else if o.Paths == nil && p.Scope != "" {
			o.Paths = []string{p.Scope} // others may be at work in the rest of the repository
		}
		if in.Hunk != "" {
			plan, err = p.PlanRevert(ctx, in.Hunk, o)
		} else {
			plan, err = p.PlanRestore(ctx, in.Checkpoint, o)
		}
		if err != nil || in.Preview {
			return err
		}
		return p.Apply(ctx, plan)
	})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	switch {
	case len(plan.Changes) == 0:
		out.WriteString("Nothing to change.\n")
	case in.Preview:
		out.WriteString("Nothing was changed. It would:\n")
	default:
		fmt.Fprintf(&out, "Done; read these files again before editing them. The state before is checkpoint %s.\n", plan.Saved)
	}
	tellChanges(&out, plan.Changes)
	tellSkips(&out, "Left alone", plan.Kept)
	return out.String(), nil
}

func tellChanges(out *strings.Builder, changes []checkpoint.Change) {
	tellRows(out, changes, func(c checkpoint.Change) string {
		return fmt.Sprintf("%s %s %q%s", c.Action, c.Kind, c.Path, inBrackets(c.Note))
	})
}

func tellSkips(out *strings.Builder, heading string, skips []tree.Skip) {
	tellRows(out, skips, func(s tree.Skip) string { return fmt.Sprintf("%s: %q%s", heading, s.Path, inBrackets(s.Reason)) })
}

func tellRows[T any](out *strings.Builder, rows []T, line func(T) string) {
	for _, row := range rows[:min(len(rows), checkpointRows)] {
		fmt.Fprintln(out, line(row))
	}
	if len(rows) > checkpointRows {
		fmt.Fprintf(out, "and %d more\n", len(rows)-checkpointRows)
	}
}

// tellPatch writes as many whole lines as the answer has room for.
func tellPatch(out *strings.Builder, patch string) {
	if room := max(0, checkpointBytes-out.Len()); len(patch) > room {
		patch = patch[:strings.LastIndexByte(patch[:room], '\n')+1] + "(cut short: narrow by path)\n"
	}
	out.WriteString(strings.ToValidUTF8(patch, "\uFFFD"))
}

func inBrackets(note string) string {
	if note == "" {
		return ""
	}
	return " (" + strings.ToValidUTF8(note, "\uFFFD") + ")"
}
