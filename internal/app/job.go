package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/conversation"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
)

// toolWait is how long a tool waits for a job. Hosts give up on a call after a minute.
const toolWait = 50 * time.Second

func (l *Local) jobFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "jobs", Effect: tool.Records, Rare: true, Feature: "jobs",
			Description: "List this conversation's background jobs, wait for one's output, or kill one.",
		}, l.jobsTool)},
		operations: []Operation{serves((*App).listJobs), serves((*App).readJob), serves((*App).killJob), serves((*App).collectJob)},
	}
}

// Jobs returns the registry, which opens on first use.
func (a *App) Jobs() (*job.Registry, error) {
	return a.jobs.get(func() (*job.Registry, error) {
		resume := map[string]job.Work{}
		for _, f := range a.Local.features() {
			for kind, take := range f.resumes {
				resume[kind] = func(ctx context.Context, h *job.Handle) (string, error) { return take(a, ctx, h) }
			}
		}
		return job.Open(job.Options{Path: a.path(jobsFile), Resume: resume, Ended: a.announceJob, Scrub: a.withoutKeys})
	})
}

const jobsFile = "jobs.db"

func (a *App) announceJob(j job.Job) {
	if j.Conversation == "" {
		return
	}
	text := fmt.Sprintf("The background job %s (%s) has ended: %s. %sjobs has its output.", j.ID, j.Title, j.State, tool.Prefix)
	if err := a.Local.Inbox().Post(j.Conversation, conversation.Letter{Text: text}); err != nil {
		a.Log.Error("announcing the end of a job", "job", j.ID, "error", err)
	}
}

func (a *App) listJobs(ctx context.Context, f job.Filter) ([]job.Job, error) {
	return with(a.Jobs, func(jobs *job.Registry) ([]job.Job, error) { return jobs.List(ctx, f) })
}

func (a *App) readJob(ctx context.Context, at job.Cursor) (job.Output, error) {
	return with(a.Jobs, func(jobs *job.Registry) (job.Output, error) { return jobs.Read(ctx, at) })
}

func (a *App) killJob(ctx context.Context, id string) (job.Job, error) {
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) { return jobs.Kill(ctx, id) })
}

func (a *App) collectJob(ctx context.Context, at job.Cursor) (job.Job, error) {
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) { return jobs.Collect(ctx, at.ID, at.Patience) })
}

// ListJobs returns jobs, those that run first.
func (l *Local) ListJobs(ctx context.Context, f job.Filter) ([]job.Job, error) {
	return onServer(ctx, l, (*App).listJobs, f)
}

// ReadJob returns a job with its output since a cursor.
func (l *Local) ReadJob(ctx context.Context, at job.Cursor) (job.Output, error) {
	return onServer(ctx, l, (*App).readJob, at)
}

// KillJob ends a job, and waits for that.
func (l *Local) KillJob(ctx context.Context, id string) (job.Job, error) {
	return onServer(ctx, l, (*App).killJob, id)
}

// FollowJob shows each line of a job's output, and returns the job once it has ended.
func (l *Local) FollowJob(ctx context.Context, id string, show func(line string)) (job.Job, error) {
	for at := (job.Cursor{ID: id, Patience: time.Minute}); ; {
		out, err := l.ReadJob(ctx, at)
		for _, line := range out.Lines {
			show(line)
		}
		if at.After = out.Next; err != nil || out.State != job.Running {
			return out.Job, err
		}
	}
}

// jobAnswer waits for a job as long as a tool may, and returns what to tell the model. A job
// that ends meanwhile is not announced again.
func (l *Local) jobAnswer(ctx context.Context, caller tool.Caller, id string) (string, error) {
	at := job.Cursor{ID: id, Patience: toolWait}
	if l.server != nil && caller.Run != "" { // the built-in engine has no limit
		at.Patience = 24 * time.Hour
	}
	j, err := onServer(ctx, l, (*App).collectJob, at)
	switch {
	case err != nil:
		return "", err
	case j.State == job.Done:
		return j.Result, nil
	case j.State != job.Running:
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("The job %s has ended: %s. %s\n%s", j.ID, j.State, j.Problem, j.Result)))
	}
	out, err := l.ReadJob(ctx, job.Cursor{ID: id})
	const recent = 5
	return strings.Join(slices.Concat([]string{stillRunning(j)}, out.Lines[max(0, len(out.Lines)-recent):]), "\n"), err
}

// ownJobAnswer is [Local.jobAnswer] for a job that must not outlast an interruption of its caller.
func (l *Local) ownJobAnswer(ctx context.Context, caller tool.Caller, id string) (string, error) {
	text, err := l.jobAnswer(ctx, caller, id)
	if ctx.Err() != nil {
		_, err = l.KillJob(context.WithoutCancel(ctx), id)
		return "", cmp.Or(err, fmt.Errorf("the job %s was interrupted", id))
	}
	return text, err
}

func stillRunning(j job.Job) string {
	return fmt.Sprintf("The job %s is running. You will be told when it ends, or can wait for its output with %sjobs.", j.ID, tool.Prefix)
}

type jobsInput struct {
	Action string `json:"action" jsonschema:"list, output or kill"`
	ID     string `json:"id,omitempty"`
}

// jobsTool keeps an agent to its own jobs, or with no conversation to those of its folder.
func (l *Local) jobsTool(ctx context.Context, caller tool.Caller, in jobsInput) (string, error) {
	f := job.Filter{Conversation: caller.Conversation}
	if caller.Conversation == "" {
		f.Folder = cmp.Or(caller.Folder, "?")
	}
	jobs, err := l.ListJobs(ctx, f)
	switch {
	case err != nil:
		return "", err
	case in.Action == "list":
		var lines []string
		for _, j := range jobs[:min(len(jobs), 30)] {
			lines = append(lines, fmt.Sprintf("%s %s: %s", j.ID, j.State, j.Title))
		}
		return cmp.Or(strings.Join(lines, "\n"), "There are no jobs."), nil
	case in.Action != "output" && in.Action != "kill":
		return "", fmt.Errorf("there is no action %q: use list, output or kill", in.Action)
	case !slices.ContainsFunc(jobs, func(j job.Job) bool { return j.ID == in.ID }):
		return "", fmt.Errorf("none of your jobs has the id %q: list them", in.ID)
	case in.Action == "output":
		return l.jobAnswer(ctx, caller, in.ID)
	}
	j, err := l.KillJob(ctx, in.ID)
	return fmt.Sprintf("The job %s has ended: %s.", j.ID, j.State), err
}
