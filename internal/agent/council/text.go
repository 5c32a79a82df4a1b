package council

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Standing returns the state, with what the present has made of it.
func (c *Council) Standing() string {
	switch {
	case c.Void != "":
		return string(c.State) + ", but void: " + c.Void
	case c.Verification != nil && c.Verification.Stale:
		return string(c.State) + ", but its verification is stale"
	case c.Why() != "":
		return string(c.State) + ": " + c.Why()
	}
	return string(c.State)
}

// Text returns all but the plan, for a person or a model.
func (c *Council) Text() string {
	text := fmt.Sprintf("%s is %s\nObjective: %s\n\n%s", c.ID, c.Standing(), c.Title(), c.Review())
	if c.Implementation != nil {
		text += "\nImplemented: " + c.Implementation.Summary + "\n"
	}
	if c.Verification != nil {
		text += "\n" + c.Verification.String()
	}
	return text + "\n" + c.Next() + "\n"
}

// Review returns what the members said, as Markdown.
func (c *Council) Review() string {
	var b strings.Builder
	if r := c.Report; r != nil {
		fmt.Fprintf(&b, "Consensus: %s. Heard: %d of %d, with a quorum of %d.", r.Consensus, len(heard(c.Members)), len(c.Members), c.Quorum)
		if len(r.Dissent) > 0 && r.Consensus != Split {
			fmt.Fprintf(&b, " Dissent: %s.", strings.Join(r.Dissent, ", "))
		}
		b.WriteString("\n\n")
	}
	for _, m := range c.Members {
		fmt.Fprintf(&b, "- %s: %s\n", m.Name, m.Said())
	}
	if c.Report != nil && len(c.Report.Findings) > 0 {
		b.WriteString("\nFindings:\n\n")
		for _, f := range c.Report.Findings {
			fmt.Fprintf(&b, "%d. (%s, from %s) %s\n", f.N, f.Severity, f.By, f.Text)
			if len(f.Agreed) > 0 {
				fmt.Fprintf(&b, "   - Agreed by %s.\n", strings.Join(f.Agreed, ", "))
			}
			for _, name := range slices.Sorted(maps.Keys(f.Disputed)) {
				fmt.Fprintf(&b, "   - Disputed by %s: %s\n", name, f.Disputed[name])
			}
		}
	}
	return b.String()
}

// Said returns a member's verdict and summary, or what became of it.
func (m Member) Said() string {
	if m.Status != Heard {
		return strings.TrimSuffix(string(m.Status)+": "+m.Problem, ": ")
	}
	said := m.Verdict()
	if said != m.Opinion.Verdict {
		said += " (at first " + m.Opinion.Verdict + ")"
	}
	if said += ". " + m.Opinion.Summary; m.Problem != "" {
		said += " [" + m.Problem + "]"
	}
	return strings.TrimSpace(said)
}
