package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const (
	greeting = "hello from the hull"
	edited   = "héllo \"outrigger\" 你好"
	checked  = "checked: " + edited
	finished = "The greeting is changed and checked."
)

// chore puts a file and a script in the project, and returns the replies of a
// model that reads the file, edits it and runs the script.
func (w *world) chore(a agent) (read, edit, run scripted.Reply) {
	path := filepath.Join(w.work, "greeting.txt")
	must(w.t, os.WriteFile(path, []byte(greeting+"\n"), 0o600))
	must(w.t, os.WriteFile(filepath.Join(w.work, "check.sh"), []byte(`echo "checked: $(cat greeting.txt)" | tee ran.txt`), 0o600))
	step := func(thought string, c scripted.Call) scripted.Reply {
		return scripted.Reply{Reasoning: thought, Signature: "signed " + thought, Calls: []scripted.Call{c}}
	}
	return step("First look.", a.read(path)), step("Now change it.", a.edit(path, greeting, edited)), step("Then check.", a.shell("sh check.sh"))
}

// choreDone checks the project, and that the tools' results reached the model.
func (w *world) choreDone(p *scripted.Provider) {
	w.t.Helper()
	for name, want := range map[string]string{"greeting.txt": edited, "ran.txt": checked} {
		if got, err := os.ReadFile(filepath.Join(w.work, name)); string(got) != want+"\n" {
			w.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	history := encode(lastRequest(w.t, p).JSON)
	wantAll(w.t, "the last request", history, strings.Trim(encode(checked), `"`))
	if n := strings.Count(history, greeting); n < 2 {
		w.t.Errorf("the first greeting is in the history %d times, want it in the read's result and in the edit", n)
	}
}

func rateLimited(wait time.Duration) scripted.Reply {
	return scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {fmt.Sprint(wait.Seconds())}}}
}

func TestAgentFinishesWhileTheFirstRouteFails(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		for _, protocol := range dialect.Protocols() {
			t.Run(string(protocol), func(t *testing.T) {
				first, firstTable := startProvider(t, "first", protocol)
				backup, backupTable := startProvider(t, "backup", protocol)
				w := newWorld(t, firstTable, backupTable,
					"[timeouts]\nfirst_output = \"2s\"", "[groups.daily]\nroutes = [\"first/m\", \"backup/m\"]").install(a)

				faults := []scripted.Reply{rateLimited(time.Second), {Status: http.StatusInternalServerError}, {Fault: scripted.Stall}}
				first.Queue(faults...)
				first.Answer = func(scripted.Request) scripted.Reply { return faults[1] }

				// A conversation stays where it was last answered. So that it meets every
				// fault, the backup holds each step back until the first route has failed again.
				read, edit, run := w.chore(a)
				steps := []scripted.Reply{read, edit, run, {Text: finished}}
				var done atomic.Int32
				backup.Answer = func(scripted.Request) scripted.Reply {
					if step := int(done.Load()); step < len(faults) && len(first.Requests()) <= step {
						return rateLimited(time.Second)
					}
					return steps[min(int(done.Add(1)), len(steps))-1]
				}

				w.prompt(a, "daily", a.task, "Change the greeting, and check it.").succeeded(t, finished)
				w.choreDone(backup)
				if met, open := len(first.Requests()), first.Open(); met < len(faults) || open != 0 {
					t.Errorf("the first route was asked %d times and has %d requests open, want all %d faults met and ended", met, open, len(faults))
				}
			})
		}
	})
}

// E2E_WAIT, such as "11m", lengthens the wait past the agents' own timeouts.
func TestAgentWaitsWhileEveryRouteCools(t *testing.T) {
	wait, err := time.ParseDuration(cmp.Or(os.Getenv("E2E_WAIT"), "5s"))
	must(t, err)
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table).install(a)
		w.patience += wait
		read, edit, run := w.chore(a)
		replies := []scripted.Reply{read, rateLimited(wait), edit, run, {Text: finished}}
		var asked atomic.Int32
		arrivals := make(chan time.Time, 100)
		p.Answer = func(scripted.Request) scripted.Reply {
			arrivals <- time.Now()
			return replies[min(int(asked.Add(1)), len(replies))-1]
		}

		w.prompt(a, "auto", a.task, "Change the greeting, and check it.").succeeded(t, finished)
		w.choreDone(p)
		if _, refused, again := <-arrivals, <-arrivals, <-arrivals; again.Sub(refused) < wait {
			t.Errorf("the provider asked for %v, and was left alone for %v", wait, again.Sub(refused))
		}
	})
}

func TestAgentSwitchesModelAndProtocolMidConversation(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		one, oneTable := startProvider(t, "one", dialect.Messages)
		two, twoTable := startProvider(t, "two", dialect.Responses)
		three, threeTable := startProvider(t, "three", dialect.Chat)
		w := newWorld(t, oneTable, twoTable, threeTable).install(a)
		read, edit, run := w.chore(a)
		one.Queue(read, scripted.Reply{Text: "I have read it."})
		two.Queue(edit, scripted.Reply{Text: "I have changed it."})
		three.Queue(run, scripted.Reply{Text: finished})

		w.prompt(a, "one/m", a.task, "Read the greeting.").succeeded(t, "I have read it.")
		w.prompt(a, "two/m", a.resume, "Change it.").succeeded(t, "I have changed it.")
		w.prompt(a, "three/m", a.resume, "Check it.").succeeded(t, finished)
		w.choreDone(three)
		wantAll(t, "the last request", string(lastRequest(t, three).Body), "I have read it.", "I have changed it.")
		if strings.Contains(string(lastRequest(t, two).Body), read.Signature) {
			t.Error("the second provider was sent the first one's signature")
		}
	})
}

// story never repeats a sentence, since the gateway would stop a model that did.
func story(sentences int) string {
	var text strings.Builder
	for day := range sentences {
		fmt.Fprintf(&text, "The canoe crossed a lagoon, day %d. ", day)
	}
	return text.String()
}

func TestAgentCompactsOnOverflow(t *testing.T) {
	const (
		summary  = "A story about a canoe was told."
		overflow = `{"error":{"type":"invalid_request_error","code":"context_length_exceeded",` +
			`"message":"This model's maximum context length is 150000 tokens. However, your messages resulted in 150900 tokens."}}`
	)
	eachAgent(t, func(t *testing.T, a agent) {
		p, table := startProvider(t, "only", dialect.Chat)
		w := newWorld(t, table, "[features]\nsubagent_models = false").install(a)
		history := story(3000) // agents keep a short one whole
		p.Queue(scripted.Reply{Text: history}, scripted.Reply{Text: "Noted."}, scripted.Reply{Status: http.StatusBadRequest, Body: overflow})
		p.Answer = func(r scripted.Request) scripted.Reply {
			if strings.Contains(string(r.Body), summary) {
				return scripted.Reply{Text: finished}
			}
			// Only the hook after compaction is left to say so.
			w.outrigger("config", "set", "features.subagent_models", "true")
			return scripted.Reply{Text: "## Objective\n" + summary}
		}
		w.prompt(a, "only/m", a.task, "Tell a long story.").succeeded(t, history)
		w.prompt(a, "only/m", a.resume, "Remember it.").succeeded(t, "Noted.")

		result := w.prompt(a, "only/m", a.resume, "Now finish.")
		if a.name == "opencode1" && len(result.trouble) == 1 && strings.Contains(result.trouble[0], "ContextOverflowError") {
			result.trouble, result.err = nil, nil // it compacts and carries on, yet reports the overflow and exits 1
		}
		result.succeeded(t, finished)
		wantAll(t, "the request after compaction", string(lastRequest(t, p).Body), standingContext)
		if last := lastRequest(t, p).Body; strings.Contains(string(last), history) {
			t.Errorf("the request after compaction still holds the history, in %d bytes", len(last))
		}
	})
}

func TestSubagentsTakeTheirOwnRoute(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		lead, leadTable := startProvider(t, "lead", dialect.Chat)
		helper, helperTable := startProvider(t, "helper", dialect.Chat)
		w := newWorld(t, leadTable, helperTable).install(a)
		lead.Queue(scripted.Reply{Calls: []scripted.Call{a.delegate("Count the paddles.")}})
		lead.Answer = func(scripted.Request) scripted.Reply {
			// Some agents run a subagent in the background, and would exit before it began.
			for deadline := time.Now().Add(30 * time.Second); len(helper.Requests()) == 0 && time.Now().Before(deadline); {
				time.Sleep(50 * time.Millisecond)
			}
			return scripted.Reply{Text: finished}
		}
		w.prompt(a, "lead/m", a.task, "Delegate.", "--subagent-model", "helper/m").succeeded(t, finished)
		wantAll(t, "the subagent's request", string(lastRequest(t, helper).Body), "Count the paddles.")
	})
}

func TestClaudeCodeNeverStartsInAutoMode(t *testing.T) {
	t.Parallel()
	_, table := startProvider(t, "only", dialect.Chat)
	a := claudeCode()
	w := newWorld(t, table).install(a)
	w.write(".claude/settings.json", `{"permissions":{"defaultMode":"auto"}}`)
	result := w.prompt(a, "only/m", []string{"--output-format", "stream-json", "--verbose", "-p"}, "Say ok.")
	result.succeeded(t, "ok")
	wantAll(t, "its first line", result.stdout, `"permissionMode":"default"`)
}

func TestAgentListsOurModels(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		_, one := startProvider(t, "one", dialect.Chat)
		_, two := startProvider(t, "two", dialect.Messages)
		w := newWorld(t, one, two, "[groups.daily]\nroutes = [\"one/m\"]").install(a)
		wantAll(t, "the menu", a.menu(w), "auto-fast", "daily", "one/m", "two/m")
	})
}

func TestLaunchBeatsTheUsersOwnProviderAndEditsNothing(t *testing.T) {
	eachAgent(t, func(t *testing.T, a agent) {
		ours, table := startProvider(t, "ours", dialect.Chat)
		theirs := scripted.Start(t, "m")
		w := newWorld(t, table).install(a)
		files := map[string]string{
			".claude/settings.json": encode(object{"model": "m", "env": object{
				"ANTHROPIC_BASE_URL": theirs.URL, "ANTHROPIC_AUTH_TOKEN": "dummy", "ANTHROPIC_MODEL": "m", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "99",
			}}),
			".codex/config.toml": codexSettings + fmt.Sprintf(
				"model = 'm'\nmodel_provider = 'theirs'\nmodel_providers.theirs = {name = 'Theirs', base_url = %q}\n"+
					"projects.%q.trust_level = 'trusted'\n", theirs.URL, w.work),
			".config/opencode/opencode.json": encode(object{
				"$schema": "https://opencode.ai/config.json", "model": "theirs/m",
				"provider": object{"theirs": object{
					"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": theirs.URL, "apiKey": "dummy"}, "models": object{"m": object{}},
				}},
			}),
		}
		for name, content := range files {
			w.write(name, content)
		}

		w.prompt(a, "ours/m", a.task, "Say ok.").succeeded(t, "ok")
		if n := len(theirs.Requests()); n != 0 {
			t.Errorf("the user's own provider got %d requests", n)
		}
		if limit := lastRequest(t, ours).JSON["max_tokens"]; a.command != "codex" && limit != 12000.0 { // Codex sends none
			t.Errorf("the output limit is %v, want the model's 12000", limit)
		}
		for name, want := range files {
			if got, err := os.ReadFile(filepath.Join(w.home, name)); string(got) != want {
				t.Errorf("%s is now %q (%v)", name, got, err)
			}
		}
	})
}
