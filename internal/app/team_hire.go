package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/agent/persona"
	"outrigger/internal/agent/run"
	"outrigger/internal/agent/team"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/board"
	"outrigger/internal/workspace/worktree"
)

const (
	memberJob   = "member"
	mostMembers = 16
)

// A Hire starts a member, who is new or is to work again.
type Hire struct {
	board.Member // whose empty fields stay as they were
	Caller       tool.Caller
	Approvals    run.Approvals
	ByAgent      bool // who may not choose what the user would pay for
}

// StartMember puts a member on duty, as a job.
func (l *Local) StartMember(ctx context.Context, h Hire) (job.Job, error) {
	h.Caller.Env = h.Caller.Environ()
	return onServer(ctx, l, (*App).startMember, h)
}

func (a *App) startMember(ctx context.Context, h Hire) (job.Job, error) {
	a.hiring.Lock()
	defer a.hiring.Unlock()
	h.Name = strings.ToLower(strings.TrimSpace(h.Name))
	members, err := a.Local.Members(ctx, h.Caller.Folder)
	if err = cmp.Or(worktree.CheckName(h.Name), err); err != nil {
		return job.Job{}, err
	}
	var known team.Status
	if i := slices.IndexFunc(members, func(m team.Status) bool { return m.Name == h.Name }); i >= 0 {
		known = members[i]
	} else if len(members) >= mostMembers {
		return job.Job{}, fmt.Errorf("a team has at most %d members: dismiss one", mostMembers)
	}
	if known.Live {
		return job.Job{}, fmt.Errorf("%s is on duty already, as the job %s", h.Name, known.Job)
	}
	w, err := a.worker(ctx, h, known.Member)
	if err != nil {
		return job.Job{}, err
	} else if err := w.Board.Enrol(ctx, w.Member); err != nil {
		return job.Job{}, err
	}
	root, _ := teamRoot(h.Caller.Folder) // its board has opened
	j := job.Job{Kind: memberJob, Title: w.Name, Folder: root, Conversation: h.Caller.Conversation}
	return with(a.Jobs, func(jobs *job.Registry) (job.Job, error) {
		return jobs.Start(j, func(ctx context.Context, h *job.Handle) (string, error) {
			w.Log = h.Printf
			done, err := w.Work(ctx)
			return fmt.Sprintf("Tasks finished by %s: %d.", w.Name, done), err
		})
	})
}

func (a *App) worker(ctx context.Context, h Hire, known board.Member) (w *team.Worker, err error) {
	folder := h.Caller.Folder
	roles, err := a.Local.Roles(folder)
	if err != nil {
		return nil, err
	}
	w = &team.Worker{}
	if w.Persona, err = persona.Find(roles, cmp.Or(h.Role, known.Role, "implementer")); err != nil {
		return nil, err
	} else if slices.ContainsFunc(roles, func(p persona.Persona) bool { return p.Name == h.Name && p.Name != w.Persona.Name }) {
		return nil, fmt.Errorf("%s is the name of another role: choose a name of its own", h.Name)
	}
	r, err := a.childOf(ctx, h.Caller, "")
	if err != nil {
		return nil, err
	}
	inherited := board.Member{Engine: r.Engine, Model: cmp.Or(w.Persona.Model, r.Model), OwnLogin: r.OwnLogin && w.Persona.Model == ""}
	if w.Member, err = a.terms(ctx, h, cmp.Or(known, inherited)); err != nil {
		return nil, err
	}
	w.Role, w.Request = w.Persona.Name, play(w.Persona, r)
	w.Request.Engine, w.Request.Model, w.Request.OwnLogin, w.Request.Approvals = w.Engine, w.Model, w.OwnLogin, h.Approvals
	w.Request.Fence.Deny = slices.Concat(w.Persona.Deny, []string{"*" + tool.Prefix + "team", "*" + tool.Prefix + "board", "*" + tool.Prefix + "council"})
	var errs [4]error
	w.Board, errs[0] = a.Local.Board(folder)
	w.Worktrees, errs[1] = a.Local.Worktrees(ctx, folder)
	w.Runs, errs[2] = a.Runs()
	w.Private, errs[3] = a.Local.Shielded(folder)
	return w, cmp.Or(errs[:]...)
}

// terms returns what a member runs on: as it was, but for what the hire names.
func (a *App) terms(ctx context.Context, h Hire, m board.Member) (_ board.Member, err error) {
	was := m.Engine
	if m.Engine, err = a.chooseEngine(cmp.Or(h.Engine, was)); err != nil {
		return m, err
	} else if h.Model != "" || h.OwnLogin || m.OwnLogin && m.Engine != was {
		m.Model, m.OwnLogin = h.Model, h.OwnLogin
	}
	m.Name, m.Stopped = h.Name, false
	if err := a.installed(m.Engine, h.Caller.Env); err != nil || !h.ByAgent { // or it would claim a task only to fail it
		return m, err
	} else if open, _ := a.OpenToAgents(ctx, h.Model); !open && strings.Contains(h.Model, "/") {
		return m, errors.New(paidModel(h.Model))
	}
	if m.Engine == was {
		return m, nil
	}
	engines, err := a.Local.Engines(ctx, h.Caller.Env)
	if slices.ContainsFunc(engines, func(e roster.Status) bool { return e.Name == m.Engine && !e.Gateway }) {
		err = errors.New(m.Engine + " runs under the user's own account, so only the user can start a member on it")
	}
	return m, err
}

// RecoverTeam starts each member that is off duty, unless it was stopped on purpose, and returns their jobs.
func (l *Local) RecoverTeam(ctx context.Context, h Hire) ([]job.Job, error) {
	h.Caller.Env = h.Caller.Environ()
	return onServer(ctx, l, (*App).recoverTeam, h)
}

func (a *App) recoverTeam(ctx context.Context, h Hire) ([]job.Job, error) {
	started := []job.Job{}
	members, err := a.Local.Members(ctx, h.Caller.Folder)
	for _, m := range members {
		if h.Member = (board.Member{Name: m.Name}); !m.Live && !m.Stopped {
			j, startErr := a.startMember(ctx, h)
			if err = errors.Join(err, startErr); startErr == nil {
				started = append(started, j)
			}
		}
	}
	return started, err
}
