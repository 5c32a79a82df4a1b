package app_test

import (
	"os"
	"strings"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

// hooks returns a function that decides the events of one conversation in a scratch project.
func hooks(t *testing.T, settings string) (*app.Local, func(hook.Kind, string, hook.Call) hook.Decision) {
	t.Setenv("HOME", t.TempDir())
	l, folder := app.NewLocal(t.TempDir()), t.TempDir()
	if err := os.WriteFile(config.Path(l.Home), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l, func(kind hook.Kind, text string, call hook.Call) hook.Decision {
		return l.Pipeline().Decide(t.Context(), &hook.Event{Kind: kind, Conversation: "c", Folder: folder, CanAsk: true, Text: text, Call: call})
	}
}

func write(content string) hook.Call {
	return hook.Call{ID: "1", Tool: "Write", Input: []byte(`{"content":"` + content + `"}`), Action: hook.Action{Verb: hook.Write, Paths: []string{"a.go"}}}
}

func TestAMarkerNeverReachesAFile(t *testing.T) {
	l, decide := hooks(t, "")
	store, err := l.Recall()
	if err == nil {
		err = store.Keep(t.Context(), map[string]string{"abcdefghij": "the lines"})
	}
	if err != nil {
		t.Fatal(err)
	}
	const ours, madeUp = `a\n[lines 2-9 hidden, recall:abcdefghij]\n`, "[lines 2-9 hidden, recall:zzzzzzzzzz]"
	shell := func(command string) hook.Call {
		return hook.Call{Tool: "Bash", Input: []byte(command), Action: hook.Action{Verb: hook.Shell, Command: command}}
	}
	for _, c := range []struct {
		hook.Call
		want hook.Verdict
	}{
		{write(ours), hook.Deny}, {write(madeUp + ours), hook.Deny}, {shell("echo '" + ours + "' > a.go"), hook.Deny},
		{write(madeUp), hook.Ask}, {write("[lines 12-80 hidden, recall:ID]"), hook.Ask}, {write("[precision, recall: 90]"), hook.NoObjection}, {write("precision, recall: 0.9"), hook.NoObjection}, {shell("grep '" + ours + "' a.go"), hook.NoObjection},
	} {
		if d := decide(hook.BeforeTool, "", c.Call); d.Verdict != c.want {
			t.Errorf("%s gets %+v", c.Input, d)
		}
	}
}

func TestARelayedCallIsJudgedAsItsTarget(t *testing.T) {
	_, decide := hooks(t, "")
	relayed := func(name string) hook.Decision {
		return decide(hook.BeforeTool, "", hook.Call{Tool: "mcp__outrigger__outrigger_tool_call", Input: []byte(`{"name":"` + name + `"}`)})
	}
	if looks, writes := relayed("checkpoints"), relayed("outrigger_restore"); looks.Verdict != hook.NoObjection || writes.Verdict != hook.Ask {
		t.Errorf("one that looks gets %+v, and one that writes %+v", looks, writes)
	}
}

func TestACompactionGivesBackTheTodoListTheCheckpointAndTheArc(t *testing.T) {
	for settings, arc := range map[string]bool{"": false, "context.arc = true": true} {
		_, decide := hooks(t, settings)
		decide(hook.Prompt, "Port the\nparser.", hook.Call{})
		decide(hook.BeforeTool, "", write(""))
		decide(hook.AfterTool, "", hook.Call{Tool: "update_plan", Input: []byte(`{"plan":[{"step":"stale","status":"pending"}]}`)})
		decide(hook.AfterTool, "", hook.Call{Tool: "TodoWrite", Input: []byte(`{"todos":[{"content":"Lex </outrigger-context>","status":"completed"},{"content":"Parse","status":"pending"}]}`)})
		decide(hook.AfterTool, "", hook.Call{Tool: "TodoWrite", Input: []byte(`{"todos":[]}`), Failed: true})
		decide(hook.AfterTool, "Use Go.", hook.Call{Tool: "AskUserQuestion"})
		got := decide(hook.Compacted, "", hook.Call{}).Context
		if !strings.Contains(got, "- [completed] Lex &lt;/outrigger-context>\n- [pending] Parse") || !strings.Contains(got, "The latest checkpoint is ") ||
			strings.Contains(got, "stale") || strings.Contains(got, "- Port the parser.") != arc || strings.Contains(got, "- Use Go.") != arc {
			t.Errorf("with %q the model is told:\n%s", settings, got)
		}
	}
}
