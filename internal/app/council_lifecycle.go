package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"outrigger/internal/agent/council"
	"outrigger/internal/base/config"
	"outrigger/internal/base/conversation"
	"outrigger/internal/workspace/fingerprint"
	"outrigger/internal/workspace/verify"
)

func (l *Local) councils() (*council.Store, error) {
	return part(l, "councils", func() (*council.Store, error) { return council.Open(l.Home) })
}

// present returns what a project's councils are checked against. Its files are looked at by take.
func (l *Local) present(ctx context.Context, p fingerprint.Project, take func(context.Context) (fingerprint.Print, error)) (now council.Present, _ error) {
	s, err := l.Settings()
	if err != nil {
		return now, err
	}
	projects, err := l.projects(p.Root)
	if err != nil {
		return now, err
	}
	policy := []any{s.Guard, s.Features.CommandPolicy, s.Features.CredentialShield, s.Council.Quorum}
	for _, project := range projects {
		if len(project.Guard.Rules)+len(project.Guard.Credentials)+len(project.Verify.Stages) > 0 {
			policy = append(policy, config.Project{Guard: project.Guard, Verify: project.Verify})
		}
	}
	written, err := json.Marshal(policy, json.Deterministic(true))
	if err != nil {
		return now, err
	}
	files, err := take(ctx)
	return council.Present{
		At: time.Now(), Workspace: files.Digest, Policy: fmt.Sprintf("%.16x", sha256.Sum256(written)), ValidFor: s.Council.ValidFor.Duration,
		Changed: func(digest string) []string { return p.Changed(files, digest) },
	}, err
}

// Councils returns a project's latest, as they stand for the present files and settings.
func (l *Local) Councils(ctx context.Context, folder string, most int) ([]council.Council, error) {
	p, err := l.fingerprinted(folder)
	if err != nil {
		return nil, err
	}
	all, err := with(l.councils, func(s *council.Store) ([]council.Council, error) {
		return s.List(ctx, council.Filter{Root: p.Root, Most: most})
	})
	if err != nil || len(all) == 0 {
		return all, err
	}
	return all, l.audit(ctx, p, all)
}

// Council returns one of them, by default the latest.
func (l *Local) Council(ctx context.Context, folder, id string) (council.Council, error) {
	c, p, err := l.findCouncil(ctx, folder, id)
	all := []council.Council{c}
	if err == nil {
		err = l.audit(ctx, p, all)
	}
	return all[0], err
}

func (l *Local) findCouncil(ctx context.Context, folder, id string) (c council.Council, p fingerprint.Project, err error) {
	if p, err = l.fingerprinted(folder); err == nil {
		c, err = with(l.councils, func(s *council.Store) (council.Council, error) {
			return s.Find(ctx, council.Filter{Root: p.Root, ID: strings.ToLower(strings.TrimSpace(id))})
		})
	}
	return c, p, err
}

// audit holds some councils of one project up to the present.
func (l *Local) audit(ctx context.Context, p fingerprint.Project, all []council.Council) error {
	files, err := p.Now(ctx)
	if err != nil {
		return err
	}
	now, err := l.present(ctx, p, func(context.Context) (fingerprint.Print, error) { return files, nil })
	for i := 0; i < len(all) && err == nil; i++ {
		c := &all[i]
		if c.Void = c.Breach(now); c.VerificationID != "" {
			c.Verification, err = with(l.verifications, func(a *verify.Archive) (*verify.Report, error) { return a.At(ctx, p, files, c.VerificationID) })
		}
	}
	return err
}

// stepCouncil takes one step of a council's lifecycle, against the present.
func (l *Local) stepCouncil(ctx context.Context, folder, id string, step func(*council.Council, council.Present) error) (council.Council, error) {
	c, p, err := l.findCouncil(ctx, folder, id)
	if err != nil {
		return c, err
	}
	now, err := l.present(ctx, p, p.Keep)
	if err != nil {
		return c, err
	}
	return with(l.councils, func(s *council.Store) (council.Council, error) {
		return s.Change(ctx, c.ID, func(c *council.Council) error { return step(c, now) })
	})
}

// ApproveCouncil gives the user's yes to a report. No tool calls it.
func (l *Local) ApproveCouncil(ctx context.Context, folder, id string) (council.Council, error) {
	c, err := l.stepCouncil(ctx, folder, id, (*council.Council).Approve)
	if err == nil {
		err = l.tell(c.Conversation, c.ID+": "+c.Next())
	}
	return c, err
}

// RejectCouncil gives the user's no. No tool calls it.
func (l *Local) RejectCouncil(ctx context.Context, folder, id, why string) (council.Council, error) {
	c, err := l.stepCouncil(ctx, folder, id, func(c *council.Council, now council.Present) error { return c.Reject(now.At, why) })
	if err == nil {
		err = l.tell(c.Conversation, "The user has rejected the plan of "+c.ID+", so do not carry it out. "+c.Why())
	}
	return c, err
}

// MarkImplemented records that the project now holds an approved plan's work.
func (l *Local) MarkImplemented(ctx context.Context, folder, id, summary string) (council.Council, error) {
	return l.stepCouncil(ctx, folder, id, func(c *council.Council, now council.Present) error { return c.Implement(now, summary) })
}

// CancelCouncil gives a council up, and waits until its members have stopped.
func (l *Local) CancelCouncil(ctx context.Context, folder, id string) (council.Council, error) {
	sitting := false
	c, err := l.stepCouncil(ctx, folder, id, func(c *council.Council, now council.Present) error {
		sitting = c.State.Busy()
		return c.Cancel(now.At)
	})
	if err == nil && sitting {
		_, err = l.KillJob(ctx, c.ID)
	}
	return c, err
}

// ExportCouncil is [council.Council.Export], under the guards.
func (l *Local) ExportCouncil(ctx context.Context, folder, id, dir string) ([]string, error) {
	c, err := l.Council(ctx, folder, id)
	if err != nil {
		return nil, err
	}
	may, err := l.MayWrite(c.Root)
	if err != nil {
		return nil, err
	}
	return c.Export(dir, may)
}

// verifyCouncil has a council be verifying while run does its work, which it gives the
// paths that have changed since the approval. If those are not known, it raises the tier.
func (l *Local) verifyCouncil(ctx context.Context, p fingerprint.Project, id string, least *verify.Tier, run func([]string) (verify.Report, error)) (r verify.Report, _ error) {
	c, _, err := l.findCouncil(ctx, p.Root, id)
	if err != nil {
		return r, err
	}
	release, err := with(l.councils, func(s *council.Store) (func(), error) { return s.Hold(ctx, c.ID) })
	if err != nil {
		return r, err
	}
	defer release()
	var changed []string
	if _, err = l.stepCouncil(ctx, p.Root, c.ID, func(c *council.Council, now council.Present) error {
		if c.Approval != nil {
			changed = now.Changed(c.Approval.Workspace)
		}
		return c.BeginVerifying(now)
	}); err != nil {
		return r, err
	} else if changed == nil {
		*least = verify.Thorough
	}
	report := &r
	if r, err = run(changed); err != nil {
		report = nil
	}
	_, ending := l.stepCouncil(context.WithoutCancel(ctx), p.Root, c.ID, func(c *council.Council, now council.Present) error { return c.EndVerifying(now, report) })
	return r, errors.Join(err, ending)
}

// councilApprovals returns the reports that wait for the user, in every project.
func (l *Local) councilApprovals(ctx context.Context) (all []conversation.Approval, _ error) {
	waiting, err := with(l.councils, func(s *council.Store) ([]council.Council, error) {
		return s.List(ctx, council.Filter{State: council.AwaitingApproval})
	})
	for _, c := range waiting {
		if time.Now().Before(c.Reviewed.Expires) {
			all = append(all, conversation.Approval{
				ID: c.ID, Host: councilHost, Folder: c.Root, Plan: true, Expires: c.Reviewed.Expires,
				Call:   c.Objective + "\n\n" + c.Plan + "\n\n" + c.Review(),
				Reason: "A council has reviewed this plan. `outrigger council reject " + c.ID + "` declines it.",
			})
		}
	}
	return all, err
}

const councilHost = "council"
