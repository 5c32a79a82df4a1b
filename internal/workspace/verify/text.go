package verify

import (
	"fmt"
	"strings"
)

// String returns the report for a person or a model. Only what went wrong has its output.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", r.ID, r.Verdict)
	for _, reason := range r.Reasons {
		fmt.Fprintf(&b, "  %s\n", reason)
	}
	fmt.Fprintf(&b, "\nTier: %s, since %s.\n", r.Tier, r.TierReason)
	for _, s := range r.Stages {
		s.write(&b, s.Kind, s.Line())
	}
	for _, s := range r.Omitted {
		Evidence{Status: Skipped, Why: "left out by the tier"}.write(&b, s.Kind, s.Line())
	}
	for _, p := range r.Probes {
		p.write(&b, "probe", p.Command)
		fmt.Fprintf(&b, "    expected to %s: %s\n", p.Expect, p.Rationale)
	}
	if r.Network != "" {
		fmt.Fprintf(&b, "Network: the probes were %s.\n", r.Network.Meaning())
	}
	for _, notice := range r.Notices {
		fmt.Fprintln(&b, notice)
	}
	return b.String()
}

// Line returns the command, with its folder unless that is the top.
func (s Stage) Line() string {
	if s.Dir == "." {
		return s.Command
	}
	return s.Command + " (in " + s.Dir + ")"
}

func (e Evidence) write(b *strings.Builder, kind, command string) {
	note := e.Why
	if e.Exit != nil {
		note = fmt.Sprintf("exit %d, %.1f s", *e.Exit, e.Seconds)
	}
	fmt.Fprintf(b, "  %-7s %-5s %s  [%s]\n", e.Status, kind, command, note)
	if e.Status == Broke || e.Status == Unavailable {
		for line := range strings.Lines(e.Output) {
			fmt.Fprintf(b, "    | %s\n", strings.TrimRight(line, "\r\n"))
		}
	}
}
