package guard

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
	for queue := []string{top}; len(queue) > 0 && t.spend(0); {
		const together = 64
		batch := queue[:min(len(queue), together)]
		queue = queue[len(batch):]
		for _, found := range t.survey(batch) {
			t.spend(found.names)
			for _, path := range found.folders {
				if picked, _ := s.picks(path[len(top):], true); picked {
					queue = append(queue, path+"/")
				}
			}
			for _, path := range found.credentials {
				if doublestar.MatchUnvalidated(name, filepath.Base(path)) && t.leaks(s, path, path[len(top):]) {
					return ask(credential, fmt.Sprintf("This would show lines of %s, which holds credentials. "+s.advice, path[len(top):], filepath.Base(path)))
				}
			}
		}
	}
	return policy.Finding{}
}

// A survey is what matters to a sweep in one folder.
type survey struct {
	folders, credentials []string
	names                int
}

// survey reads folders side by side. Their paths end in a slash.
func (g *Guard) survey(folders []string) []survey {
	all := make([]survey, len(folders))
	var readers sync.WaitGroup
	for i, folder := range folders {
		readers.Go(func() {
			dir, err := os.Open(folder)
			if err != nil {
				return // a search finds nothing there either
			}
			defer dir.Close()             //nolint:errcheck // nothing was written
			entries, _ := dir.ReadDir(-1) // unsorted, since few of them matter
			found := survey{names: len(entries) + 1}
			for _, entry := range entries {
				if path := folder + entry.Name(); entry.IsDir() && !shell.Among(entry.Name(), notOurs) {
					found.folders = append(found.folders, path)
				} else if !entry.IsDir() && g.Credential(path) {
					found.credentials = append(found.credentials, path)
				}
			}
			slices.Sort(found.folders)
			slices.Sort(found.credentials)
			all[i] = found
		})
	}
	readers.Wait()
	return all
}

// leaks reports whether s would open a file, so far below where it began, and show some of it.
func (d disk) leaks(s *search, path, below string) bool {
	const askingGit = 100 // costs about as much as so many names
	picked, asked := s.picks(below, false)
	return picked && s.shows(d.start(path)) && (asked || s.skips == nil || !d.spend(askingGit) || !s.skips(tree.StandingOf(filepath.FromSlash(path))))
}

// start returns the start of a regular file, which for credentials is nearly always all of it.
func (d disk) start(path string) string {
	const longest = 1 << 20
	if _, info := d.inspect(path); info == nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return "" // the search cannot read it either
	}
	defer f.Close() //nolint:errcheck // nothing was written
	content, _ := io.ReadAll(io.LimitReader(f, longest))
	d.spend(len(content) >> 10)
	return string(content)
}
