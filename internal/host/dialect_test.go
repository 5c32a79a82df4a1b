//go:build unix

package host_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/base/hook"
	"outrigger/internal/host"
	"outrigger/internal/host/claude"
	"outrigger/internal/host/cmdhook"
	"outrigger/internal/host/codex"
	"outrigger/internal/host/opencode"
)

func event(t *testing.T, h host.Host, input string) hook.Event {
	t.Helper()
	e, err := h.Hooks.Decode([]byte(input))
	if err != nil {
		t.Fatalf("%v in %s", err, input)
	}
	return e
}

func TestCommandHookEvents(t *testing.T) {
	failed := hook.Call{ID: "c", Tool: "Other", Failed: true}
	for fields, e := range map[string]hook.Event{
		`"SessionStart","source":"resume"`:                                         {Kind: hook.Start},
		`"SessionStart","source":"compact"`:                                        {Kind: hook.Compacted},
		`"UserPromptSubmit","prompt":"cut \ud83d"`:                                 {Kind: hook.Prompt, Text: "cut \uFFFD"},
		`"Stop","last_assistant_message":null`:                                     {Kind: hook.Stop},
		`"SubagentStop","last_assistant_message":"done"`:                           {Kind: hook.Stop, Text: "done"},
		`"PostToolUse","tool_name":"Other","tool_response":{"a":1}`:                {Kind: hook.AfterTool, Text: `{"a":1}`, Call: hook.Call{Tool: "Other"}},
		`"PostToolUseFailure","tool_name":"Other","tool_use_id":"c","error":"bad"`: {Kind: hook.AfterTool, Text: "bad", Call: failed},
		`"Notification"`: {},
	} {
		e.Conversation, e.Folder = "s", "/w"
		input := `{"session_id":"s","cwd":"/w","hook_event_name":` + fields + "}"
		want(t, e, event(t, codex.Host(), input))
		e.CanAsk = true
		want(t, e, event(t, claude.Host(), input))
	}
	const subagent = `{"hook_event_name":"SubagentStart","session_id":"s","agent_id":"a"}`
	want(t, hook.Event{Kind: hook.Start, Conversation: "s/a", Parent: "s", CanAsk: true}, event(t, claude.Host(), subagent))
	want(t, hook.Event{Kind: hook.Start, Conversation: "a", Parent: "s"}, event(t, codex.Host(), subagent))
}

func TestAnEventThatCannotBeJudgedIsAnError(t *testing.T) {
	const before = `{"hook_event_name":"PreToolUse"`
	for _, input := range []string{"", "{}", "[]", before + "}", before + `,"tool_name":"Bash"}`, before + `,"tool_name":"Bash","tool_input":{"command":["rm"]}}`} {
		if _, err := codex.Host().Hooks.Decode([]byte(input)); err == nil {
			t.Errorf("%s was accepted", input)
		}
	}
}

func TestToolsBecomeActions(t *testing.T) {
	const patch = `*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: content\n *** Update File: c \n*** Move to: /d\n*** Delete File: ../e\n*** End Patch`
	patched := []string{"a b", "c", "/d", "../e"}
	heredoc := `cd 'x y' && cd z && apply_patch <<'EOF'\n` + patch + `\nEOF\ncd later`
	for _, c := range []struct {
		host        host.Host
		tool, input string
		verb        hook.Verb
		paths       []string
	}{
		{claude.Host(), "NotebookEdit", `{"notebook_path":"n.ipynb"}`, hook.Write, []string{"n.ipynb"}},
		{claude.Host(), "Grep", `{"pattern":"key"}`, hook.Read, []string{"."}},
		{claude.Host(), "Glob", `{"pattern":"~/.ssh/*"}`, hook.Read, []string{"~/.ssh/*"}},
		{claude.Host(), "Monitor", `{"command":"tail -f log"}`, hook.Shell, nil},
		{claude.Host(), "mcp__x__Write", `"anything"`, "", nil},
		{codex.Host(), "apply_patch", `{"command":"` + patch + `"}`, hook.Write, patched},
		{codex.Host(), "Bash", `{"command":"` + heredoc + `"}`, hook.Shell, []string{"x y/z/a b", "x y/z/c", "/d", "x y/z/../e"}},
		{opencode.Host(), "patch", `{"patchText":"` + patch + `"}`, hook.Write, patched},
		{opencode.Host(), "edit", `{"filePath":"one"}`, hook.Write, []string{"one"}},
		{opencode.Host(), "read", `{"path":"two"}`, hook.Read, []string{"two"}},
	} {
		// Each dialect ignores the other's fields.
		a := event(t, c.host, `{"hook_event_name":"PreToolUse","tool_name":"`+c.tool+`","tool_input":`+c.input+
			`,"event":"before-tool","tool":"`+c.tool+`","input":`+c.input+"}").Call.Action
		want(t, c.verb, a.Verb)
		want(t, c.paths, a.Paths)
	}
	for _, h := range []host.Host{claude.Host(), codex.Host(), opencode.Host()} {
		want(t, hook.Action{Verb: hook.Shell, Command: "ls"}, event(t, h, string(h.Hooks.Shell("ls"))).Call.Action)
	}
}

func TestASearchSaysWhatLinesItShows(t *testing.T) {
	for input, pattern := range map[string]string{`{"pattern":"key"}`: "", `{"pattern":"key","output_mode":"content"}`: "key"} {
		want(t, pattern, event(t, claude.Host(), `{"hook_event_name":"PreToolUse","tool_name":"Grep","tool_input":`+input+"}").Call.Pattern)
	}
	want(t, "key", event(t, opencode.Host(), `{"event":"before-tool","tool":"grep","input":{"pattern":"key"}}`).Call.Pattern)
}

func TestCommandHookAnswersNeverAllow(t *testing.T) {
	permission := func(verdict string) string {
		return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"` + verdict + `","permissionDecisionReason":"why"}}`
	}
	for _, c := range []struct {
		host     host.Host
		event    string
		decision hook.Decision
		want     string
	}{
		{claude.Host(), "PreToolUse", hook.Decision{}, ""},
		{claude.Host(), "PreToolUse", hook.Decision{Warning: "hm"}, `{"systemMessage":"hm"}`},
		{claude.Host(), "PreToolUse", hook.Decision{Verdict: hook.Ask, Reason: "why"}, permission("ask")},
		{codex.Host(), "PreToolUse", hook.Decision{Verdict: hook.Ask, Reason: "why"}, permission("deny")},
		{claude.Host(), "PreToolUse", hook.Decision{Verdict: hook.Deny, Reason: "why"}, permission("deny")},
		{codex.Host(), "SubagentStop", hook.Decision{Verdict: hook.Continue, Reason: "why"}, `{"decision":"block","reason":"why"}`},
		{codex.Host(), "Stop", hook.Decision{Verdict: hook.Deny, Context: "no place for it"}, ""},
		{codex.Host(), "SubagentStart", hook.Decision{Context: "c"}, `{"hookSpecificOutput":{"additionalContext":"c","hookEventName":"SubagentStart"}}`},
	} {
		input := `{"hook_event_name":"` + c.event + `","tool_name":"Other"}`
		output, err := c.host.Hooks.Encode([]byte(input), event(t, c.host, input), c.decision)
		want(t, nil, err)
		want(t, c.want, string(output))
	}
}

func TestWordsStayTextInAHookCommand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a/.-'\"\\ \n$`;&|*~#=(){}!é"))).Draw(t, "word")
		output, err := exec.Command("/bin/sh", "-c", cmdhook.Line("printf", "<%s>", word)).Output()
		want(t, nil, err)
		want(t, "<"+word+">", string(output))
	})
}

// Exit code 2 refuses a call, but also drops a prompt, or keeps an agent from stopping.
func TestABrokenProgramRefusesToolCallsAndNothingElse(t *testing.T) {
	r := request(nil)
	for _, script := range []string{"", "exit 1", "exit 2", "kill -KILL $$"} {
		if r.Self = filepath.Join(t.TempDir(), "it's gone"); script != "" {
			write(t, r.Self, "#!/bin/sh\n"+script)
		}
		for _, h := range (cmdhook.Style{Host: "codex"}).Hooks(r, cmdhook.Line) {
			_, err := exec.Command("/bin/sh", "-c", h.Command).Output()
			exit, _ := errors.AsType[*exec.ExitError](err)
			refuses := exit != nil && exit.ExitCode() == 2
			if refuses != (h.Event == "PreToolUse") || refuses && !strings.Contains(string(exit.Stderr), "outrigger doctor") {
				t.Errorf("after %q, %s ends with %v", script, h.Event, err)
			}
		}
	}
}

func FuzzCommandHookInput(f *testing.F) {
	f.Add([]byte(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"cd $(a) && apply_patch <<E\n*** Add File: b\nE"}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		dialect := codex.Host().Hooks
		if e, err := dialect.Decode(input); err == nil && e.Kind == hook.BeforeTool {
			output, err := dialect.Encode(input, e, hook.Decision{Verdict: hook.Deny})
			want(t, nil, err)
			want(t, "deny", decode(t, output), "hookSpecificOutput", "permissionDecision")
		}
	})
}
