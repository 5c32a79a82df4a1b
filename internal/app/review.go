package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/rules"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/git"
	"outrigger/internal/workspace/graph"
	"outrigger/internal/workspace/graph/index"
	"outrigger/internal/workspace/tree"
)

const reviewJob = "review"

func (l *Local) reviewFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "review", Effect: tool.Records, Rare: true, Feature: "review",
			Description: "Code review by a second model, of uncommitted changes, a range or a commit. inspect lists what it would read.",
		}, l.reviewTool)},
		steps:      []hook.Step{{Name: "review of this turn", On: []hook.Kind{hook.Stop}, Run: l.gate}},
		operations: []Operation{serves((*App).startReview), serves((*App).reviewTurn)},
	}
}

// Selector returns what makes the ledgers of reviews around a folder.
func (l *Local) Selector(folder string) (selection.Selector, error) {
	shielded, err := l.Shielded(folder)
	return selection.Selector{Home: l.Home, Shielded: shielded, Settings: l.settingsOf}, err
}

// Inspect returns what a review would read. It needs no server.
func (l *Local) Inspect(ctx context.Context, scope selection.Scope) (*selection.Ledger, error) {
	s, err := l.Selector(scope.Folder)
	if err != nil {
		return nil, err
	}
	return s.Select(ctx, scope)
}

// ReviewRule returns the rule of a file, by its path from a folder.
func (l *Local) ReviewRule(folder, custom, file string) (rules.Rule, error) {
	root, err := tree.Root(folder)
	if err != nil {
		return rules.Rule{}, err
	}
	s, err := l.Selector(root)
	if err != nil {
		return rules.Rule{}, err
	}
	return s.Rule(root, folder, custom, file)
}

// A Commission is a request for a review, and who waits for its report in what form.
type Commission struct {
	review.Request
	Conversation, Format string
}

// StartReview begins a review. The job's id is also its report's.
func (l *Local) StartReview(ctx context.Context, c Commission) (job.Job, error) {
	return onServer(ctx, l, (*App).startReview, c)
}

func (a *App) startReview(ctx context.Context, c Commission) (job.Job, error) {
	if _, err := new(report.Report).Render(c.Format); err != nil {
		return job.Job{}, err
	}
	ledger, err := a.Local.Inspect(ctx, c.Scope)
	if err == nil {
		err = review.Cache(c.Cache).Vet(ctx, ledger.Change.Root)
	}
	if err != nil {
		return job.Job{}, err
	}
	return a.review(c, ledger, func(*report.Report) error { return nil })
}

// review starts the job, which fails unless every selected file was reviewed.
func (a *App) review(c Commission, ledger *selection.Ledger, then func(*report.Report) error) (job.Job, error) {
	settings, archive := a.State().Settings, review.Archive{Home: a.Home}
	req := c.Under(settings)
	rv := review.Reviewer{Complete: a.Gateway.Complete, Results: cmp.Or(review.Cache(req.Cache), archive.Cache()), Scrub: a.Scrub}
	if settings.Features.Graph {
		rv.Graph = func(ctx context.Context) (*graph.Graph, error) {
			return a.Local.Graph(ctx, ledger.Change.Root, index.Options{})
		}
	}
	work := func(ctx context.Context, h *job.Handle) (string, error) {
		if err := archive.Save(review.Record{Request: req, Report: review.Begin(h.ID, req, ledger)}); err != nil {
			return "", err
		}
		entry, _ := a.Router.Describe(ctx, req.Model) // the first call says what is wrong with it
		rv.Window, rv.Progress = entry.Window, h.Printf
		out := rv.Run(ctx, h.ID, req, ledger)
		rv.Results.Tidy()
		text, err := out.Render(c.Format)
		if err = errors.Join(err, archive.Save(review.Record{Request: req, Report: out}), then(out)); err == nil && out.Coverage().Failed > 0 {
			err = errors.New(out.Message())
		}
		return text, err
	}
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) {
		return jobs.Start(job.Job{Kind: reviewJob, Title: "Review of " + ledger.Change.String(), Folder: ledger.Change.Root, Conversation: c.Conversation}, work)
	})
}

// FindReview returns a review of the project around a folder, or without an id the latest.
func (l *Local) FindReview(folder, id string) (review.Record, error) {
	root, err := tree.Root(folder)
	if err != nil {
		return review.Record{}, err
	}
	return review.Archive{Home: l.Home}.Find(root, id)
}

// A ReviewStatus is one review in a line.
type ReviewStatus struct {
	ID       string    `json:"id"`
	Status   string    `json:"status"` // a report's, or "running"
	Change   string    `json:"change"`
	Started  time.Time `json:"started"`
	Findings int       `json:"findings"`
	Message  string    `json:"message"` // while it runs, its latest progress
}

func (s ReviewStatus) String() string {
	return fmt.Sprintf("%s  %s  %s  %s: %s", s.ID, s.Started.Format(time.DateTime), s.Status, s.Change, s.Message)
}

// Reviews returns the latest reviews of the project around a folder. It asks the server
// only about one that has not ended.
func (l *Local) Reviews(ctx context.Context, folder string) ([]ReviewStatus, error) {
	const most = 15
	root, err := tree.Root(folder)
	if err != nil {
		return nil, err
	}
	archive, all := review.Archive{Home: l.Home}, []ReviewStatus{}
	ids := archive.IDs(root)
	for _, id := range ids[:min(len(ids), most)] {
		record, err := archive.Find(root, id)
		if err != nil {
			return nil, err
		}
		r := record.Report
		s := ReviewStatus{id, r.Status(), r.Change.String(), r.Started, len(r.Standing(report.Low)), r.Message()}
		if r.Ended.IsZero() {
			if out, err := l.ReadJob(ctx, job.Cursor{ID: id}); err == nil && out.State == job.Running {
				s.Status, s.Message = string(job.Running), strings.Join(out.Lines[max(0, len(out.Lines)-1):], "")
			}
		}
		all = append(all, s)
	}
	return all, nil
}

type reviewInput struct {
	Action string `json:"action" jsonschema:"run, inspect, rule, status or report"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	Commit string `json:"commit,omitempty"`
	Path   string `json:"path,omitempty" jsonschema:"for rule"`
	ID     string `json:"id,omitempty"`
	Format string `json:"format,omitempty" jsonschema:"text, json or sarif"`
}

func (l *Local) reviewTool(ctx context.Context, caller tool.Caller, in reviewInput) (string, error) {
	if caller.Folder == "" {
		return "", errors.New("the project's folder is not known")
	}
	scope := selection.Scope{Folder: caller.Folder, Target: git.Target{From: in.From, To: in.To, Commit: in.Commit}}
	switch in.Action {
	case "run":
		j, err := l.StartReview(ctx, Commission{review.Request{Scope: scope}, caller.Conversation, in.Format})
		if err != nil {
			return "", err
		}
		return l.jobAnswer(ctx, caller, j.ID)
	case "inspect":
		ledger, err := l.Inspect(ctx, scope)
		if err != nil {
			return "", err
		}
		return ledger.String(), nil
	case "rule":
		rule, err := l.ReviewRule(caller.Folder, "", in.Path)
		return withoutSecrets(rule.String()), err
	case "status":
		all, err := l.Reviews(ctx, caller.Folder)
		var lines []string
		for _, s := range all {
			lines = append(lines, s.String())
		}
		return cmp.Or(strings.Join(lines, "\n"), "There are no reviews."), err
	case "report":
		record, err := l.FindReview(caller.Folder, in.ID)
		if err != nil {
			return "", err
		}
		return record.Report.Render(in.Format)
	}
	return "", fmt.Errorf("there is no action %q: use run, inspect, rule, status or report", in.Action)
}
