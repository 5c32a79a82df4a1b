// Package council has a plan reviewed by several isolated, read-only agents, and then follows
// it through the user's approval to its verification.
//
// A report is evidence, and never permission. The lifecycle is a set of methods on [Council],
// which know no disk and no model; a [Store] makes each of them durable.
package council

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/agent/aside"
	"outrigger/internal/workspace/verify"
)

// A Council is one review of one plan, and what became of it.
type Council struct {
	ID           string `json:"id"`
	State        State  `json:"state"`
	Root         string `json:"root"`
	Conversation string `json:"conversation,omitempty"` // which is told of the user's decision
	Motion
	Quorum       int      `json:"quorum"`
	CrossExamine bool     `json:"cross_examine"`
	Members      []Member `json:"members"`
	Report       *Report  `json:"report,omitempty"`

	Reviewed       Binding         `json:"reviewed"`
	Approval       *Binding        `json:"approval,omitempty"`
	Implementation *Implementation `json:"implementation,omitempty"`
	VerificationID string          `json:"verification_id,omitempty"`
	Events         []Event         `json:"events"`

	// These are never stored, but found when it is read.
	Void         string         `json:"void,omitempty"` // why its next step would fail closed
	Verification *verify.Report `json:"verification,omitempty"`
}

// A Motion is what a council reviews.
type Motion struct {
	Objective string `json:"objective"`
	Plan      string `json:"plan"`
}

// What is taken, in bytes.
const (
	longestPlan    = 64 << 10
	longestSummary = 4 << 10
)

// Tidy returns the motion as members see it, without credentials, or why it cannot be reviewed.
func (m Motion) Tidy() (Motion, error) {
	switch {
	case len(m.Objective) > longestSummary || len(m.Plan) > longestPlan:
		return m, errors.New("a council takes an objective of up to 4 KiB and a plan of up to 64 KiB: shorten them, and name files for the detail")
	case strings.TrimSpace(m.Objective) == "":
		return m, errors.New("a council needs an objective: say what the plan is for")
	case strings.TrimSpace(m.Plan) == "":
		return m, errors.New("a council needs a plan to review: give the whole draft")
	}
	return Motion{tidy(m.Objective), tidy(m.Plan)}, nil
}

func tidy(text string) string {
	return aside.Redact(strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n")))
}

// Digest names the motion.
func (m Motion) Digest() string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q%q", m.Objective, m.Plan)))
}

// Title returns the objective's beginning, on one line.
func (m Motion) Title() string {
	return fmt.Sprintf("%.80s", strings.Join(strings.Fields(m.Objective), " "))
}

// A Binding is the circumstances that a report or an approval is good for.
type Binding struct {
	Plan      string    `json:"plan_digest"`
	Workspace string    `json:"workspace_fingerprint"`
	Policy    string    `json:"policy_digest"`
	Expires   time.Time `json:"expires,omitzero"`
}

// An Implementation is the word that the plan has been carried out, in one state of the project.
type Implementation struct {
	Summary   string `json:"summary"`
	Workspace string `json:"workspace_fingerprint"`
}

// An Event is the entry into a state.
type Event struct {
	State State     `json:"state"`
	At    time.Time `json:"at"`
	Why   string    `json:"why,omitempty"`
}

// Why returns the reason for the present state, if it has one.
func (c *Council) Why() string { return c.Events[len(c.Events)-1].Why }
