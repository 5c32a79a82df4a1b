package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/loop"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/base/llm"
	"outrigger/internal/workspace/files"
)

var errNoReview = errors.New("the model's answer was not a review of it, even when asked again")

// read has the model review a group. It asks once more about the pieces that the answer
// fails, and returns an error if any is still without a result.
func (r *run) read(ctx context.Context, group []*piece) error {
	reminder := ""
	for range 2 {
		if len(group) == 0 {
			return nil
		}
		prompt := r.brief(group)
		answer, err := r.consult(ctx, prompt+reminder)
		if _, fromProvider := errors.AsType[*llm.Error](err); err != nil && (fromProvider || reminder != "" || ctx.Err() != nil || errors.Is(err, aside.ErrBudget)) {
			return err
		}
		r.accept(group, verdictsIn(answer, prompt))
		group = slices.DeleteFunc(group, func(p *piece) bool { return p.result != nil })
		reminder = "\nYour last answer could not be used. Answer briefly, with only the JSON object that was described, and with an entry for each FILE above."
	}
	if len(group) > 0 {
		return errNoReview
	}
	return nil
}

// brief puts what changes least first, for the provider's cache.
func (r *run) brief(group []*piece) string {
	var b strings.Builder
	if r.Language != "" {
		fmt.Fprintf(&b, "Write comments in %s.\n", r.Language)
	}
	if r.Background != "" {
		b.WriteString("BACKGROUND, on what the change is for\n" + aside.Quote(aside.Cap(r.redact(r.Background), r.room()/llm.BytesPerToken/4)))
	}
	var rules []string
	paths := map[string][]string{}
	for _, p := range group {
		if paths[p.file.Rule] == nil {
			rules = append(rules, p.file.Rule)
		}
		paths[p.file.Rule] = append(paths[p.file.Rule], fmt.Sprintf("%q", p.file.Path))
	}
	for _, rule := range rules {
		fmt.Fprintf(&b, "RULE for %s\n%s\n\n", strings.Join(paths[rule], ", "), r.redact(rule))
	}
	b.WriteString(r.related(group))
	for _, p := range group {
		b.WriteString("\n" + p.text)
	}
	return b.String()
}

func (r *run) consult(ctx context.Context, prompt string) (string, error) {
	const usualSteps = 12
	if !r.Deep || ctx.Err() != nil {
		return r.ask(ctx, reviewing, prompt)
	}
	reader := loop.Loop{
		Complete: r.Complete, Question: r.question(reviewing+digging, ""), MostSteps: cmp.Or(r.MostSteps, usualSteps),
		Tools: loop.Reading(files.View{Source: aside.Redacted{Source: r.ledger.Source, Redact: r.redact}, Root: r.ledger.Change.Root, Hidden: r.withheld}),
	}
	return r.heard(reader.Turn(ctx, prompt))
}

// verdicts is a reviewer's answer.
type verdicts struct {
	Files []struct {
		Path     string  `json:"path"`
		Findings []claim `json:"findings"` // nil if the answer does not say
	} `json:"files"`
}

// verdictsIn returns none if a finding in the answer cannot be read, since the rest might pass for clean.
func verdictsIn(answer, prompt string) []verdicts {
	all, unread := aside.Objects[verdicts](answer, prompt), aside.Mentions(answer, "comment")
	for _, v := range all {
		for _, entry := range v.Files {
			unread -= len(entry.Findings)
		}
	}
	if unread > 0 {
		return nil
	}
	return all
}

// A claim is a finding as a model gives it.
type claim struct {
	Quote      string         `json:"quote"`
	Line       jsontext.Value `json:"line"`
	Comment    string         `json:"comment"`
	Severity   string         `json:"severity"`
	Category   string         `json:"category"`
	Suggestion string         `json:"suggestion"`
}

// accept gives a result to each piece that the answers really speak of. Where they speak
// of one twice, every finding counts.
func (r *run) accept(group []*piece, answers []verdicts) {
	found, spoilt := map[*piece][]report.Finding{}, map[*piece]bool{}
	var strays []report.Finding
	for _, answer := range answers {
		for _, entry := range answer.Files {
			p := named(group, entry.Path)
			if p != nil && entry.Findings != nil && found[p] == nil {
				found[p] = []report.Finding{}
			}
			for _, c := range entry.Findings {
				f := r.findingOf(c)
				switch {
				case f.Content == "":
					spoilt[p] = true
				case p == nil:
					f.Path, f.Suggestion, f.Withheld = fmt.Sprintf("%.200s", r.redact(entry.Path)), "", "it names no file under review"
					strays = append(strays, f)
				default:
					p.place(&f, number(c.Line))
					if !slices.ContainsFunc(found[p], func(g report.Finding) bool { return g.Start == f.Start && g.Content == f.Content }) {
						found[p] = append(found[p], f)
					}
				}
			}
		}
	}
	for _, p := range group {
		// A stray that quotes this file may be a real finding under a wrong name.
		misnamed := slices.ContainsFunc(strays, func(f report.Finding) bool { return p.holds(f.Code) })
		if found[p] != nil && !spoilt[p] && !misnamed {
			p.result = &result{Findings: found[p]}
		}
	}
	for _, p := range group {
		if p.result != nil {
			p.result.Findings, strays = append(p.result.Findings, strays...), nil
			p.result.Checked = len(p.result.Findings) == 0
			r.keep(p)
		}
	}
}

// named returns the piece whose path a model gives: whole, after a diff's prefix, or by
// an ending that only one has.
func named(group []*piece, name string) *piece {
	if i := slices.IndexFunc(group, func(p *piece) bool { return p.file.Path == name }); i >= 0 {
		return group[i]
	}
	name = path.Clean(strings.Trim(name, "` "))
	fitting := slices.DeleteFunc(slices.Clone(group), func(p *piece) bool {
		file := strings.ToValidUTF8(p.file.Path, "\uFFFD")
		return !strings.HasSuffix("/"+file, "/"+name) && name != "b/"+file && name != "/"+file && fmt.Sprintf("%q", p.file.Path) != `"`+name+`"`
	})
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}

// otherWords are what models say in place of our severities.
var otherWords = map[string]report.Severity{
	"blocker": report.Critical, "error": report.High, "major": report.High, "warning": report.Medium,
	"minor": report.Low, "info": report.Low, "nit": report.Low, "suggestion": report.Low,
}

func (r *run) findingOf(c claim) report.Finding {
	const longest = 1000 // tokens
	f := report.Finding{
		Content: aside.Cap(r.redact(strings.TrimSpace(c.Comment)), longest), Code: r.redact(strings.Trim(c.Quote, "\r\n")),
		Suggestion: r.redact(strings.Trim(c.Suggestion, "\r\n")), Category: strings.ToLower(strings.TrimSpace(c.Category)),
		Severity: report.Severity(strings.ToLower(strings.TrimSpace(c.Severity))),
	}
	if !slices.Contains(report.Severities, f.Severity) {
		f.Severity = cmp.Or(otherWords[string(f.Severity)], report.Medium)
	}
	if !slices.Contains(report.Categories, f.Category) {
		f.Category = "other"
	}
	return f
}

// number reads 12, "12" and "12-14" alike. Anything else is zero.
func number(value jsontext.Value) (n int) {
	_, _ = fmt.Sscanf(strings.Trim(string(value), `"`), "%d", &n)
	return n
}
