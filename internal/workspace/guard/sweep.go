package guard

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
	"outrigger/internal/workspace/tree"
)

// notOurs are folders of other people's files, whose keys are their tests' own.
const notOurs = ".git node_modules site-packages .pnpm-store .terraform"

// sweeps judges what c would show of the files below the places that it is given.
func (t *trial) sweeps(c *shell.Command) (f policy.Finding) {
	if t.Credential == nil || exposureOf(c) != shown || shell.Among(c.Name, copiers) {
		return f
	}
	s := searchOf(c)
	for _, place := range files(c) {
		// Find's results are listed as "FOLDER/**", or with an unknown part before their names.
		folder, name, found := strings.Cut(strings.Replace(t.absolute(c.Dir, place), "/**", "/"+shell.Unknown+"/*", 1), "/"+shell.Unknown+"/")
		if found && !strings.Contains(name, shell.Unknown) {
			given := search{patterns: s.patterns, binary: s.binary, advice: leaveOut}
			f.Tighten(t.sweep(folder+"/", filepath.Base(name), &given))
		}
	}
	for _, place := range t.searched(c) {
		at := t.absolute(c.Dir, place)
		for _, folder := range append(t.expand(at), at) {
			f.Tighten(t.sweep(folder, "*", &s))
		}
	}
	return f
}

// sweep asks if a search would show a line of a credential file, with a name that
// fits, anywhere below a folder. It looks at the nearest first, for as long as the
// disk allows.
func (t *trial) sweep(folder, name string, s *search) policy.Finding {
	folder, info := t.inspect(folder)
	if info == nil || !info.IsDir() {
		return policy.Finding{}
	}
	top := strings.TrimSuffix(filepath.ToSlash(folder), "/") + "/"
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		for _, entry := range t.list(queue[0]) {
			path := queue[0] + entry.Name()
			if !t.spend(1) {
				return policy.Finding{}
			} else if entry.IsDir() {
				if picked, _ := s.picks(path[len(top):], true); picked && !shell.Among(entry.Name(), notOurs) {
					queue = append(queue, path+"/")
				}
				continue
			} else if !t.Credential(path) || !doublestar.MatchUnvalidated(name, entry.Name()) {
				continue
			}
			picked, asked := s.picks(path[len(top):], false)
			if picked && s.shows(t.start(path)) && (asked || s.skips == nil || !t.spend(100) || !s.skips(tree.StandingOf(filepath.FromSlash(path)))) {
				return ask(credential, fmt.Sprintf("This would show lines of %s, which holds credentials. "+s.advice, path[len(top):], entry.Name()))
			}
		}
	}
	return policy.Finding{}
}

// start returns the start of a regular file, which for credentials is nearly always all of it.
func (d disk) start(path string) string {
	const longest = 1 << 20
	if _, info := d.inspect(path); info == nil || !info.Mode().IsRegular() || !d.spend(int(min(info.Size(), longest)>>10)) {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return "" // the search cannot read it either
	}
	defer f.Close() //nolint:errcheck // nothing was written
	content, _ := io.ReadAll(io.LimitReader(f, longest))
	return string(content)
}
