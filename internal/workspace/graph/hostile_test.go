package graph

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"modernc.org/sqlite"

	"outrigger/internal/base/store"
	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/graph/index"
	"outrigger/internal/workspace/tree"
)

func TestNoFileStopsARun(t *testing.T) {
	r := newRig(t, `
-- .gitignore --
ignored.py
-- ignored.py --
def ignored(): pass
-- node_modules/x/index.js --
function ignored() {}
-- secret.py --
def ignored(): pass
-- package.json --
{ not JSON
-- broken.go --
package p
func brokenGo() { brokenGo( }
-- broken.py --
def broken_py(): broken_py()
class (:
-- loops.ts --
export * from './loops'
import { missing } from './loops'
type A = B; type B = A[]; class C extends D {}; class D extends C {}
const a = b, b = a, r = { ...r }
function loops(x: A, c: C) { missing(); x[0][0].m(); c.m(); a.m(); r.m(); return loops(x, c).m() }
`)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("def wide(): wide()\r\n")
	for name, content := range map[string]string{
		"empty.go": "", "empty.rs": "", "binary.c": "\x7fELF\x00\x01", "huge.py": strings.Repeat("x = 1\n", syntax.LargestFile/5),
		"min.js": strings.Repeat("function a(){a()};", 1000), "latin.py": "# caf\xe9\ndef latin(): latin()\n", "wide.py": wide,
		"nul.js":    "function nul() { nul('\x00') }" + strings.Repeat("\n", 100),
		"marked.go": "\uFEFFpackage p\r\nfunc marked() { marked() }\r\n", "deep.js": strings.Repeat("f(\n", 5000) + strings.Repeat(")", 5000),
	} {
		r.write(name, content)
	}
	for name, target := range map[string]string{"loop": ".", "self.py": "self.py", "out.go": filepath.Join(r.home, "any")} {
		r.must(os.Symlink(target, filepath.Join(r.Root, name)))
	}
	g, err := r.Current(t.Context(), index.Options{Shielded: func(path string) bool { return path == "secret.py" }})
	r.must(err)

	if diff := cmp.Diff([]tree.Skip{
		{Path: "binary.c", Reason: "binary"}, {Path: "huge.py", Reason: "larger than 2 MiB"}, {Path: "min.js", Reason: "minified"},
		{Path: "out.go", Reason: "a symbolic link"},
		{Path: "package.json", Reason: "not a valid manifest, so imports that rely on it are not followed"},
		{Path: "secret.py", Reason: "behind the credential shield"}, {Path: "self.py", Reason: "a symbolic link"},
	}, g.Status().Skipped); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"broken.go", "broken.py", "empty.go", "nul.js"}, g.Status().Broken); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{"brokenGo", "broken_py", "latin", "wide", "marked", "nul", "loops"} {
		if found, err := g.Find(name); err != nil || len(g.Callers(found[0], 1)) != 1 {
			t.Errorf("%s is not seen to call itself: %v", name, err)
		}
	}
	if found, err := g.Find("ignored"); err == nil {
		t.Errorf("found %v", found)
	}
	if found, err := r.graph().Find("ignored"); err != nil || len(found) != 1 {
		t.Errorf("without the shield, found %v, %v", found, err)
	}
}

func TestAmongManyBrokenGoFilesEachIsLinkedAlone(t *testing.T) {
	const most = 32
	r := newRig(t, "-- good.go --\npackage p\nfunc good() {}\n")
	broken := func(i int) {
		r.write(fmt.Sprintf("f%d.go", i), fmt.Sprintf("package p\nfunc f%d() { good(); f%[1]d( }\n", i))
	}
	expect := func(edges int) {
		t.Helper()
		if got := r.graph().Status().Edges; got != edges {
			t.Errorf("got %d edges, want %d", got, edges)
		}
	}
	for i := range most {
		broken(i)
	}
	expect(2 * most)
	broken(most)
	expect(most + 1)
	r.write("f0.go", "package p\n")
	expect(2 * most)
}

// The test binary stands in for another Outrigger process. With a point to die at, it
// kills itself there.
func TestMain(m *testing.M) {
	dieAt := func(point any) {
		if fmt.Sprint(point) == os.Getenv("GRAPH_TEST_DIE_AT") {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
		}
	}
	sqlite.MustRegisterScalarFunction("die_at", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		dieAt(args[0])
		return true, nil
	})
	home, root, ok := strings.Cut(os.Getenv("GRAPH_TEST_INDEX"), string(os.PathListSeparator))
	if !ok {
		os.Exit(m.Run())
	}
	p, err := Open(home, root)
	if o := unshielded; err == nil {
		o.Progress = func(done, _ int) { dieAt(done) }
		_, err = p.Sync(context.Background(), o)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(3)
	}
}

func (r *rig) another(dieAt any) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "GRAPH_TEST_INDEX="+r.home+string(os.PathListSeparator)+r.Root, fmt.Sprint("GRAPH_TEST_DIE_AT=", dieAt))
	return cmd
}

const chainFiles = 60

// writeChain writes files whose functions each call the next.
func (r *rig) writeChain(name string) {
	for i := range chainFiles {
		r.write(fmt.Sprintf("f%d.go", i), fmt.Sprintf("package p\nfunc %s%d() { %[1]s%[3]d() }\n", name, i, i+1))
	}
}

func (r *rig) wantChain(name string) {
	r.t.Helper()
	r.must(store.Check(r.t.Context(), r.Path))
	if s := r.graph().Status(); s.Symbols != chainFiles || s.Edges != chainFiles-1 {
		r.t.Errorf("the index holds %v", s)
	}
	if got := r.ask(Question{Kind: "path", Query: name + "0", To: fmt.Sprint(name, chainFiles-1)}); strings.Count(got, "calls") != chainFiles-1 {
		r.t.Error(got)
	}
}

func TestProcessesIndexAtOnce(t *testing.T) {
	r := newRig(t, "")
	r.writeChain("f")
	var others sync.WaitGroup
	for range 3 {
		others.Go(func() {
			if out, err := r.another(0).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	r.wantChain("f")
	others.Wait()
	r.wantChain("f")
}

func TestAKilledProcessLeavesAUsableIndex(t *testing.T) {
	r := newRig(t, "")
	// While reading, while linking, and as it turns to writing.
	for _, at := range []int{chainFiles / 2, chainFiles * 3 / 2, chainFiles * 2} {
		name := fmt.Sprintf("at%d_", at)
		r.writeChain(name)
		cmd := r.another(at)
		if out, err := cmd.CombinedOutput(); err == nil || cmd.ProcessState.ExitCode() == 3 {
			t.Fatalf("it was not killed: %v: %s", err, out)
		}
		r.wantChain(name)
	}
}

func TestAProcessKilledAsItWritesLeavesTheLastState(t *testing.T) {
	r := newRig(t, "")
	r.writeChain("first")
	r.sync()
	// The ballast outgrows SQLite's cache, so that half a transaction is on the disk.
	const ballast = 4 << 20
	db, err := sql.Open("sqlite", r.Path)
	r.must(err)
	defer db.Close()
	_, err = db.Exec(fmt.Sprintf(`CREATE TABLE ballast (weight BLOB);
		CREATE TRIGGER halfway AFTER INSERT ON outlines WHEN new.id = %d BEGIN INSERT INTO ballast VALUES (zeroblob(%d)); SELECT die_at('halfway'); END;
		CREATE TRIGGER lastly AFTER UPDATE ON state BEGIN SELECT die_at('lastly'); END`, chainFiles/2, ballast))
	r.must(err)
	all := func(edge) bool { return true }
	for _, at := range []string{"halfway", "lastly"} {
		before := listing(r.graph(), all)
		_, err = db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
		r.must(err)
		r.writeChain(at)
		cmd := r.another(at)
		if out, err := cmd.CombinedOutput(); err == nil || cmd.ProcessState.ExitCode() == 3 {
			t.Fatalf("it was not killed %s: %v: %s", at, err, out)
		}
		if log, err := os.Stat(r.Path + "-wal"); err != nil || log.Size() < ballast/4 {
			t.Fatalf("killed %s, it had written nothing (%v)", at, err)
		}
		r.last = nil
		g, err := r.stored(t.Context())
		r.must(err)
		if diff := cmp.Diff(before, listing(g, all)); diff != "" {
			t.Errorf("killed %s: %s", at, diff)
		}
		r.wantChain(at)
	}
}

func TestAFileThatChangesWhileItIsLinkedIsReadAgain(t *testing.T) {
	r := newRig(t, "-- a.go --\npackage p\nfunc a() { a() }\n")
	o := unshielded
	o.Progress = func(done, _ int) {
		if done == 1 {
			r.write("a.go", "package p\n")
		}
	}
	_, err := r.Sync(t.Context(), o)
	r.must(err)
	if r.write("a.go", "package p\nfunc a() { a() }\n"); r.graph().Status().Edges != 1 {
		t.Error("its edge is lost")
	}
}
