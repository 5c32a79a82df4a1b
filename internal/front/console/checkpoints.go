package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/workspace/checkpoint"
)

// How much of a project's history one answer shows.
const (
	checkpointsShown = 30
	changesShown     = 200
	patchBytesShown  = 256 << 10
)

func (c *Console) checkpointsPage() *page {
	return &page{
		path: "checkpoints", en: "Checkpoints", zh: "检查点", icon: "M4 5v5h5M4.6 10a8 8 0 1 1-.1 4M12 8v4.5l3 1.5",
		needs:   []string{"checkpoints"},
		view:    c.checkpointsView,
		parts:   map[string]view{"diff": c.checkpointDiff, "hunks": c.checkpointHunks, "preview": c.checkpointPreview},
		actions: map[string]action{"create": c.inFolder(c.createCheckpoint), "pin": c.pinCheckpoint, "apply": c.applyPlan},
	}
}

func (c *Console) checkpointsView(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	if err != nil || p.folder == "" {
		return checkpointsView(p, nil, false, nil), err
	}
	most := checkpointsShown
	if field(r, "show") == "all" {
		most = 0
	}
	ctx, cancel := context.WithTimeout(r.Context(), 300*time.Millisecond) // a first checkpoint can take much longer
	defer cancel()
	var found []checkpoint.Checkpoint
	err = c.app.Local.WithCheckpoints(ctx, p.folder, func(project *checkpoint.Project) (err error) {
		found, err = project.List(most)
		return err
	})
	if errors.Is(err, checkpoint.ErrNone) {
		err = nil
	}
	return checkpointsView(p, found, most > 0 && len(found) == most, err), nil
}

// withCheckpoints opens the project that a form names.
func (c *Console) withCheckpoints(r *http.Request, use func(*checkpoint.Project) error) error {
	folder, err := c.namedFolder(r)
	if err != nil {
		return err
	}
	return c.app.Local.WithCheckpoints(r.Context(), folder, use)
}

func (c *Console) checkpointDiff(r *http.Request) (body templ.Component, err error) {
	err = c.withCheckpoints(r, func(p *checkpoint.Project) error {
		diff, err := p.Diff(r.Context(), field(r, "id"), "", nil)
		if err != nil {
			return err
		}
		body = diffView(diff)
		return c.addPatches(p, diff.Changes)
	})
	return body, err
}

func (c *Console) addPatches(p *checkpoint.Project, changes []checkpoint.Change) error {
	show, err := c.app.Local.Showable(p.Root)
	if err != nil {
		return err
	}
	return p.Patch(atMost(changesShown, changes), show, patchBytesShown)
}

func (c *Console) checkpointHunks(r *http.Request) (body templ.Component, err error) {
	err = c.withCheckpoints(r, func(p *checkpoint.Project) (err error) {
		f := checkpoint.Filter{Turn: field(r, "id"), Most: changesShown}
		if f.Show, err = c.app.Local.Showable(p.Root); err != nil {
			return err
		}
		hunks, err := p.Hunks(r.Context(), f)
		body = hunksView(r.FormValue("folder"), hunks)
		return err
	})
	return body, err
}

// planOf makes the plan that a form asks for.
func planOf(r *http.Request, p *checkpoint.Project) (*checkpoint.Plan, error) {
	ctx, name, o := r.Context(), field(r, "id"), checkpoint.Options{Force: field(r, "force") == "true"}
	switch field(r, "how") {
	case "undo":
		return p.PlanUndo(ctx, name, o)
	case "revert":
		return p.PlanRevert(ctx, name, o)
	}
	return p.PlanRestore(ctx, name, o)
}

func (c *Console) checkpointPreview(r *http.Request) (body templ.Component, err error) {
	err = c.withCheckpoints(r, func(p *checkpoint.Project) error {
		plan, err := planOf(r, p)
		if err != nil {
			return err
		}
		how, name := field(r, "how"), field(r, "id")
		if how == "undo" {
			name = plan.Checkpoint.ID // by the time of the yes, another turn may be the last
		}
		body = planView(plan, field(r, "into"), field(r, "force") == "true", "folder", r.FormValue("folder"), "how", how, "id", name)
		return c.addPatches(p, plan.Changes)
	})
	return body, err
}

func (c *Console) applyPlan(r *http.Request) (said string, err error) {
	ctx := r.Context()
	err = c.withCheckpoints(r, func(p *checkpoint.Project) error {
		plan, err := planOf(r, p)
		if err != nil {
			return err
		} else if plan.Digest() != field(r, "digest") {
			return errors.New(t(ctx, "The files have changed since the preview, so nothing was done. Preview it again.", "预览之后文件又有变化，未做任何更改。请重新预览。"))
		}
		err = p.Apply(ctx, plan)
		if said = t(ctx, "No file was changed.", "未更改任何文件。"); plan.Saved != "" {
			said = t(ctx, "Done. The state before is checkpoint `%s`.", "已完成。之前的状态已保存为检查点 `%s`。", plan.Saved)
		}
		return err
	})
	return said, err
}

func (c *Console) createCheckpoint(r *http.Request, folder string) (said string, err error) {
	s, err := c.app.Local.Checkpoints()
	if err != nil {
		return "", err
	}
	ctx := r.Context()
	err = s.With(ctx, folder, func(p *checkpoint.Project) error {
		made, err := p.Create(ctx, checkpoint.Checkpoint{Label: field(r, "label")})
		if err != nil {
			return err
		}
		skips, err := p.Skipped(made)
		if said = t(ctx, "Saved checkpoint `%s`.", "已保存检查点 `%s`。", made.ID); len(skips) > 0 {
			said += t(ctx, " %d could not be saved, such as %s: %s.", "有 %d 项未能保存，例如 %s：%s。", len(skips), skips[0].Path, skips[0].Reason)
		}
		return err
	})
	return said, err
}

func (c *Console) pinCheckpoint(r *http.Request) (string, error) {
	return "", c.withCheckpoints(r, func(p *checkpoint.Project) error {
		_, err := p.Pin(field(r, "id"), field(r, "value") == "true")
		return err
	})
}

func checkpointWord(ctx context.Context, word string) string {
	return gloss{
		"asked": {"Saved on request", "手动保存"}, "start": {"Start", "会话开始"}, "turn": {"Before a turn", "回合之前"},
		"risk": {"Before a risk", "风险操作之前"}, "restore": {"Before a restore", "恢复之前"},
		"add": {"Add", "新增"}, "change": {"Change", "修改"}, "delete": {"Delete", "删除"},
	}.of(ctx, word)
}

// checkpointReason translates the usual reasons. Those that name a path stay in English.
func checkpointReason(ctx context.Context, reason string) string {
	return t(ctx, reason, cmp.Or(map[string]string{
		"no call of this turn changed it":           "本回合的调用没有改动它",
		"someone else has changed it since":         "此后有其他人改动过它",
		"later edits are kept":                      "之后的编辑会保留",
		"another agent was at work when it changed": "它变化时有另一个智能体在工作",
		"another agent may have been at work":       "当时可能有另一个智能体在工作",
		"it is outside the project":                 "它在项目之外",
		"it was not saved, being ignored":           "它被忽略，因此没有保存",
		"not shown: it holds credentials":           "含有凭据，不显示",
		"not shown: too long":                       "太长，不显示",
		"binary":                                    "二进制文件",
		"it changed after a call that never reported its end, so the change may be yours": "它在一次未报告结束的调用之后发生变化，可能是你的改动",
	}[reason], reason))
}

func actionTone(a checkpoint.Action) string {
	return map[checkpoint.Action]string{checkpoint.Added: "good", checkpoint.Modified: "info", checkpoint.Deleted: "bad"}[a]
}

// patchLines returns a patch's lines without its heading, fit to be shown.
func patchLines(ctx context.Context, patch string) []string {
	const most = 64 << 10
	if _, rest, ok := strings.Cut(patch, "\n@@"); ok {
		patch = "@@" + rest
	}
	if patch = redacted(ctx, patch); len(patch) > most {
		patch = patch[:most] + "…"
	}
	return strings.Split(strings.TrimSuffix(strings.ToValidUTF8(patch, "\uFFFD"), "\n"), "\n")
}

func lineTone(line string) string {
	return map[string]string{"+": "good", "-": "bad", "@": "muted"}[line[:min(len(line), 1)]]
}
