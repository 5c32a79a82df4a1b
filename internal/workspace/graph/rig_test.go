package graph

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/index"
)

// A rig is a project in a scratch folder.
type rig struct {
	t *testing.T
	*Project
	home string
}

var unshielded = index.Options{Shielded: func(string) bool { return false }}

// newRig writes the files of a txtar archive.
func newRig(t *testing.T, archive string) *rig {
	t.Helper()
	r := &rig{t: t, home: t.TempDir()}
	var err error
	if r.Project, err = Open(r.home, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	for _, f := range txtar.Parse([]byte(archive)).Files {
		if language := syntax.LanguageOf(f.Name); !syntax.HasGrammars && language != nil && language.Name != "Go" {
			t.Skip("this build has no grammars")
		}
		r.write(f.Name, string(f.Data))
	}
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	name = filepath.Join(r.Root, name)
	r.must(os.MkdirAll(filepath.Dir(name), 0o700))
	r.must(os.WriteFile(name, []byte(content), 0o600))
}

func (r *rig) sync() index.Report {
	r.t.Helper()
	report, err := r.Sync(r.t.Context(), unshielded)
	r.must(err)
	return report
}

func (r *rig) graph() *Graph {
	r.t.Helper()
	g, err := r.Current(r.t.Context(), unshielded)
	r.must(err)
	return g
}

func (r *rig) ask(q Question) string {
	r.t.Helper()
	answer, err := r.graph().Ask(r.t.Context(), r.Root, q)
	r.must(err)
	return answer.String()
}

// listing writes each edge that keep accepts on a line.
func listing(g *Graph, keep func(edge) bool) string {
	var text strings.Builder
	for _, i := range g.out.items {
		if e := g.edges[i]; keep(e) {
			fmt.Fprintf(&text, "%s %s %s%s\n", g.symbol(e.from), e.relation, g.symbol(e.to), guess(e.guessed))
		}
	}
	return text.String()
}
