package graph

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"outrigger/internal/base/syntax"
)

// An Impact is what a change may reach.
type Impact struct {
	Changed  []Symbol   `json:"changed"`
	Affected []Link     `json:"affected"` // the nearest first
	Tests    []TestFile `json:"tests"`    // the nearest first
	Commands []string   `json:"commands"` // that run the Go tests among them, from the root
	// Unknown lists the changed files that the graph does not hold, whose effect it cannot tell.
	Unknown []string `json:"unknown"`

	limit int // of each list, in text
}

// A TestFile is a file with tests to run. Without names, all of them are.
type TestFile struct {
	Path  string   `json:"path"`
	Names []string `json:"names"`
}

// Affected returns whatever uses the symbols or their members, however indirectly.
func (g *Graph) Affected(changed []Symbol) Impact {
	var queue []int32
	for _, s := range changed {
		queue = append(queue, g.contents(s)...)
	}
	return g.affected(Impact{Changed: changed}, distinct(queue))
}

// contents returns a symbol with all that it holds: its members, a file's text, or a package's files.
func (g *Graph) contents(s Symbol) (nodes []int32) {
	if s.Kind > syntax.Package {
		return g.withMembers(s.node)
	}
	files := g.files
	if s.Kind == syntax.Source {
		files = files[g.nodes[s.node].file:][:1]
	}
	for _, f := range files {
		if f.path == s.Path || isGo(f.path) && path.Dir(f.path) == s.Path {
			for n := f.first; n < f.past; n++ {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

func (g *Graph) affected(impact Impact, queue []int32) Impact {
	depths := make(map[int32]int, len(queue))
	for _, n := range queue {
		depths[n] = 0
	}
	reached := slices.Clone(queue)
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		reach := func(e edge) {
			if _, seen := depths[e.from]; seen {
				return
			}
			depths[e.from], reached = depths[n]+1, append(reached, e.from)
			l := g.link(e.from, e, depths[n]+1)
			l.Via = g.symbol(n).Qualified()
			if impact.Affected = append(impact.Affected, l); e.relation != syntax.Imports { // its other importers use only its declarations
				queue = append(queue, e.from)
			}
		}
		for _, e := range g.in.of(n) {
			// A method's body is nothing to those that override it, or a type's to those that fit it.
			if e := g.edges[e]; e.relation != syntax.Implements || depths[n] == 0 {
				reach(e)
			}
		}
		for _, other := range g.standIns(n) {
			for _, e := range g.in.of(other) {
				if e := g.edges[e]; e.relation == syntax.Calls || e.relation == syntax.Extends {
					reach(e)
				}
			}
		}
		if it := &g.nodes[n]; it.flags&syntax.Local != 0 {
			reach(edge{from: it.parent, line: it.line, relation: syntax.References})
		}
	}
	impact.Tests = g.tests(reached)
	impact.Commands, impact.limit = g.goTestCommands(impact.Tests), DefaultLimit
	return impact
}

// AffectedByDiff is [Graph.Affected] for the lines that a unified diff has changed. The
// files must be as the diff leaves them.
func (g *Graph) AffectedByDiff(diff string) (Impact, error) {
	diff = strings.ReplaceAll(string(syntax.Text([]byte(diff))), "\r\n", "\n")
	files, _, err := gitdiff.Parse(strings.NewReader(strings.TrimSuffix(diff, "\n") + "\n"))
	if err == nil && len(files) == 0 && strings.TrimSpace(diff) != "" {
		err = errors.New("it names no file")
	}
	if err != nil {
		return Impact{}, fmt.Errorf("reading the diff: %w; give the output of `git diff`", err)
	}
	var impact Impact
	var changed, also []int32
	for _, d := range files {
		name := d.NewName
		if d.IsDelete {
			name = d.OldName
		}
		f, err := g.file(name)
		if _, rest, ok := strings.Cut(name, "/"); err != nil && ok && !d.IsDelete && !strings.Contains(diff, "diff --git ") {
			f, err = g.file(rest) // after a prefix such as b/
		}
		if err != nil || d.IsDelete {
			impact.Unknown = append(impact.Unknown, name)
			continue
		}
		lines := g.touched(f, d)
		if changed = append(changed, lines...); slices.Contains(lines, f.first) && isGo(f.path) {
			also = append(also, g.testFilesBeside(f)...) // what was removed has no edges left to follow
		}
	}
	changed = distinct(changed)
	impact.Changed = g.symbols(changed)
	for _, n := range changed {
		if g.nodes[n].kind.IsType() {
			also = append(also, g.withMembers(n)...)
		}
	}
	return g.affected(impact, distinct(append(changed, also...))), nil
}

// touched returns the declarations in whose lines a diff adds or removes something.
func (g *Graph) touched(f *file, d *gitdiff.File) (nodes []int32) {
	owners := g.owners(f)
	at := func(line int64) int32 { return owners[min(max(line, 0), int64(len(owners)-1))] }
	if len(d.TextFragments) == 0 {
		return []int32{f.first}
	}
	for _, fragment := range d.TextFragments {
		line := fragment.NewPosition
		if fragment.NewLines == 0 {
			line++
		}
		for i, l := range fragment.Lines {
			next := slices.IndexFunc(fragment.Lines[i:min(len(fragment.Lines), i+50)], func(l gitdiff.Line) bool { return l.Op != gitdiff.OpDelete })
			switch {
			case l.Op == gitdiff.OpContext || strings.TrimSpace(l.Line) == "":
			case l.Op == gitdiff.OpAdd, next >= 0 && fragment.Lines[i+next].Op == gitdiff.OpAdd, at(line) == at(line-1):
				nodes = append(nodes, at(line))
			default: // removed at a boundary: the end of one, the start of the next, or all of a third
				nodes = append(nodes, at(line-1), at(line))
			}
			if l.Op != gitdiff.OpDelete {
				line++
			}
		}
	}
	return nodes
}

func (g *Graph) testFilesBeside(f *file) (nodes []int32) {
	for _, other := range g.files {
		if other.test && other.past > other.first && isGo(other.path) && path.Dir(other.path) == path.Dir(f.path) {
			nodes = append(nodes, other.first)
		}
	}
	return nodes
}
