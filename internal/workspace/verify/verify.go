// Package verify computes whether a change holds up: it runs the project's own checks, and
// then probes that try to break the change. It asks no model, and needs no server.
//
// A verdict is about one state of the project's files, and says so whenever it is read.
package verify

import (
	"fmt"
	"time"

	"outrigger/internal/base/cutoff"
	"outrigger/internal/workspace/fingerprint"
)

// A Verdict is what the evidence amounts to.
type Verdict string

// The verdicts.
const (
	Verified   Verdict = "verified"   // every stage passed, and there were probes, which all held
	Unverified Verdict = "unverified" // nothing failed, but evidence is missing or out of date
	Failed     Verdict = "failed"
)

// A Status is how one command went.
type Status string

// The statuses.
const (
	Passed      Status = "passed" // a stage exited with 0
	Held        Status = "held"   // a probe met its expectation
	Broke       Status = "failed"
	Skipped     Status = "skipped"
	Unavailable Status = "unavailable" // its program could not be started
	Refused     Status = "refused"
)

// Evidence is what is known of one command.
type Evidence struct {
	Status  Status   `json:"status"`
	Exit    *int     `json:"exit"` // nil unless it ran and exited by itself
	Why     string   `json:"why,omitempty"`
	Output  string   `json:"output,omitempty"`
	Changed []string `json:"changed,omitempty"` // the project's files that changed while it ran
	Seconds float64  `json:"seconds,omitzero"`
}

// A StageResult is a stage with its evidence.
type StageResult struct {
	Stage
	Evidence
}

// A ProbeResult is a probe with its evidence.
type ProbeResult struct {
	Probe
	Evidence
}

// A Report is one verification.
type Report struct {
	ID      string   `json:"id"`
	Verdict Verdict  `json:"verdict"`
	Reasons []string `json:"reasons"` // why it is not verified

	// These are set when it is read.
	Stale    bool     `json:"stale"`
	Recorded Verdict  `json:"recorded,omitempty"` // the verdict before it went stale
	Changed  []string `json:"changed,omitempty"`  // since then

	Root        string        `json:"root"`
	Fingerprint string        `json:"fingerprint"`
	Started     time.Time     `json:"started"`
	Tier        Tier          `json:"tier"`
	TierReason  string        `json:"tier_reason"`
	Stages      []StageResult `json:"stages"`
	Omitted     []Stage       `json:"omitted"` // by the tier
	Probes      []ProbeResult `json:"probes"`
	Network     cutoff.Wall   `json:"network,omitempty"` // what held the probes, if any ran
	Notices     []string      `json:"notices,omitempty"`
}

// judge computes the verdict. It does not know the tier, which therefore cannot lower the bar.
func judge(stages []StageResult, probes []ProbeResult) (Verdict, []string) {
	var failures, gaps []string
	for _, s := range stages {
		switch {
		case s.Status == Broke:
			failures = append(failures, fmt.Sprintf("The stage `%s` failed: %s.", s.Command, s.Why))
		case s.Status != Passed || s.Exit == nil || *s.Exit != 0:
			gaps = append(gaps, fmt.Sprintf("The stage `%s` is %s: %s.", s.Command, s.Status, s.Why))
		case s.Changed != nil:
			gaps = append(gaps, fmt.Sprintf("%s changed while `%s` ran. Have git ignore what it generates, or verify again.", fingerprint.Name(s.Changed), s.Command))
		}
	}
	for _, p := range probes {
		switch {
		case p.Status == Broke || p.Status == Refused:
			failures = append(failures, fmt.Sprintf("The probe `%s` %s: %s.", p.Command, p.Status, p.Why))
		case p.Status != Held || p.Exit == nil:
			gaps = append(gaps, fmt.Sprintf("The probe `%s` is %s: %s.", p.Command, p.Status, p.Why))
		}
	}
	if len(stages) == 0 {
		gaps = append(gaps, "The project declares no build, test or linter. Add one to its manifest or Makefile, or verify.stages to .outrigger/config.toml.")
	}
	if len(probes) == 0 {
		gaps = append(gaps, "No probe was declared, so nothing has tried to break the change.")
	}
	switch {
	case failures != nil:
		return Failed, append(failures, gaps...)
	case gaps != nil:
		return Unverified, gaps
	}
	return Verified, []string{}
}

// Against returns the report as it stands for a state of the project. A pass does not
// outlive the files that it saw; a failure stands until another verification replaces it.
func (r Report) Against(project fingerprint.Project, now fingerprint.Print) Report {
	if now.Digest == r.Fingerprint {
		return r
	}
	r.Stale, r.Recorded, r.Changed = true, r.Verdict, project.Changed(now, r.Fingerprint)
	r.Reasons = append([]string{"It is stale: " + fingerprint.Name(r.Changed) + " changed after it began."}, r.Reasons...)
	if r.Verdict == Verified {
		r.Verdict = Unverified
	}
	return r
}
