package lsp

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/sourcegraph/jsonrpc2"
)

// TestMain lets the test program stand in for a language server.
func TestMain(m *testing.M) {
	switch os.Getenv("LSP_MANNER") {
	case "":
		os.Exit(m.Run())
	case "crash":
		fmt.Fprintln(os.Stderr, "no toolchain here")
	case "deaf":
		time.Sleep(time.Minute)
	default:
		stream := jsonrpc2.NewBufferedStream(struct {
			io.Reader
			io.WriteCloser
		}{os.Stdin, os.Stdout}, jsonrpc2.VSCodeObjectCodec{})
		<-jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(serve)).DisconnectNotify()
	}
}

// serve finds an error in each line with "bad", on disk too, and a warning in every file.
func serve(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) (any, error) {
	var in struct {
		TextDocument struct {
			URI, Text string
			Version   int
		}
		ContentChanges []struct{ Text string }
		Changes        []struct{ URI string }
		Position       Position
	}
	if err := json.Unmarshal(*r.Params, &in, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	at := func(line int) object { return object{"start": object{"line": line}} }
	publish := func(uri, text string, version int) {
		found := []object{{"range": at(0), "severity": 2, "message": "a warning"}}
		for i, line := range strings.Split(text, "\n") {
			if strings.Contains(line, "bad") {
				found = append(found, object{"range": at(i), "severity": 1, "message": strings.TrimSpace(line)})
			}
		}
		_ = conn.Notify(ctx, "textDocument/publishDiagnostics", object{"uri": uri, "version": version, "diagnostics": found})
	}
	switch d := in.TextDocument; r.Method {
	case "textDocument/didOpen":
		publish(d.URI, d.Text, d.Version)
	case "textDocument/didChange":
		publish(d.URI, "bad, but of an earlier text", d.Version+1000)
		publish(d.URI, in.ContentChanges[0].Text, d.Version)
	case "workspace/didChangeWatchedFiles":
		for _, change := range in.Changes {
			text, _ := Read(fromURI(change.URI))
			publish(change.URI, text, 0)
		}
	case "textDocument/definition":
		return object{"uri": d.URI, "range": at(in.Position.Character)}, nil
	case "textDocument/references":
		if in.Position.Line == 1 {
			os.Exit(1)
		}
		return nil, &jsonrpc2.Error{Message: "no identifier found"}
	}
	return nil, nil
}

type project struct {
	*testing.T
	pool *Pool
	root string
}

func newProject(t *testing.T, pool *Pool) project {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	p := project{t, pool, filepath.Join(root, "a 100% #odd 目录")}
	if err := os.Mkdir(p.root, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pool.Close() })
	p.write("a.go", "fine\n")
	return p
}

func (p project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.root, name), []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p project) ask(manner string, q Question) Answer {
	p.Helper()
	self, _ := os.Executable()
	q.Server, q.Env = Server{Program: self, Punctual: manner != "unknown"}, []string{"LSP_MANNER=" + manner, "GORACE=atexit_sleep_ms=0"}
	q.Root, q.Files = p.root, []string{filepath.Join(p.root, "a.go")}
	if q.Patience == 0 {
		q.Patience = time.Minute
	}
	answer, err := p.pool.Ask(p.Context(), q)
	if err != nil {
		p.Error(err)
	}
	return answer
}

func (p project) wantErrors(manner, listener string, want ...string) {
	p.Helper()
	answer := p.ask(manner, Question{Action: Diagnostics, Listener: listener})
	var got []string
	for _, s := range answer.Spots {
		got = append(got, fmt.Sprintf("%s:%d %s", strings.TrimPrefix(s.File, p.root)[1:], s.Line, s.Message))
	}
	if diff := cmp.Diff(want, got); diff != "" || answer.Busy || answer.Failure != "" {
		p.Errorf("%+v\n%s", answer, diff)
	}
}

func TestAListenerHearsEachErrorOnce(t *testing.T) {
	for _, manner := range []string{"punctual", "unknown"} {
		p := newProject(t, &Pool{})
		p.wantErrors(manner, "one")
		p.write("a.go", "\ufeffbad keel\r\nfine\r\n")
		p.wantErrors(manner, "one", "a.go:1 bad keel")
		p.write("a.go", "moved\nbad keel\nbad mast\nbad keel\n")
		p.wantErrors(manner, "one", "a.go:3 bad mast", "a.go:4 bad keel")

		p.write("a.go", "bad keel\n")
		p.write("0.go", "bad sail\n")
		p.wantErrors(manner, "two", "a.go:1 bad keel", "0.go:1 bad sail")
		p.wantErrors(manner, "one", "0.go:1 bad sail")
		p.wantErrors(manner, "", "a.go:1 bad keel")
		p.wantErrors(manner, "", "a.go:1 bad keel")

		if err := os.Remove(filepath.Join(p.root, "0.go")); err != nil {
			t.Fatal(err)
		}
		p.wantErrors(manner, "three", "a.go:1 bad keel")
	}
}

func TestNewsThatNobodyWaitedForIsKept(t *testing.T) {
	p := newProject(t, &Pool{})
	p.wantErrors("punctual", "one")
	p.write("a.go", "bad keel\n")
	if answer := p.ask("punctual", Question{Action: Diagnostics, Listener: "one", Patience: pause / 5}); !answer.Busy {
		t.Skip("the asker was not run until the answer had come")
	}
	p.wantErrors("punctual", "one", "a.go:1 bad keel")
}

func TestARefusalLeavesTheServerRunningAndACrashIsToldOnce(t *testing.T) {
	p := newProject(t, &Pool{})
	if got := p.ask("punctual", Question{Action: References}); got.Refusal != "no identifier found" {
		t.Errorf("got %+v", got)
	}
	want := Answer{Spots: []Spot{{File: filepath.Join(p.root, "a.go"), Line: 8}}}
	if diff := cmp.Diff(want, p.ask("punctual", Question{Action: Definition, At: Position{Character: 7}})); diff != "" {
		t.Error(diff)
	}
	for _, known := range []bool{false, true} {
		if got := p.ask("punctual", Question{Action: References, At: Position{Line: 1}}); got.Failure == "" || got.Known != known {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	if got := newProject(t, &Pool{}).ask("crash", Question{Action: Diagnostics}); !strings.Contains(got.Failure, "no toolchain here") {
		t.Errorf("got %+v", got)
	}
}

func TestADeafServerHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, &Pool{})
	if got := p.ask("deaf", Question{Action: Diagnostics, Patience: 50 * time.Millisecond}); !got.Busy {
		t.Errorf("got %+v", got)
	}
	started := slices.Collect(maps.Values(p.pool.sessions))[0]
	p.pool.Close()
	select {
	case <-started.ended:
	default:
		t.Error("the server outlived its pool")
	}
}

func TestThePoolIsBounded(t *testing.T) {
	pool := &Pool{}
	for range mostServers + 2 {
		p := newProject(t, pool)
		var askers sync.WaitGroup
		for range 3 {
			askers.Go(func() { p.wantErrors("punctual", "") })
		}
		askers.Wait()
	}
	if n := len(pool.sessions); n != mostServers {
		t.Errorf("%d servers run", n)
	}
}

func TestLocate(t *testing.T) {
	const text = "first\r\n\t😀 running(run, a.b.Run) + 名字\r\n"
	for name, want := range map[string]string{
		"run": "{1 12}", "a.b.Run": "{1 21}", "Run()": "{1 21}", "名字": "{1 28}",
		"unn": `"unn" is not on line 2: read the file again`, "": "give the name to look up, as it is written on that line",
	} {
		at, err := Locate(text, 2, name)
		if got := fmt.Sprint(at); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%q: %v, %v; want %s", name, at, err, want)
		}
	}
	if _, err := Locate(text, 9, "run"); err == nil {
		t.Error("a line past the end was found")
	}
}

func TestAFileIsNotCalledCleanWhileOthersHaveErrors(t *testing.T) {
	p := newProject(t, &Pool{})
	p.wantErrors("punctual", "")
	p.write("go.mod", "bad module\n")
	p.wantErrors("punctual", "", "go.mod:1 bad module")
}

func TestAnEditThatOnlyDeletesIsWaitedFor(t *testing.T) {
	p := newProject(t, &Pool{})
	if err := os.Remove(filepath.Join(p.root, "a.go")); err != nil {
		t.Fatal(err)
	}
	p.wantErrors("punctual", "one")
	p.write("0.go", "bad sail\n")
	p.wantErrors("punctual", "one", "0.go:1 bad sail")
}

func TestAServerThatWeEndHasNotFailed(t *testing.T) {
	t.Parallel()
	p := newProject(t, &Pool{})
	p.ask("deaf", Question{Action: Diagnostics, Patience: time.Millisecond})
	slices.Collect(maps.Values(p.pool.sessions))[0].end()
	if got := p.ask("deaf", Question{Action: Diagnostics, Patience: 2 * grace}); !got.Busy {
		t.Errorf("got %+v", got)
	}
}
