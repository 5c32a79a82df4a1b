package console

import (
	"context"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/a-h/templ"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/job"
)

const (
	conversationsShown = 50
	stepsShown         = 150
)

func (c *Console) conversationsPage() *page {
	return &page{
		path: "conversations", en: "Conversations", zh: "会话", icon: "M4 5h16v11H10l-5 4v-4H4z",
		view: c.conversationsView,
		parts: map[string]view{
			"list": c.conversationList, "transcript": c.transcript, "composer": c.composer, "jobs": c.jobList, "job": c.jobOutput,
		},
		actions: map[string]action{
			"send": c.sendPrompt,
			"answer": func(r *http.Request) (string, error) {
				return "", c.app.Local.Answer(r.Context(), field(r, "id"), field(r, "question"), field(r, "yes") == "true")
			},
			"stop": func(r *http.Request) (string, error) {
				_, err := c.app.Local.StopRun(r.Context(), field(r, "id"))
				return "", err
			},
			"delete": func(r *http.Request) (string, error) {
				_, err := c.app.Local.DeleteRun(r.Context(), field(r, "id"))
				moveTo(r, link("conversations"))
				return t(r.Context(), "The conversation was deleted.", "会话已删除。"), err
			},
			"kill": c.killJob,
		},
	}
}

func (c *Console) conversationsView(r *http.Request) (templ.Component, error) {
	if id := field(r, "id"); id != "" {
		info, err := c.app.Local.GetRun(r.Context(), id)
		return conversationView(info, c.modelChoices(r.Context())), err
	}
	p, err := c.project(r)
	return conversationsView(p, field(r, "tab") == "jobs"), err
}

func (c *Console) modelChoices(ctx context.Context) (names []string) {
	for _, entry := range c.app.Router.Menu(ctx, false) {
		names = append(names, entry.ID)
	}
	return names
}

// composer is a part, since an engine's first admission takes a while.
func (c *Console) composer(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	engines, err := c.app.Local.Engines(r.Context(), os.Environ())
	return newComposer(folder, only(engines, func(e roster.Status) bool { return e.Ready }), c.modelChoices(r.Context())), err
}

func (c *Console) sendPrompt(r *http.Request) (_ string, err error) {
	req := run.Request{ID: field(r, "id"), Prompt: typed(r, "prompt"), Approvals: run.Asking, KeepOpen: true}
	if req.Model = field(r, "model"); req.ID == "" {
		req.Engine, req.OwnLogin = field(r, "engine"), field(r, "own_login") != ""
		if req.Fence.AskFirst = field(r, "mode") == "ask"; field(r, "mode") == "read" {
			req.Fence.Reach = hook.Reading
		}
		if req.Folder, err = c.namedFolder(r); err != nil {
			return "", err
		}
	}
	receipt, err := c.app.Local.Send(r.Context(), req)
	if err == nil {
		moveTo(r, link("conversations", "id", receipt.ID))
	}
	return "", err
}

func (c *Console) conversationList(r *http.Request) (templ.Component, error) {
	all, err := c.app.Local.ListRuns(r.Context(), run.Filter{Most: conversationsShown})
	return ifChanged(r, err, all, conversationList(all))
}

func (c *Console) transcript(r *http.Request) (templ.Component, error) {
	most := max(number(r, "steps"), stepsShown)
	u, err := c.app.Local.Transcript(r.Context(), field(r, "id"), 1)
	state := []any{u.Info.Activity, u.Info.State, len(u.Info.Questions)}
	if n := len(u.Entries); n > 0 {
		state = append(state, u.Entries[n-1].N)
	}
	return ifChanged(r, err, state, templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		u, err := c.app.Local.Transcript(ctx, u.Info.ID, most)
		if err != nil {
			return failure(err).Render(ctx, w)
		}
		earlier := len(u.Entries) > 0 && (u.Entries[0].N > 1 || u.Entries[0].Kind != run.Prompt)
		return transcriptView(u.Info, stepsOf(u.Entries), earlier, most).Render(ctx, w)
	}))
}

// A step is an entry as it is shown: a call has its result with it.
type step struct {
	run.Entry
	result *run.Entry
	first  int64 // the place at which it begins, which stays the same while its text grows
}

func stepsOf(entries []run.Entry) (steps []step) {
	for n, e := range entries {
		opener := map[engine.Kind]engine.Kind{engine.Result: engine.Call, run.Answer: run.Question}[e.Kind]
		if opener == "" {
			steps = append(steps, step{Entry: e, first: entries[max(n-1, 0)].N + 1})
			continue
		}
		for i, s := range slices.Backward(steps) {
			if s.Kind == opener && s.ID == e.ID {
				steps[i].result = &e
				break
			}
		}
	}
	return steps
}

func poseLabel(ctx context.Context, a run.Activity) string {
	label := map[run.Activity][2]string{
		run.Resting: {"Resting", "休息中"}, run.Starting: {"Starting", "启动中"}, run.Thinking: {"Thinking", "思考中"},
		run.Answering: {"Answering", "回答中"}, run.Reading: {"Reading", "阅读中"}, run.Editing: {"Editing", "编辑中"},
		run.Commanding: {"Running a tool", "运行工具中"}, run.Waiting: {"Waiting for you", "等你确认"}, run.Stuck: {"Stuck", "遇到问题"},
	}[a]
	return t(ctx, label[0], label[1])
}

// poseProp is what the companion holds, on a grid of 24.
func poseProp(a run.Activity) string {
	return map[run.Activity]string{
		run.Resting:    "M6 8h6l-6 8h6M15 4h4l-4 5h4",
		run.Starting:   "M12 4v8M7 7a8 8 0 1 0 10 0",
		run.Thinking:   "M5 14v.1M12 11v.1M19 14v.1",
		run.Answering:  "M4 5h16v11H10l-5 4v-4H4z",
		run.Reading:    "M12 7C9 5 6 5 3 6v12c3-1 6-1 9 1 3-2 6-2 9-1V6c-3-1-6-1-9 1zM12 7v12",
		run.Editing:    "M4 20l1-5L16 4l4 4L9 19z",
		run.Commanding: "M4 7l6 5-6 5M13 18h7",
		run.Waiting:    "M8 9a4 4 0 1 1 6 3.5c-1.5 1-2 1.5-2 3M12 20v.1",
		run.Stuck:      "M12 4v10M12 19v.1",
	}[a]
}

func stateBadge(ctx context.Context, state string) templ.Component {
	look := map[string][3]string{
		"running": {"info", "Running", "运行中"}, "done": {"good", "Done", "已完成"}, "failed": {"bad", "Failed", "失败"},
		"interrupted": {"warn", "Interrupted", "已中断"}, "killed": {"warn", "Killed", "已终止"},
	}[state]
	return badge(look[0], t(ctx, look[1], look[2]))
}

// limitsOf says what a conversation may do, and what holds it to that.
func limitsOf(ctx context.Context, info run.Info) string {
	reach := t(ctx, "May change files", "可以修改文件")
	switch {
	case info.Fence.Reach == hook.Reading:
		reach = t(ctx, "Read-only", "只读")
	case info.Fence.Reach == hook.Checking:
		reach = t(ctx, "Reads and runs checks", "可读取并运行检查")
	case info.Fence.AskFirst:
		reach = t(ctx, "Asks before changes", "改动前先询问")
	}
	if info.Facts.ID == "" {
		return reach
	}
	return reach + " · " + gloss{
		"guards": {"held by the guards", "由防护约束"}, "both": {"held by the guards and its sandbox", "由防护和沙箱共同约束"},
		"sandbox": {"held only by its sandbox", "仅由沙箱约束"}, "none": {"guarded only where it asks", "仅在它发起询问时受防护"},
	}.of(ctx, info.EnforcedBy())
}

func (c *Console) jobList(r *http.Request) (templ.Component, error) {
	jobs, err := c.app.Local.ListJobs(r.Context(), job.Filter{Most: conversationsShown})
	return ifChanged(r, err, jobs, jobList(jobs))
}

func (c *Console) jobOutput(r *http.Request) (templ.Component, error) {
	out, err := c.app.Local.ReadJob(r.Context(), job.Cursor{ID: field(r, "id")})
	out.Lines = out.Lines[max(0, len(out.Lines)-stepsShown):]
	return jobOutput(out), err
}

func (c *Console) killJob(r *http.Request) (string, error) {
	_, err := c.app.Local.KillJob(r.Context(), field(r, "id"))
	return "", err
}
