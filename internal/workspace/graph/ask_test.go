package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/llm"
)

const shop = `
-- go.mod --
module shop
-- store/store.go --
package store

// A Store keeps orders.
type Store interface{ Save(id int) error }

// Disk keeps orders in files.
type Disk struct{ retries int }

// Save writes an order, and tries again after a failure.
func (d *Disk) Save(id int) error {
	return writeFile(id)
}

func writeFile(id int) error {
	id++
	return nil
}

func Unused() {}
-- store/store_test.go --
package store

func TestSave() { new(Disk).Save(1) }
func TestOther() { Unused() }
-- web/web.go --
package web

import "shop/store"

func Checkout(s store.Store) { _ = s.Save(1) }
func Serve() { Checkout(nil) }
-- web/web_test.go --
package web

func TestServe() { Serve() }
-- README.md --
`

func TestAnswers(t *testing.T) {
	r := newRig(t, shop)
	const impact = `Changed (1):
  writeFile store/store.go:14
Affected, the nearest first (5):
  Disk.Save store/store.go:11 via writeFile
  TestSave store/store_test.go:3 via Disk.Save
  Checkout web/web.go:5 via Disk.Save
  Serve web/web.go:6 via Checkout
  TestServe web/web_test.go:3 via Serve
Tests to run (2):
  store/store_test.go: TestSave
  web/web_test.go: TestServe
Commands (2):
  go test ./store -run '^(TestSave)$'
  go test ./web -run '^(TestServe)$'
`
	const header = "diff --git a/store/store.go b/store/store.go\n--- a/store/store.go\n+++ b/store/store.go\n"
	for _, c := range []struct {
		q    Question
		want string
	}{
		{Question{Kind: "search", Query: "tried again on failures", Limit: 1}, "store/store.go:10  func (d *Disk) Save(id int) error\n"},
		{Question{Kind: " Search", Query: "write_file", Limit: 1}, "store/store.go:14  func writeFile(id int) error\n"},
		{Question{Kind: "search", Query: "eckou"}, "web/web.go:5  func Checkout(s store.Store)\n"},
		{Question{Kind: "search", Query: `" OR * NEAR(`}, "Nothing matches.\n"},
		{Question{Kind: "callers", Query: "store.Disk.Save()", Depth: 2}, `Callers of Disk.Save store/store.go:10 (3):
  TestSave store/store_test.go:3
  Checkout web/web.go:5 via Store.Save
  Serve web/web.go:6 via Checkout
`},
		{Question{Kind: "callees", Query: "store.go:11"}, "Callees of Disk.Save store/store.go:10 (1):\n  writeFile store/store.go:14\n"},
		{Question{Kind: "path", Query: "serve", To: "writeFile"}, `Serve web/web.go:6
  at line 6 calls Checkout web/web.go:5
  at line 5 calls Store.Save store/store.go:4
  may run Disk.Save store/store.go:10
  at line 11 calls writeFile store/store.go:14
`},
		{Question{Kind: "path", Query: "writeFile", To: "Serve"}, "No chain of uses leads from the one to the other.\n"},
		{Question{Kind: "explain", Query: "Disk"}, `struct Disk store/store.go:7, lines 6-7
type Disk struct
Disk keeps orders in files.
Members (2):
  store/store.go:7  Disk: retries int
  store/store.go:10  func (d *Disk) Save(id int) error
Implements (1):
  Store store/store.go:4
Referred to by (1):
  TestSave store/store_test.go:3
`},
		{Question{Kind: "affected", Query: "writeFile"}, impact},
		{Question{Kind: "affected", Targets: []string{"store/store.go:15-16"}}, impact},
		{Question{Kind: "affected", Diff: header + "@@ -14,2 +14,3 @@\n func writeFile(id int) error {\n+\tid++\n \treturn nil\n"}, impact},
		{Question{Kind: "affected", Diff: header + "@@ -16 +15,0 @@\n-\tid--\n"}, impact},
		{Question{Kind: "affected", Targets: []string{"README.md"}},
			"Nothing else is seen to use it.\nNo test is seen to reach it.\nNot in the graph, so their effect is unknown (1):\n  README.md\n"},
		{Question{Kind: "overview", Limit: 1}, `Modules (2):
  store: 2 files, 9 symbols
  … 1 more; raise the limit to see them
Hubs (1):
  Store store/store.go:4, used by 1 file
Clusters (1):
  2 files around store, led by store/store.go, web/web.go
`},
		{Question{Kind: "export"}, "flowchart LR\n  n0[\"store\"]\n  n1[\"web\"]\n  n1 -->|imports| n0\n"},
		{Question{Kind: "explore", Query: "writeFile"}, "## function writeFile store/store.go:14-17\n" +
			"14\tfunc writeFile(id int) error {\n15\t\tid++\n16\t\treturn nil\n17\t}\nUsed by: Disk.Save store/store.go:11\n\n" +
			"## Also relevant\nstore/store.go:10  func (d *Disk) Save(id int) error\nstore/store.go:7  type Disk struct\n"},
	} {
		if diff := cmp.Diff(c.want, r.ask(c.q)); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.q, diff)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	r := newRig(t, shop)
	for want, q := range map[string]Question{
		`no question "guess"`:         {Kind: "guess"},
		"cannot be negative":          {Kind: "search", Query: "x", Limit: -1},
		"give a name":                 {Kind: "explore"},
		`nothing is called "Lost"`:    {Kind: "callers", Query: "Lost"},
		"no source file ../../etc.go": {Kind: "explain", Query: "../../etc.go"},
		"lines 1-6, and not 99":       {Kind: "explain", Query: "web.go:99"},
		"name a symbol":               {Kind: "path", Query: "Serve"},
		"2 symbols are called Save":   {Kind: "export", Query: "Save"},
		`no format "png"`:             {Kind: "export", Format: "png"},
		"say what has changed":        {Kind: "affected"},
		"it names no file":            {Kind: "affected", Diff: "hello"},
	} {
		if _, err := r.graph().Ask(t.Context(), r.Root, q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", q, err, want)
		}
	}
}

func TestBudgetsHold(t *testing.T) {
	r := newRig(t, "")
	for i := range 30 {
		body := strings.Repeat(fmt.Sprintf("\tParseOrder%d() // 解析订单\n", i/2), 1+i*i)
		r.write(fmt.Sprintf("f%d.go", i), fmt.Sprintf("package p\nfunc ParseOrder%d() {\n%s}\n", i, body))
	}
	for _, kind := range []string{"explore", "map"} {
		for tokens := 50; tokens < 3000; tokens += 137 {
			q := Question{Kind: kind, Tokens: tokens}
			if kind == "explore" {
				q.Query = "parse an order"
			}
			if got := r.ask(q); len(got) > tokens*llm.BytesPerToken || !strings.Contains(got, "ParseOrder") {
				t.Errorf("%s in %d tokens gave %d bytes:\n%s", kind, tokens, len(got), got)
			}
		}
	}
}

func TestTheMapFavoursWhatIsUsedAndWhatIsInPlay(t *testing.T) {
	r := newRig(t, `
-- a.go --
package p
func A() { Popular() }
-- b.go --
package p
func B() { Popular() }
-- corner.go --
package p
func Corner() { Obscure() }
-- obscure.go --
package p
func Obscure() {}
-- popular.go --
package p
func Popular() {}
`)
	if got, want := r.ask(Question{Kind: "map", Tokens: 13}), "popular.go\n  2 func Popular()\n(1 of 5 files)\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := r.ask(Question{Kind: "map", Tokens: 20, Targets: []string{"corner.go"}}); !strings.Contains(got, "Obscure") || strings.Contains(got, "Popular") {
		t.Error(got)
	}
	r.write("corner.go", "package p\n")
	if got := r.graph().RecentlyEdited(8); len(got) != 1 || got[0].Path != "corner.go" {
		t.Errorf("recently edited: %v", got)
	}
}

func TestNamesStayTextInDrawings(t *testing.T) {
	v := View{Nodes: []ViewNode{{Symbol: Symbol{Path: "x\"]; <b>`a`\n*\\"}}, {}}, Arrows: []Arrow{{To: 1, Guessed: true}}}
	for format, want := range map[string]string{
		"mermaid": "flowchart LR\n  n0[\"x#34;#93;#59; #60;b#62;#96;a#96;#10;#42;#92;\"]\n  n1[\"\"]\n  n0 -.->|calls| n1\n",
		"dot": "digraph code {\n  rankdir=LR;\n  node [shape=box];\n  n0 [label=\"x&#34;&#93;&#59; &#60;b&#62;&#96;a&#96;&#10;&#42;&#92;&#92;\"];\n" +
			"  n1 [label=\"\"];\n  n0 -> n1 [label=calls, style=dashed];\n}\n",
	} {
		if got, err := v.Draw(format); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	var canvas map[string][]map[string]any
	text, _ := v.Draw("canvas")
	if err := json.Unmarshal([]byte(text), &canvas); err != nil || strings.Contains(text, "<b>") || canvas["edges"][0]["toNode"] != canvas["nodes"][1]["id"] {
		t.Errorf("%v: %s", err, text)
	}
}
