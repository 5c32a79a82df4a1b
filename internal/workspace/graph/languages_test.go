package graph

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"outrigger/internal/base/syntax"
)

var update = flag.Bool("update", false, "rewrite the edges that each language's archive expects")

func archives(t *testing.T) []string {
	names, _ := filepath.Glob("testdata/languages/*.txtar")
	if len(names) == 0 {
		t.Fatal("no archives")
	}
	return names
}

// Each archive is a small project, and a file "edges" with all of its edges but mere references.
func TestLanguages(t *testing.T) {
	for _, name := range archives(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			g := newRig(t, string(txtar.Format(archive))).graph()
			if s := g.Status(); len(s.Broken)+len(s.Skipped) > 0 {
				t.Error(s)
			}
			got := listing(g, func(e edge) bool { return e.relation != syntax.References })
			if *update {
				archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "edges" })
				archive.Files = append(archive.Files, txtar.File{Name: "edges", Data: []byte(got)})
				if err := os.WriteFile(name, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(archive.Files[len(archive.Files)-1].Data), got); diff != "" {
				t.Errorf("edges (-want +got):\n%s", diff)
			}
		})
	}
}

func TestEveryValueOfAGoMapIsLinked(t *testing.T) {
	const table = `package p
import "net/http"
type Named map[string]int
type Row struct{ n int }
var named = Named{first: a(), second: b()}
var rows = map[string]Row{http.MethodGet: {n: c()}, "plain": {d()}}
`
	r := newRig(t, "-- table.go --\n"+table+`-- rest.go --
package p
const first, second = "1", "2"
func a() int; func b() int; func c() int; func d() int
`)
	const want = `named table.go:5 calls a rest.go:3
named table.go:5 calls b rest.go:3
rows table.go:6 calls d rest.go:3
rows table.go:6 calls c rest.go:3
`
	for range 2 { // the second time, the constants come from a stub
		if got := listing(r.graph(), func(e edge) bool { return e.relation == syntax.Calls }); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		r.write("table.go", table+"// edited\n")
	}
}
