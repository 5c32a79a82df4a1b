package council

import (
	"slices"
)

// A Report is counted from the members' answers. No model writes it, so no dissent is lost.
type Report struct {
	Consensus string    `json:"consensus"` // the verdict of more than half of those heard, or else [Split]
	Dissent   []string  `json:"dissent"`   // the members with another verdict; in a split, all
	Findings  []Finding `json:"findings"`
}

// Split means that no verdict has a majority.
const Split = "split"

// A Finding is a member's point, with what the others made of it.
type Finding struct {
	N int `json:"n"`
	Point
	By       string            `json:"by"`
	Agreed   []string          `json:"agreed_by"`
	Disputed map[string]string `json:"disputed_by"` // each member's grounds
}

// Verdict returns the last word of a member that was heard.
func (m Member) Verdict() string {
	if m.Answer != nil {
		return m.Answer.Verdict
	}
	return m.Opinion.Verdict
}

func heard(members []Member) []Member {
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Status != Heard })
}

// findings numbers the points of the first round.
func findings(members []Member) (all []Finding) {
	for _, m := range heard(members) {
		for _, p := range m.Opinion.Findings {
			all = append(all, Finding{N: len(all) + 1, Point: p, By: m.Name, Disputed: map[string]string{}})
		}
	}
	return all
}

func tally(members []Member) *Report {
	members = heard(members)
	r, votes := &Report{Consensus: Split, Findings: findings(members)}, map[string]int{}
	for _, m := range members {
		if votes[m.Verdict()]++; 2*votes[m.Verdict()] > len(members) {
			r.Consensus = m.Verdict()
		}
	}
	for _, m := range members {
		if m.Verdict() != r.Consensus {
			r.Dissent = append(r.Dissent, m.Name)
		}
		for i := range r.Findings {
			r.Findings[i].weigh(m)
		}
	}
	return r
}

// weigh counts a member once, and never on its own finding.
func (f *Finding) weigh(m Member) {
	if m.Answer == nil || m.Name == f.By {
		return
	}
	for _, d := range m.Answer.Dispute {
		if d.Finding == f.N {
			f.Disputed[m.Name] = d.Why
			return
		}
	}
	if slices.Contains(m.Answer.Agree, f.N) {
		f.Agreed = append(f.Agreed, m.Name)
	}
}
