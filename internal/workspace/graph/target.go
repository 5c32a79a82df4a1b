package graph

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/syntax"
)

// findFrom is Find, where a path may also start from a folder. A path that exists is never taken for a name.
func (g *Graph) findFrom(folder, ref string) ([]Symbol, error) {
	name, within, narrowed := strings.Cut(ref, ":")
	place := filepath.Join(folder, name)
	switch {
	case !strings.ContainsAny(name, `./\`) || !exists(place):
		return g.Find(ref)
	case narrowed:
		return g.Find(g.clean(place) + ":" + within)
	}
	f, err := g.file(place)
	if err != nil {
		return nil, err
	}
	return []Symbol{g.symbol(f.first)}, nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// findAll finds all that a question names, and a folder stands for every file under it. A
// file that exists, and that the graph does not hold, is no mistake.
func (g *Graph) findAll(folder string, q Question) (all []Symbol, unknown []string, err error) {
	for i, ref := range append([]string{q.Query}, q.Targets...) {
		if i == 0 && ref == "" {
			continue
		}
		found, err := g.findFrom(folder, ref)
		places := []string{filepath.Join(folder, ref), filepath.Join(g.index.Root, ref)}
		if filepath.IsAbs(ref) {
			places = []string{ref}
		}
		at := slices.IndexFunc(places, exists)
		if at < 0 || ref == "" {
			if err != nil {
				return nil, nil, err
			}
		} else if under := g.filesUnder(places[at]); under != nil { // a declaration of the very same name may be meant too
			found = slices.Concat(under, slices.DeleteFunc(found, func(s Symbol) bool { return s.Kind <= syntax.Package || s.Name != ref }))
		}
		if all = append(all, found...); len(found) == 0 {
			unknown = append(unknown, ref)
		}
	}
	return all, unknown, nil
}

func (g *Graph) filesUnder(folder string) (files []Symbol) {
	prefix := strings.TrimPrefix(g.clean(folder)+"/", "./")
	for _, f := range g.files {
		if strings.HasPrefix(f.path, prefix) && f.id != 0 && f.past > f.first {
			files = append(files, g.symbol(f.first))
		}
	}
	return files
}
