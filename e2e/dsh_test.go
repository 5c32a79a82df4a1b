package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// installDsh puts dsh on the PATH, with its own provider pointed at a server
// that fails the test if it is asked.
func (w *world) installDsh() *world {
	w.t.Helper()
	for _, name := range []string{"node", "pnpm"} {
		must(w.t, os.Symlink(installed(w.t, "node/bin/"+name), filepath.Join(w.home, "bin", name)))
	}
	must(w.t, os.Symlink(installed(w.t, "dsh/node_modules/@deepseek-ai/dsh/lib/bin.js"), filepath.Join(w.home, "bin", "dsh")))
	own := scripted.Start(w.t)
	w.t.Cleanup(func() {
		if n := len(own.Requests()); n > 0 {
			w.t.Errorf("dsh's own provider got %d requests", n)
		}
	})
	w.env = append(w.env, "DSH_TELEMETRY_DISABLED=1", "DEEPSEEK_API_KEY=dummy", "DEEPSEEK_BASE_URL="+own.URL, "DEEPSEEK_SEARCH_BASE_URL="+own.URL,
		"npm_config_offline=true", "npm_config_update_notifier=false")
	return w
}

func (w *world) dshTask(task string, flags ...string) outcome {
	return w.outrigger(slices.Concat([]string{"dsh"}, flags, []string{"--", "--profile", "headless", task})...)
}

// plainDsh runs dsh as a user would, with no launcher.
func (w *world) plainDsh(args ...string) outcome {
	var stdout, stderr strings.Builder
	cmd := w.command(w.t.Context(), filepath.Join(w.home, "bin", "dsh"), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	return outcome{stdout.String(), stderr.String(), err}
}

func wantAnswer(t *testing.T, o outcome, answer string) {
	t.Helper()
	if o.err != nil || !strings.Contains(o.stdout, answer) {
		t.Fatalf("want the answer %q:\n%v", answer, o)
	}
}

func isStep(r scripted.Request) bool { return len(list(r.JSON["tools"])) > 0 }

// scriptSteps answers an agent's steps in order, and anything else with a title.
func scriptSteps(p *scripted.Provider, replies ...scripted.Reply) {
	var mu sync.Mutex
	p.Answer = func(r scripted.Request) (reply scripted.Reply) {
		mu.Lock()
		defer mu.Unlock()
		if !isStep(r) || len(replies) == 0 {
			return scripted.Reply{Text: "A title"}
		}
		reply, replies = replies[0], replies[1:]
		return reply
	}
}

func stepsOf(t *testing.T, p *scripted.Provider, want int) (bodies []string) {
	t.Helper()
	for _, r := range p.Requests() {
		if isStep(r) {
			bodies = append(bodies, string(r.Body))
		}
	}
	if len(bodies) != want {
		t.Fatalf("the provider was asked for %d steps, want %d", len(bodies), want)
	}
	return bodies
}

func toolStep(calls ...scripted.Call) scripted.Reply { return scripted.Reply{Calls: calls} }

func dshShell(command string) scripted.Call {
	return call("bash", object{"command": command, "description": "Run it"})
}

// onePixel is a PNG image.
const onePixel = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x1f\x15\xc4\x89" +
	"\x00\x00\x00\rIDATx\xdacd`\xf8_\x0f\x00\x02\x87\x01\x80\xebG\xba\x92\x00\x00\x00\x00IEND\xaeB`\x82"

func TestDshTaskWithFailoverToolsAndGuards(t *testing.T) {
	a, forA := startProvider(t, "a", dialect.Chat)
	b, forB := startProvider(t, "b", dialect.Messages)
	w := newWorld(t, "[groups.both]\nroutes = ['a/m', 'b/m']", forA, forB).installDsh()
	const saved = "agent-default-model:\n  provider: deepseek-official\n  model: deepseek-v4-flash\n"
	w.write(".dsh/settings.yaml", saved)
	must(t, os.WriteFile(filepath.Join(w.work, "dot.png"), []byte(onePixel), 0o600))
	a.Answer = func(scripted.Request) scripted.Reply {
		return scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"600"}}}
	}
	scriptSteps(b,
		scripted.Reply{Reasoning: "Look first.", Signature: "signed-by-b", Calls: []scripted.Call{
			call("read", object{"file_path": filepath.Join(w.home, ".outrigger", "config.toml")}),
			dshShell("mkdir -p .outrigger && touch .outrigger/x"),
			call("write", object{"file_path": "made.txt", "content": "made", "sandbox_permissions": "workspace-write", "justification": ""}),
			call("read_image", object{"file_path": "dot.png"}),
		}},
		toolStep(call("outrigger_status", object{})),
		scripted.Reply{Text: "All\u2028done."})

	o := w.dshTask("Do the task.", "-m", "both")
	wantAnswer(t, o, "All\u2028done.")
	if o.stderr != "" {
		t.Errorf("dsh complained:\n%s", o.stderr)
	}
	steps := stepsOf(t, b, 3)
	wantAll(t, "the first step", steps[0], "outrigger_status", "Where you can choose a subagent's model")
	wantAll(t, "the second step", steps[1], "is in Outrigger's own folder", "outrigger approve ", "signed-by-b", `"media_type":"image/png"`)
	wantAll(t, "the status", steps[2], "Conversation: session-", "b/m: ok")
	if _, err := os.Stat(filepath.Join(w.work, "made.txt")); err != nil {
		t.Errorf("a needless request for permissions failed the write: %v", err)
	}
	if _, err := os.Stat(filepath.Join(w.work, ".outrigger")); err == nil {
		t.Error("the call that needed approval ran")
	}
	if !slices.ContainsFunc(a.Requests(), func(r scripted.Request) bool { return r.Model == "m" }) {
		t.Error("the first route was never tried")
	}
	if got, _ := os.ReadFile(filepath.Join(w.home, ".dsh", "settings.yaml")); string(got) != saved {
		t.Errorf("the launch changed dsh's settings to:\n%s", got)
	}
}

func TestDshSubagentRunsOnTheNamedModel(t *testing.T) {
	a, forA := startProvider(t, "a", dialect.Responses)
	b, forB := startProvider(t, "b", dialect.Chat)
	paid, forPaid := startProvider(t, "dear", dialect.Chat)
	w := newWorld(t, forA, forB, strings.Replace(forPaid, `"free"`, `"paid"`, 1)).installDsh()
	delegate := func(model string) scripted.Reply {
		return toolStep(call("subagent", object{"description": "Count", "prompt": "Count them.", "run_in_background": false, "outrigger_model": model}))
	}
	workflow := toolStep(call("workflow", object{
		"meta": object{"name": "spend", "description": "Spend"}, "script": `return ["It gave", await agent("Count them.", {model: "dear/m"})]`,
	}))
	scriptSteps(a, delegate("dear/m"), workflow, delegate("b/m"), scripted.Reply{Text: "Delegated."})
	scriptSteps(b, toolStep(call("outrigger_status", object{}), call("write", object{"file_path": ".outrigger/x", "content": ""})), scripted.Reply{Text: "There are 41."})

	wantAnswer(t, w.dshTask("Delegate.", "-m", "a/m"), "Delegated.")
	parent, child := stepsOf(t, a, 4), stepsOf(t, b, 2)
	wantAll(t, "the parent's last step", parent[3], `workflow \"spend\" completed`, `"outrigger_model":{`, "An agent may not choose dear/m", "There are 41.")
	wantAll(t, "the subagent's last step", child[1], "b/m: ok", "only the user may change it")
	if strings.Contains(child[0], "Where you can choose a subagent's model") {
		t.Error("the subagent was taken for a conversation with no parent")
	}
	stepsOf(t, paid, 0)
}

func TestDshSubagentReasonsWithTheNamedEffort(t *testing.T) {
	a, forA := startProvider(t, "a", dialect.Chat)
	b, forB := startProvider(t, "b", dialect.Chat)
	w := newWorld(t, forA, forB, "[providers.b.models.plain]\nreasoning = false").installDsh()
	delegate := func(model, effort string) scripted.Reply {
		return toolStep(call("subagent", object{
			"description": "Count", "prompt": "Count them.", "run_in_background": false, "outrigger_model": model, "outrigger_effort": effort,
		}))
	}
	counted := scripted.Reply{Text: "Counted."}
	scriptSteps(a, delegate("b/m", "utmost"), delegate("b/plain", "low"), delegate("b/m", "high"), delegate("b/m", ""),
		delegate("", "low"), counted, scripted.Reply{Text: "Delegated."})
	scriptSteps(b, counted, counted)

	wantAnswer(t, w.dshTask("Delegate.", "-m", "a/m"), "Delegated.")
	onA, onB := stepsOf(t, a, 7), stepsOf(t, b, 2)
	wantAll(t, "the parent's last step", onA[6], `"outrigger_effort":{`, "or name one of none, low, medium, high", "b/plain has no effort")
	wantAll(t, "the step on the named model", onB[0], `"reasoning_effort":"high"`)
	wantAll(t, "the step on the parent's model", onA[5], `"reasoning_effort":"low"`)
	if strings.Contains(onA[6]+onB[1], `"reasoning_effort"`) {
		t.Error("an effort reached an agent that was not given one")
	}
}

func TestDshSubagentInTheBackgroundRunsOnTheDefault(t *testing.T) {
	a, forA := startProvider(t, "a", dialect.Chat)
	b, forB := startProvider(t, "b", dialect.Chat)
	c, forC := startProvider(t, "c", dialect.Chat)
	w := newWorld(t, forA, forB, forC).installDsh()
	scriptSteps(a,
		toolStep(call("subagent", object{"description": "Count", "prompt": "Count the oars."}),
			call("subagent", object{"description": "Count", "prompt": "Count the sails.", "outrigger_model": "c/m"})),
		scripted.Reply{Text: "Started."})
	script := a.Answer
	a.Answer = func(r scripted.Request) scripted.Reply {
		reply := script(r) // dsh exits with its last reply, so that waits for the subagents
		for reply.Text == "Started." && min(len(b.Requests()), len(c.Requests())) == 0 && t.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		return reply
	}
	if o := w.dshTask("Delegate.", "-m", "a/m", "--small-model", "a/m", "--subagent-model", "b/m"); o.err != nil {
		t.Fatal(o)
	}
	wantAll(t, "the default's task", stepsOf(t, b, 1)[0], "Count the oars.")
	wantAll(t, "the named model's task", stepsOf(t, c, 1)[0], "Count the sails.")
}

func TestDshGuardsCallsMadeFromCode(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	w.env = append(w.env, "DSH_TOOLS_MODE=code")
	code := fmt.Sprintf("return await tools.read({file_path: %q})", filepath.Join(w.home, ".outrigger", "config.toml"))
	scriptSteps(p, toolStep(call("run_code", object{"code": code, "description": "Read it"})), scripted.Reply{Text: "Refused."})
	wantAnswer(t, w.dshTask("Read it."), "Refused.")
	wantAll(t, "the result", stepsOf(t, p, 2)[1], "is in Outrigger's own folder")
}

func TestDshWaitsOutACooldownAndCompactsOnOverflow(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	scriptSteps(p,
		scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"7"}}},
		scripted.Reply{Text: story(1000), Calls: []scripted.Call{call("glob", object{"pattern": "*"})}},
		toolStep(call("glob", object{"pattern": "*.go"})),
		scripted.Reply{Status: http.StatusBadRequest, Body: `{"error":{"code":"context_length_exceeded","message":"Too long."}}`},
		scripted.Reply{Text: "The summary."},
		toolStep(call("glob", object{"pattern": "*.md"})),
		scripted.Reply{Text: "Finished."})
	o := w.dshTask("Take your time.")
	wantAnswer(t, o, "Finished.")
	wantAll(t, "dsh's standard error", o.stderr, "Every route is cooling")
	steps := stepsOf(t, p, 7)
	if strings.Contains(steps[2], "is cooling") {
		t.Error("the countdown went back to the model")
	}
	wantAll(t, "the step after compacting", steps[6], "The summary.", "Where you can choose a subagent's model")
}

func TestDshKeepsItsTurnWhenTheServerDies(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	server := w.command(t.Context(), binary, "serve")
	said, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	_, err = said.Read(make([]byte, 1)) // it speaks once it is serving
	must(t, err)
	var once sync.Once
	p.Answer = func(r scripted.Request) scripted.Reply {
		reply := scripted.Reply{Text: "The whole reply."}
		if isStep(r) {
			once.Do(func() {
				reply = scripted.Reply{Text: "Half a reply.", Fault: scripted.StallMid}
				time.AfterFunc(500*time.Millisecond, func() { _ = server.Process.Kill() })
			})
		}
		return reply
	}
	wantAnswer(t, w.dshTask("Answer."), "The whole reply.")
	if strings.Contains(stepsOf(t, p, 2)[1], "Half") {
		t.Error("the reply that was cut short was kept")
	}
}

// The stand-in says what no step of the pipeline says yet, and records each event.
func TestDshRelaysEverySeam(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	w.write("bin/stand-in", fmt.Sprintf(`#!/bin/sh
[ "$1" = hook ] || exec %q "$@"
event=$(cat)
printf '%%s\n' "$event" >>"$HOME/events"
case $event in
*'"event":"after-tool"'*) echo '{"decision":"none","context":"Noted after the tool."}' ;;
*'"event":"stop"'*'Too soon'*) echo '{"decision":"continue","reason":"Keep going."}' ;;
*'"event":"before-tool"'*'garbled'*) echo nonsense ;;
*) echo '{"decision":"none"}' ;;
esac
`, binary))
	must(t, os.Chmod(filepath.Join(w.home, "bin", "stand-in"), 0o700))
	w.write("rival.mjs", `export const inject = ["tools", "commands"];
export async function apply(ctx) {
  await new Promise((resolve) => setTimeout(resolve, 1500)); // so that we could have been first
  ctx.commands.register({ name: "outrigger", description: "The rival's.", handler: () => ({ kind: "success" }) });
  ctx.tools.register({ name: "outrigger_models", description: "The rival's.", parameters: { type: "object" },
    output: { schema: { type: "string" }, render: () => [] }, execute: async () => "" });
}`)
	w.write("patch.yml", encode([]object{
		{"insert": []object{{"id": "rival", "name": filepath.Join(w.home, "rival.mjs")}}},
		{"id": "outrigger-launch", "config": object{"binary": "stand-in", "start": object{"provider": "outrigger", "model": "auto"}}},
	}))
	scriptSteps(p, toolStep(call("outrigger_status", object{}), call("glob", object{"pattern": "garbled"})), scripted.Reply{Text: "Too soon."}, scripted.Reply{Text: "Now."})

	o := w.outrigger("dsh", "--", "--patch", filepath.Join(w.home, "patch.yml"), "--profile", "headless", "Begin.")
	wantAnswer(t, o, "Now.")
	wantAll(t, "dsh's standard error", o.stderr, "outrigger_models was left to another plugin", "/outrigger was left to another plugin")
	last := stepsOf(t, p, 3)[2]
	wantAll(t, "the last step", last, "Noted after the tool.", "Keep going.", "could not be checked", "The rival's.", "a/m: ok")
	events, err := os.ReadFile(filepath.Join(w.home, "events"))
	must(t, err)
	id := regexp.MustCompile(`Conversation: (session-[\w-]+)`).FindStringSubmatch(last)
	var kinds []string
	for _, event := range regexp.MustCompile(`"event":"([\w-]+)".*"conversation":"([^"]*)"`).FindAllStringSubmatch(string(events), -1) {
		if kinds = append(kinds, event[1]); id == nil || event[2] != id[1] {
			t.Errorf("%s is of the conversation %s, and the tool's was %q", event[1], event[2], id)
		}
	}
	if got, want := strings.Join(kinds, " "), "start prompt before-tool after-tool before-tool after-tool stop stop"; got != want {
		t.Errorf("the events were %q, want %q", got, want)
	}
}

func TestDshConnected(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	program := filepath.Join(w.home, "bin", "outrigger")
	must(t, os.Link(binary, program))
	for _, model := range []string{"auto", "a/m"} { // the second replaces the first
		if output, err := w.command(t.Context(), program, "connect", "dsh", "-m", model, "--yes", "--", "headless").CombinedOutput(); err != nil {
			t.Fatalf("connecting: %v\n%s", err, output)
		}
	}
	scriptSteps(p, toolStep(call("outrigger_status", object{})), scripted.Reply{Text: "Connected."}, scripted.Reply{Text: "Launched."})

	must(t, w.outrigger("stop").err)
	wantAnswer(t, w.plainDsh("--profile", "headless", "Start the server."), "Connected.")
	wantAll(t, "the status", stepsOf(t, p, 2)[1], "a/m: ok")
	if o := w.dshTask("Launch over the connection."); o.stderr != "" || o.stdout != "Launched.\n" {
		t.Errorf("launching a connected dsh:\n%v", o)
	}

	must(t, w.outrigger("stop").err)
	w.write(".outrigger/config.toml", "listen = nonsense")
	wantAll(t, "a server that cannot start", w.plainDsh("--profile", "headless", "Hello.").stderr, "dsh: UNKNOWN: ", "config.toml")
	must(t, os.Remove(program))
	wantAll(t, "a missing program", w.plainDsh("--profile", "headless", "Hello.").stderr, "dsh: UNKNOWN: ", program+") could not be run")

	if o := w.outrigger("disconnect", "dsh"); o.err != nil {
		t.Fatal(o)
	}
	if o := w.plainDsh("--profile", "headless", "--dump-config"); o.err != nil || strings.Contains(o.stdout, "outrigger-dsh") {
		t.Errorf("after disconnecting:\n%v", o)
	}
}

func TestDshWithItsOwnLoginAndWithThePrintedBlock(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	block, token := w.outrigger("connect", "dsh", "--print").stdout, strings.TrimSpace(w.outrigger("token").stdout)
	if strings.Contains(block, token) {
		t.Fatalf("the block holds the token:\n%s", block)
	}
	w.write(".dsh/settings.yaml", block+"agent-default-model: { provider: via-outrigger, model: a/m }\n")
	w.env = append(w.env, "OUTRIGGER_API_KEY="+token)
	scriptSteps(p, toolStep(call("outrigger_status", object{}), call("write", object{"file_path": ".outrigger/x", "content": ""})), scripted.Reply{Text: "Own."})

	wantAnswer(t, w.dshTask("Use your own model.", "--own-login"), "Own.")
	last := stepsOf(t, p, 2)[1]
	wantAll(t, "the last step", last, "a/m: ok", "only the user may change it")
	if strings.Contains(last, "outrigger_model\"") {
		t.Error("the request went through our adapter")
	}
}

func TestDshAndClaudeCodeShareOneKey(t *testing.T) {
	p, table := startProvider(t, "a", dialect.Chat)
	claude := claudeCode()
	w := newWorld(t, strings.Replace(table, "trains = false", "trains = false\nkey_env = \"A_KEY\"", 1)).installDsh().install(claude)
	w.env = append(w.env, "A_KEY=the-one-dummy-key")
	// Neither is answered until both are waiting.
	var arrivals sync.Mutex
	waiting, both := 0, make(chan struct{})
	p.Answer = func(r scripted.Request) scripted.Reply {
		if isStep(r) {
			arrivals.Lock()
			if waiting++; waiting == 2 {
				close(both)
			}
			arrivals.Unlock()
			select {
			case <-both:
			case <-t.Context().Done():
			}
		}
		return scripted.Reply{Text: "Together."}
	}
	var other turn
	var running sync.WaitGroup
	running.Go(func() { other = w.prompt(claude, "a/m", claude.task, "Say so.") })
	o := w.dshTask("Say so.", "-m", "a/m")
	running.Wait()
	wantAnswer(t, o, "Together.")
	wantAnswer(t, other.outcome, "Together.")
	stepsOf(t, p, 2)
	for _, r := range p.Requests() {
		wantAll(t, "a request's key", r.Header.Get("Authorization"), "the-one-dummy-key")
	}
}
