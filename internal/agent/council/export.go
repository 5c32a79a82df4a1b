package council

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Export writes an approved council into its project as spec.md, plan.md and tasks.md, and
// returns their paths from the top. It replaces no file, and writes none that may refuses.
func (c *Council) Export(dir string, may func(path string) bool) (paths []string, _ error) {
	if err := c.must("exported", Implementing, Implemented, Verifying, Completed); err != nil {
		return nil, err
	} else if c.Void != "" {
		return nil, fmt.Errorf("%s cannot be exported: %s. %s", c.ID, c.Void, c.Next())
	} else if dir = filepath.ToSlash(cmp.Or(dir, "specs/"+c.ID)); !filepath.IsLocal(dir) {
		return nil, fmt.Errorf("%s is not within the project: name a folder from its top", dir)
	}
	root, err := os.OpenRoot(c.Root) // which no link can leave
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // each file is closed by itself
	texts := []string{
		fmt.Sprintf("# Specification\n\n%s\n\n## Review\n\n%s\nThe reviewers were models. The review was %s, of the plan with the digest %s.\n", c.Objective, c.Review(), c.ID, c.Digest()),
		c.Plan + "\n",
		"# Tasks\n\n- [ ] " + strings.Join(c.tasks(), "\n- [ ] ") + "\n",
	}
	for i, name := range []string{"spec.md", "plan.md", "tasks.md"} {
		paths = append(paths, path.Join(dir, name))
		if !may(filepath.Join(c.Root, paths[i])) {
			return nil, fmt.Errorf("the guards keep %s from being written: name another folder", paths[i])
		} else if old, err := root.ReadFile(paths[i]); err == nil && string(old) != texts[i] {
			return nil, fmt.Errorf("%s is there already, with other content: name another folder", paths[i])
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	err = root.MkdirAll(dir, 0o777)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = root.WriteFile(paths[i], []byte(texts[i]), 0o666)
	}
	return paths, err
}

// tasks are the outer items of the plan's lists, and then the findings that ask for something.
func (c *Council) tasks() (tasks []string) {
	item, fenced := regexp.MustCompile(`^(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(\S.*)`), false
	for line := range strings.Lines(c.Plan) {
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		} else if found := item.FindStringSubmatch(line); found != nil && !fenced {
			tasks = append(tasks, strings.TrimSpace(found[1]))
		}
	}
	if tasks == nil {
		tasks = []string{"Carry out plan.md"}
	}
	for _, f := range c.Report.Findings {
		if f.Severity != "note" {
			tasks = append(tasks, fmt.Sprintf("Address finding %d (%s): %s", f.N, f.Severity, f.Text))
		}
	}
	return append(tasks, "Verify the change")
}
