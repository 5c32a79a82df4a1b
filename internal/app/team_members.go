package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/agent/team"
	"outrigger/internal/base/job"
	"outrigger/internal/workspace/board"
)

// Members returns a project's. It asks the server only if there are any.
func (l *Local) Members(ctx context.Context, folder string) ([]team.Status, error) {
	b, err := l.Board(folder)
	if err != nil {
		return nil, err
	}
	enrolled, err := b.Members(ctx)
	if err != nil || len(enrolled) == 0 {
		return []team.Status{}, err
	}
	held, err := b.Held(ctx)
	root, _ := teamRoot(folder) // its board has opened
	jobs, jobsErr := l.ListJobs(ctx, job.Filter{Kind: memberJob, Folder: root, Most: 20 * mostMembers})
	return team.Muster(enrolled, held, jobs), cmp.Or(err, jobsErr)
}

type memberIn struct{ Folder, Name string }

// StopMember takes a member off duty. It keeps its task and its worktree.
func (l *Local) StopMember(ctx context.Context, folder, name string) (team.Status, error) {
	return onServer(ctx, l, (*App).stopMember, memberIn{folder, name})
}

func (a *App) stopMember(ctx context.Context, in memberIn) (team.Status, error) {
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

func (l *Local) member(ctx context.Context, folder, name string) (team.Status, error) {
	members, err := l.Members(ctx, folder)
	if i := slices.IndexFunc(members, func(m team.Status) bool { return strings.EqualFold(m.Name, strings.TrimSpace(name)) }); i >= 0 {
		return members[i], err
	}
	return team.Status{}, cmp.Or(err, fmt.Errorf("the team has no member %q: `outrigger team board` lists them", name))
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
	}
	if said, err = l.ExitWorktree(ctx, folder, m.Name, false); err != nil && !errors.Is(err, errNoWorktree) {
		said = err.Error()
	}
	return strings.TrimSpace(m.Name + " was dismissed. " + said), nil
}
