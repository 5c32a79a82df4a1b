package graph

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"outrigger/internal/workspace/graph/index"
)

// everything writes all that a graph holds, and what a search finds in it.
func everything(r *rig, g *Graph) string {
	var text strings.Builder
	reader := g.reader(r.t.Context())
	for n := range int32(len(g.nodes)) {
		s := reader.described(n)
		fmt.Fprintln(&text, s, s.Kind, s.Start, s.End, s.Signature, s.Doc, g.symbol(g.nodes[n].parent))
	}
	for _, e := range g.edges {
		fmt.Fprintln(&text, g.symbol(e.from), e.relation, g.symbol(e.to), e.line, e.guessed)
	}
	found, err := g.Search(r.t.Context(), "store load row cart", 100)
	r.must(err)
	status := g.Status()
	return fmt.Sprint(text.String(), found, status.Skipped, status.Broken, reader.err)
}

// An editor changes a project at random. Its edits reuse the project's own names and
// lines, so that they often change what other files mean.
type editor struct {
	*rig
	original []txtar.File
	files    map[string]string
}

var word = regexp.MustCompile(`[A-Za-z_]\w*`)

func (e *editor) set(name, content string) {
	e.files[name] = content
	e.write(name, content)
}

func (e *editor) remove(name string) {
	delete(e.files, name)
	e.must(os.Remove(filepath.Join(e.Root, name)))
}

func (e *editor) edit(t *rapid.T) {
	donor := e.original[rapid.IntRange(0, len(e.original)-1).Draw(t, "donor")]
	if len(e.files) == 0 {
		e.set(donor.Name, string(donor.Data))
	}
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(e.files))).Draw(t, "file")
	text := e.files[name]
	lines := strings.SplitAfter(text, "\n")
	line := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
	switch rapid.SampledFrom(strings.Fields("word word word word cut paste delete restore move copy")).Draw(t, "edit") {
	case "word":
		if old := word.FindAllStringIndex(lines[line], -1); old != nil {
			at := rapid.SampledFrom(old).Draw(t, "word")
			with := rapid.SampledFrom(word.FindAllString("x "+string(donor.Data), -1)).Draw(t, "with")
			lines[line] = lines[line][:at[0]] + with + lines[line][at[1]:]
		}
		e.set(name, strings.Join(lines, ""))
	case "cut":
		e.set(name, strings.Join(slices.Delete(lines, line, line+1), ""))
	case "paste":
		pasted := rapid.SampledFrom(strings.SplitAfter(string(donor.Data), "\n")).Draw(t, "pasted")
		e.set(name, strings.Join(slices.Insert(lines, line, pasted), ""))
	case "delete":
		e.remove(name)
	case "restore":
		e.set(donor.Name, string(donor.Data))
	case "move":
		e.remove(name)
		e.set(path.Join(path.Dir(donor.Name), path.Base(name)), text)
	case "copy":
		e.set(path.Join(path.Dir(name), "a"+path.Base(donor.Name)), string(donor.Data))
	}
}

func TestAfterAnyEditsTheIndexEqualsAFreshOne(t *testing.T) {
	var projects [][]txtar.File
	for _, name := range archives(t) {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		projects = append(projects, archive.Files[:len(archive.Files)-1])
	}
	e := &editor{rig: newRig(t, ""), files: map[string]string{}}
	afresh, err := Open(t.TempDir(), e.Root)
	e.must(err)
	defer afresh.Close()

	rapid.Check(t, func(rt *rapid.T) {
		for name := range e.files {
			e.remove(name)
		}
		e.original = projects[rapid.Uint64().Draw(rt, "project")*0x9E3779B97F4A7C15>>32%uint64(len(projects))]
		for _, f := range e.original {
			e.set(f.Name, string(f.Data))
		}
		e.sync()
		for range 4 {
			for range rapid.IntRange(1, 2).Draw(rt, "edits") {
				e.edit(rt)
			}
			e.sync()
		}
		fresh, err := afresh.Current(t.Context(), index.Options{Shielded: unshielded.Shielded, Fresh: true})
		e.must(err)
		if diff := cmp.Diff(everything(e.rig, fresh), everything(e.rig, e.graph())); diff != "" {
			rt.Fatalf("(-fresh +incremental):\n%s\nof %q", diff, e.files)
		}
	})
}

func TestOnlyWhatAChangeReachesIsLinkedAgain(t *testing.T) {
	r := newRig(t, `
-- go.mod --
module m
-- a/a.go --
package a
type T struct{}
func New() T { return T{} }
func (T) Run() {}
-- a/other.go --
package a
func other() {}
-- b/b.go --
package b
import "m/a"
var V = a.New()
-- c/c.go --
package c
import "m/b"
func F() { b.V.Run() }
-- lib.py --
def old(): pass
-- user.py --
import lib
lib.new()
-- idle.py --
import lib
lib.old()
`)
	r.sync()
	const rest = "package a\ntype T struct{}\ntype U struct{}\nfunc (T) Run() {}\nfunc (U) Walk() {}\n"
	for _, step := range []struct {
		what, file, content string
		linked              int
	}{
		{"the same content", "lib.py", "def old(): pass\n", 0},
		{"a body", "lib.py", "\n\ndef old(): print()\n", 1},
		{"a name that one file awaited", "lib.py", "def old(): pass\ndef new(): pass\n", 2},
		{"new declarations", "a/a.go", rest + "func New() T { return T{} }", 1},
		{"a Go body", "a/a.go", rest + "\nfunc New() T { other(); return T{} }", 1},
		{"a result, which reaches c through b", "a/a.go", rest + "func New() U { return U{} }", 3},
	} {
		if r.write(step.file, step.content); r.sync().Linked != step.linked {
			t.Errorf("after changing %s, not %d files were linked", step.what, step.linked)
		}
	}
	if got := r.ask(Question{Kind: "callers", Query: "Run"}); !strings.Contains(got, "none") {
		t.Errorf("c still calls a method that V no longer has:\n%s", got)
	}
}

func TestAnImportCycleComesAndGoes(t *testing.T) {
	const acyclic = "package a\ntype A struct{}\nfunc (A) M() {}\n"
	r := newRig(t, `
-- go.mod --
module m
-- a/a.go --
`+acyclic+`
-- b/b.go --
package b
import "m/a"
var B a.A
-- c/c.go --
package c
import "m/b"
var C = b.B
-- d/d.go --
package d
import "m/c"
func D() { c.C.M() }
`)
	for _, content := range []string{acyclic, "package a\nimport \"m/c\"\nvar X = c.C\n" + acyclic[len("package a\n"):], acyclic} {
		r.write("a/a.go", content)
		if got := r.ask(Question{Kind: "callees", Query: "D"}); strings.Contains(got, "A.M") != (content == acyclic) {
			t.Errorf("with %q: %s", content, got)
		}
	}
}
