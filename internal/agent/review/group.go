package review

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph"
)

const mostInGroup = 10

// kin is what the code graph knows of the declarations that a change touches.
type kin struct {
	of map[string][]relative // by the changed file

	mu     sync.Mutex
	parsed map[string]map[string]excerpt // by file, and then by name
}

// A relative is a declaration that uses a changed one, or that one uses.
type relative struct {
	path, name string
	role       string // in words, for the prompt
	rank       int    // among those of its role
}

type excerpt struct {
	start int
	lines []string
}

// findKin takes only names from the graph, which is of the work tree. Their source is read
// from the project as the change leaves it, which may be an older commit.
func (r *run) findKin(ctx context.Context, pieces []*piece) *kin {
	k := &kin{of: map[string][]relative{}, parsed: map[string]map[string]excerpt{}}
	if r.Lean || r.Graph == nil || !slices.ContainsFunc(pieces, func(p *piece) bool { return p.file.changed != nil }) {
		return k
	}
	g, err := r.Graph(ctx)
	if err != nil {
		r.warn("The reviewer saw no callers or callees, since the code graph failed: %v", err)
		return k
	}
	for _, p := range pieces {
		if _, done := k.of[p.file.Path]; !done {
			k.of[p.file.Path] = relativesOf(g, p.file)
		}
	}
	return k
}

func relativesOf(g *graph.Graph, f *file) (all []relative) {
	const mostChanged, mostOfRole = 40, 3
	for _, name := range f.changed[:min(len(f.changed), mostChanged)] {
		symbols, _ := g.Find(f.Path + ":" + name) // the work tree may have lost it
		if len(symbols) == 0 || symbols[0].Path != f.Path {
			continue
		}
		counts := map[string]int{}
		add := func(link graph.Link, role string) {
			if link.Guessed || !link.Kind.Listed() || counts[role] == mostOfRole || link.Path == f.Path && slices.Contains(f.changed, link.Qualified()) {
				return
			}
			all = append(all, relative{link.Path, link.Qualified(), role + " " + name, counts[role]})
			counts[role]++
		}
		for _, link := range g.Callers(symbols[0], 1) {
			if isTest(link.Path) {
				add(link, "tests")
			} else {
				add(link, "uses")
			}
		}
		for _, link := range g.Callees(symbols[0], 1) {
			add(link, "is called by")
		}
	}
	return all
}

// stem is what a file and its tests have in common.
func stem(file string) string {
	name, _, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
	for _, ending := range []string{"_test", "_spec", "tests", "test"} {
		name = strings.TrimSuffix(name, ending)
	}
	return strings.TrimPrefix(name, "test_")
}

func isTest(file string) bool {
	name, rest, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
	return stem(file) != name || strings.HasPrefix(rest, "test.") || strings.HasPrefix(rest, "spec.")
}

// group packs pieces into calls. After a file come its tests and the changed files that it
// is linked to, and then its neighbours in the folder.
func (r *run) group(pieces []*piece) (groups [][]*piece) {
	slices.SortStableFunc(pieces, func(a, b *piece) int {
		return cmp.Or(strings.Compare(path.Dir(a.file.Path), path.Dir(b.file.Path)), strings.Compare(stem(a.file.Path), stem(b.file.Path)))
	})
	byPath, linked := map[string][]*piece{}, map[string][]string{}
	for i, p := range pieces {
		file := p.file.Path
		byPath[file] = append(byPath[file], p)
		if i+1 < len(pieces) && stem(pieces[i+1].file.Path) == stem(file) {
			linked[file] = slices.Insert(linked[file], 0, pieces[i+1].file.Path)
		}
		for _, rel := range r.kin.of[file] {
			linked[file], linked[rel.path] = append(linked[file], rel.path), append(linked[rel.path], file)
		}
	}
	size := 0
	for _, seed := range pieces {
		for queue := []string{seed.file.Path}; len(queue) > 0; queue = queue[1:] {
			for i, p := range byPath[queue[0]] {
				// An answer goes by paths, so two pieces of one file never share a call.
				if last := len(groups) - 1; last < 0 || r.Deep || i > 0 || len(groups[last]) == mostInGroup || size+len(p.text) > r.room() {
					groups, size = append(groups, nil), 0
				}
				groups[len(groups)-1], size = append(groups[len(groups)-1], p), size+len(p.text)
			}
			if byPath[queue[0]] != nil {
				queue = append(queue, linked[queue[0]]...)
			}
			delete(byPath, queue[0])
		}
	}
	return groups
}

// related returns the source of a group's relatives, the nearest of each first.
func (r *run) related(group []*piece) string {
	const least = 6000 // bytes, however small the change
	var all []relative
	size, shown := 0, map[[2]string]bool{}
	for _, p := range group {
		all, size = append(all, r.kin.of[p.file.Path]...), size+len(p.text)
		for _, name := range p.file.changed {
			shown[[2]string{p.file.Path, name}] = true
		}
	}
	slices.SortStableFunc(all, func(a, b relative) int { return a.rank - b.rank })
	room := min(r.room()/2, max(size/2, least))
	var b strings.Builder
	for _, rel := range all {
		if shown[[2]string{rel.path, rel.name}] || b.Len() > room*9/10 {
			continue
		}
		shown[[2]string{rel.path, rel.name}] = true
		if text := r.excerptsOf(rel.path)[rel.name].show(rel); b.Len()+len(text) <= room {
			b.WriteString(text)
		}
	}
	return b.String()
}

// show gives a long declaration's start, and the lines around its use of the changed one.
func (e excerpt) show(rel relative) string {
	const whole, head, near = 24, 8, 5
	if e.lines == nil {
		return ""
	}
	name := rel.role[strings.LastIndexAny(rel.role, " .")+1:]
	use := slices.IndexFunc(e.lines, func(line string) bool { return strings.Contains(line, name) })
	var b strings.Builder
	fmt.Fprintf(&b, "RELATED %q: %s %s\n", rel.path, aside.Line(rel.name), aside.Line(rel.role))
	skipping := false
	for i, line := range e.lines {
		if len(e.lines) <= whole || i < head || use >= 0 && max(i-use, use-i) <= near {
			fmt.Fprintf(&b, " %4d |%s\n", e.start+i, aside.Line(line))
			skipping = false
		} else if !skipping {
			b.WriteString("  ...\n")
			skipping = true
		}
	}
	return b.String()
}

func (r *run) excerptsOf(file string) map[string]excerpt {
	r.kin.mu.Lock()
	defer r.kin.mu.Unlock()
	if excerpts, done := r.kin.parsed[file]; done {
		return excerpts
	}
	excerpts := map[string]excerpt{}
	r.kin.parsed[file] = excerpts
	content, _ := r.ledger.Source.Read(file) // what cannot be read is not shown
	text, _ := selection.Text(content)
	parsed, err := syntax.Parse(file, []byte(text))
	if err != nil || r.withheld(file) {
		return excerpts
	}
	lines := r.linesOf(text)
	for i, d := range parsed.Decls {
		if d.Kind.Listed() && d.Start >= 1 && d.Start <= d.End && int(d.End) <= len(lines) {
			excerpts[parsed.Qualified(int32(i))] = excerpt{int(d.Start), lines[d.Start-1 : d.End]}
		}
	}
	return excerpts
}

// withheld reports whether the ledger keeps a file from the model on someone's word.
func (r *run) withheld(file string) bool {
	return slices.ContainsFunc(r.ledger.Files, func(f *selection.File) bool {
		return f.Path == file && (f.Reason == selection.Credential || f.Reason == selection.Excluded)
	})
}
