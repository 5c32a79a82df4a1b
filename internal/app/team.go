package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/agent/persona"
	"outrigger/internal/agent/run"
	"outrigger/internal/agent/team"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/board"
	"outrigger/internal/workspace/tree"
	"outrigger/internal/workspace/worktree"
)

const (
	memberJob   = "member"
	mostMembers = 16
)

func (l *Local) teamFeature() feature {
	return feature{
		tools: tool.Table{
			tool.Declare(tool.Tool{
				Name: "board", Effect: tool.Records, Rare: true, Feature: "team",
				Description: "See the team's tasks and members, or claim a task and report on it yourself.",
			}, l.boardTool),
			tool.Declare(tool.Tool{
				Name: "team", Effect: tool.Runs, Rare: true, Feature: "team",
				Description: "Lead a team of agents, each in a git worktree: plan tasks, start members, merge their work. Or enter a worktree yourself.",
			}, l.teamTool),
		},
		operations: []Operation{serves((*App).startMember), serves((*App).stopMember), serves((*App).recoverTeam)},
	}
}

// teamRoot returns the folder whose team a folder has: all worktrees of a repository share one.
func teamRoot(folder string) (string, error) {
	if folder == "" {
		return "", errors.New("a team belongs to a project, and this call names no folder")
	}
	root, err := tree.Root(folder)
	return tree.Main(root), err
}

// Board returns the board of the project around a folder.
func (l *Local) Board(folder string) (*board.Board, error) {
	root, err := teamRoot(folder)
	if err != nil {
		return nil, err
	}
	path := board.Path(l.Home, root)
	return part(l, path, func() (*board.Board, error) { return board.At(path) })
}

// Worktrees returns those of the repository around a folder.
func (l *Local) Worktrees(ctx context.Context, folder string) (*worktree.Set, error) {
	settings, err := l.Settings()
	if err != nil {
		return nil, err
	}
	set, err := worktree.Open(ctx, folder)
	if err == nil {
		set.Copy = settings.Team.Copy
	}
	return set, err
}

// Roles returns those that a member can have in a folder.
func (l *Local) Roles(folder string) ([]persona.Persona, error) {
	personas, err := l.Personas(folder)
	if err != nil {
		return nil, err
	}
	var roles []persona.Persona
	err = l.InTrusted(folder, func(project fs.FS, _ string) (err error) {
		roles, err = team.Roles(personas, project)
		return err
	})
	return roles, err
}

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
	var known Member
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == h.Name }); i >= 0 {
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

// A Member is one of a team, with what is now true of it.
type Member struct {
	board.Member
	Live    bool      `json:"live"`
	Job     string    `json:"job,omitempty"` // its latest
	Ended   job.State `json:"ended,omitempty"`
	Problem string    `json:"problem,omitempty"`
	Task    int       `json:"task,omitzero"` // that it holds
}

// Members returns a project's. It asks the server only if there are any.
func (l *Local) Members(ctx context.Context, folder string) ([]Member, error) {
	members := []Member{}
	b, err := l.Board(folder)
	if err != nil {
		return nil, err
	}
	enrolled, err := b.Members(ctx)
	if err != nil || len(enrolled) == 0 {
		return members, err
	}
	held, err := b.Held(ctx)
	root, _ := teamRoot(folder) // its board has opened
	jobs, jobsErr := l.ListJobs(ctx, job.Filter{Kind: memberJob, Folder: root, Most: 20 * mostMembers})
	for _, record := range enrolled {
		m := Member{Member: record}
		if i := slices.IndexFunc(jobs, func(j job.Job) bool { return j.Title == m.Name }); i >= 0 {
			if m.Job, m.Live = jobs[i].ID, jobs[i].State == job.Running; !m.Live {
				m.Ended, m.Problem = jobs[i].State, jobs[i].Problem
			}
		}
		if i := slices.IndexFunc(held, func(t board.Task) bool { return t.Owner == team.Owner(m.Name) }); i >= 0 {
			m.Task = held[i].ID
		}
		members = append(members, m)
	}
	return members, cmp.Or(err, jobsErr)
}

// Standing says in a few words how a member is.
func (m Member) Standing() string {
	switch {
	case m.Live && m.Task != 0:
		return fmt.Sprint("working on task ", m.Task)
	case m.Live:
		return "waiting for a task"
	case m.Task != 0:
		return fmt.Sprintf("%s, and holds task %d", m.Ended, m.Task)
	case m.Ended == job.Done:
		return "has no task left"
	}
	return strings.TrimSuffix(string(m.Ended)+": "+m.Problem, ": ")
}

type memberIn struct{ Folder, Name string }

// StopMember takes a member off duty. It keeps its task and its worktree.
func (l *Local) StopMember(ctx context.Context, folder, name string) (Member, error) {
	return onServer(ctx, l, (*App).stopMember, memberIn{folder, name})
}

func (a *App) stopMember(ctx context.Context, in memberIn) (Member, error) {
	a.hiring.Lock()
	defer a.hiring.Unlock()
	m, err := a.Local.member(ctx, in.Folder, in.Name)
	if err != nil {
		return m, err
	}
	m.Stopped = true // first, so that whoever sees its job end knows why
	b, err := a.Local.Board(in.Folder)
	if err == nil {
		err = b.Enrol(ctx, m.Member)
	}
	if err == nil && m.Live {
		_, err = a.killJob(ctx, m.Job)
	}
	m, findErr := a.Local.member(ctx, in.Folder, in.Name)
	return m, cmp.Or(err, findErr)
}

func (l *Local) member(ctx context.Context, folder, name string) (Member, error) {
	members, err := l.Members(ctx, folder)
	if i := slices.IndexFunc(members, func(m Member) bool { return strings.EqualFold(m.Name, strings.TrimSpace(name)) }); i >= 0 {
		return members[i], err
	}
	return Member{}, cmp.Or(err, fmt.Errorf("the team has no member %q: `outrigger team board` lists them", name))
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

// DismissMember takes a member off the team, and gives its task back. Its worktree stays unless it holds no work.
func (l *Local) DismissMember(ctx context.Context, folder, name string) (said string, err error) {
	m, err := l.StopMember(ctx, folder, name)
	if err != nil {
		return "", err
	}
	b, err := l.Board(folder)
	if err == nil && m.Task != 0 {
		_, err = b.Direct(ctx, User, board.Release, m.Task, 0, "")
	}
	if err != nil {
		return "", err
	} else if err := b.Dismiss(ctx, m.Name); err != nil {
		return "", err
	} else if root, _ := teamRoot(folder); !exists(filepath.Join(root, worktree.Folder, m.Name)) {
		return m.Name + " was dismissed.", nil
	}
	if said, err = l.ExitWorktree(ctx, folder, m.Name, false); err != nil {
		said = err.Error()
	}
	return m.Name + " was dismissed. " + said, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// User is who acts on a board from a command or the console.
const User = "user"
