package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/board"
)

// agentOf names a caller on a board. No member's name begins so.
func agentOf(caller tool.Caller) string { return strings.TrimSpace("agent " + caller.Conversation) }

type boardInput struct {
	Action string `json:"action" jsonschema:"show, claim, done, failed, needs-review or open (to give it back)"`
	ID     int    `json:"id,omitempty"`
	Token  string `json:"token,omitempty" jsonschema:"from claim"`
	Note   string `json:"note,omitempty"`
}

func (l *Local) boardTool(ctx context.Context, caller tool.Caller, in boardInput) (string, error) {
	b, err := l.Board(caller.Folder)
	switch {
	case err != nil:
		return "", err
	case in.Action == "show" && in.ID == 0:
		return l.describeTeam(ctx, b, caller.Folder)
	case in.Action == "show":
		t, err := b.Get(ctx, in.ID)
		return strings.TrimSpace(t.Line() + "\n" + t.Detail + "\n" + t.Note), err
	case in.Action == "claim":
		c, err := b.Claim(ctx, agentOf(caller), in.ID, "")
		return fmt.Sprintf("Task %d is yours, with the token %s: %s\n%s", c.ID, c.Token, c.Title, c.Detail), err
	}
	t, err := b.Report(ctx, board.Report{ID: in.ID, Token: in.Token, State: board.State(in.Action), Note: in.Note})
	return t.Line(), err
}

func (l *Local) describeTeam(ctx context.Context, b *board.Board, folder string) (string, error) {
	view, err := b.View(ctx, 40)
	members, membersErr := l.Members(ctx, folder)
	lines := []string{view.Summary()}
	for _, t := range view.Tasks {
		lines = append(lines, t.Line())
	}
	for _, m := range members {
		lines = append(lines, fmt.Sprintf("%s (%s on %s): %s", m.Name, m.Role, m.Engine, m.Standing()))
	}
	return strings.Join(lines, "\n"), cmp.Or(err, membersErr)
}

type teamInput struct {
	Action string        `json:"action" jsonschema:"plan; rerun, cancel, release (id); start, stop, merge, enter, exit (name); recover; worktrees"`
	Tasks  []board.Draft `json:"tasks,omitempty"`
	ID     int           `json:"id,omitempty"`
	Name   string        `json:"name,omitempty"`
	Role   string        `json:"role,omitempty" jsonschema:"a subagent's persona"`
	Engine string        `json:"engine,omitempty"`
	Model  string        `json:"model,omitempty"`
}

func (l *Local) teamTool(ctx context.Context, caller tool.Caller, in teamInput) (string, error) {
	b, err := l.Board(caller.Folder)
	if err != nil {
		return "", err
	}
	switch order := board.Order(in.Action); in.Action {
	case "plan":
		ids, notices, err := l.PlanTasks(ctx, caller.Folder, agentOf(caller), in.Tasks...)
		return strings.Join(append(notices, fmt.Sprint("The tasks have the ids ", ids, ". Start members to have them done.")), "\n"), err
	case string(board.Rerun), string(board.Cancel), string(board.Release):
		t, err := b.Direct(ctx, agentOf(caller), order, in.ID, 0, "")
		return t.Line(), err
	case "start":
		j, err := l.StartMember(ctx, Hire{Member: board.Member{Name: in.Name, Role: in.Role, Engine: in.Engine, Model: in.Model}, Caller: caller, ByAgent: true})
		return stillRunning(j), err
	case "stop":
		m, err := l.StopMember(ctx, caller.Folder, in.Name)
		return m.Name + ": " + m.Standing(), err
	case "recover":
		jobs, err := l.RecoverTeam(ctx, Hire{Caller: caller, ByAgent: true})
		return fmt.Sprint("Members started again: ", len(jobs), "."), err
	case "merge":
		m, err := l.MergeWorktree(ctx, caller.Folder, in.Name, agentOf(caller))
		if err == nil && m.Conflicts != nil {
			err = errors.New(m.String())
		}
		return m.String(), err
	case "enter":
		w, said, err := l.EnterWorktree(ctx, caller.Folder, in.Name)
		return "Work in " + w.Path + ", and commit there. " + said, err
	case "exit":
		return l.ExitWorktree(ctx, caller.Folder, in.Name, false)
	case "worktrees":
		all, err := l.ListWorktrees(ctx, caller.Folder)
		var lines []string
		for _, w := range all {
			lines = append(lines, fmt.Sprintf("%s at %s: %s", w.Name, w.Path, w))
		}
		return cmp.Or(strings.Join(lines, "\n"), "There are no worktrees."), err
	}
	return "", fmt.Errorf("there is no action %q", in.Action)
}
