package report

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/prose"
)

// Formats are the renderings of a report.
var Formats = []string{"text", "json", "sarif", "gitlab"}

// Render writes a report in one of the [Formats]. An empty one is text.
func (r *Report) Render(format string) (string, error) {
	var document any
	switch strings.ToLower(format) {
	case "", "text":
		return r.text(), nil
	case "json":
		document = r.document()
	case "sarif":
		document = r.sarif()
	case "gitlab":
		document = r.codeQuality()
	default:
		return "", fmt.Errorf("there is no format %q: use %s", format, strings.Join(Formats, ", "))
	}
	data, err := json.Marshal(document, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return string(data) + "\n", err
}

// String returns a finding for a person or an agent. Only its heading starts at the
// margin, so that a model's words cannot pass for ours, or for a CI runner's commands.
func (f Finding) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "[%s] %s (%s)\n", f.Severity, f.Place(), f.Category)
	b.WriteString(aside.Quote(f.Content))
	for i, code := range []string{f.Code, f.Suggestion} {
		sign := " "
		if f.Suggestion != "" {
			sign = "-+"[i : i+1]
		}
		for line := range strings.Lines(code) {
			fmt.Fprintf(&b, "|   %s %s\n", sign, aside.Line(strings.TrimSuffix(line, "\n")))
		}
	}
	return b.String()
}

func (r *Report) text() string {
	var b strings.Builder
	for _, f := range r.Standing(Low) {
		fmt.Fprintln(&b, f)
	}
	for _, f := range r.In(Skipped) {
		fmt.Fprintf(&b, "Skipped: %s (%s)\n", selection.Name(f.Path), aside.Line(f.Reason))
	}
	for _, f := range r.In(Failed) {
		fmt.Fprintf(&b, "Not reviewed: %s (%s)\n", selection.Name(f.Path), aside.Line(f.Reason))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(&b, "Warning:", aside.Line(warning))
	}
	c := r.Coverage()
	fmt.Fprintln(&b, r.Message())
	fmt.Fprintf(&b, "Coverage: %d changed = %d reviewed (%d reused) + %d failed + %d skipped\n", c.Changed, c.Reviewed, len(r.In(Reused)), c.Failed, c.Skipped)
	fmt.Fprintf(&b, "%s of %s, on %s: %s, %d tokens in and %d out, %s\n", r.ID, r.Change, aside.Line(r.Model), prose.Count(r.Spent.Calls, "call"), r.Spent.Input, r.Spent.Output, r.Elapsed())
	return b.String()
}

// An object is one of JSON's, in a format that others have defined.
type object = map[string]any

// document has open-code-review's shape, to which it only adds.
func (r *Report) document() any {
	type warning struct {
		File    string `json:"file,omitempty"`
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	var warnings []warning
	for _, f := range r.In(Failed) {
		warnings = append(warnings, warning{f.Path, f.Class, f.Reason})
	}
	for _, message := range r.Warnings {
		warnings = append(warnings, warning{Type: "warning", Message: message})
	}
	model := object{"model": r.Model, "routes": r.Routes}
	if provider, name, is := strings.Cut(r.Model, "/"); is {
		model["provider"], model["model"] = provider, name
	}
	var resume object
	if r.ResumedFrom != "" {
		resume = object{"resumed_from": r.ResumedFrom, "reused_files": len(r.In(Reused)), "rerun_files": len(r.In(Completed, Failed))}
	}
	comments := withoutDiffs(r.Standing(Low))
	return struct {
		Status   string    `json:"status"`
		Message  string    `json:"message"`
		LLM      object    `json:"llm"`
		Summary  object    `json:"summary"`
		Comments []Finding `json:"comments"`
		Withheld []Finding `json:"withheld,omitempty"`
		Warnings []warning `json:"warnings,omitempty"`
		Session  string    `json:"session_id"`
		Resume   object    `json:"resume,omitempty"`
		Manifest object    `json:"manifest"`
	}{
		r.Status(), r.Message(), model,
		object{
			"files_reviewed": r.Coverage().Reviewed, "comments": len(comments), "calls": r.Spent.Calls, "elapsed": r.Elapsed().String(),
			"total_tokens": r.Spent.Tokens(), "input_tokens": r.Spent.Input, "output_tokens": r.Spent.Output, "cache_read_tokens": r.Spent.Cached,
		},
		comments, withoutDiffs(r.Withheld()), warnings, r.ID, resume,
		object{
			"run_id": r.ID, "operation": "review", "terminal_state": r.Status(), "input": r.Change,
			"coverage": object{
				"selected": r.In(Completed, Reused, Failed), "completed": r.In(Completed), "reused": r.In(Reused),
				"failed": r.In(Failed), "waived": []File{}, "skipped": r.In(Skipped),
			},
		},
	}
}

func withoutDiffs(findings []Finding) []Finding {
	for i := range findings {
		findings[i].Diff = nil
	}
	return findings
}
