package council

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"outrigger/internal/workspace/fingerprint"
	"outrigger/internal/workspace/verify"
)

// A State is where a council stands.
type State string

// The states.
const (
	Queued           State = "queued"
	Running          State = "running"
	AwaitingApproval State = "awaiting_approval"
	Implementing     State = "implementing"
	Implemented      State = "implemented"
	Verifying        State = "verifying"

	// These are final.
	Completed State = "completed"
	Failed    State = "failed" // it had no quorum
	Rejected  State = "rejected"
	Cancelled State = "cancelled"
	Stale     State = "stale" // it was interrupted, or a binding broke
)

// Busy reports whether a process is at work in this state.
func (s State) Busy() bool { return s == Queued || s == Running || s == Verifying }

// The Present is what a binding is checked against.
type Present struct {
	At        time.Time
	Workspace string
	Policy    string
	ValidFor  time.Duration                // of what is granted now
	Changed   func(digest string) []string // names what differs from an earlier workspace
}

// New returns a queued council, bound to the present.
func New(root string, m Motion, now Present) Council {
	c := Council{Root: root, Motion: m, Reviewed: Binding{Plan: m.Digest(), Workspace: now.Workspace, Policy: now.Policy}}
	c.enter(Queued, now.At, "")
	return c
}

func (c *Council) enter(s State, at time.Time, why string) {
	c.State, c.Events = s, append(c.Events, Event{s, at.Truncate(time.Millisecond), why})
}

// must refuses a step that the present state does not lead to.
func (c *Council) must(step string, from ...State) error {
	if slices.Contains(from, c.State) {
		return nil
	}
	return fmt.Errorf("%s is %s, so it cannot be %s. %s", c.ID, strings.ReplaceAll(string(c.State), "_", " "), step, c.Next())
}

// Breach says which binding no longer holds, if any.
//
// The workspace is bound until the approval, which is the user's leave to change it. From
// then on it is bound by the [Implementation], which can be declared again.
func (c *Council) Breach(now Present) string {
	b := c.Reviewed
	switch c.State {
	case AwaitingApproval:
	case Implementing, Implemented, Verifying:
		b = *c.Approval
		b.Workspace = now.Workspace
	default:
		return ""
	}
	switch {
	case b.Plan != c.Digest():
		return "the plan is not the one that was reviewed"
	case b.Policy != now.Policy:
		return "the guards, the quorum or the project's stages have changed since the review began"
	case !now.At.Before(b.Expires):
		return "it expired at " + b.Expires.Local().Format("Jan 2 15:04")
	case b.Workspace != now.Workspace:
		return fingerprint.Name(now.Changed(b.Workspace)) + " changed since the review began"
	}
	return ""
}

// bound is [Council.must] for a step that rests on the bindings. A breach ends the council.
func (c *Council) bound(now Present, step string, from ...State) error {
	if err := c.must(step, from...); err != nil {
		return err
	} else if why := c.Breach(now); why != "" {
		c.enter(Stale, now.At, why)
		return fmt.Errorf("%s cannot be %s: %s. %s", c.ID, step, why, c.Next())
	}
	return nil
}

// Begin starts the review.
func (c *Council) Begin(at time.Time) error {
	err := c.must("begun", Queued)
	if err == nil {
		c.enter(Running, at, "")
	}
	return err
}

// Conclude ends the review. Only a quorum makes a report.
func (c *Council) Conclude(members []Member, at time.Time, validFor time.Duration) error {
	if err := c.must("concluded", Running); err != nil {
		return err
	}
	c.Members = members
	if n := len(heard(members)); n < c.Quorum {
		c.enter(Failed, at, fmt.Sprintf("%d of %d members completed, and the quorum is %d", n, len(members), c.Quorum))
		return nil
	}
	c.Report, c.Reviewed.Expires = tally(members), at.Add(validFor)
	c.enter(AwaitingApproval, at, "")
	return nil
}

// Approve is the user's alone.
func (c *Council) Approve(now Present) error {
	err := c.bound(now, "approved", AwaitingApproval)
	if err == nil {
		c.Approval = &Binding{c.Digest(), now.Workspace, now.Policy, now.At.Add(now.ValidFor)}
		c.enter(Implementing, now.At, "")
	}
	return err
}

// Reject is the user's alone.
func (c *Council) Reject(at time.Time, why string) error {
	err := c.must("rejected", AwaitingApproval)
	if err == nil {
		c.enter(Rejected, at, fmt.Sprintf("%.1000s", tidy(why)))
	}
	return err
}

// Cancel gives a council up. A verification is ended by whoever runs it.
func (c *Council) Cancel(at time.Time) error {
	err := c.must("cancelled", Queued, Running, AwaitingApproval, Implementing, Implemented)
	if err == nil {
		c.enter(Cancelled, at, "")
	}
	return err
}

// Interrupt records that work on a council has stopped unfinished.
func (c *Council) Interrupt(at time.Time, why string) {
	if c.State.Busy() {
		c.enter(Stale, at, why)
	}
}

// Implement records that the project now holds the plan's work.
func (c *Council) Implement(now Present, summary string) error {
	if strings.TrimSpace(summary) == "" || len(summary) > longestSummary {
		return errors.New("give a summary of what was done, in at most 4 KiB")
	}
	err := c.bound(now, "marked implemented", Implementing, Implemented)
	if err == nil {
		c.Implementation = &Implementation{tidy(summary), now.Workspace}
		c.enter(Implemented, now.At, "")
	}
	return err
}

// BeginVerifying admits a verification of just what was marked implemented.
func (c *Council) BeginVerifying(now Present) error {
	if err := c.bound(now, "verified", Implemented); err != nil {
		return err
	} else if marked := c.Implementation.Workspace; marked != now.Workspace {
		return fmt.Errorf("%s changed after %s was marked implemented: mark it again, with a summary that covers that", fingerprint.Name(now.Changed(marked)), c.ID)
	}
	c.enter(Verifying, now.At, "")
	return nil
}

// EndVerifying takes the report, which is nil if there was none. Anything short of verified
// leaves the council open for another try.
func (c *Council) EndVerifying(now Present, r *verify.Report) error {
	if r != nil && c.State == Verifying {
		c.VerificationID = r.ID
	}
	switch err := c.bound(now, "completed", Verifying); {
	case err != nil:
		return err
	case r == nil:
		c.enter(Implemented, now.At, "the verification ended without a verdict")
	case r.Verdict != verify.Verified:
		c.enter(Implemented, now.At, "the verdict was "+string(r.Verdict))
	case r.Fingerprint != c.Implementation.Workspace:
		c.enter(Implemented, now.At, "what was verified is not what was marked implemented")
	default:
		c.enter(Completed, now.At, "")
	}
	return nil
}

// Next says what can be done now.
func (c *Council) Next() string {
	state := c.State
	if c.Void != "" {
		state = Stale
	}
	switch state {
	case Queued, Running, Verifying:
		return "Wait for it to end."
	case AwaitingApproval:
		return "The report is not permission: change no file until the user has run `outrigger council approve " + c.ID + "`, or approved it in the console."
	case Implementing:
		return "The user has approved: carry out the plan, and then mark it implemented, with a summary."
	case Implemented:
		return "Verify it, naming this council, with probes that try to break the change."
	case Completed:
		return "A later change needs a verification of its own."
	}
	return "To go on, ask for a fresh review."
}
