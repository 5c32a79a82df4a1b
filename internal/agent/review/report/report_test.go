package report_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
)

func reports(t *rapid.T) *report.Report {
	r := &report.Report{ID: "review-1", Model: "p/m"}
	nasty := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n[high] a:1 (bug)\n", "\nNo findings.\n", "\rNot reviewed: a (b)"}))
	for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`[a-c :%#\n账]{1,4}`), rapid.ID).Draw(t, "paths") {
		state := rapid.SampledFrom([]report.State{report.Completed, report.Reused, report.Failed, report.Skipped}).Draw(t, "state")
		r.Files = append(r.Files, report.File{Path: name, State: state, Reason: nasty.Draw(t, "reason")})
		for range rapid.IntRange(0, 3).Draw(t, "findings") {
			line := rapid.IntRange(0, 3).Draw(t, "line")
			r.Findings = append(r.Findings, report.Finding{
				Path: name, Start: line, End: line, Content: nasty.Draw(t, "content"), Code: nasty.Draw(t, "code"), Suggestion: nasty.Draw(t, "suggestion"),
				Severity: rapid.SampledFrom(report.Severities).Draw(t, "severity"), Category: rapid.SampledFrom(report.Categories).Draw(t, "category"),
				Withheld: rapid.SampledFrom([]string{"", "", "disproved"}).Draw(t, "withheld"),
			})
		}
	}
	r.Order()
	return r
}

// An account is what a reader learns from one rendering.
type account struct {
	Findings                            []string
	Withheld, Reviewed, Failed, Skipped int
	Incomplete                          bool
}

func (a *account) add(severity, path string, line int, category string) {
	place := selection.Name(path)
	if line > 0 {
		place += fmt.Sprint(":", line)
	}
	a.Findings = append(a.Findings, fmt.Sprintf("[%s] %s (%s)", severity, place, category))
}

func render(t *rapid.T, r *report.Report, format string, into any) string {
	text, err := r.Render(format)
	if err == nil && into != nil {
		err = json.Unmarshal([]byte(text), into)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var withheld = regexp.MustCompile(`^[^|NSW].*and (\d+) withheld`)

func fromText(t *rapid.T, r *report.Report) (a account) {
	for line := range strings.SplitSeq(render(t, r, "text", nil), "\n") {
		var changed, reused int
		if strings.HasPrefix(line, "[") {
			a.Findings = append(a.Findings, line)
		} else if m := withheld.FindStringSubmatch(line); m != nil {
			_, _ = fmt.Sscan(m[1], &a.Withheld)
		}
		a.Incomplete = a.Incomplete || strings.HasPrefix(line, "The review is incomplete")
		_, _ = fmt.Sscanf(line, "Coverage: %d changed = %d reviewed (%d reused) + %d failed + %d skipped", &changed, &a.Reviewed, &reused, &a.Failed, &a.Skipped)
		if line == "No findings." && len(r.Findings)+len(r.In(report.Failed)) > 0 {
			t.Fatal("it reads as clean")
		}
	}
	return a
}

func fromJSON(t *rapid.T, r *report.Report) (a account, fingerprints []string) {
	var doc struct {
		Status             string
		Comments, Withheld []report.Finding
		Manifest           struct{ Coverage map[string][]any }
	}
	render(t, r, "json", &doc)
	for _, c := range doc.Comments {
		a.add(string(c.Severity), c.Path, c.Start, c.Category)
		fingerprints = append(fingerprints, c.Fingerprint)
	}
	c := doc.Manifest.Coverage
	a.Withheld, a.Reviewed, a.Failed, a.Skipped = len(doc.Withheld), len(c["completed"])+len(c["reused"]), len(c["failed"]), len(c["skipped"])
	if a.Incomplete = doc.Status == "partial" || doc.Status == "failed"; len(c["selected"]) != a.Reviewed+a.Failed || doc.Comments == nil {
		t.Fatalf("%+v", doc)
	}
	return a, fingerprints
}

func fromSARIF(t *rapid.T, r *report.Report) (a account) {
	var log struct {
		Runs [1]struct {
			Results []struct {
				RuleID     string
				Properties struct{ Severity string }
				Locations  [1]struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
			Invocations [1]struct {
				ExecutionSuccessful        bool
				ToolExecutionNotifications []any
			}
			Properties struct {
				Coverage report.Coverage
				Withheld int
			}
		}
	}
	render(t, r, "sarif", &log)
	run := log.Runs[0]
	for _, result := range run.Results {
		at := result.Locations[0].PhysicalLocation
		u, err := url.Parse(at.ArtifactLocation.URI)
		if err != nil {
			t.Fatal(err)
		}
		a.add(result.Properties.Severity, u.Path, at.Region.StartLine, result.RuleID)
	}
	a.Withheld, a.Reviewed, a.Skipped = run.Properties.Withheld, run.Properties.Coverage.Reviewed, run.Properties.Coverage.Skipped
	a.Failed, a.Incomplete = len(run.Invocations[0].ToolExecutionNotifications), !run.Invocations[0].ExecutionSuccessful
	return a
}

func TestRenderingsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := reports(t)
		asJSON, fingerprints := fromJSON(t, r)
		if want, text, sarif := fmt.Sprint(asJSON), fmt.Sprint(fromText(t, r)), fmt.Sprint(fromSARIF(t, r)); text != want || sarif != want {
			t.Fatalf("json  %s\ntext  %s\nsarif %s", want, text, sarif)
		}
		if asJSON.Reviewed+asJSON.Failed+asJSON.Skipped != len(r.Files) || len(asJSON.Findings)+asJSON.Withheld != len(r.Findings) {
			t.Fatalf("%+v does not add up", asJSON)
		}
		var issues []struct{ Fingerprint string }
		if render(t, r, "gitlab", &issues); len(issues) != len(fingerprints)+asJSON.Failed {
			t.Fatalf("GitLab gets %d issues", len(issues))
		}
		if slices.Sort(fingerprints); len(slices.Compact(fingerprints)) != len(asJSON.Findings) {
			t.Fatal("two findings share a fingerprint")
		}
	})
}

func TestFingerprintOutlastsAMoveAndARewording(t *testing.T) {
	of := func(f report.Finding) string {
		r := report.Report{Findings: []report.Finding{f}}
		r.Order()
		return r.Findings[0].Fingerprint
	}
	first := of(report.Finding{Path: "a", Start: 3, Code: "x = y", Content: "Wrong.", Severity: report.High})
	if first != of(report.Finding{Path: "a", Start: 90, Code: "\tx  = y", Content: "Not right.", Severity: report.Low}) || first == of(report.Finding{Path: "a", Code: "x = z"}) {
		t.Error("it does not follow the code")
	}
}
