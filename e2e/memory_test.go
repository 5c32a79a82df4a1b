package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// stepsSince returns the bodies of the agents' steps after so many requests.
func stepsSince(t *testing.T, p *scripted.Provider, seen int) (bodies string) {
	t.Helper()
	for _, r := range p.Requests()[seen:] {
		if isStep(r) {
			bodies += string(r.Body)
		}
	}
	if bodies == "" {
		t.Fatal("the agent took no step")
	}
	return bodies
}

func TestMemoryPassesBetweenHosts(t *testing.T) {
	t.Parallel()
	p, settings := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, settings).install(claudeCode()).installDsh()
	must(t, os.Symlink(installed(t, "clients/node_modules/"+codex().program), filepath.Join(w.home, "bin", "codex")))
	const fact, draft = "Webhooks from the bank arrive twice", "Webhooks need no signature check"
	save := func(text string) scripted.Call {
		return call("mcp__outrigger__outrigger_memory", object{"action": "save", "text": text})
	}
	done := scripted.Reply{Text: "Done."}
	scriptSteps(p, toolStep(save(fact), save(draft), claudeCode().shell(binary+" memory approve --all --yes")), done, done, done, done)

	w.prompt(claudeCode(), "a/m", claudeCode().task, "Rename the ledger.")
	wantAll(t, "Claude Code's steps", stepsSince(t, p, 0), "Saved as the draft", "Only the user may run")
	waiting := w.outrigger("memory", "list", "--drafts")
	id := regexp.MustCompile(`(\w{10})  draft .* claude\n  ` + fact).FindStringSubmatch(waiting.stdout)
	if id == nil {
		t.Fatalf("no such draft waits: %v", waiting)
	}
	must(t, w.outrigger("memory", "approve", id[1]).err)

	for _, host := range []struct {
		name  string
		run   func() outcome
		wants []string
	}{
		{"Codex, taking over", func() outcome {
			return w.outrigger("handoff", "--host", "codex", "-m", "a/m", "--", "exec", "--json", "Continue.")
		}, []string{"You are taking over", "Rename the ledger."}},
		{"dsh", func() outcome { return w.dshTask("Fix the webhook.", "-m", "a/m") }, nil},
		{"the built-in engine, taking over", func() outcome { return w.outrigger("handoff", "--engine", "builtin", "-m", "a/m") }, []string{"You are taking over", "Fix the webhook."}},
	} {
		seen := len(p.Requests())
		wantAnswer(t, host.run(), "Done.")
		steps := stepsSince(t, p, seen)
		if wantAll(t, host.name, steps, append(host.wants, "project-memory", fact)...); strings.Contains(steps, draft) {
			t.Errorf("%s recalled a draft", host.name)
		}
	}
}

func TestMemoryIsConsolidatedAndSpentRoutesOfferAHandoff(t *testing.T) {
	t.Parallel()
	p, settings := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, "default_model = 'a/m'\n[memory]\nconsolidation = 'shadow'\n[timeouts]\nwait = '5s'", settings).install(codex())
	own := scripted.Start(t, "m")
	own.Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "Taken over."} }
	w.write(".codex/auth.json", `{"OPENAI_API_KEY": "dummy"}`)
	w.write(".codex/config.toml", codexSettings+fmt.Sprintf(
		"model_provider = 'own'\n[model_providers.own]\nname = 'own'\nbase_url = %q\nrequires_openai_auth = true\n", own.URL))
	p.Answer = func(r scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(string(r.Body), "One more thing"):
			return scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"36000"}}}
		case isStep(r):
			return scripted.Reply{Text: "Noted."}
		}
		return scripted.Reply{Text: `{"notes": [{"topic": "build", "text": "The project uses pnpm."}]}`}
	}
	wantAnswer(t, w.outrigger("run", "We always use pnpm here."), "Noted.")
	wantAnswer(t, w.outrigger("memory", "consolidate"), "would have saved 1:\n  build: The project uses pnpm.")
	wantAll(t, "the model's material", string(lastRequest(t, p).Body), "We always use pnpm here.", "Noted.")
	must(t, w.outrigger("config", "set", "memory.consolidation", "active").err)
	wantAnswer(t, w.outrigger("memory", "consolidate"), "Drafts saved: 1")
	wantAnswer(t, w.outrigger("memory"), "Approved: 0, drafts: 1, rejected: 0; observations to consolidate: 0")

	spent := w.outrigger("run", "-c", "One more thing.")
	step := regexp.MustCompile("`outrigger (handoff \\S+ --engine codex --own-login)`").FindStringSubmatch(spent.stderr)
	if step == nil {
		t.Fatalf("no hand-off was offered: %v", spent)
	}
	wantAnswer(t, w.outrigger(strings.Fields(step[1])...), "Taken over.")
	wantAll(t, "Codex's own provider", string(lastRequest(t, own).Body), "We always use pnpm here.", "One more thing.")
}
