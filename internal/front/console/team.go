package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"

	"github.com/a-h/templ"

	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/app"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/board"
)

const tasksShown = 100

func (c *Console) teamPage() *page {
	l := c.app.Local
	return &page{
		path: "team", en: "Team", zh: "团队", icon: "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z", needs: []string{"team"},
		view: func(r *http.Request) (templ.Component, error) {
			p, err := c.project(r)
			return teamView(p), err
		},
		parts: map[string]view{"board": c.teamBoard, "ledger": c.taskLedger, "hire": c.hireForm, "worktrees": c.worktreeList},
		actions: map[string]action{
			"add": c.inFolder(func(r *http.Request, folder string) (string, error) {
				needs := strings.FieldsFunc(field(r, "needs"), func(c rune) bool { return strings.ContainsRune(", ，", c) })
				_, notices, err := l.PlanTasks(r.Context(), folder, app.User, board.Draft{Title: field(r, "title"), Detail: typed(r, "detail"), For: field(r, "for"), Needs: needs})
				return strings.Join(notices, " "), err
			}),
			"order": func(r *http.Request) (string, error) {
				b, _, err := c.board(r)
				if err == nil {
					_, err = b.Direct(r.Context(), app.User, board.Order(field(r, "order")), number(r, "task"), number(r, "revision"), typed(r, "note"))
				}
				return "", err
			},
			"start": c.inFolder(func(r *http.Request, folder string) (string, error) {
				m := board.Member{Name: field(r, "member"), Role: field(r, "role"), Engine: field(r, "engine"), Model: field(r, "model")}
				_, err := l.StartMember(r.Context(), app.Hire{Member: m, Caller: tool.Caller{Folder: folder}})
				return "", err
			}),
			"stop": c.inFolder(func(r *http.Request, folder string) (string, error) {
				_, err := l.StopMember(r.Context(), folder, field(r, "member"))
				return "", err
			}),
			"dismiss": c.inFolder(func(r *http.Request, folder string) (string, error) {
				return l.DismissMember(r.Context(), folder, field(r, "member"))
			}),
			"merge": c.inFolder(func(r *http.Request, folder string) (string, error) {
				m, err := l.MergeWorktree(r.Context(), folder, field(r, "member"), app.User)
				if err == nil && m.Conflicts != nil {
					err = errors.New(m.String())
				}
				return m.String(), err
			}),
			"exit": c.inFolder(func(r *http.Request, folder string) (string, error) {
				return l.ExitWorktree(r.Context(), folder, field(r, "member"), false)
			}),
		},
	}
}

func (c *Console) board(r *http.Request) (b *board.Board, folder string, err error) {
	if folder, err = c.namedFolder(r); err == nil {
		b, err = c.app.Local.Board(folder)
	}
	return b, folder, err
}

func (c *Console) teamBoard(r *http.Request) (templ.Component, error) {
	b, folder, err := c.board(r)
	if err != nil {
		return nil, err
	}
	v, err := b.View(r.Context(), tasksShown)
	members, membersErr := c.app.Local.Members(r.Context(), folder)
	return ifChanged(r, cmp.Or(err, membersErr), []any{v.Revision, members}, boardView(folder, v, members))
}

func (c *Console) taskLedger(r *http.Request) (templ.Component, error) {
	b, _, err := c.board(r)
	if err != nil {
		return nil, err
	}
	entries, err := b.Ledger(r.Context(), number(r, "task"))
	return taskLedgerView(entries), err
}

func (c *Console) hireForm(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	roles, err := c.app.Local.Roles(folder)
	engines, enginesErr := c.app.Local.Engines(r.Context(), os.Environ())
	return hireView(folder, roles, only(engines, func(e roster.Status) bool { return e.Ready }), c.modelChoices(r.Context())), cmp.Or(err, enginesErr)
}

func (c *Console) worktreeList(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	all, err := c.app.Local.ListWorktrees(r.Context(), folder)
	return worktreesView(folder, all), err
}

func taskBadge(ctx context.Context, state board.State, count string) templ.Component {
	look := map[board.State][3]string{
		board.NeedsReview: {"warn", "Needs review", "待你答复"}, board.Failed: {"bad", "Failed", "失败"}, board.Claimed: {"info", "Claimed", "进行中"},
		board.Open: {"", "Ready", "可认领"}, board.Waiting: {"", "Waiting", "等待中"}, board.Blocked: {"bad", "Blocked", "受阻"},
		board.Done: {"good", "Done", "已完成"}, board.Cancelled: {"", "Cancelled", "已取消"},
	}[state]
	return badge(look[0], strings.TrimSpace(t(ctx, look[1], look[2])+" "+count))
}
