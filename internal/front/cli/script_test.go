package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"outrigger/internal/front/daemon"
	"outrigger/internal/scripted"
	"outrigger/internal/workspace/relay/relaytest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"outrigger":       func() { os.Exit(Main("1.2.0")) },
		"mcp-fixture":     func() { relaytest.Main(os.Args[1:]) },
		"older-outrigger": func() { os.Exit(Main("1.1.9")) },
	})
}

// TestScripts runs testdata/*.txtar. Each script has its own offline home, whose
// config.toml ($CONFIG) starts with only a free port, and these commands:
//
//	provider NAME MODEL...  starts a scripted provider, at $NAME_URL
//	declare NAME            adds that provider to config.toml, as a free one
//	queue NAME STATUS|stall sets its next reply; a 429 asks for an hour
//	reply NAME TEXT         sets its next reply to a text
//	reply NAME TOOL JSON... or to calls of tools
//	sent NAME [N]           prints the body of its last request, or of the Nth
//	await NAME N            waits until it has had N requests, and prints their keys
//	append FILE LINE...     adds lines to a file
//	capture VAR REGEXP      sets VAR to the first group that matches in stdout
//	chat TOKEN MODEL [leave] asks the running server, and prints the status and body or leaves it open
//	until REGEXP PROGRAM... runs a program until its output matches
//	exits CODE PROGRAM...   like exec, but expects that exit code
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"provider": scriptProvider, "declare": scriptDeclare, "queue": scriptQueue, "await": scriptAwait,
			"append": scriptAppend, "capture": scriptCapture, "chat": scriptChat, "exits": scriptExits,
			"reply": scriptReply, "sent": scriptSent, "until": scriptUntil,
		},
	})
}

type scriptKey struct{}

// A scriptState is what a script's commands share.
type scriptState struct {
	t         testing.TB
	providers map[string]*scripted.Provider
}

func stateOf(ts *testscript.TestScript) scriptState { return ts.Value(scriptKey{}).(scriptState) }

func setUpScript(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home", ".outrigger")
	config := filepath.Join(home, "config.toml")
	for name, value := range map[string]string{
		"HOME": filepath.Dir(home), "OUTRIGGER_HOME": home, "OUTRIGGER_OFFLINE": "1", "CONFIG": config,
		"GORACE": "atexit_sleep_ms=0",
	} {
		env.Setenv(name, value)
	}
	env.Values[scriptKey{}] = scriptState{env.T().(testing.TB), map[string]*scripted.Provider{}}
	env.Defer(func() {
		if client, err := daemon.Find(context.Background(), home); err == nil {
			_, _ = client.Stop(context.Background(), daemon.Stop{})
		}
	})
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(config); err == nil {
		return nil // the script brought its own
	}
	return os.WriteFile(config, []byte("listen = \"127.0.0.1:0\"\n"), 0o600)
}

func scriptProvider(ts *testscript.TestScript, _ bool, args []string) {
	state := stateOf(ts)
	p := scripted.Start(state.t, args[1:]...)
	state.providers[args[0]] = p
	ts.Setenv(args[0]+"_URL", p.URL)
	ts.Setenv(strings.ToUpper(args[0])+"_URL", p.URL)
}

func scriptDeclare(ts *testscript.TestScript, _ bool, args []string) {
	table := fmt.Sprintf("[providers.%s]\nbase_url = %q\nprice = \"free\"\ntrains = false", args[0], stateOf(ts).providers[args[0]].URL)
	scriptAppend(ts, false, []string{ts.Getenv("CONFIG"), table})
}

func scriptQueue(ts *testscript.TestScript, _ bool, args []string) {
	reply := scripted.Reply{Fault: scripted.Stall}
	if status, err := strconv.Atoi(args[1]); err == nil {
		reply = scripted.Reply{Status: status}
	}
	if reply.Status == http.StatusTooManyRequests {
		reply.Header = http.Header{"Retry-After": {"3600"}}
	}
	stateOf(ts).providers[args[0]].Queue(reply)
}

func scriptReply(ts *testscript.TestScript, _ bool, args []string) {
	var reply scripted.Reply
	for words := range slices.Chunk(args[1:], 2) {
		if len(words) == 1 {
			reply.Text = strings.ReplaceAll(words[0], `\n`, "\n")
		} else {
			reply.Calls = append(reply.Calls, scripted.Call{Name: words[0], Arguments: words[1]})
		}
	}
	stateOf(ts).providers[args[0]].Queue(reply)
}

func scriptSent(ts *testscript.TestScript, _ bool, args []string) {
	requests := stateOf(ts).providers[args[0]].Requests()
	n := len(requests)
	if len(args) > 1 {
		n, _ = strconv.Atoi(args[1])
	}
	fmt.Fprintf(ts.Stdout(), "%s\n", requests[n-1].Body)
}

func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	p := stateOf(ts).providers[args[0]]
	for deadline := time.Now().Add(time.Minute); fmt.Sprint(len(p.Requests())) != args[1]; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("%s has had %d requests", args[0], len(p.Requests()))
		}
	}
	for _, r := range p.Requests() {
		fmt.Fprintf(ts.Stdout(), "[%s]", r.Header.Get("Authorization"))
	}
}

func scriptAppend(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.WriteFile(path, []byte(ts.ReadFile(path)+strings.Join(args[1:], "\n")+"\n"), 0o600))
}

func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("nothing in stdout matches %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func scriptChat(ts *testscript.TestScript, _ bool, args []string) {
	client, err := daemon.Find(context.Background(), ts.Getenv("OUTRIGGER_HOME"))
	ts.Check(err)
	body := fmt.Sprintf(`{"model":%q,"messages":[{"role":"user","content":"Hello"}]}`, args[1])
	req, err := http.NewRequest(http.MethodPost, client.URL()+"/v1/chat/completions", strings.NewReader(body))
	ts.Check(err)
	req.Header.Set("Authorization", "Bearer "+args[0])
	if len(args) > 2 {
		go func() {
			if resp, err := http.DefaultClient.Do(req); err == nil {
				resp.Body.Close()
			}
		}()
		return
	}
	resp, err := http.DefaultClient.Do(req)
	ts.Check(err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "%d %s\n", resp.StatusCode, answer)
}

func scriptUntil(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if ts.Check(ts.Exec(args[1], args[2:]...)); regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")) {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("the output never matched %s", args[0])
		}
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}
