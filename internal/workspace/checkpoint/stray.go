package checkpoint

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/policy"
)

// strays holds the content that a turn may have moved in from where nothing is
// saved, with that place. Undo cannot put it back there, so deleting it would leave
// the user without the file.
type strays map[id]string

// mark casts doubt on those of one step's edits that bring such content.
func (s strays) mark(edits []edit) {
	vanished, saved := "", map[id]bool{}
	for _, e := range edits {
		if e.from.kind == ignored && e.to.kind == absent && !policy.Scratch(path.Base(e.path)) {
			vanished = e.path
		}
		saved[e.from.id] = true
	}
	taken := map[*caller]string{}
	for i := range edits {
		e := &edits[i]
		if e.by == nil || e.to.kind != file || e.to.size == 0 {
			continue
		}
		if _, seen := taken[e.by]; !seen {
			taken[e.by] = e.by.takenFromOutside()
		}
		switch {
		case saved[e.to.id]:
		case taken[e.by] != "" && e.by.names(e.difference) && e.from.kind == absent:
			s[e.to.id] = taken[e.by]
		case vanished != "" && e.from.kind == absent:
			s[e.to.id] = vanished
		}
		if from := s[e.to.id]; from != "" {
			e.doubt = cmp.Or(e.doubt, "it may have been moved from "+from+", which was not saved")
		}
	}
}

// takenFromOutside returns a path beyond the project that a command named, and that is gone.
func (c *caller) takenFromOutside() string {
	paths := strings.Split(c.paths, "\x00")
	i := slices.IndexFunc(paths, func(at string) bool {
		if c.exact || !filepath.IsAbs(at) {
			return false
		}
		_, err := os.Lstat(at)
		return err != nil
	})
	if i < 0 {
		return ""
	}
	return paths[i]
}
