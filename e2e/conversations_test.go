package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func TestAConversationInTheConsole(t *testing.T) {
	upstream, table := startProvider(t, "up", dialect.Chat)
	w := newWorld(t, table)
	must(t, os.WriteFile(filepath.Join(w.work, "greeting.txt"), []byte(greeting+"\n"), 0o600))
	upstream.Queue(
		scripted.Reply{Reasoning: "It is one line.", Text: "I will change it.", Calls: []scripted.Call{
			{Name: "read", Arguments: `{"path":"greeting.txt"}`}, {Name: "edit", Arguments: `{"path":"greeting.txt","old":"hello","new":"ahoy"}`},
		}},
		scripted.Reply{Text: "It now says ahoy."}, scripted.Reply{Fault: scripted.Stall})
	p, link := w.openBrowser(t.Context()), w.consoleLink()
	p.do("open", link)
	p.do("link", "Conversations")
	p.do("fill", "Task", "Change the greeting")
	p.do("choose", "Mode", "ask")
	p.do("button", "Start")
	p.do("see", "Waiting for you")
	p.do("fill", "Message", "And the farewell")
	p.screenshot("console-conversation-asking")
	p.do("audit")
	p.do("button", "Allow once")
	wantAll(t, "the page", p.do("see", "Resting"), "Change the greeting", "+ahoy from the hull", "It now says ahoy.")
	p.is("And the farewell", "value", "Message") // what was being typed has outlasted all that
	p.do("fill", "Message", "And the farewell")
	p.do("press", "Control+Enter")
	p.do("see", "Thinking")
	p.do("display", "360", "dark")
	p.screenshot("console-conversation-narrow")
	p.do("audit")
	p.do("button", "Stop")
	p.do("see", "Interrupted")
	p.do("button", "Delete this conversation")
	p.do("see", "No conversations yet")
	if o := w.outrigger("conversation", "list", "--json"); strings.TrimSpace(o.stdout) != "[]" {
		t.Error(o)
	}
}
