package graph

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFolderStandsForAllThatIsUnderIt(t *testing.T) {
	r := newRig(t, shop+`
-- main.go --
package main
-- store/LOUD.GO --
package store
-- store/disk/disk.go --
package disk
-- only/below/b.go --
package below
`)
	const store = "store/LOUD.GO store/disk/disk.go store/store.go store/store_test.go"
	for _, c := range []struct{ folder, target, want string }{
		{"", ".", "main.go only/below/b.go " + store + " web/web.go web/web_test.go"},
		{"", "store", store}, {"", "store/", store}, {"store", ".", store}, {"web", "../store", store},
		{"web", filepath.Join(r.Root, "store"), store}, {"web", "only", "only/below/b.go"},
	} {
		answer, err := r.graph().Ask(t.Context(), filepath.Join(r.Root, c.folder), Question{Kind: "affected", Targets: []string{c.target}})
		r.must(err)
		var changed []string
		for _, s := range answer.(Impact).Changed {
			changed = append(changed, s.Path)
		}
		if got := strings.Join(changed, " "); got != c.want {
			t.Errorf("%s from %q: got %s, want %s", c.target, c.folder, got, c.want)
		}
	}
}

func TestAnUpperCaseExtensionIsStillGo(t *testing.T) {
	r := newRig(t, "-- A.GO --\npackage p\ntype I interface{ M() }\ntype T int\nfunc (T) M() {}\n")
	if got, want := listing(r.graph(), func(edge) bool { return true }), "T A.GO:3 implements I A.GO:2\n"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALinkThatLeadsOutIsNamedAsOne(t *testing.T) {
	r := newRig(t, "")
	outside := filepath.Join(r.home, "outside.go")
	r.must(os.WriteFile(outside, []byte("package p\n"), 0o600))
	r.must(os.Symlink(outside, filepath.Join(r.Root, "link.go")))
	_, err := r.graph().Ask(t.Context(), r.Root, Question{Kind: "explain", Query: "link.go"})
	if err == nil || err.Error() != "link.go is not in the code graph: a symbolic link" {
		t.Error(err)
	}
}
