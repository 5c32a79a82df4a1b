package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/report"
)

// A charge is a finding that stands, with the piece that it is about.
type charge struct {
	*report.Finding
	piece *piece
}

func charges(group []*piece) (all []charge) {
	for _, p := range group {
		for i := range p.result.Findings {
			if f := &p.result.Findings[i]; f.Withheld == "" {
				all = append(all, charge{f, p})
			}
		}
	}
	return all
}

func (c charge) String() string {
	return fmt.Sprintf("in %q at line %d\n%s", c.Path, c.Start, aside.Quote(c.Content+"\nIt is about: "+c.Code))
}

// An objection is a model's case against a finding.
type objection struct {
	Finding  jsontext.Value `json:"finding"`
	Refuted  *bool          `json:"refuted"`
	Evidence string         `json:"evidence"`
	Why      string         `json:"why"`
}

// check runs the stages after the review. They fail toward keeping a finding, and what
// they could not finish is taken up by the next review.
func (r *run) check(ctx context.Context, group []*piece) {
	var err error
	if !r.NoFilter {
		if err = r.factCheck(ctx, group); err != nil {
			r.warn("Some findings were not fact-checked, and all of those are shown: %v", err)
		}
	}
	for _, c := range charges(group) {
		if r.Recheck && c.Severity.AtLeast(report.High) {
			if failure := r.recheck(ctx, c); failure != nil {
				r.warn("Some findings were not re-checked, and all of those are shown: %v", failure)
				err = failure
			}
		}
	}
	for _, p := range group {
		if p.result.Checked = err == nil; len(p.result.Findings) > 0 {
			r.keep(p)
		}
	}
}

var errNoVerdict = errors.New("the model's answer was not the JSON asked for")

func (r *run) factCheck(ctx context.Context, group []*piece) error {
	all := charges(group)
	if all == nil {
		return nil
	}
	var accused []*piece
	var code, list strings.Builder
	for i, c := range all {
		if !slices.Contains(accused, c.piece) {
			accused = append(accused, c.piece)
			code.WriteString(c.piece.text + "\n")
		}
		fmt.Fprintf(&list, "FINDING %d, %s", i+1, c)
	}
	prompt := code.String() + list.String()
	text, err := r.ask(ctx, checking, prompt)
	if err != nil {
		return err
	}
	err = errNoVerdict
	for _, answer := range aside.Objects[struct {
		False []objection `json:"false"`
	}](text, prompt) {
		if answer.False != nil {
			err = nil
		}
		for _, o := range answer.False {
			if n := number(o.Finding); n >= 1 && n <= len(all) && all[n-1].piece.holds(o.Evidence) {
				all[n-1].Withheld = "the fact-check disproved it: " + r.reason(o)
			}
		}
	}
	return err
}

// recheck asks adjudicators, one by one, to refute a finding. It goes only if most of them
// do so with evidence from the diff.
func (r *run) recheck(ctx context.Context, c charge) error {
	quorum, refuted, upheld := len(angles)/2+1, 0, 0
	for _, angle := range angles {
		prompt := c.piece.text + "\nCLAIM " + c.String() + "\n" + angle
		text, err := r.ask(ctx, refuting, prompt)
		if err != nil {
			return err
		}
		answers := slices.DeleteFunc(aside.Objects[objection](text, prompt), func(o objection) bool { return o.Refuted == nil })
		if len(answers) != 1 || !*answers[0].Refuted || !c.piece.holds(answers[0].Evidence) {
			if upheld++; upheld == quorum {
				break
			}
		} else if refuted++; refuted == quorum {
			c.Withheld = "the re-check refuted it: " + r.reason(answers[0])
			break
		}
	}
	return nil
}

func (r *run) reason(o objection) string {
	const longest = 200 // tokens
	return aside.Cap(r.redact(fmt.Sprintf("%s (%s)", strings.TrimSpace(o.Why), strings.TrimSpace(o.Evidence))), longest)
}
