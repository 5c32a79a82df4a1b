package console

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"outrigger/internal/agent/council"
	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/base/tool"
	"outrigger/internal/front/manage"
	"outrigger/internal/workspace/verify"
)

const councilsShown = 10

func (c *Console) councilPage() *page {
	return &page{
		path: "council", en: "Council", zh: "评议会", icon: "M12 4v16M8 20h8M5 7h14M5 7l-2.5 6a2.5 2.5 0 0 0 5 0zM19 7l-2.5 6a2.5 2.5 0 0 0 5 0z",
		needs: []string{"council", "verify"},
		view: func(r *http.Request) (templ.Component, error) {
			p, err := c.project(r)
			on := visitOf(r.Context()).settings.Features
			return councilView(p, !on.Council || on.Verify && field(r, "tab") == "verify"), err
		},
		parts: map[string]view{"councils": c.councils, "seats": c.councilSeats, "verifications": c.verifications},
		actions: map[string]action{
			"review": c.inFolder(c.convene), "step": c.inFolder(c.stepCouncil), "export": c.inFolder(c.exportCouncil),
			"seat": c.seatEngine, "verify": c.inFolder(c.startVerifying), "stop": c.killJob,
		},
	}
}

func (c *Console) councils(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	all, err := c.app.Local.Councils(r.Context(), folder, councilsShown)
	var state []string
	for i := range all {
		state = append(state, all[i].Text())
	}
	return ifChanged(r, err, state, councilList(folder, all))
}

func (c *Console) convene(r *http.Request, folder string) (string, error) {
	_, err := c.app.Local.Convene(r.Context(), app.Summons{
		Caller: tool.Caller{Folder: folder}, Motion: council.Motion{Objective: field(r, "objective"), Plan: typed(r, "plan")},
		CrossExamine: new(field(r, "cross_examine") != ""),
	})
	return "", err
}

func (c *Console) stepCouncil(r *http.Request, folder string) (_ string, err error) {
	ctx, l, id := r.Context(), c.app.Local, field(r, "id")
	switch field(r, "step") {
	case "approve":
		_, err = l.ApproveCouncil(ctx, folder, id)
	case "reject":
		_, err = l.RejectCouncil(ctx, folder, id, field(r, "reason"))
	case "implemented":
		_, err = l.MarkImplemented(ctx, folder, id, field(r, "summary"))
	case "cancel":
		_, err = l.CancelCouncil(ctx, folder, id)
	}
	return "", err
}

func (c *Console) exportCouncil(r *http.Request, folder string) (string, error) {
	paths, err := c.app.Local.ExportCouncil(r.Context(), folder, field(r, "id"), "")
	return t(r.Context(), "Wrote %s.", "已写入 %s。", strings.Join(paths, ", ")), err
}

func (c *Console) councilSeats(r *http.Request) (templ.Component, error) {
	engines, err := c.app.Local.Engines(r.Context(), os.Environ())
	return seatsView(slices.DeleteFunc(engines, func(e roster.Status) bool { return !e.Guarded })), err
}

func seatOf(engine string) func(member string) bool {
	return func(member string) bool { e, _ := config.Seat(member); return e == engine }
}

// seatEngine switches one engine's seats. One that is not ready cannot be switched on.
func (c *Console) seatEngine(r *http.Request) (string, error) {
	name := field(r, "engine")
	members := slices.DeleteFunc(append([]string{}, visitOf(r.Context()).settings.Council.Members...), seatOf(name))
	if field(r, "value") == "true" {
		engines, err := c.app.Local.Engines(r.Context(), os.Environ())
		if err != nil {
			return "", err
		} else if !slices.ContainsFunc(engines, func(e roster.Status) bool { return e.Name == name && e.Ready && e.Guarded }) {
			return "", errors.New(t(r.Context(), "%s is not ready: `outrigger engine list` says why.", "%s 尚未就绪：可运行 `outrigger engine list` 查看原因。", name))
		}
		members = append(members, name)
	}
	return "", c.home.Save(manage.Changes{}.With(members, "council", "members"))
}

func (c *Console) verifications(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	jobs, err := c.app.Local.ListJobs(r.Context(), job.Filter{Kind: "verification", Folder: folder, Most: 1})
	if err != nil {
		return nil, err
	}
	all, err := c.app.Local.Verifications(r.Context(), folder, councilsShown)
	return ifChanged(r, err, []any{jobs, all}, verificationList(jobs, all))
}

func (c *Console) startVerifying(r *http.Request, folder string) (string, error) {
	trial := app.Trial{Caller: tool.Caller{Folder: folder}, Council: field(r, "council")}
	if command := field(r, "command"); command != "" {
		trial.Probes = []verify.Probe{{Command: command, Expect: field(r, "expect"), Contains: field(r, "contains"), Rationale: field(r, "rationale")}}
	}
	moveTo(r, link("council", "folder", folder, "tab", "verify"))
	_, err := c.app.Local.StartVerifying(r.Context(), trial)
	return "", err
}

func councilWord[Word ~string](ctx context.Context, word Word) string {
	return gloss{
		"queued": {"Queued", "排队中"}, "running": {"Running", "进行中"}, "awaiting_approval": {"Awaiting approval", "等待批准"},
		"implementing": {"Implementing", "实施中"}, "implemented": {"Implemented", "已实施"}, "verifying": {"Verifying", "验证中"},
		"completed": {"Completed", "已完成"}, "failed": {"Failed", "失败"}, "rejected": {"Rejected", "已拒绝"},
		"cancelled": {"Cancelled", "已取消"}, "stale": {"Stale", "已失效"}, "pending": {"Reviewing", "评议中"},
		"approve": {"Approve", "赞成"}, "revise": {"Revise", "需修改"}, "reject": {"Reject", "反对"}, "split": {"Split", "意见分歧"},
		"blocker": {"Blocker", "阻碍"}, "concern": {"Concern", "疑虑"}, "note": {"Note", "备注"},
		"verified": {"Verified", "已验证"}, "unverified": {"Unverified", "未验证"}, "passed": {"Passed", "通过"}, "held": {"Held", "符合预期"},
		"skipped": {"Skipped", "已跳过"}, "unavailable": {"Unavailable", "不可用"}, "refused": {"Refused", "已拒绝执行"},
		"light": {"Light", "轻量"}, "standard": {"Standard", "标准"}, "thorough": {"Thorough", "全面"},
	}.of(ctx, string(word))
}

func councilBadge[Word ~string](ctx context.Context, word Word) templ.Component {
	tone := map[Word]string{
		"running": "info", "verifying": "info", "implementing": "info", "implemented": "info", "pending": "info", "awaiting_approval": "warn",
		"approve": "good", "verified": "good", "passed": "good", "held": "good",
		"revise": "warn", "split": "warn", "concern": "warn", "stale": "warn", "unverified": "warn", "unavailable": "warn",
		"failed": "bad", "reject": "bad", "blocker": "bad", "refused": "bad",
	}[word]
	return badge(tone, councilWord(ctx, word))
}
