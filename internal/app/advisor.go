package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"outrigger/internal/agent/advisor"
	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/loop"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/shield"
	"outrigger/internal/workspace/tree"
)

func (l *Local) advisorFeature() feature {
	return feature{
		tools: tool.Table{tool.Declare(tool.Tool{
			Name: "advisor", Effect: tool.Records, Rare: true, Feature: "review",
			Description: "Get a second opinion on your work from another model, or its notes.",
		}, l.advisorTool)},
		steps:      []hook.Step{{Name: "Advisor", On: []hook.Kind{hook.Start, hook.Prompt, hook.AfterTool, hook.Stop, hook.Compacted}, Run: l.inform}},
		review:     l.reviewAction,
		operations: []Operation{serves((*App).advise), serves((*App).opine), serves((*App).rule)},
	}
}

func (l *Local) transcripts() (*advisor.Store, error) {
	return part(l, "advisor", func() (*advisor.Store, error) { return advisor.Open(l.Home, l.Brief) })
}

// inform adds an event to the transcript, and has the server look if that is due.
func (l *Local) inform(ctx context.Context, e *hook.Event) (d hook.Decision, _ error) {
	if e.Conversation == "" || e.Kind == hook.AfterTool && e.Call.Verb != hook.Write && e.Call.Verb != hook.Shell {
		return d, nil
	}
	settings, err := l.Settings()
	if err != nil || !settings.Features.Review || !settings.Advisor.On() && !settings.Advisor.ActionReview {
		return d, nil // other steps report a mistake in the settings
	}
	seen := advisor.Sighting{Event: e}
	if e.Kind == hook.AfterTool {
		j, err := l.judgeWithoutRules(e)
		if err != nil {
			return d, err
		}
		seen.OnlyLooks, seen.Secret = j.Impact() == hook.OnlyLooks || j.Impact() == hook.OnlyChecks, j.Decision != policy.Allow
	}
	transcripts, err := l.transcripts()
	if err == nil {
		err = transcripts.Record(ctx, seen)
	}
	if err != nil || !settings.Advisor.On() {
		return d, err
	}
	due, err := transcripts.Claim(ctx, advisor.Owner(e), settings.Advisor.Every)
	if due {
		_, err = onServer(ctx, l, (*App).advise, advisor.Subject{Conversation: advisor.Owner(e), Folder: e.Folder})
	}
	return d, err
}

// judgeWithoutRules says whether a call touches credentials or the guards' own settings,
// even if the shield is switched off.
func (l *Local) judgeWithoutRules(e *hook.Event) (guard.Judgement, error) {
	g, err := l.Guard(e.Folder)
	if err != nil {
		return guard.Judgement{}, err
	}
	if g.NoRules = true; g.Credential == nil {
		g.Credential = shield.Credential
	}
	return g.Judge(e.Folder, e.Call.Action), nil
}

// reviewAction lets the second model settle a question that only the command policy has
// raised. A plan, a credential and the guards' own settings are always the user's to judge.
func (l *Local) reviewAction(ctx context.Context, e *hook.Event, d hook.Decision) hook.Decision {
	settings, err := l.Settings()
	if err != nil || !settings.Features.Review || !settings.Advisor.ActionReview || e.Call.Verb != hook.Shell {
		return d
	}
	g, err := l.Guard(e.Folder)
	if err != nil || g.Judge(e.Folder, e.Call.Action).Answer().Reason != d.Reason {
		return d
	}
	if j, err := l.judgeWithoutRules(e); err != nil || j.Decision != policy.Allow {
		return d
	}
	subject := advisor.Subject{Conversation: advisor.Owner(e), Folder: e.Folder}
	switch ruling, err := onServer(ctx, l, (*App).rule, advisor.Action{Subject: subject, Command: e.Call.Command, Dir: e.Call.Dir, Risk: d.Reason}); {
	case err != nil:
		d.Reason += fmt.Sprintf(" Action review gave no answer: %v.", err)
	case !ruling.Allow:
		d.Reason += " Action review left it to the user: " + ruling.Why
	default:
		d.Verdict, d.Reason = hook.NoObjection, ""
		d.Warning = strings.TrimSpace(d.Warning + "\nOutrigger's action review permitted a command without asking you: " + ruling.Why)
	}
	return d
}

func (a *App) advisor(folder string) (advisor.Advisor, error) {
	settings := a.State().Settings
	adv := advisor.Advisor{Settings: settings.Advisor, Model: settings.SecondModel(), Complete: a.Gateway.Complete, Scrub: a.Scrub, Post: a.Local.Inbox().Post}
	if root, err := tree.Root(folder); err == nil { // any other folder is not one to search
		selector, err := a.Local.Selector(root)
		if err != nil {
			return adv, err
		}
		source := aside.Redacted{Source: selector.Disk(root), Redact: func(text string) string { return a.Scrub(aside.Redact(text)) }}
		adv.Tools = loop.Reading(files.View{Source: source, Root: root, Hidden: func(string) bool { return false }})
	}
	var err error
	adv.Store, err = a.Local.transcripts()
	return adv, err
}

func (a *App) advisorJob(j job.Job, work func(context.Context, advisor.Advisor) (string, error)) (job.Job, error) {
	adv, err := a.advisor(j.Folder)
	if err != nil {
		return j, err
	}
	j.Kind = "advisor"
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) {
		return jobs.Start(j, func(ctx context.Context, _ *job.Handle) (string, error) { return work(ctx, adv) })
	})
}

func (a *App) advise(_ context.Context, s advisor.Subject) (job.Job, error) {
	return a.advisorJob(job.Job{Title: "A look at recent steps", Folder: s.Folder}, func(ctx context.Context, adv advisor.Advisor) (string, error) {
		return "", adv.Watch(ctx, s)
	})
}

func (a *App) opine(_ context.Context, s advisor.Subject) (job.Job, error) {
	if settings := a.State().Settings; !settings.Features.Review {
		return job.Job{}, errors.New("the Advisor is off, since features.review or features.engineering is: only the user can switch that on")
	} else if !settings.Advisor.On() {
		return job.Job{}, errors.New("the Advisor is off: the user can switch it on with `outrigger config set advisor.enabled true`")
	}
	j := job.Job{Title: "A second opinion", Folder: s.Folder, Conversation: s.Conversation}
	return a.advisorJob(j, func(ctx context.Context, adv advisor.Advisor) (_ string, err error) {
		if s.Conversation == "" {
			if s.Conversation, err = adv.Store.Latest(ctx, s.Folder); err != nil {
				return "", err
			}
		}
		if s.Conversation+s.Question == "" {
			return "", errors.New("the Advisor has seen no agent work in this folder: ask it a question")
		}
		return adv.Opinion(ctx, s)
	})
}

func (a *App) rule(ctx context.Context, act advisor.Action) (advisor.Ruling, error) {
	adv, err := a.advisor(act.Folder)
	if err != nil {
		return advisor.Ruling{}, err
	}
	return adv.Review(ctx, act)
}

// AskAdvisor starts a job whose result is a second opinion. Without a conversation, it is
// on the latest in the folder.
func (l *Local) AskAdvisor(ctx context.Context, s advisor.Subject) (job.Job, error) {
	return onServer(ctx, l, (*App).opine, s)
}

// AdvisorStatus needs no server.
func (l *Local) AdvisorStatus(ctx context.Context) (advisor.Status, error) {
	settings, err := l.Settings()
	if err != nil {
		return advisor.Status{}, err
	}
	own, on := settings.Advisor, settings.Features.Review
	status := advisor.Status{Enabled: on && own.On(), Steer: own.Steer, ActionReview: on && own.ActionReview, Model: settings.SecondModel(), DailyTokens: own.DailyTokens}
	if _, err := os.Stat(advisor.Path(l.Home)); err != nil {
		return status, nil
	}
	transcripts, err := l.transcripts()
	if err == nil {
		err = transcripts.Fill(ctx, &status, time.Now())
	}
	return status, err
}

// AdvisorNotes returns the latest notes, as [advisor.Store.Notes] does.
func (l *Local) AdvisorNotes(ctx context.Context, conversation, folder string, most int) ([]advisor.Note, error) {
	if _, err := os.Stat(advisor.Path(l.Home)); err != nil {
		return []advisor.Note{}, nil
	}
	return with(l.transcripts, func(s *advisor.Store) ([]advisor.Note, error) { return s.Notes(ctx, conversation, folder, most) })
}

type advisorInput struct {
	Action   string `json:"action" jsonschema:"ask, notes or status"`
	Question string `json:"question,omitempty"`
}

func (l *Local) advisorTool(ctx context.Context, caller tool.Caller, in advisorInput) (string, error) {
	switch in.Action {
	case "status":
		status, err := l.AdvisorStatus(ctx)
		return status.String(), err
	case "notes":
		const most = 10
		notes, err := l.AdvisorNotes(ctx, caller.Conversation, cmp.Or(caller.Folder, "?"), most)
		var text strings.Builder
		for _, n := range slices.Backward(notes) {
			text.WriteString(n.String())
		}
		return cmp.Or(text.String(), "There are no notes."), err
	case "ask":
		j, err := l.AskAdvisor(ctx, advisor.Subject{Conversation: caller.Conversation, Folder: caller.Folder, Question: in.Question})
		if err != nil {
			return "", err
		}
		return l.jobAnswer(ctx, caller, j.ID)
	}
	return "", fmt.Errorf("there is no action %q: use ask, notes or status", in.Action)
}
