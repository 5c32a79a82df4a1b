package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/shell"
	"outrigger/internal/workspace/skill"
)

// offered reports whether a path, both as written and as resolved, is among the skills that agents may read.
func (t *trial) offered(places []string) bool {
	folder := filepath.Base(skill.Offered("")) + "/"
	return !slices.ContainsFunc(places, func(place string) bool {
		return strings.Contains(place, shell.Unknown) || strings.Contains(place, "/.*") || strings.Contains(place, "/../") ||
			!under(place, t.home[0]+folder) && !under(place, t.home[1]+folder)
	})
}

// skillUse returns what c does with a word that names a skill's file, where that is known:
// running a script and copying from one only read.
func (t *trial) skillUse(c *shell.Command, word string, otherwise use) use {
	if otherwise <= searches || !strings.Contains(filepath.ToSlash(word), "/"+filepath.Base(skill.Offered(""))+"/") {
		return otherwise
	}
	written := t.absolute(c.Dir, word)
	resolved, _ := t.inspect(written)
	if t.home == nil {
		t.home = t.forms(t.Home)
	}
	operands := c.Operands()
	runs := shell.Among(programOf(c), shell.Interpreters+" python3 sh bash zsh pwsh source .") && !c.Has("-c -e -i -m -p")
	switch {
	case !t.offered([]string{form(written), form(resolved)}) || len(operands) == 0:
	case slices.Contains(t.changedBy(c), word), c.Name == "cp" && word == operands[len(operands)-1]:
		return writes
	case runs && word == operands[0], c.Name == "cp" && !c.Has("-t --target-directory -l --link -s --symbolic-link"):
		return reads
	}
	return otherwise
}
