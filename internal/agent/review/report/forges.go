package report

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// sarif is version 2.1.0, as GitHub's code scanning takes it.
func (r *Report) sarif() any {
	levels := map[Severity]string{Critical: "error", High: "error", Medium: "warning", Low: "note"}
	var rules, results, notifications []object
	for _, category := range Categories {
		about := object{"text": "Code review: " + category}
		rules = append(rules, object{"id": category, "shortDescription": about, "fullDescription": about, "help": about})
	}
	for _, f := range r.Standing(Low) {
		result := object{
			"ruleId": f.Category, "ruleIndex": slices.Index(Categories, f.Category), "level": levels[f.Severity],
			"message": message(f.Content), "locations": locations(f.Path, f.Start, f.End),
			"partialFingerprints": object{"outrigger/v1": f.Fingerprint}, "properties": object{"severity": f.Severity},
		}
		if f.Suggestion != "" && f.Start > 0 {
			replacement := object{"deletedRegion": region(f.Start, f.End), "insertedContent": object{"text": f.Suggestion}}
			result["fixes"] = []object{{"artifactChanges": []object{{"artifactLocation": artifact(f.Path), "replacements": []object{replacement}}}}}
		}
		results = append(results, result)
	}
	for _, f := range r.In(Failed) {
		notifications = append(notifications, object{"level": "error", "message": message("Not reviewed: " + f.Reason), "locations": locations(f.Path, 0, 0)})
	}
	for _, warning := range r.Warnings {
		notifications = append(notifications, object{"level": "warning", "message": message(warning)})
	}
	return object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "Outrigger", "rules": rules}},
			"results":     results,
			"invocations": []object{{"executionSuccessful": r.Coverage().Failed == 0, "toolExecutionNotifications": notifications}},
			"properties":  object{"status": r.Status(), "coverage": r.Coverage(), "withheld": len(r.Withheld())},
		}},
	}
}

// message keeps a model's text from being read as a link, which SARIF allows in plain text.
func message(text string) object { return object{"text": strings.ReplaceAll(text, "](", "] (")} }

func artifact(path string) object {
	uri := (&url.URL{Path: path}).EscapedPath()
	return object{"uri": strings.ReplaceAll(uri, ":", "%3A"), "uriBaseId": "%SRCROOT%"} // or it would be a scheme
}

func region(start, end int) object { return object{"startLine": start, "endLine": end} }

func locations(path string, start, end int) []object {
	physical := object{"artifactLocation": artifact(path)}
	if start > 0 {
		physical["region"] = region(start, end)
	}
	return []object{{"physicalLocation": physical}}
}

// codeQuality is GitLab's report. It has no place but a line for anything, so what is
// about a whole file stands at the first, and says so.
func (r *Report) codeQuality() any {
	severities := map[Severity]string{Critical: "critical", High: "major", Medium: "minor", Low: "info"}
	var issues []object
	add := func(f Finding) {
		if f.Start == 0 {
			f.Content = "About the file as a whole: " + f.Content
		}
		issues = append(issues, object{
			"check_name": f.Category, "description": f.Content, "fingerprint": f.Fingerprint, "severity": severities[f.Severity],
			"location": object{"path": f.Path, "lines": object{"begin": max(f.Start, 1), "end": max(f.End, 1)}},
		})
	}
	for _, f := range r.Standing(Low) {
		add(f)
	}
	for _, f := range r.In(Failed) {
		add(Finding{Path: f.Path, Category: "not-reviewed", Severity: High, Content: "it was not reviewed: " + f.Reason, Fingerprint: fmt.Sprintf("%.16x", sha256.Sum256([]byte(f.Path)))})
	}
	return issues
}
