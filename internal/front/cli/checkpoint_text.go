package cli

import (
	"fmt"
	"io"
	"strings"

	"outrigger/internal/workspace/checkpoint"
	"outrigger/internal/workspace/tree"
)

const checkpointTime = "Jan 2 15:04:05"

func writeCheckpoints(w io.Writer, found []checkpoint.Checkpoint) {
	rows := [][]string{{"ID", "TIME", "CAUSE", "LABEL"}}
	for _, c := range found {
		cause := []string{string(c.Cause)}
		if c.Scope != "" {
			cause[0] += " in " + c.Scope
		}
		if c.Undone {
			cause = append(cause, "undone")
		}
		if c.Pinned {
			cause = append(cause, "pinned")
		}
		rows = append(rows, []string{c.ID, c.Time.Format(checkpointTime), strings.Join(cause, ", "), c.Label})
	}
	tableOr(w, rows, "There are no checkpoints here. One is made before an agent changes anything, or by `outrigger checkpoint create`.")
}

func writeChanges(w io.Writer, changes []checkpoint.Change) {
	for _, c := range changes {
		line := c.Path + map[string]string{"folder": "/", "link": " (link)"}[c.Kind]
		if c.Note != "" {
			line += ": " + c.Note
		}
		fmt.Fprintf(w, "  %-7s %s\n", c.Action, plain(line))
	}
}

func writeSkips(w io.Writer, heading string, skips []tree.Skip) {
	const most = 50
	if len(skips) > 0 {
		fmt.Fprintln(w, heading)
	}
	for _, s := range skips[:min(len(skips), most)] {
		fmt.Fprintf(w, "  %s\n", plain(s.Path+": "+s.Reason))
	}
	if len(skips) > most {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", len(skips)-most)
	}
}

// writeDiff lists the files first. Patch programs pass over such a preface.
func (p *program) writeDiff(w io.Writer, diff *checkpoint.Diff) {
	if len(diff.Changes) == 0 {
		fmt.Fprint(w, "No changes since ")
	} else {
		fmt.Fprint(w, "Changes since ")
	}
	fmt.Fprintln(w, plain(describeCheckpoint(diff.From)))
	writeChanges(w, diff.Changes)
	writeSkips(w, "Cannot be compared:", diff.Skipped)
	for _, c := range diff.Changes {
		p.writeExact(w, c.Patch)
	}
}

func (p *program) writeHunks(w io.Writer, hunks []checkpoint.Hunk, lines bool) {
	if len(hunks) == 0 {
		fmt.Fprintln(w, "No call of an agent's is known to have changed anything here.")
		return
	}
	rows := [][]string{{"ID", "PLACE", "LINES", "TURN", "TOOL", "CALL", ""}}
	for _, h := range hunks {
		place, tool := fmt.Sprintf("%s:%d", h.Path, h.Line), h.Tool
		if h.Line == 0 {
			place = fmt.Sprintf("%s (%s)", h.Path, h.Action)
		}
		if h.Failed {
			tool += " (failed)"
		}
		row := []string{h.ID, place, fmt.Sprintf("-%d +%d", h.Removed, h.Added), h.Turn, tool, h.Call, h.Doubt}
		if rows = append(rows, row); lines {
			table(w, [][]string{row})
			p.writeExact(w, h.Patch)
		}
	}
	if !lines {
		table(w, rows)
	}
}
