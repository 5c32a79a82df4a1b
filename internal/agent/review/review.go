// Package review has a model review a change, and believes no more of its answer than can
// be checked. A file counts as reviewed only if the answer speaks of it, and a comment
// stands on a line only if the code that it quotes is there.
//
// A file's diff is one piece, or several if it is long. Related pieces go to the model
// together. Each piece's result is kept as soon as it is known, under its content, rule and
// model, and that is all there is to resuming a review.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/loop"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/workspace/graph"
)

// A Request asks for a review.
type Request struct {
	selection.Scope
	Model      string `json:"model,omitempty"`
	Background string `json:"background,omitempty"` // what the change is for
	Language   string `json:"language,omitempty"`   // of the comments

	Lean     bool `json:"lean,omitzero"` // without related code
	NoFilter bool `json:"no_filter,omitzero"`
	Recheck  bool `json:"recheck,omitzero"`
	Deep     bool `json:"deep,omitzero"`

	Concurrency int `json:"concurrency,omitzero"`
	Budget      int `json:"budget,omitzero"`      // tokens; zero is no cap
	MostPrompt  int `json:"most_prompt,omitzero"` // tokens
	MostSteps   int `json:"most_steps,omitzero"`  // of one deep reviewer
	Minutes     int `json:"minutes,omitzero"`     // for one group; less than one is no limit

	Cache       string `json:"cache,omitempty"` // a folder, in place of the home's
	Fresh       bool   `json:"fresh,omitzero"`  // reuse nothing
	ResumedFrom string `json:"resumed_from,omitempty"`
}

// Under completes a request from the settings.
func (r Request) Under(s *config.Settings) Request {
	const usualMinutes = 15
	r.Model, r.Language, r.Minutes = cmp.Or(r.Model, s.SecondModel()), s.ResponseLanguage, cmp.Or(r.Minutes, usualMinutes)
	r.Concurrency, r.Budget = cmp.Or(r.Concurrency, s.Review.Concurrency), cmp.Or(r.Budget, s.Review.Budget)
	if !r.Lean {
		r.Deep, r.Recheck = r.Deep || s.Review.Deep, r.Recheck || s.Review.Recheck
	}
	return r
}

// A Reviewer is what a review needs of its surroundings. Only the first two are required.
type Reviewer struct {
	Complete llm.Func
	Results  Cache
	Window   int // of the model, in tokens
	// Graph is called only if a model is asked.
	Graph    func(context.Context) (*graph.Graph, error)
	Scrub    func(string) string // removes the secrets that are known by value
	Progress func(format string, args ...any)
}

// A run is one review under way.
type run struct {
	Reviewer
	Request
	id     string
	ledger *selection.Ledger
	meter  aside.Meter
	redact func(string) string
	kin    *kin
	abort  context.CancelCauseFunc

	mu       sync.Mutex
	finished []*piece
	routes   []string
	warnings []string
}

// Begin returns the report of a review that has done nothing yet, and so has failed.
func Begin(id string, req Request, ledger *selection.Ledger) *report.Report {
	out := &report.Report{ID: id, ResumedFrom: req.ResumedFrom, Change: ledger.Change, Model: req.Model, Started: time.Now(), Warnings: ledger.Warnings}
	for _, f := range ledger.Files {
		file := report.File{Path: f.Path, State: report.Failed, Class: report.ByCancel, Reason: "the review has not reached it"}
		if !f.Selected {
			file = report.File{Path: f.Path, State: report.Skipped, Reason: string(f.Reason)}
		} else if f.Problem != "" {
			file.Class, file.Reason = report.ByInput, f.Problem
		}
		out.Files = append(out.Files, file)
	}
	return out
}

// Run reviews the selected files. Whatever goes wrong is in the report.
func (rv Reviewer) Run(ctx context.Context, id string, req Request, ledger *selection.Ledger) *report.Report {
	out := Begin(id, req, ledger)
	r := &run{Reviewer: rv, Request: req, id: id, ledger: ledger, meter: aside.Meter{Budget: req.Budget}}
	r.Complete, r.redact = r.meter.Around(rv.Complete), redactor(ledger, rv.Scrub)
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)

	var pieces []*piece
	for _, f := range ledger.Files {
		if f.Selected && f.Problem == "" {
			pieces = append(pieces, r.piecesOf(f)...)
		}
	}
	pieces = r.recall(pieces)
	r.progress("Reviewing %d of %d changed files on %s; %d results are reused.", ledger.Selected, ledger.Total, req.Model, len(r.finished))
	r.kin = r.findKin(ctx, pieces)
	var workers errgroup.Group
	workers.SetLimit(max(req.Concurrency, 1))
	for _, group := range r.group(pieces) {
		workers.Go(func() error {
			ctx := ctx
			if req.Minutes > 0 {
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, time.Duration(req.Minutes)*time.Minute)
				defer cancel()
			}
			r.review(ctx, group)
			return nil
		})
	}
	_ = workers.Wait() // a failure is its piece's
	r.assemble(out, slices.Concat(pieces, r.finished))
	return out
}

// review takes a group through every stage that it still needs.
func (r *run) review(ctx context.Context, group []*piece) {
	err := r.read(ctx, slices.DeleteFunc(slices.Clone(group), func(p *piece) bool { return p.result != nil }))
	if e, ok := errors.AsType[*llm.Error](err); ok && e.Kind == llm.Overflow {
		if halves := r.halve(group); halves != nil {
			for _, half := range halves {
				r.review(ctx, r.recall(half))
			}
			return
		}
	}
	for _, p := range group {
		if p.result == nil {
			p.class, p.problem = r.classify(ctx, err)
		}
	}
	r.check(ctx, slices.DeleteFunc(slices.Clone(group), func(p *piece) bool { return p.result == nil }))
	r.finish(group...)
}

func (r *run) classify(ctx context.Context, err error) (class, problem string) {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	e, fromProvider := errors.AsType[*llm.Error](err)
	switch class = report.ByAnswer; {
	case errors.Is(err, aside.ErrBudget):
		class = report.ByBudget
	case errors.Is(err, context.DeadlineExceeded):
		return report.ByTimeout, fmt.Sprintf("it took more than %d minutes", r.Minutes)
	case fromProvider && e.Kind == llm.Overflow:
		class = report.ByInput
	case fromProvider:
		if class = report.ByProvider; e.Kind == llm.NotFound || e.Kind == llm.Denied {
			r.abort(err) // no other call would fare better
		}
	case ctx.Err() != nil:
		class = report.ByCancel
	}
	return class, r.redact(err.Error())
}

func (r *run) finish(pieces ...*piece) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range pieces {
		switch r.finished = append(r.finished, p); {
		case p.result == nil:
			r.progress("Failed: %s: %s", selection.Name(p.file.Path), p.problem)
		case !p.reused:
			r.progress("Reviewed %s (%d tokens so far)", selection.Name(p.file.Path), r.meter.Spent().Tokens())
		}
	}
}

// assemble counts a file as reviewed only if each of its pieces was.
func (r *run) assemble(out *report.Report, pieces []*piece) {
	of := map[string][]*piece{}
	for _, p := range pieces {
		if !p.halved && !slices.Contains(of[p.file.Path], p) {
			of[p.file.Path] = append(of[p.file.Path], p)
		}
	}
	for i := range out.Files {
		f := &out.Files[i]
		if of[f.Path] == nil {
			continue
		}
		*f = report.File{Path: f.Path, State: report.Reused}
		for _, p := range of[f.Path] {
			if p.result == nil {
				f.State, f.Class, f.Reason = report.Failed, cmp.Or(p.class, report.ByCancel), p.problem
				continue
			} else if !p.reused && f.State == report.Reused {
				f.State = report.Completed
			}
			for _, finding := range p.result.Findings {
				finding.Diff = p.file.around(finding)
				out.Findings = append(out.Findings, finding)
			}
		}
	}
	slices.Sort(r.routes)
	out.Routes, out.Warnings = r.routes, slices.Concat(out.Warnings, r.warnings)
	out.Spent, out.Ended = r.meter.Spent(), time.Now()
	out.Order()
}

// question is patient, so that a review waits its turn within a route's allowances.
func (r *run) question(system, prompt string) loop.Question {
	return loop.Question{Model: r.Model, Conversation: r.id, System: system, Prompt: prompt, Patient: true}
}

func (r *run) ask(ctx context.Context, system, prompt string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return r.heard(loop.Ask(ctx, r.Complete, r.question(system, prompt)))
}

func (r *run) heard(a loop.Answer, err error) (string, error) {
	r.note(&r.routes, a.Route)
	return a.Text, err
}

func (r *run) warn(format string, args ...any) {
	r.note(&r.warnings, r.redact(fmt.Sprintf(format, args...)))
}

func (r *run) note(list *[]string, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text != "" && !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

func (r *run) progress(format string, args ...any) {
	if r.Progress != nil {
		r.Progress(format, args...)
	}
}
