package console

import (
	"errors"
	"net/http"
	"os"
	"slices"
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
