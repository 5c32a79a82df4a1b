//go:build unix

package roster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"outrigger/internal/agent/engine"
	"outrigger/internal/agent/engine/peer"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

func TestMain(m *testing.M) {
	if fault, is := os.LookupEnv("STAND_IN"); is {
		standIn(fault)
		syscall.Exit(0) // the race detector would linger
	}
	m.Run()
}

// standIn speaks enough of all three protocols for one turn. Its fault strikes at the
// start, or with the prefix "turn-" once it has said a word.
func standIn(fault string) {
	if strings.HasSuffix(os.Args[len(os.Args)-1], "--version") {
		fmt.Println("stand-in", os.Getenv("VERSION"))
		return
	}
	witness, _ := os.OpenFile(os.Getenv("WITNESS"), os.O_WRONLY, 0)
	child := exec.Command("/bin/sleep", "600")
	child.ExtraFiles = []*os.File{witness}
	_ = child.Start()
	fmt.Println("A banner, which is no fault.")
	strike(fault)
	var prompt json.RawMessage
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m struct {
			ID, Result   json.RawMessage
			Method, Type string
			RequestID    string `json:"request_id"`
		}
		_ = json.Unmarshal(lines.Bytes(), &m)
		switch {
		case m.Type == "control_request":
			fmt.Printf(`{"type":"control_response","response":{"subtype":"success","request_id":%q}}`+"\n", m.RequestID)
		case m.Method == "session/prompt" && fault == "":
			prompt = m.ID
			fmt.Printf(`{"id":"ask","method":"session/request_permission","params":{"toolCall":%s,"options":[{"kind":"allow_always","optionId":"ever"},`+
				`{"kind":"allow_once","optionId":"yes"},{"kind":"reject_once","optionId":"no"}]}}`+"\n", os.Getenv("CALL"))
		case m.Result != nil:
			say(string(m.Result))
			fmt.Printf(`{"id":%s,"result":{"stopReason":"end_turn"}}`+"\n", prompt)
		case m.Method == "session/prompt", m.Method == "turn/start", m.Type == "user":
			say("So far")
			strike(strings.TrimPrefix(fault, "turn-"))
		case m.ID != nil:
			fmt.Printf(`{"id":%s,"result":{"protocolVersion":1,"agentInfo":{"version":"7.0"},"sessionId":"s","thread":{"id":"s"},`+
				`"data":[{"hooks":[{"eventName":"preToolUse","enabled":true,"trustStatus":%q,"command":"--run r"}]}]}}`+"\n", m.ID, os.Getenv("TRUST"))
		}
	}
}

func say(text string) {
	fmt.Printf(`{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":%q}}}}
{"method":"item/agentMessage/delta","params":{"threadId":"s","delta":%[1]q}}
{"type":"stream_event","event":{"delta":{"text":%[1]q}}}
`, text)
}

func strike(fault string) {
	switch fault {
	case "crash":
		fmt.Fprintln(os.Stderr, "\x1b[31mthe hull gave way; key sk-ant-api03-"+strings.Repeat("aB3dE5fG7hJ9kL1m", 6))
		syscall.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "garbage":
		for {
			fmt.Println("\xff{not json")
		}
	case "flood":
		for block := strings.Repeat("x", 1<<20); ; {
			fmt.Print(block)
		}
	}
}

// A rig runs the stand-in as an engine.
type rig struct {
	t *testing.T
	Roster
	env     []string
	witness *os.File // a pipe that each of its processes holds open
	ours    io.Closer

	mu        sync.Mutex
	said      string
	decided   []hook.Action
	questions []engine.Question
}

func newRig(t *testing.T, name string, env ...string) *rig {
	t.Helper()
	r := &rig{t: t, Roster: Roster{Home: t.TempDir(), Settings: config.Default().Engines}}
	self, err := os.Executable()
	must(t, err)
	r.Settings.Commands = map[string][]string{name: {self}}
	fifo := filepath.Join(r.Home, "witness")
	must(t, syscall.Mkfifo(fifo, 0o600))
	r.witness, err = os.OpenFile(fifo, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	r.ours, err = os.OpenFile(fifo, os.O_WRONLY, 0)
	must(t, err)
	r.env = append([]string{"WITNESS=" + fifo, "TRUST=trusted", "STAND_IN="}, env...)
	t.Cleanup(func() {
		defer r.witness.Close()
		_, _ = r.ours.Close(), r.witness.SetDeadline(time.Now().Add(20*time.Second))
		if _, err := io.ReadAll(r.witness); err != nil {
			t.Errorf("a process was left behind: %v", err)
		}
	})
	return r
}

// start has the guards refuse whatever names "secret", and the user say no.
func (r *rig) start(name string, fence hook.Fence, adjust func(*peer.Program)) (engine.Session, error) {
	e, err := r.Find(name)
	must(r.t, err)
	program, err := r.Program(e, r.env, r.Home)
	if err != nil {
		return nil, err
	} else if adjust != nil {
		adjust(&program)
	}
	session, err := e.Start(r.t.Context(), program, engine.Spec{Run: "r", Fence: fence}, engine.Client{
		Emit: func(e engine.Event) {
			if r.mu.Lock(); e.Kind == engine.Text {
				r.said += e.Text
			}
			r.mu.Unlock()
		},
		Approve: func(_ context.Context, q engine.Question) bool {
			r.questions = append(r.questions, q)
			return false
		},
		Decide: func(_ context.Context, e *hook.Event) (d hook.Decision) {
			if e.Kind == hook.BeforeTool {
				r.decided = append(r.decided, e.Call.Action)
			}
			if strings.Contains(fmt.Sprint(e.Call.Action), "secret") {
				d.Verdict = hook.Deny
			}
			return d
		},
	})
	if err == nil {
		r.t.Cleanup(func() { must(r.t, errors.Join(session.Close(), session.Close())) })
	}
	return session, err
}

func (r *rig) heard() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.said
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
