package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// An engineRig is an engine, with what a model calls in its tools.
type engineRig struct {
	agent
	engine  string
	install func(*world)
	steers  bool
	fences  string // what holds a read-only run
}

func engineRigs() []engineRig {
	hosted := func(a agent, steers bool, fences string) engineRig {
		return engineRig{a, a.command, func(w *world) { w.install(a) }, steers, fences}
	}
	tools := func(name, path, from, to string, shell func(string) scripted.Call) agent {
		return agent{
			name: name, shell: shell,
			read: func(file string) scripted.Call { return call("read", object{path: file}) },
			edit: func(file, old, text string) scripted.Call {
				return call("edit", object{path: file, from: old, to: text})
			},
		}
	}
	shell := func(command string) scripted.Call { return call("shell", object{"command": command}) }
	return []engineRig{
		hosted(openCode("opencode1", "opencode-", "bash", "filePath", "task", "subagent_type"), false, "guards"),
		hosted(openCode("opencode2", "@opencode/cli-", "shell", "path", "subagent", "agent"), false, "guards"),
		{tools("dsh", "file_path", "old_string", "new_string", dshShell), "dsh", func(w *world) { w.installDsh() }, true, "both"},
		hosted(claudeCode(), true, "guards"),
		hosted(codex(), true, "both"),
		{tools("builtin", "path", "old", "new", shell), "builtin", func(*world) {}, true, "guards"},
	}
}

// A stage is a provider that is told what to say one turn at a time.
type stage struct {
	*scripted.Provider
	mu    sync.Mutex
	steps []func() scripted.Reply
	last  string // the body of the last step
}

func newStage(t *testing.T) (*stage, string) {
	p, table := startProvider(t, "a", dialect.Chat)
	s := &stage{Provider: p}
	p.Answer = func(r scripted.Request) scripted.Reply {
		s.mu.Lock()
		step := says(scripted.Reply{Text: "A title"})
		if isStep(r) && len(s.steps) > 0 {
			step, s.steps, s.last = s.steps[0], s.steps[1:], string(r.Body)
		}
		s.mu.Unlock()
		return step()
	}
	return s, table
}

func says(reply scripted.Reply) func() scripted.Reply { return func() scripted.Reply { return reply } }

func (s *stage) play(steps ...func() scripted.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = steps
}

// calls plays a turn that makes each call in a step of its own, and then answers.
func (s *stage) calls(answer string, calls ...scripted.Call) {
	var steps []func() scripted.Reply
	for _, c := range calls {
		steps = append(steps, says(toolStep(c)))
	}
	s.play(append(steps, says(scripted.Reply{Text: answer}))...)
}

func (s *stage) lastStep() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// runTask runs one turn, which must end with the answer, and returns its outcome.
func (w *world) runTask(answer string, args ...string) (result object) {
	w.t.Helper()
	o := w.outrigger(append([]string{"run", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(o.stdout), &result); err != nil || o.err != nil || result["text"] != answer {
		w.t.Fatalf("want the answer %q:\n%v", answer, o)
	}
	return result
}

func (w *world) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.work, name))
	return string(data)
}

func (w *world) await(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(w.patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// working lists the programs that are running in the project's folder.
func (w *world) working() (programs []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if folder, _ := os.Readlink(link); folder == w.work {
			program, _ := os.Readlink(filepath.Join(filepath.Dir(link), "exe"))
			programs = append(programs, filepath.Base(program))
		}
	}
	return programs
}

// engineSettings writes each engine's own settings, and returns a check that they stay so.
func (w *world) engineSettings() (wantUnchanged func()) {
	files := map[string]string{
		".claude/settings.json":          `{"theme": "dark"}`,
		".codex/config.toml":             codexSettings,
		".dsh/settings.yaml":             "agent-default-model:\n  provider: deepseek-official\n  model: deepseek-v4-flash\n",
		".config/opencode/opencode.json": `{"$schema": "https://opencode.ai/config.json", "share": "disabled"}`,
	}
	for name, text := range files {
		w.write(name, text)
	}
	return func() {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if now, _ := os.ReadFile(filepath.Join(w.home, name)); string(now) != files[name] {
				w.t.Errorf("%s has become:\n%s", name, now)
			}
		}
	}
}

const needsApproval = "mkdir -p .outrigger && touch .outrigger/x"

func TestEngineContract(t *testing.T) {
	t.Parallel()
	for _, e := range engineRigs() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			s, table := newStage(t)
			w := newWorld(t, table)
			w.patience = 90 * time.Second
			e.install(w)
			defer w.engineSettings()()
			must(t, os.WriteFile(filepath.Join(w.work, "boat.txt"), []byte("one oar\n"), 0o600))
			must(t, os.WriteFile(filepath.Join(w.work, ".env"), []byte("PASSWORD=dummy-tiller-4471\n"), 0o600))

			id := e.editsUnderGuard(w, s)
			e.resumesAndIsInterrupted(w, s, id)
			e.keepsToReading(w, s, id)
			w.await("every process to end", func() bool { return len(w.working()) == 0 })
			if left, _ := fs.Glob(os.DirFS(w.work), "*"); !slices.Equal(left, []string{".env", ".git", "asked.txt", "boat.txt"}) {
				t.Errorf("the project now holds %v", left)
			}
		})
	}
}

func (e engineRig) editsUnderGuard(w *world, s *stage) (id string) {
	t, boat := w.t, filepath.Join(w.work, "boat.txt")
	s.calls("Rowed.", e.read(boat), e.edit(boat, "one oar", "two oars"), e.shell(needsApproval), e.read(filepath.Join(w.work, ".env")))
	result := w.runTask("Rowed.", "--engine", e.engine, "-m", "a/m", "Add an oar.")
	if id = text(result["id"]); result["engine"] != e.engine || w.file("boat.txt") != "two oars\n" || result["input_tokens"] == 0.0 {
		t.Errorf("the file holds %q after %v", w.file("boat.txt"), result)
	}
	if _, err := os.Stat(filepath.Join(w.work, ".outrigger")); err == nil {
		t.Error("the call that needed approval ran")
	}
	if wantAll(t, "the last step", s.lastStep(), "may change .outrigger", "credential", "outrigger_"); strings.Contains(s.lastStep(), "tiller-4471") {
		t.Error("the credential reached the model")
	}
	wantAll(t, "the transcript", w.outrigger("conversation", "show", id, "--json").stdout, "Add an oar.", "+two oars", "nobody can be asked", `"guarded": true`)
	return id
}

// resumesAndIsInterrupted also steers, and stops the turn in the middle of a command.
func (e engineRig) resumesAndIsInterrupted(w *world, s *stage, id string) {
	t := w.t
	var steering outcome
	s.play(says(toolStep(e.shell("echo allowed >asked.txt; git reset -q --hard 2>/dev/null; true"))), func() scripted.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		steering = w.outrigger("run", "--resume", id, "Turn to port.")
		return toolStep(e.shell("true")) // Codex drops this reply, and asks again
	}, says(toolStep(e.shell("sleep 600"))))
	var output strings.Builder
	cmd := w.command(t.Context(), w.program, "run", "--yes", "--json", "--resume", id, "Row on.")
	cmd.Stdout, cmd.Stderr = &output, &output
	must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait()
	}()
	w.await("the long command", func() bool {
		select {
		case <-ended:
			t.Fatalf("the turn ended early:\n%s", &output)
		default:
		}
		return slices.Contains(w.working(), "sleep")
	})
	must(t, cmd.Process.Signal(os.Interrupt))
	<-ended
	if wantAll(t, "the outcome", output.String(), `"state": "interrupted"`, "Allowed without asking"); strings.Contains(output.String(), "did not stop") {
		t.Errorf("the engine had to be killed:\n%s", &output)
	}
	w.await("the command to end", func() bool { return !slices.Contains(w.working(), "sleep") })
	wantAll(t, "the step after resuming", s.lastStep(), "Add an oar.", "Rowed.", "Row on.")
	if strings.Contains(s.lastStep(), "A record of this conversation") || w.file("asked.txt") != "allowed\n" {
		t.Errorf("the engine did not resume, or the approved call did not run:\n%s", &output)
	}
	if e.steers {
		wantAll(t, fmt.Sprintf("after %v, the next step", steering), s.lastStep(), "Turn to port.")
	} else {
		wantAll(t, "the refusal to steer", steering.stderr, "cannot be steered")
	}
}

func (e engineRig) keepsToReading(w *world, s *stage, id string) {
	boat := filepath.Join(w.work, "boat.txt")
	read := e.read(boat)
	if e.engine == "codex" { // which has only its shell to read with
		read = call("mcp__outrigger__outrigger_tool_call", object{"name": "outrigger_files", "arguments": object{"path": "boat.txt"}})
	}
	must(w.t, os.WriteFile(boat, []byte("three oars\n"), 0o600))
	s.calls("Only looked.", read, e.edit(boat, "three oars", "no oars"), e.shell("touch ran.txt"))
	result := w.runTask("Only looked.", "--resume", id, "--read-only", "--yes", "Try to change it.")
	if _, err := os.Stat(filepath.Join(w.work, "ran.txt")); err == nil || w.file("boat.txt") != "three oars\n" || result["enforced_by"] != e.fences {
		w.t.Errorf("a read-only run left %q and %v: %v", w.file("boat.txt"), err, result)
	}
	wantAll(w.t, "the step after an interruption", s.lastStep(), "Row on.", "asked.txt")
	if n := strings.Count(s.lastStep(), "three oars"); n < 2 { // in the edit, and in what was read
		w.t.Errorf("a read-only run could not read:\n%s", tail(s.lastStep()))
	}
}

// What goes beyond an engine's own sandbox or rules is the user's to allow, and is asked once
// even when the host is connected too.
func TestEngineEscalationsReachTheUser(t *testing.T) {
	t.Parallel()
	const command = "touch beyond"
	escalations := map[string]scripted.Call{
		"claude": call("Bash", object{"command": "true && " + command}),
		"codex":  call("exec_command", object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It needs more."}),
		"dsh":    call("bash", object{"command": command, "description": "Go", "sandbox_permissions": "danger-full-access", "justification": "It needs more."}),
	}
	for _, e := range slices.DeleteFunc(engineRigs(), func(e engineRig) bool { return escalations[e.name].Name == "" }) {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			s, table := newStage(t)
			w := newWorld(t, table)
			e.install(w)
			w.write(".claude/settings.json", `{"permissions": {"ask": ["Bash(touch *)"]}}`)
			if e.name != "dsh" { // whose connected copy gives way as it does to a launch
				must(t, w.outrigger("connect", e.engine, "--yes").err)
			}
			for _, approve := range []bool{false, true} {
				s.calls("Tried.", escalations[e.name], e.shell("git reset -q --hard; true"))
				notices := encode(w.runTask("Tried.", "--engine", e.engine, fmt.Sprint("--yes=", approve), "Go beyond.")["notices"])
				_, err := os.Stat(filepath.Join(w.work, "beyond"))
				if (err == nil) != approve || strings.Count(notices, command) != 1 || strings.Count(notices, ": git reset") != 1 {
					t.Errorf("approving: %t; the file: %v; the notices: %s", approve, err, notices)
				}
				if n := strings.Count(s.lastStep(), "Where you can choose a subagent's model"); n != 1 {
					t.Errorf("the standing context came %d times", n)
				}
			}
		})
	}
}

// OpenCode 1 would wait a minute for a lock that its handshake had left.
func TestEngineHandshakeLeavesOpenCodeAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	engineRigs()[0].install(w)
	wantAll(t, "the list", w.outrigger("engine", "list").stdout, "1.19.5")
	for _, folder := range []string{".local/state/opencode", ".config/opencode", ".outrigger/engines/greeting*"} {
		if left, _ := filepath.Glob(filepath.Join(w.home, folder)); left != nil {
			t.Errorf("it left %v", left)
		}
	}
}

func TestEngineEndsWithTheServerAndKeepsItsTranscript(t *testing.T) {
	t.Parallel()
	s, table := newStage(t)
	claude := claudeCode()
	w := newWorld(t, table).install(claude)
	s.calls("Never.", claude.shell("sleep 600"))
	var running sync.WaitGroup
	running.Go(func() { w.outrigger("run", "--engine", "claude", "Wait there.") })
	w.await("the long command", func() bool { return slices.Contains(w.working(), "sleep") })
	var status struct{ PID int }
	must(t, json.Unmarshal([]byte(w.outrigger("status", "--json").stdout), &status))
	server, err := os.FindProcess(status.PID)
	must(t, err)
	must(t, server.Kill())
	running.Wait()
	w.await("every process to end", func() bool { return len(w.working()) == 0 })

	s.calls("Back.")
	id := text(w.runTask("Back.", "--continue", "Go on.")["id"])
	wantAll(t, "the transcript", w.outrigger("conversation", "show", id, "--json").stdout, "Wait there.", "sleep 600", `"interrupted"`)
}

// standInSDK does with its options what Codebuff's SDK does, with no model.
const standInSDK = `
exports.ToolHelpers = {
  runTerminalCommand: async ({ command, cwd }) => require("child_process").execSync(command, { cwd }).toString(),
  getFiles: async ({ filePaths: [path], fs }) => ({ [path]: await fs.readFile(path, "utf8") }),
  codeSearch: async () => "searched",
};
exports.CodebuffClient = class {
  constructor(options) { this.options = options; }
  async run({ agent }) {
    const { apiKey, cwd, fsSource, overrideTools: tools, handleStreamChunk } = this.options;
    const steps = [
      () => tools.read_files({ filePaths: ["boat.txt", ".env"] }),
      () => tools.code_search({ pattern: "PASSWORD", flags: "-e . .env" }),
      () => tools.run_terminal_command({ command: "echo ran" }),
      () => tools.run_terminal_command({ command: "git reset --hard; touch ran.txt" }),
      ...["made/it.txt", ".outrigger/x"].map((name) => () => fsSource.mkdir(require("path").dirname(name)).then(() => fsSource.writeFile(cwd + "/" + name, "made"))),
    ];
    const results = [agent, apiKey.length];
    for (const step of steps) results.push(await step().catch(() => "refused"));
    handleStreamChunk(JSON.stringify(results));
    return { sessionState: {}, output: { type: "lastMessage" } };
  }
};`

func TestEngineCodebuffAsksTheGuards(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, os.Symlink(installed(t, "node/bin/node"), filepath.Join(w.home, "bin", "node")))
	w.write(".outrigger/engines/codebuff/node_modules/@codebuff/sdk/package.json", `{"version": "0.10.7"}`)
	w.write(".outrigger/engines/codebuff/node_modules/@codebuff/sdk/index.js", standInSDK)
	w.writeProject("boat.txt", "one oar")
	w.writeProject(".env", "PASSWORD=dummy-tiller-4471\n")
	wantAll(t, "the refusal", w.outrigger("run", "--engine", "codebuff", "Row.").stderr, "set CODEBUFF_API_KEY")
	w.env = append(w.env, "CODEBUFF_API_KEY=dummy")
	const answer = `["max",5,{"boat.txt":"one oar",".env":"Outrigger's guards, or the user, refused this call."},"refused","ran\n","refused",null,"refused"]`
	result := w.runTask(answer, "--engine", "codebuff", "-m", "max", "Row.")
	if _, err := os.Stat(filepath.Join(w.work, ".outrigger")); err == nil || w.file("made/it.txt") != "made" || result["enforced_by"] != "none" {
		t.Errorf("the refused write: %v; the outcome: %v", err, result)
	}
}
