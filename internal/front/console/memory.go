package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json"

	"outrigger/internal/agent/consolidate"
	"outrigger/internal/app"
	"outrigger/internal/base/job"
	"outrigger/internal/workspace/memory"
)

const memoriesShown = 50

func (c *Console) memoryPage() *page {
	return &page{
		path: "memory", en: "Memory", zh: "记忆", icon: "M7 4h10a1 1 0 0 1 1 1v15l-6-4-6 4V5a1 1 0 0 1 1-1z",
		needs: []string{"memory"},
		view:  c.memoryView,
		parts: map[string]view{"handoff": c.handoffBrief},
		actions: map[string]action{
			"add": c.inFolder(c.addMemory), "revise": c.reviseMemory, "delete": c.deleteMemory, "import": c.inFolder(c.importMemory),
			"consolidate": c.inFolder(c.consolidateMemory), "upkeep": c.keepUpMemory, "restore": c.inFolder(c.restoreMemory),
		},
		files: map[string]http.HandlerFunc{"export": c.exportMemory},
	}
}

// memories is what the page shows of one project.
type memories struct {
	memory.Status
	tab     string // a state, or "upkeep"
	search  string
	found   []memory.Record
	metrics map[string]map[string]int
	pass    job.Job // the latest consolidation, if any
	report  consolidate.Report
	problem error
}

func (c *Console) memoryView(r *http.Request) (templ.Component, error) {
	p, err := c.project(r)
	ctx, m := r.Context(), memories{tab: field(r, "tab"), search: field(r, "q")}
	if err != nil || p.folder == "" {
		return memoryView(p, m), err
	}
	m.problem = c.app.Local.Memory().With(p.folder, func(project *memory.Project) (err error) {
		if m.Status, err = project.Status(ctx); err != nil {
			return err
		} else if m.tab == "" && m.Records[memory.Draft] > 0 {
			m.tab = string(memory.Draft)
		}
		switch state := cmp.Or(memory.State(m.tab), memory.Approved); {
		case m.tab == "upkeep":
			m.metrics, err = project.Metrics()
			return errors.Join(err, c.latestPass(ctx, p.folder, &m))
		case state == memory.Approved && m.search != "":
			m.found, err = project.Reader().Search(ctx, m.search, memoriesShown)
		default:
			m.found, err = project.List(ctx, state, memoriesShown)
		}
		return err
	})
	if _, displaced := errors.AsType[memory.Displaced](m.problem); errors.Is(m.problem, memory.ErrNone) && !displaced {
		m.problem = nil
	}
	m.tab = cmp.Or(m.tab, string(memory.Approved))
	return memoryView(p, m), nil
}

func (c *Console) latestPass(ctx context.Context, folder string, m *memories) error {
	passes, err := c.app.Local.ListJobs(ctx, job.Filter{Kind: app.ConsolidationJob, Folder: folder, Most: 1})
	if err != nil || len(passes) == 0 {
		return err
	} else if m.pass = passes[0]; m.pass.State == job.Done {
		return json.Unmarshal([]byte(m.pass.Result), &m.report)
	}
	return nil
}

// shownOf returns the fields that name records as they were shown.
func shownOf(folder string, all ...memory.Record) []string {
	fields := []string{"folder", folder}
	for _, r := range all {
		fields = append(fields, "id", r.ID)
	}
	return fields
}

func (c *Console) withMemory(r *http.Request, use func(*memory.Project) error) error {
	folder, err := c.namedFolder(r)
	if err != nil {
		return err
	}
	return c.app.Local.Memory().With(folder, use)
}

func (c *Console) addMemory(r *http.Request, folder string) (string, error) {
	_, _, err := c.app.Local.Memory().Save(r.Context(), folder, memory.Record{Text: typed(r, "text"), Topic: field(r, "topic"), Source: memory.User})
	return t(r.Context(), "Saved. Agents can recall it now.", "已保存，智能体现在可以回忆它。"), err
}

func (c *Console) reviseMemory(r *http.Request) (string, error) {
	rev := memory.Revision{State: memory.State(field(r, "state"))}
	if r.Form.Has("text") {
		rev.Text, rev.Topic = new(typed(r, "text")), new(field(r, "topic"))
	}
	if r.Form.Has("value") {
		rev.Pinned = new(field(r, "value") == "true")
	}
	return "", c.withMemory(r, func(p *memory.Project) error {
		_, err := p.Revise(r.Context(), rev, r.Form["id"]...)
		return err
	})
}

// deleteMemory is given the hash of what the page showed, so it cannot erase a later wording.
func (c *Console) deleteMemory(r *http.Request) (string, error) {
	return "", c.withMemory(r, func(p *memory.Project) error {
		found, err := p.Find(r.Context(), field(r, "id"))
		if err == nil {
			_, err = p.Forget(r.Context(), found.Text, field(r, "sha256"))
		}
		return err
	})
}

func (c *Console) exportMemory(w http.ResponseWriter, r *http.Request) {
	var data []byte
	err := c.withMemory(r, func(p *memory.Project) error {
		all, err := p.Export(r.Context(), false)
		if err == nil {
			data, err = memory.Encode(all)
		}
		return err
	})
	if err != nil {
		c.refuse(w, r, http.StatusUnprocessableEntity, err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", `attachment; filename="memory.json"`)
	_, _ = w.Write([]byte(c.withoutSecrets(string(data)))) // the browser has gone
}

// importMemory brings everything in for review.
func (c *Console) importMemory(r *http.Request, folder string) (said string, err error) {
	all, err := memory.Decode(strings.NewReader(field(r, "export")))
	if err != nil {
		return "", err
	}
	memory.Unapprove(all)
	err = c.app.Local.Memory().Create(folder, func(p *memory.Project) error {
		done, err := p.Import(r.Context(), all)
		said = t(r.Context(), "Added %d for review; %d were here already.", "已添加 %d 条待审核；%d 条已存在。", done.Added, done.Known)
		return err
	})
	return said, err
}

func (c *Console) consolidateMemory(r *http.Request, folder string) (string, error) {
	_, err := c.app.Local.Consolidate(r.Context(), folder)
	return "", err
}

func (c *Console) keepUpMemory(r *http.Request) (said string, err error) {
	ctx := r.Context()
	err = c.withMemory(r, func(p *memory.Project) (err error) {
		var n int
		switch field(r, "do") {
		case "reindex":
			n, err = p.Reindex(ctx)
			said = t(ctx, "Indexed %d, and wrote `%s`.", "已为 %d 条建立索引，并写入 `%s`。", n, p.IndexPath())
		case "sweep":
			n, err = p.Sweep(ctx)
			said = t(ctx, "Erased %d that had expired.", "已删除 %d 条过期记忆。", n)
		case "purge":
			n, err = p.Purge(ctx, false)
			said = t(ctx, "Erased %d that were rejected.", "已删除 %d 条已拒绝的记忆。", n)
		case "backup":
			file := filepath.Join(p.Folder, time.Now().Format("2006-01-02-150405")+".backup")
			said, err = t(ctx, "Saved `%s`.", "已保存 `%s`。", file), p.Backup(ctx, file)
		case "skill":
			var file string
			file, err = p.DraftSkill(ctx, field(r, "topic"), "")
			said = t(ctx, "Wrote `%s`.", "已写入 `%s`。", file)
		default:
			err = errors.New(t(ctx, "There is no such task.", "没有这项操作。"))
		}
		return err
	})
	return said, err
}

func (c *Console) restoreMemory(r *http.Request, folder string) (string, error) {
	file := field(r, "file")
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(file) {
		return "", errors.New(t(r.Context(), "Give the full path of a backup file.", "请填写备份文件的完整路径。"))
	}
	done, err := c.app.Local.Memory().Restore(r.Context(), folder, file)
	if err != nil {
		return "", err
	}
	return t(r.Context(), "Restored %d. What was there before is kept beside the store.", "已恢复 %d 条。之前的内容保存在存储目录中。", done.Records), nil
}

func (c *Console) handoffBrief(r *http.Request) (templ.Component, error) {
	folder, err := c.namedFolder(r)
	if err != nil {
		return nil, err
	}
	b, err := c.app.Local.Handoff(r.Context(), "", folder)
	return briefView(b), err
}
