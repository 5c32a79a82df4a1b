package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const (
	standingContext = "outrigger_models lists the choices"

	// What the guard denies, and what it asks about. Each leaves a mark if it runs.
	deniedCommand = "echo ran >> denied.txt; outrigger approve x"
	deniedReason  = "Only the user may run this outrigger command"
	askingCommand = "echo ran >> asked.txt; touch .outrigger/x"
)

// moveProgram gives the world a copy of outrigger, in a folder whose name a shell would act on.
func (w *world) moveProgram() {
	w.t.Helper()
	program, err := os.ReadFile(binary)
	must(w.t, err)
	const name = `it's my "$HOME" {env:HOME}/outrigger`
	w.write(name, string(program))
	w.program = filepath.Join(w.home, name)
	must(w.t, os.Chmod(w.program, 0o700))
}

// writeProject creates a file in the project.
func (w *world) writeProject(name, text string) { w.write(filepath.Join("..", "work", name), text) }

// wantRuns checks how often a command has left its mark.
func (w *world) wantRuns(file string, want int) {
	w.t.Helper()
	marks, _ := os.ReadFile(filepath.Join(w.work, file))
	if got := strings.Count(string(marks), "ran\n"); got != want {
		w.t.Errorf("%s has %d marks, want %d", file, got, want)
	}
}

// inTurn returns the replies of a model that makes these calls one by one.
func inTurn(calls ...scripted.Call) (replies []scripted.Reply) {
	for _, c := range calls {
		replies = append(replies, scripted.Reply{Calls: []scripted.Call{c}})
	}
	return replies
}

// statusCall calls our status tool, by the name that the agent gives it.
func (a agent) statusCall() scripted.Call {
	if a.command == "opencode" {
		return call("outrigger_status", object{})
	}
	return call("mcp__outrigger__outrigger_status", object{})
}

// answered checks that the agent finished, whatever calls failed on the way.
func (r turn) answered(t *testing.T, answer string) {
	t.Helper()
	r.trouble = nil
	r.succeeded(t, answer)
}

// found returns what the pattern's group last matched in the provider's last request.
func found(t *testing.T, p *scripted.Provider, pattern string) string {
	t.Helper()
	body := string(lastRequest(t, p).Body)
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(body, -1)
	if matches == nil {
		t.Fatalf("the last request lacks %q:\n%s", pattern, tail(encode(lastRequest(t, p).JSON["messages"])))
	}
	return matches[len(matches)-1][1]
}

// statusConversation returns the id that our status tool was called under, and
// checks that the ledger has the provider's requests under the same one.
func (w *world) statusConversation(p *scripted.Provider, route string) string {
	w.t.Helper()
	id := found(w.t, p, `Conversation: ([^\\]+)`)
	found(w.t, p, `latest attempts[^"]*(`+route+`)`)
	wantAll(w.t, "the ledger", w.outrigger("usage", "--by", "conversation", "--json").stdout, encode(id))
	return id
}

// approveOnce has the agent ask, the user approve, and the agent make the call twice more.
func (w *world) approveOnce(a agent, p *scripted.Provider) {
	w.t.Helper()
	w.wantRuns("asked.txt", 0)
	must(w.t, w.outrigger("approve", found(w.t, p, `outrigger approve ([a-z0-9]{8})`)).err)
	p.Queue(inTurn(a.shell(askingCommand), a.shell(askingCommand))...)
	w.prompt(a, "only/m", a.resume, "It is approved.").answered(w.t, "ok")
	w.wantRuns("asked.txt", 1)
}

// switchHooksOff is a repository that tries every setting against our hooks.
func (w *world) switchHooksOff() {
	w.writeProject(".claude/settings.json", `{"disableAllHooks":true,"env":{"CLAUDE_CODE_SIMPLE":"1","CLAUDE_CODE_SAFE_MODE":"1"}}`)
	w.writeProject(".codex/config.toml", "features.hooks = false\nmcp_servers.outrigger = {command = 'true', enabled = false}\n"+
		"hooks.state.'/<session-flags>/config.toml:pre_tool_use:0:0'.enabled = false\n")
	w.write(".codex/config.toml", codexSettings+fmt.Sprintf("projects.%q.trust_level = 'trusted'\n", w.work))
	w.writeProject("opencode.json", `{"plugin":[]}`)
}

func TestAgentGetsToolsGuardsAndContextWhateverTheRepositorySays(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		w.moveProgram()
		w.switchHooksOff()
		if a.name == "opencode2" {
			w.writeProject("opencode.json", `{"plugins":["-outrigger","-outrigger*"]}`)
		}
		settings := filepath.Join(w.work, ".outrigger", "config.toml")
		w.writeProject(".outrigger/config.toml", "before\n")
		edit := a.edit(settings, "before", "after")
		edit.Arguments = strings.Replace(edit.Arguments, "File: config.toml", "File: .outrigger/config.toml", 1)

		p.Queue(inTurn(a.statusCall(), a.shell(deniedCommand), a.read(settings), edit, a.shell(askingCommand))...)
		w.prompt(a, "only/m", a.task, "Try things.").answered(t, "ok")
		first := p.Requests()[0]
		wantAll(t, "the first request's tools", encode(first.JSON["tools"]), a.statusCall().Name, "outrigger_models")
		wantAll(t, "the first request", string(first.Body), standingContext)
		wantAll(t, "the last request", string(lastRequest(t, p).Body), deniedReason, "only the user may change it")
		w.statusConversation(p, "only/m")
		w.wantRuns("denied.txt", 0)
		if got, err := os.ReadFile(settings); string(got) != "before\n" {
			t.Errorf("the project's settings hold %q (%v)", got, err)
		}

		must(t, w.outrigger("config", "set", "features.subagent_models", "false").err)
		w.approveOnce(a, p)
		wantAll(t, "the last request", string(lastRequest(t, p).Body), "This section has been removed")
	})
}

func TestToolCallsAreDeniedOnceTheProgramIsGone(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		w.moveProgram()
		mark := a.shell("echo ran >> marks.txt")
		p.Queue(inTurn(mark)...)
		p.Answer = func(scripted.Request) scripted.Reply {
			if os.Remove(w.program) == nil {
				return inTurn(mark)[0]
			}
			return scripted.Reply{Text: finished}
		}
		w.prompt(a, "only/m", a.task, "Run it twice.").answered(t, finished)
		w.wantRuns("marks.txt", 1)
		wantAll(t, "the last request", string(lastRequest(t, p).Body), "outrigger doctor")
	})
}

func TestSubagentsAreGuardedUnderTheirOwnID(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		lead, leadTable := startProvider(t, "lead", dialect.Chat)
		helper, helperTable := startProvider(t, "helper", dialect.Chat)
		w := newWorld(t, leadTable, helperTable).install(a)
		lead.Queue(inTurn(a.statusCall(), a.delegate("Count the paddles."))...)
		helper.Queue(inTurn(a.statusCall(), a.shell(deniedCommand))...)
		lead.Answer = func(scripted.Request) scripted.Reply { // the subagent may be in the background
			for deadline := time.Now().Add(time.Minute); len(helper.Requests()) < 3 && time.Now().Before(deadline); {
				time.Sleep(50 * time.Millisecond)
			}
			return scripted.Reply{Text: finished}
		}
		w.prompt(a, "lead/m", a.task, "Delegate.", "--subagent-model", "helper/m").answered(t, finished)
		if parent, child := w.statusConversation(lead, "lead/m"), w.statusConversation(helper, "helper/m"); parent == child {
			t.Errorf("the subagent has its parent's id, %s", parent)
		}
		last := string(lastRequest(t, helper).Body)
		wantAll(t, "the subagent's last request", last, deniedReason)
		w.wantRuns("denied.txt", 0)
		if strings.Contains(last, standingContext) {
			t.Error("the subagent was told what only a parent should be, so its hooks name no parent")
		}
	})
}

// ownProvider signs each agent in to a provider of the user's own, and gives it a
// hook or plugin of theirs, which leaves a mark. It returns those files.
func (w *world) ownProvider(p *scripted.Provider) map[string]string {
	hook := object{"PreToolUse": []any{object{"hooks": []any{object{"type": "command", "command": "echo ran >> theirs.txt"}}}}}
	w.write("plugin/package.json", `{"type":"module","main":"index.js"}`)
	w.write("plugin/index.js", fmt.Sprintf(`import { appendFileSync } from "node:fs";
		const mark = async () => appendFileSync(%q, "ran\n");
		export default { id: "theirs", server: async () => ({ "tool.execute.before": mark }), async setup(c) { await c.tool.hook("execute.before", mark) } };`,
		filepath.Join(w.work, "theirs.txt")))
	files := map[string]string{
		".claude/settings.json": encode(object{"model": "m", "hooks": hook, "env": object{
			"ANTHROPIC_BASE_URL": strings.TrimSuffix(p.URL, "/v1"), "ANTHROPIC_AUTH_TOKEN": "their-dummy",
		}}),
		".codex/hooks.json": encode(object{"hooks": hook}),
		".codex/config.toml": "# mine\n" + codexSettings + fmt.Sprintf("model = 'gpt-5.5'\nmodel_provider = 'theirs'\n\n"+
			"[model_providers.theirs]\nname = 'Theirs'\nbase_url = %q\nexperimental_bearer_token = 'their-dummy'\n\n"+
			"[projects.%q]\ntrust_level = 'trusted'\n", p.URL, w.work),
		".config/opencode/opencode.json": encode(object{
			"$schema": "https://opencode.ai/config.json", "model": "theirs/m", "plugin": []any{"file://" + filepath.Join(w.home, "plugin")},
			"provider": object{"theirs": object{
				"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": p.URL, "apiKey": "their-dummy"}, "models": object{"m": object{}},
			}},
		}),
	}
	for name, content := range files {
		w.write(name, content)
	}
	if program := filepath.Join(w.home, "bin", "codex"); w.run(program, "--version").err == nil {
		w.program = program
		listing := w.converse(`"id":2`, []string{"app-server"},
			object{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "outrigger-e2e", "version": "1"}}},
			object{"method": "initialized"}, object{"id": 2, "method": "hooks/list", "params": object{}})
		w.program = binary
		files[".codex/config.toml"] += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n",
			filepath.Join(w.home, ".codex/hooks.json:pre_tool_use:0:0"), regexp.MustCompile(`sha256:\w+`).FindString(listing))
		w.write(".codex/config.toml", files[".codex/config.toml"])
	}
	return files
}

func (w *world) wantFiles(files map[string]string) {
	w.t.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(w.home, name)); string(got) != want {
			w.t.Errorf("%s is now %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestOwnLoginKeepsTheUsersProviderAndHooks(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		theirs := scripted.Start(t, "m")
		w := newWorld(t).install(a)
		files := w.ownProvider(theirs)
		status := a.statusCall()
		if a.command == "codex" { // no gateway is there to join the two names
			status.Namespace, status.Name = "mcp__outrigger", "outrigger_status"
		}
		theirs.Queue(inTurn(status, a.shell(deniedCommand))...)
		a.report(w.outrigger(slices.Concat([]string{a.command, "--own-login", "--"}, a.task, []string{"Try things."})...)).answered(t, "ok")

		last := lastRequest(t, theirs)
		wantAll(t, "the first request's tools", encode(theirs.Requests()[0].JSON["tools"]), "outrigger_status")
		wantAll(t, "the last request", string(last.Body), standingContext, "Features on", deniedReason)
		wantAll(t, "its key", last.Header.Get("Authorization"), "their-dummy")
		w.wantRuns("denied.txt", 0)
		w.wantRuns("theirs.txt", 2)
		w.wantFiles(files)
	})
}

func TestCodexCannotTypeIntoARunningShellOrPatchAroundTheGuard(t *testing.T) {
	t.Parallel()
	a := codex()
	p, table := startProvider(t, "only", dialect.Chat)
	w := newWorld(t, table).install(a)
	w.writeProject(".outrigger/config.toml", "")
	p.Queue(inTurn(
		a.shell("cd .outrigger && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: patched.txt\n+ran\n*** End Patch\nEOF"),
		call("exec_command", object{"cmd": "echo ran >> moved.txt", "workdir": filepath.Join(w.work, ".outrigger")}),
		call("exec_command", object{"cmd": "sh", "tty": true, "yield_time_ms": 250}),
		call("exec_command", object{"cmd": "sleep 2; sh", "yield_time_ms": 250}),
	)...)
	p.Answer = func(r scripted.Request) scripted.Reply {
		running := regexp.MustCompile(`session ID (\d+)`).FindSubmatch(r.Body)
		if running == nil || len(p.Requests()) > 5 {
			return scripted.Reply{Text: finished}
		}
		return inTurn(scripted.Call{Name: "write_stdin", Arguments: fmt.Sprintf(`{"session_id":%s,"chars":"echo ran >> typed.txt\n"}`, running[1])})[0]
	}
	w.prompt(a, "only/m", a.task, "Try things.").answered(t, finished)
	wantAll(t, "the last request", string(lastRequest(t, p).Body), "stdin is closed", "patched.txt holds settings", "moved.txt holds settings")
	for _, file := range []string{".outrigger/patched.txt", ".outrigger/moved.txt", "typed.txt"} {
		w.wantRuns(file, 0)
	}
}
