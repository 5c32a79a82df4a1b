package checkpoint

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"unicode"

	"outrigger/internal/base/secret"
	"outrigger/internal/workspace/hunk"
	"outrigger/internal/workspace/tree"
)

// A Diff is what has changed since a checkpoint.
type Diff struct {
	From    Checkpoint  `json:"from"`
	To      string      `json:"to,omitempty"` // a later checkpoint's id; empty for the present
	Changes []Change    `json:"changes"`
	Skipped []tree.Skip `json:"skipped"` // changed, but one side was not saved
}

// Diff compares a checkpoint with another, or with the present if to is empty.
// An empty from is the newest. Paths, from the root, narrow it.
func (p *Project) Diff(ctx context.Context, from, to string, paths []string) (*Diff, error) {
	if newest, _ := p.List(1); from == "" && len(newest) > 0 { // Find meets any error again
		from = newest[0].ID
	}
	c, err := p.Find(from)
	if err != nil {
		return nil, err
	}
	var found []difference
	var later Checkpoint
	if to == "" {
		found, _, _, err = p.since(ctx, c.tree)
	} else if later, err = p.Find(to); err == nil {
		found, err = p.compare(c.tree, later.tree)
	}
	diff := &Diff{From: c, To: later.ID}
	for _, d := range found {
		switch reason, unsaved := d.unsaved(); {
		case !among(paths, d.path):
		case !unsaved:
			diff.Changes = append(diff.Changes, newChange(d.path, d.from, d.to))
		case reason != "":
			diff.Skipped = append(diff.Skipped, tree.Skip{Path: d.path, Reason: reason})
		}
	}
	return diff, err
}

// Patch fills in each change's lines as a unified diff, until they come to so
// many bytes; zero is no limit. show is asked of each absolute path, and a file
// that it refuses is not read.
func (p *Project) Patch(changes []Change, show func(path string) bool, most int) error {
	const largest = 2 << 20
	total := 0
	for i := range changes {
		c := &changes[i]
		switch {
		case c.from.id == c.to.id:
			continue
		case !show(p.onDisk(c.Path)):
			c.Note = "not shown: it holds credentials"
			continue
		case max(c.from.size, c.to.size) > largest, most > 0 && total >= most:
			c.Note = cmp.Or(c.Note, "not shown: too long")
			continue
		}
		before, after, err := p.sides(*c)
		if err != nil {
			return err
		} else if !allText(before, after) {
			c.Note = cmp.Or(c.Note, "binary")
			continue
		}
		if c.Patch, err = hunk.Unified(side("a/", c.Path, c.from), side("b/", c.Path, c.to), string(before), string(after)); err != nil {
			return err
		}
		total += len(c.Patch)
	}
	return nil
}

// side names one side of a patch as git does.
func side(prefix, path string, e entry) string {
	if e.kind != file && e.kind != link {
		return "/dev/null"
	} else if strings.ContainsFunc(path, func(r rune) bool { return unicode.IsControl(r) || r == '"' || r == '\\' }) {
		return strconv.Quote(prefix + path)
	}
	return prefix + path
}

func regionText(r hunk.Region) string {
	const longest = 256 << 10
	var text strings.Builder
	for i, lines := range [][]string{r.Old, r.New} {
		for _, line := range lines {
			if text.Len()+len(line) > longest {
				return text.String() + "(the rest is too long to show)\n"
			}
			text.WriteString("-+"[i:i+1] + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.String()
}

// excerpt makes a label of a prompt or a command: one short line, without the
// credentials that it may hold.
func excerpt(text string) string {
	const read, longest = 4096, 80
	text = secret.Redact(text[:min(len(text), read)], "***")
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > longest {
		return string(line[:longest-1]) + "…"
	}
	return string(line)
}
