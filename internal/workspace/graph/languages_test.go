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
