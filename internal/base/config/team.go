package config

import (
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

// Team adjusts the worktrees of members and subagents.
type Team struct {
	Copy []string `toml:"copy" en:"Copy into worktrees: Globs of files that git ignores and a checkout needs, such as .env." zh:"复制到工作树：被 git 忽略但工作所需的文件的通配符，例如 .env。"`
}

func (r *reader) checkTeam(t *Team) {
	for i, glob := range t.Copy {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) {
			r.fail([]string{"team", "copy", position(i)}, "must be a glob from the project's top, such as .env or config/*.local")
		}
	}
}
