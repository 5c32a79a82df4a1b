package graph

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/tree"
)

// clean returns a path as the index has it.
func (g *Graph) clean(file string) string {
	if filepath.IsAbs(file) {
		if resolved, err := filepath.EvalSymlinks(file); err == nil {
			// A link that leads out keeps its own name, under which it is listed as skipped.
			if _, inside := tree.Within(g.index.Root, resolved); inside || resolved == g.index.Root {
				file = resolved
			}
		}
		if within, ok := tree.Within(g.index.Root, file); ok {
			file = within
		}
	}
	return path.Clean(filepath.ToSlash(file))
}

// file returns the file with a path, or the only one whose path ends so.
func (g *Graph) file(name string) (*file, error) {
	name = g.clean(name)
	var found []*file
	for i := range g.files {
		if f := &g.files[i]; f.path == name {
			found = []*file{f}
			break
		} else if f.id != 0 && strings.HasSuffix(f.path, name) && strings.HasSuffix(f.path, "/"+name) {
			found = append(found, f)
		}
	}
	switch {
	case len(found) > 1:
		return nil, fmt.Errorf("%d files are called %s, such as %s and %s: give more of the path", len(found), name, found[0].path, found[1].path)
	case len(found) == 1 && found[0].skipped != "":
		return nil, fmt.Errorf("%s is not in the code graph: %s", found[0].path, found[0].skipped)
	case len(found) == 0 || found[0].first == found[0].past:
		return nil, fmt.Errorf("the code graph has no source file %s", name)
	}
	return found[0], nil
}

// Find returns what some words name, the most used first. They may be a name ("Close",
// "Server.Close", "http.Server.Close"), a file, or a file with a name or lines
// ("server.go:Close", "server.go:120", "server.go:120-180").
func (g *Graph) Find(ref string) ([]Symbol, error) {
	nodes, err := g.find(ref)
	return g.symbols(nodes), err
}

func (g *Graph) find(ref string) ([]int32, error) {
	ref = strings.TrimSuffix(strings.Trim(ref, " \t\r\n`"), "()")
	if ref == "" {
		return nil, errors.New("name a symbol, such as Server.Close, or a file")
	}
	if i := strings.LastIndex(ref, ":"); i > 0 && syntax.LanguageOf(ref[:i]) != nil {
		f, err := g.file(ref[:i])
		if err != nil {
			return nil, err
		}
		return g.findInFile(f, ref[i+1:])
	}
	if nodes := g.named(ref, 0, int32(len(g.nodes))); len(nodes) > 0 {
		return nodes, nil
	}
	f, err := g.file(ref)
	switch {
	case err == nil:
		return []int32{f.first}, nil
	case syntax.LanguageOf(ref) != nil || strings.Contains(ref, "/"):
		return nil, err
	}
	return nil, fmt.Errorf("nothing is called %q: a search finds similar names", ref)
}

func (g *Graph) findInFile(f *file, what string) ([]int32, error) {
	first, last, isRange := strings.Cut(what, "-")
	from, err := strconv.ParseInt(first, 10, 32)
	if err != nil {
		if nodes := g.named(what, f.first, f.past); len(nodes) > 0 {
			return nodes, nil
		}
		return nil, fmt.Errorf("%s declares nothing called %q", f.path, what)
	}
	to := from
	if isRange {
		to, err = strconv.ParseInt(last, 10, 32)
	}
	if end := int64(g.nodes[f.first].end); err != nil || from < 1 || from > end || to < from {
		return nil, fmt.Errorf("%s has lines 1-%d, and not %s", f.path, end, what)
	}
	for n := f.first + 1; n < f.past && !isRange; n++ {
		if int64(g.nodes[n].line) == from {
			return []int32{n}, nil
		}
	}
	owners := g.owners(f)
	return distinct(owners[from:min(int(to)+1, len(owners))]), nil
}

// owners returns the innermost declaration at each line of a file.
func (g *Graph) owners(f *file) []int32 {
	owners := slices.Repeat([]int32{f.first}, int(g.nodes[f.first].end)+1)
	for n := f.first + 1; n < f.past; n++ {
		it := &g.nodes[n]
		for line := max(it.start, 0); line <= it.end && int(line) < len(owners); line++ {
			// A field that shares a line with its type, or lies in a method, does not own it.
			if had := &g.nodes[owners[line]]; it.kind != syntax.Field || had.kind.IsType() && had.line != line {
				owners[line] = n
			}
		}
	}
	return owners
}

func distinct(nodes []int32) []int32 { return slices.Compact(slices.Sorted(slices.Values(nodes))) }

// named returns the nodes in a range that have a name. Letter case counts only if some fit exactly.
func (g *Graph) named(ref string, first, past int32) (found []int32) {
	before, name := "", strings.NewReplacer("::", ".", "->", ".", `\`, ".", "(*", "", ").", ".").Replace(ref)
	if i := strings.LastIndexAny(name, ".#"); i > 0 {
		if before, name = strings.TrimSuffix(name[:i], "."), name[i:]; name[0] == '.' || !strings.HasSuffix(ref, "."+name) {
			name = name[1:]
		}
	}
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for n := first; n < past; n++ {
			if it := &g.nodes[n]; len(it.name) == len(name) && it.kind > syntax.Package && equal(it.name, name) && g.qualifies(n, before, equal) {
				found = append(found, n)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	if slices.ContainsFunc(found, func(n int32) bool { return g.nodes[n].kind.IsType() }) { // its constructors have its name
		found = slices.DeleteFunc(found, func(n int32) bool { return g.nodes[n].kind == syntax.Constructor })
	}
	slices.SortStableFunc(found, func(a, b int32) int { return cmp.Compare(g.weight(b), g.weight(a)) })
	return found
}

// qualifies reports whether the words before a name are its container, perhaps after its module.
func (g *Graph) qualifies(n int32, before string, equal func(a, b string) bool) bool {
	if before == "" {
		return true
	}
	file, container := g.fileOf(n).path, g.container(n)
	for _, module := range []string{path.Dir(file), strings.TrimSuffix(file, path.Ext(file))} {
		whole := strings.TrimSuffix("."+strings.ReplaceAll(module, "/", ".")+"."+container, ".")
		if at := len(whole) - len(before); at > 0 && whole[at-1] == '.' && equal(whole[at:], strings.ReplaceAll(before, "/", ".")) {
			return true
		}
	}
	return false
}
