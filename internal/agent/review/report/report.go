// Package report holds the outcome of a review, and renders it. Every rendering is a view
// of one [Report], so none can count differently from another.
package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/prose"
)

// A Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Severities are in order, the worst first.
var Severities = []Severity{Critical, High, Medium, Low}

// AtLeast reports whether s is as bad as another, or worse.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(Severities, s) <= slices.Index(Severities, other)
}

// Categories are the kinds of finding.
var Categories = []string{"bug", "security", "performance", "maintainability", "test", "style", "documentation", "other"}

// A Finding is one comment on a change.
type Finding struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	// Start and End are lines of the new file. They are zero if it could not be placed for sure.
	Start       int      `json:"start_line"`
	End         int      `json:"end_line"`
	Code        string   `json:"existing_code,omitempty"`
	Suggestion  string   `json:"suggestion_code,omitempty"` // to stand in place of those lines
	Severity    Severity `json:"severity"`
	Category    string   `json:"category"`
	Fingerprint string   `json:"fingerprint,omitempty"`
	Withheld    string   `json:"withheld,omitempty"` // why it does not count
	Diff        []Row    `json:"diff,omitempty"`     // around it
}

// Place returns where a finding is, as an editor takes it.
func (f Finding) Place() string {
	switch name := selection.Name(f.Path); f.Start {
	case 0:
		return name
	case f.End:
		return fmt.Sprintf("%s:%d", name, f.Start)
	default:
		return fmt.Sprintf("%s:%d-%d", name, f.Start, f.End)
	}
}

// A Row is one line of a diff.
type Row struct {
	Sign string `json:"sign"`          // "+", "-" or " "
	Line int    `json:"line,omitzero"` // in the new file
	Text string `json:"text"`
}

// A State is what became of a file.
type State string

// The states.
const (
	Completed State = "completed"
	Reused    State = "reused" // from an earlier review of the same content
	Failed    State = "failed"
	Skipped   State = "skipped"
)

// The classes of failure.
const (
	ByProvider = "provider"
	ByAnswer   = "answer" // the model's was not a review of the file
	ByBudget   = "budget"
	ByTimeout  = "timeout"
	ByCancel   = "cancelled"
	ByInput    = "input" // the file could not be read, or does not fit the model
)

// A File is one file's part in the coverage.
type File struct {
	Path   string `json:"path"`
	State  State  `json:"state"`
	Class  string `json:"classification,omitempty"` // of a failure
	Reason string `json:"reason,omitempty"`         // of a failure or a skip
}

// A Report is the outcome of one review.
type Report struct {
	ID          string           `json:"id"`
	ResumedFrom string           `json:"resumed_from,omitempty"`
	Change      selection.Change `json:"change"`
	Model       string           `json:"model"`
	Routes      []string         `json:"routes"` // that answered
	Started     time.Time        `json:"started"`
	Ended       time.Time        `json:"ended,omitzero"` // zero while it runs, or if the server died
	Files       []File           `json:"files"`
	Findings    []Finding        `json:"findings"` // the withheld too
	Spent       aside.Spent      `json:"spent"`
	Warnings    []string         `json:"warnings"`
}

// Order sorts the findings, the worst first, and gives each a fingerprint. That depends on
// the code and not on its line or the model's wording, so it lasts from push to push.
func (r *Report) Order() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Start-b.Start) })
	seen := map[string]int{}
	for i := range r.Findings {
		f := &r.Findings[i]
		key := fmt.Sprintf("%q %q %q %t", f.Path, f.Category, strings.Fields(f.Code), f.Withheld == "")
		seen[key]++
		f.Fingerprint = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, key, seen[key])))
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return slices.Index(Severities, a.Severity) - slices.Index(Severities, b.Severity)
	})
}

// Standing returns the findings that count, of a severity or worse.
func (r *Report) Standing(least Severity) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Withheld != "" || !f.Severity.AtLeast(least) })
}

// Withheld returns the findings that were disproved, or are about no file under review.
func (r *Report) Withheld() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Withheld == "" })
}

// In returns the files in some states.
func (r *Report) In(states ...State) []File {
	return slices.DeleteFunc(slices.Clone(r.Files), func(f File) bool { return !slices.Contains(states, f.State) })
}

// Coverage counts the changed files. The last three add up to the first.
type Coverage struct {
	Changed  int `json:"changed"`
	Reviewed int `json:"reviewed"`
	Failed   int `json:"failed"`
	Skipped  int `json:"skipped"`
}

// Coverage counts a file as failed unless it is known to be reviewed or skipped.
func (r *Report) Coverage() Coverage {
	c := Coverage{Changed: len(r.Files), Reviewed: len(r.In(Completed, Reused)), Skipped: len(r.In(Skipped))}
	c.Failed = c.Changed - c.Reviewed - c.Skipped
	return c
}

// Status is complete, partial, failed, or skipped if there was nothing to review.
func (r *Report) Status() string {
	switch c := r.Coverage(); {
	case c.Reviewed+c.Failed == 0:
		return "skipped"
	case c.Failed == 0:
		return "complete"
	case c.Reviewed == 0:
		return "failed"
	}
	return "partial"
}

// Message sums a report up in a sentence or two.
func (r *Report) Message() string {
	c, standing, withheld := r.Coverage(), len(r.Standing(Low)), len(r.Withheld())
	found := prose.Count(standing, "finding")
	if withheld > 0 {
		found += fmt.Sprintf(", and %d withheld", withheld)
	}
	switch {
	case c.Failed > 0:
		return fmt.Sprintf("The review is incomplete: %d of %s could not be reviewed. So far: %s.", c.Failed, prose.Count(c.Reviewed+c.Failed, "file"), found)
	case c.Reviewed+standing+withheld == 0:
		return "There is nothing to review."
	case standing+withheld == 0:
		return "No findings."
	}
	return found + "."
}

// Elapsed returns how long the review took.
func (r *Report) Elapsed() time.Duration { return max(0, r.Ended.Sub(r.Started)).Round(time.Second) }
