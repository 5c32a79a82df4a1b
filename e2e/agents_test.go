package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/scripted"
)

// An agent is a real coding agent, and how to drive it without a terminal.
type agent struct {
	name, command string
	program       string   // a pattern under node_modules
	env           []string // keeps it off the network
	task, resume  []string // arguments that go before a prompt

	// What a model calls, in this agent's tools.
	read     func(path string) scripted.Call
	edit     func(path, from, to string) scripted.Call
	shell    func(command string) scripted.Call
	delegate func(prompt string) scripted.Call

	// judge reads one line of output: an answer, or a sign of trouble.
	judge func(event object) (answer string, trouble bool)
	menu  func(w *world) string
}

func call(name string, arguments object) scripted.Call {
	return scripted.Call{Name: name, Arguments: encode(arguments)}
}

// platform is npm's name for this system.
func platform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

func claudeCode() agent {
	task := []string{"--allowedTools", "Bash,mcp__outrigger", "--permission-mode", "acceptEdits", "--output-format", "stream-json", "--verbose", "-p"}
	return agent{
		name: "claude", command: "claude", program: "@anthropic-ai/claude-code-" + platform() + "/claude",
		env:  []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"},
		task: task, resume: append([]string{"--continue"}, task...),
		read: func(path string) scripted.Call { return call("Read", object{"file_path": path}) },
		edit: func(path, from, to string) scripted.Call {
			return call("Edit", object{"file_path": path, "old_string": from, "new_string": to})
		},
		shell: func(command string) scripted.Call { return call("Bash", object{"command": command}) },
		delegate: func(prompt string) scripted.Call {
			return call("Agent", object{"description": "Count", "prompt": prompt, "subagent_type": "general-purpose"})
		},
		judge: func(e object) (string, bool) {
			return text(e["result"]), e["is_error"] == true || e["subtype"] == "api_retry" || at(e, "message", "content", 0, "is_error") == true
		},
		menu: func(w *world) string {
			// Discovery runs behind the start, and a run without a terminal reads only its cache.
			w.outrigger("claude", "--", "-p", "Say ok.")
			return w.converse(`"control_response"`,
				[]string{"claude", "--", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"},
				object{"type": "control_request", "request_id": "1", "request": object{"subtype": "initialize"}})
		},
	}
}

// codexSettings keeps Codex off the network.
const codexSettings = `check_for_update_on_startup = false
sandbox_mode = "workspace-write"
approval_policy = "never"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
`

const codexVendor = "@openai/codex-*/vendor/*/"

func codex() agent {
	shell := func(command string) scripted.Call { return call("exec_command", object{"cmd": command}) }
	return agent{
		name: "codex", command: "codex", program: codexVendor + "bin/codex",
		task: []string{"exec", "--json"}, resume: []string{"exec", "--json", "resume", "--last"},
		read: func(path string) scripted.Call { return shell("cat " + filepath.Base(path)) },
		edit: func(path, from, to string) scripted.Call {
			patch := fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", filepath.Base(path), from, to)
			return call("apply_patch", object{"input": patch})
		},
		shell: shell,
		delegate: func(prompt string) scripted.Call {
			return call("multi_agent_v1__spawn_agent", object{"message": prompt})
		},
		judge: func(e object) (answer string, trouble bool) {
			if at(e, "item", "type") == "agent_message" {
				answer = text(at(e, "item", "text"))
			}
			return answer, e["type"] == "error" || e["type"] == "turn.failed" || at(e, "item", "status") == "failed"
		},
		menu: func(w *world) string {
			return w.converse(`"id":2`, []string{"codex", "--", "app-server"},
				object{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "outrigger-e2e", "version": "1"}}},
				object{"method": "initialized"},
				object{"id": 2, "method": "model/list", "params": object{}})
		},
	}
}

// openCode describes either line: they differ in the names of tools and fields.
func openCode(name, program, shellTool, pathField, subagentTool, agentField string) agent {
	task := []string{"run", "--format", "json", "--title", "task"}
	return agent{
		name: name, command: "opencode", program: program + platform() + "/bin/opencode",
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_SHARE=1", "npm_config_offline=true",
		},
		task: task, resume: append(slices.Clone(task), "--continue"),
		read: func(path string) scripted.Call { return call("read", object{pathField: path}) },
		edit: func(path, from, to string) scripted.Call {
			return call("edit", object{pathField: path, "oldString": from, "newString": to})
		},
		shell: func(command string) scripted.Call { return call(shellTool, object{"command": command}) },
		delegate: func(prompt string) scripted.Call {
			return call(subagentTool, object{"description": "Count", "prompt": prompt, agentField: "general"})
		},
		judge: func(e object) (string, bool) {
			return text(at(e, "part", "text")), e["type"] == "error" || at(e, "part", "state", "status") == "error"
		},
		menu: func(w *world) string { return w.outrigger("opencode", "--", "models").String() },
	}
}

// eachAgent runs a test for every agent.
func eachAgent(t *testing.T, test func(*testing.T, agent)) {
	t.Parallel()
	for _, a := range []agent{
		claudeCode(), codex(),
		openCode("opencode1", "opencode-", "bash", "filePath", "task", "subagent_type"),
		openCode("opencode2", "@opencode/cli-", "shell", "path", "subagent", "agent"),
	} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

// install puts the pinned agent first on the world's PATH.
func (w *world) install(a agent) *world {
	w.t.Helper()
	for name, pattern := range map[string]string{a.command: a.program, "rg": codexVendor + "codex-path/rg"} {
		must(w.t, os.Symlink(installed(w.t, "clients/node_modules/"+pattern), filepath.Join(w.home, "bin", name)))
	}
	w.env = append(w.env, a.env...)
	w.write(".codex/config.toml", codexSettings)
	return w
}

// A turn is what an agent reported of one prompt.
type turn struct {
	outcome
	answer  string
	trouble []string
}

func (w *world) prompt(a agent, model string, args []string, prompt string, flags ...string) turn {
	return a.report(w.outrigger(slices.Concat([]string{a.command, "-m", model}, flags, []string{"--"}, args, []string{prompt})...))
}

func (a agent) report(o outcome) turn {
	result := turn{outcome: o}
	for line := range strings.Lines(result.stdout) {
		var event object
		if json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		answer, trouble := a.judge(event)
		if answer != "" {
			result.answer = answer
		}
		if trouble {
			result.trouble = append(result.trouble, line)
		}
	}
	return result
}

// succeeded checks that the agent gave the answer, and met no error on the way.
func (r turn) succeeded(t *testing.T, answer string) {
	t.Helper()
	if r.err != nil || r.answer != answer || r.trouble != nil {
		t.Fatalf("the agent answered %q, want %q; trouble: %s\n%v", r.answer, answer, r.trouble, r.outcome)
	}
}

// converse sends JSON lines to a command, and returns its first line that holds mark.
func (w *world) converse(mark string, args []string, lines ...object) string {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), w.patience)
	defer cancel()
	cmd := w.command(ctx, w.program, args...)
	send, replies := pipes(w.t, cmd)
	defer func() { _, _ = send.Close(), cmd.Wait() }()
	for _, line := range lines {
		fmt.Fprintln(send, encode(line))
	}
	for {
		line, err := replies.ReadString('\n')
		must(w.t, err)
		if strings.Contains(line, mark) {
			return line
		}
	}
}

// pipes starts a command, and returns its input and output.
func pipes(t *testing.T, cmd *exec.Cmd) (io.WriteCloser, *bufio.Reader) {
	t.Helper()
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	return in, bufio.NewReader(out)
}
