package console

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/app"
	"outrigger/internal/front/manage"
	"outrigger/internal/workspace/git"
)

func (c *Console) reviewPage() *page {
	return &page{
		path: "review", en: "Review", zh: "审查", icon: "M4 5h16v11h-9l-4 4v-4H4zM9 10.5l2 2 4-4",
		needs:   []string{"review"},
		view:    c.reviewView,
		parts:   map[string]view{"report": c.reviewReport, "inspect": c.reviewLedger, "ask": c.askAdvisor},
		actions: map[string]action{"start": c.startReview, "stop": c.killJob, "gate": c.setGate, "advisor": c.switchAdvisor},
	}
}

func (c *Console) reviewView(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil {
		return nil, err
	} else if field(r, "tab") == "advisor" {
		return c.advisorView(r, p)
	}
	var all []app.ReviewStatus
	if p.folder != "" {
		all, err = c.app.Local.Reviews(r.Context(), p.folder)
	}
	return reviewView(p, all, err), nil
}

func (c *Console) reviewScope(r *http.Request) (selection.Scope, error) {
	folder, err := c.namedFolder(r)
	return selection.Scope{Folder: folder, Target: git.Target{From: field(r, "from"), Commit: field(r, "commit")}}, err
}

func (c *Console) startReview(r *http.Request) (string, error) {
	scope, err := c.reviewScope(r)
	if err != nil {
		return "", err
	}
	_, err = c.app.Local.StartReview(r.Context(), app.Commission{Request: review.Request{Scope: scope}})
	return "", err
}

func (c *Console) setGate(r *http.Request) (string, error) {
	changes := manage.Changes{}.With(field(r, "gate"), "review", "gate").With(field(r, "threshold"), "review", "threshold")
	return t(r.Context(), "Saved.", "已保存。"), c.home.Save(changes)
}

func (c *Console) reviewLedger(r *http.Request) (templ.Component, error) {
	scope, err := c.reviewScope(r)
	if err != nil {
		return nil, err
	}
	ledger, err := c.app.Local.Inspect(r.Context(), scope)
	return selectionView(ledger), err
}

func (c *Console) reviewReport(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	record, err := c.app.Local.FindReview(folder, field(r, "id"))
	return reportView(record.Report), err
}

func reviewWord(ctx context.Context, word string) string {
	return gloss{
		"running": {"Running", "进行中"}, "complete": {"Complete", "已完成"}, "partial": {"Incomplete", "未完成"},
		"failed": {"Failed", "失败"}, "skipped": {"Skipped", "已跳过"}, "completed": {"Reviewed", "已审查"}, "reused": {"Reused", "已复用"},
		"critical": {"Critical", "严重"}, "high": {"High", "高"}, "medium": {"Medium", "中"}, "low": {"Low", "低"},
		"off": {"Do nothing", "不审查"}, "record": {"Review its turn", "审查本回合"}, "gate": {"Review, and have it answer", "审查并要求回应"},
		"blocker": {"Blocker", "阻碍"}, "concern": {"Concern", "疑虑"}, "nit": {"Small", "小问题"},
		"permitted": {"Permitted", "已放行"}, "referred": {"Left to you", "交由你决定"},
		"steered": {"Steered the agent", "已引导智能体"}, "queued": {"For its next step", "下一步告知"},
		"answered": {"Asked for", "应要求给出"}, "recorded": {"Only recorded", "仅记录"},
	}.of(ctx, word)
}

func reviewTone(word string) string {
	return map[string]string{
		"running": "info", "complete": "good", "completed": "good", "reused": "good", "partial": "warn", "failed": "bad",
		"critical": "bad", "high": "bad", "medium": "warn", "blocker": "bad", "concern": "warn", "permitted": "info",
	}[word]
}

// rowMark points at the lines that a finding is about.
func rowMark(f report.Finding, row report.Row) string {
	if row.Line >= f.Start && row.Line <= f.End {
		return "▶"
	}
	return " "
}
