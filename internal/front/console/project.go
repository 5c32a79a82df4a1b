package console

import (
	"errors"
	"net/http"
	"os"
	"slices"

	"outrigger/internal/base/trust"
	"outrigger/internal/workspace/files"
	"outrigger/internal/workspace/tree"
)

const mostProjects = 30

// A project is the folder that a page is about, among those that it could be.
type project struct {
	folder  string // empty if there is none to choose
	choices []string
}

// project reads the field "folder". It must be one in which an agent has worked or
// the console was opened, so that a page cannot be made to read any other.
func (c *Console) project(r *http.Request) (p project, err error) {
	store, err := c.app.Local.Conversations()
	if err != nil {
		return p, err
	}
	worked, err := store.Folders(r.Context(), mostProjects)
	if err != nil {
		return p, err
	}
	c.entries.mu.Lock()
	opened := c.entries.folders
	c.entries.mu.Unlock()
	userHome, _ := os.UserHomeDir()
	for _, folder := range slices.Concat(opened, worked) {
		if info, err := os.Stat(folder); err == nil && info.IsDir() && folder != userHome && !slices.Contains(p.choices, folder) {
			p.choices = append(p.choices, folder)
		}
	}
	switch asked := r.FormValue("folder"); {
	case slices.Contains(p.choices, asked):
		p.folder = asked
	case asked != "":
		return p, errors.New(t(r.Context(), "No agent has worked in %s. Run `outrigger console` there to see it.", "还没有智能体在 %s 中工作过。请在该目录运行 `outrigger console`。", asked))
	case len(p.choices) > 0:
		p.folder = p.choices[0]
	}
	return p, nil
}

// namedFolder has no default, since the latest project may not be the one on the page.
func (c *Console) namedFolder(r *http.Request) (string, error) {
	if r.FormValue("folder") == "" {
		return "", errors.New(t(r.Context(), "Choose a project first.", "请先选择项目。"))
	}
	p, err := c.project(r)
	return p.folder, err
}

// inFolder makes an action of one that needs [Console.namedFolder].
func (c *Console) inFolder(act func(r *http.Request, folder string) (string, error)) action {
	return func(r *http.Request) (string, error) {
		folder, err := c.namedFolder(r)
		if err != nil {
			return "", err
		}
		return act(r, folder)
	}
}

// inProject keeps the page to the project's own files.
func inProject(r *http.Request, folder, path string) error {
	if _, inside := tree.Within(trust.Resolve(folder), trust.Resolve(files.Disk{Root: folder}.Locate(path))); !inside {
		return errors.New(t(r.Context(), "That file is outside the project, so only a command in your terminal may open it.", "该文件不在项目内，只能在终端中用命令打开。"))
	}
	return nil
}
