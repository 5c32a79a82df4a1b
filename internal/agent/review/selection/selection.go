// Package selection decides which of a change's files are reviewed. Its ledger has a line
// for every one, and serves the preview and the run alike. It asks no model.
package selection

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"outrigger/internal/agent/review/rules"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/hunk"
)

// Largest is the size of the largest file that is reviewed.
const Largest = 2 << 20

// The statuses of a file.
const (
	Added    = "added"
	Modified = "modified"
	Renamed  = "renamed"
	Removed  = "deleted"
)

// The modes of a change.
const (
	Workspace = "workspace"
	Range     = "range"
	Commit    = "commit"
	Turn      = "turn"
)

// A Change says what is under review.
type Change struct {
	Root string `json:"root"`
	Mode string `json:"mode"`
	Base string `json:"resolved_base,omitempty"`
	Head string `json:"resolved_head,omitempty"`
}

func (c Change) String() string {
	switch c.Mode {
	case Range:
		return fmt.Sprintf("%.8s..%.8s", c.Base, c.Head)
	case Commit:
		return fmt.Sprintf("commit %.8s", c.Head)
	case Turn:
		return "an agent's turn"
	}
	return "uncommitted changes"
}

// A File is one line of the ledger. Its lines are counted only if it was read.
type File struct {
	Path       string `json:"path"`
	OldPath    string `json:"old_path,omitempty"`
	Status     string `json:"status"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
	Selected   bool   `json:"will_review"`
	Reason     Reason `json:"exclude_reason,omitempty"`
	Pattern    string `json:"pattern,omitempty"` // that excluded it
	// Problem says why a selected file could not be measured or read. Its review fails.
	Problem string `json:"problem,omitempty"`
	Bytes   int64  `json:"bytes"`
	Tokens  int    `json:"tokens"` // of its changed lines, estimated
	Layer   string `json:"rule_layer,omitempty"`
	Glob    string `json:"rule_pattern,omitempty"`

	// These are set for a selected file. Its texts are UTF-8, and their lines end in line feeds.
	Rule          string        `json:"-"`
	Before, After string        `json:"-"`
	Regions       []hunk.Region `json:"-"`
}

// A Ledger accounts for each file of a change.
type Ledger struct {
	Change     Change   `json:"change"`
	Files      []*File  `json:"files"`
	Insertions int      `json:"total_insertions"`
	Deletions  int      `json:"total_deletions"`
	Total      int      `json:"total_files"`
	Selected   int      `json:"reviewable_count"` // the denominator of coverage
	Excluded   int      `json:"excluded_count"`
	Bytes      int64    `json:"total_bytes"` // of the selected files
	Tokens     int      `json:"total_tokens"`
	RuleFiles  []string `json:"rule_files"`
	Warnings   []string `json:"warnings,omitempty"`

	// Source is the whole project, as the change leaves it.
	Source files.Source `json:"-"`
}

// close passes each file that is still selected through the gates that need its content,
// and adds up.
func (l *Ledger) close(set *rules.Set, content func(i int) (before, after []byte, err error)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range l.Files {
		group.Go(func() error {
			if f.Reason == "" && f.Problem == "" {
				if before, after, err := content(i); err != nil {
					f.Problem = err.Error()
				} else {
					_, included := set.Filter(f.Path)
					f.Reason = f.compare(before, after, included != "")
				}
			}
			if f.Selected = f.Reason == ""; f.Selected {
				rule := set.For(f.Path)
				f.Rule, f.Layer, f.Glob = rule.Text, rule.Layer, rule.Pattern
			}
			return nil
		})
	}
	_ = group.Wait() // a failure is its file's
	l.Total, l.RuleFiles, l.Warnings = len(l.Files), set.Files, set.Warnings
	for _, f := range l.Files {
		if l.Insertions, l.Deletions = l.Insertions+f.Insertions, l.Deletions+f.Deletions; f.Selected {
			l.Selected, l.Bytes, l.Tokens = l.Selected+1, l.Bytes+f.Bytes, l.Tokens+f.Tokens
		}
	}
	l.Excluded = l.Total - l.Selected
}

func (f *File) compare(before, after []byte, included bool) Reason {
	old, oldIsText := Text(before)
	now, isText := Text(after)
	switch {
	case !isText:
		return Binary
	case !oldIsText:
		old = ""
	case !included && saysGenerated(old) && saysGenerated(now): // a change cannot exempt itself
		return Generated
	}
	if old == now {
		return Unchanged
	}
	f.Before, f.After, f.Regions = old, now, hunk.Between(old, now)
	size := 0
	for _, r := range f.Regions {
		f.Insertions, f.Deletions = f.Insertions+len(r.New), f.Deletions+len(r.Old)
		for _, lines := range [][]string{r.Old, r.New} {
			for _, line := range lines {
				size += len(line)
			}
		}
	}
	f.Tokens = llm.Tokens(size)
	return ""
}

// Text returns a file's content as a reviewer reads it, unless it is binary. A stray NUL
// does not make it so, or one in a comment would hide a file from review.
func Text(content []byte) (text string, ok bool) {
	decoded := syntax.Text(content)
	if nuls := bytes.Count(decoded, []byte{0}); nuls > 0 && (nuls > len(decoded)/100 || bytes.ContainsRune(decoded, '\uFFFD')) {
		return "", false
	}
	return strings.ReplaceAll(string(decoded), "\r\n", "\n"), true
}

func (l *Ledger) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Of %d changed files (%s), %d would be reviewed and %d skipped.\n", l.Total, l.Change, l.Selected, l.Excluded)
	for _, f := range l.Files {
		switch {
		case !f.Selected:
			fmt.Fprintf(&b, "  skip    %s  (%s)\n", Name(f.Path), strings.TrimSpace(string(f.Reason)+" "+Name(f.Pattern)))
		case f.Problem != "":
			fmt.Fprintf(&b, "  fail    %s  (%s)\n", Name(f.Path), Name(f.Problem))
		default:
			fmt.Fprintf(&b, "  review  %s  +%d -%d  (%s rule %s)\n", Name(f.Path), f.Insertions, f.Deletions, f.Layer, Name(f.Glob))
		}
	}
	fmt.Fprintf(&b, "Selected: %d bytes, with about %d tokens in the changed lines.\nRule files: %s\n", l.Bytes, l.Tokens, cmp.Or(strings.Join(l.RuleFiles, ", "), "none"))
	for _, warning := range l.Warnings {
		fmt.Fprintln(&b, "Warning:", warning)
	}
	return b.String()
}

// Name returns a path for a line of text, in quotes if it holds anything odd.
func Name(path string) string {
	if quoted := fmt.Sprintf("%q", path); quoted[1:len(quoted)-1] != path {
		return quoted
	}
	return path
}
