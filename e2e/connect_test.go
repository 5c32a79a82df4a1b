package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func unusedPort(t *testing.T) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	return fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
}

// plain runs the agent itself, with no launcher.
func (w *world) plain(a agent, prompt string) turn {
	program := filepath.Join(w.home, "bin", a.command)
	if a.name == "opencode2" { // it starts a background service, which must be this world's own
		must(w.t, w.run(program, "service", "set", "port", unusedPort(w.t)).err)
		defer func() { must(w.t, w.run(program, "service", "stop").err) }()
	}
	return a.report(w.run(program, append(slices.Clone(a.task), prompt)...))
}

func (w *world) mustRun(args ...string) outcome {
	w.t.Helper()
	o := w.outrigger(args...)
	if o.err != nil {
		w.t.Fatalf("outrigger %s: %v", args, o)
	}
	return o
}

func TestConnectedAgentStartsTheServerAndSurvivesANewToken(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		theirs := scripted.Start(t, "m")
		w := newWorld(t, table).install(a)
		files := w.ownProvider(theirs)
		seen := 3 // calls that the user's own hook sees
		if a.name == "opencode2" {
			// Its own name for the list. That loads after ours, and so sees no call that we refuse.
			seen = 1
			const name = ".config/opencode/opencode.json"
			files[name] = strings.Replace(files[name], `"plugin":`, `"plugins":`, 1)
			w.write(name, files[name])
		}
		w.moveProgram()
		w.mustRun("config", "set", "listen", "127.0.0.1:"+unusedPort(t)) // one for all its starts
		w.mustRun("connect", a.command, "-m", "only/m", "--yes")
		token := strings.TrimSpace(w.mustRun("token").stdout)
		for name := range files {
			if text, _ := os.ReadFile(filepath.Join(w.home, name)); strings.Contains(string(text), token) {
				t.Errorf("%s holds the token", name)
			}
		}
		w.mustRun("token", "rotate")
		w.mustRun("stop")

		p.Queue(inTurn(a.statusCall())...)
		p.Answer = func(scripted.Request) scripted.Reply {
			if len(p.Requests()) > 2 || w.outrigger("token", "rotate").err != nil {
				return scripted.Reply{Text: "ok"}
			}
			p.Queue(inTurn(a.shell(askingCommand))...) // for a request that needs a second new token
			return inTurn(a.shell(deniedCommand))[0]
		}
		w.plain(a, "Try things.").answered(t, "ok")
		wantAll(t, "the last request", string(lastRequest(t, p).Body), standingContext, deniedReason)
		w.statusConversation(p, "only/m")
		w.wantRuns("denied.txt", 0)
		w.wantRuns("theirs.txt", seen)

		// A launch on top of the connection runs each hook once, or the approval would be spent twice.
		w.approveOnce(a, p)
		w.wantRuns("theirs.txt", seen+2)

		w.mustRun("disconnect", a.command)
		w.wantFiles(files)
		if n := len(theirs.Requests()); n != 0 {
			t.Errorf("the user's own provider got %d requests", n)
		}
	})
}

// No step of ours yet continues a turn or speaks after a tool, so a script stands in for the program.
func TestOpenCodePluginRelaysEveryEvent(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		if a.command != "opencode" {
			t.Skip("its hooks run the program itself")
		}
		theirs := scripted.Start(t, "m")
		w := newWorld(t).install(a)
		w.ownProvider(theirs)
		w.moveProgram()
		w.mustRun("connect", "opencode", "--own-login", "--yes")
		must(t, os.WriteFile(w.program, fmt.Appendf(nil, `#!/bin/sh
cd %q
[ "$1" = hook ] || { echo '[]'; exit; }
input=$(cat); printf '%%s\n' "$input" >> events.txt
case $input in
*'"event":"stop"'*) if mkdir stopped; then echo '{"decision":"continue","reason":"Go on rowing."}'; else echo '{"decision":"none"}'; fi ;;
*'"event":"prompt"'*) echo '{"decision":"none","context":"Said with the prompt."}' ;;
*'"event":"after-tool"'*) echo '{"decision":"none","context":"Said after the tool."}' ;;
*) echo '{"decision":"none"}' ;;
esac
`, w.work), 0o700))

		theirs.Queue(append(inTurn(a.shell("echo pad''dle; exit 3")), scripted.Reply{Text: "Halfway."})...)
		w.plain(a, "Row.")
		wantAll(t, "the first request", string(theirs.Requests()[0].Body), "Said with the prompt.")
		wantAll(t, "the last request", string(lastRequest(t, theirs).Body), "Said after the tool.")
		events, err := os.ReadFile(filepath.Join(w.work, "events.txt"))
		must(t, err)
		wantAll(t, "the events", string(events), `"event":"start"`, `"text":"Row."`, `"event":"before-tool"`, "paddle", `"failed":true`)
		if a.name == "opencode2" { // version 1's run exits without waiting for plugins
			wantAll(t, "the events", string(events), `"text":"Halfway."`)
			wantAll(t, "the last request", string(lastRequest(t, theirs).Body), "Go on rowing.")
		}
	})
}
