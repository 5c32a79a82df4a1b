package app

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"outrigger/internal/agent/persona"
	"outrigger/internal/agent/team"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/board"
	"outrigger/internal/workspace/tree"
	"outrigger/internal/workspace/worktree"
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

// PlanTasks adds tasks to a project's board. Its notices are of those that are kept for a name that nobody has.
func (l *Local) PlanTasks(ctx context.Context, folder, who string, drafts ...board.Draft) (ids []int, notices []string, err error) {
	b, err := l.Board(folder)
	if err != nil {
		return nil, nil, err
	}
	if ids, err = b.Plan(ctx, who, drafts...); err != nil || !slices.ContainsFunc(drafts, func(d board.Draft) bool { return d.For != "" }) {
		return ids, nil, err
	}
	roles, rolesErr := l.Roles(folder)
	members, membersErr := b.Members(ctx)
	if err := cmp.Or(rolesErr, membersErr); err != nil { // the tasks are there all the same
		return ids, []string{"It is not known whom the tasks are for: " + err.Error()}, nil
	}
	return ids, team.Strangers(drafts, roles, members), nil
}

// User is who acts on a board from a command or the console.
const User = "user"
