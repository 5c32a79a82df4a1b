package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// spawn starts a program that the test may signal, and ends it with the test.
func (w *world) spawn(program string, args ...string) *exec.Cmd {
	cmd := w.command(w.t.Context(), program, args...)
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never: ", what)
		}
	}
}

// fetch returns the status and as much of the body as came, or the error.
func fetch(url, token, body string, headers ...string) string {
	req, _ := http.NewRequest(map[bool]string{true: "GET", false: "POST"}[body == ""], url, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(data))
}

type replica struct {
	*world
	url    string
	server *exec.Cmd
}

func (r *replica) start() {
	r.server = r.spawn(binary, "serve")
	r.await("200")
}

func (r *replica) await(status string) {
	r.t.Helper()
	eventually(r.t, "/readyz gave "+status, func() bool { return strings.HasPrefix(fetch(r.url+"/readyz", "", ""), status) })
}

func (r *replica) ask(token, model, prompt string, headers ...string) string {
	return fetch(r.url+"/v1/chat/completions", token, fmt.Sprintf(`{"model":%q,"stream":true,"max_tokens":100,"messages":[{"role":"user","content":%q}]}`, model, prompt), headers...)
}

func TestTwoReplicasShareOneValkey(t *testing.T) {
	t.Parallel()
	providers, tables := map[string]*scripted.Provider{}, ""
	for name, terms := range map[string]string{
		"rationed": `price = "free"` + "\nlimits = [{ requests = 25, per = \"day\" }]", "first": `price = "free"`, "second": `price = "free"`,
		"nosy": "price = \"free\"\ntrains = true\nallowed = true", "dear": "price = \"paid\"\nmodels.m = { input_price = 0, output_price = 1000 }",
	} {
		providers[name] = scripted.Start(t, "m")
		providers[name].Answer = func(r scripted.Request) scripted.Reply {
			reply := scripted.Reply{Text: "One, two, three.", Usage: &scripted.Usage{Input: 10, Output: 100}}
			if strings.Contains(string(r.Body), "slowly") {
				reply.Gap = 400 * time.Millisecond
			}
			return reply
		}
		tables += fmt.Sprintf("[providers.%s]\nbase_url = %q\n%s\n", name, providers[name].URL, terms)
	}
	admin := newWorld(t)
	token := func(args ...string) string {
		return strings.TrimSpace(admin.outrigger(append([]string{"people", "add"}, args...)...).stdout)
	}
	ada, bob, scraper := token("ada"), token("bob", "--daily", "0.55"), token("scraper", "--metrics")
	settings, err := os.ReadFile(filepath.Join(admin.home, ".outrigger", "config.toml"))
	must(t, err)
	_, people, _ := strings.Cut(string(settings), "\n")

	store := freeAddress(t)
	startStore := func() *exec.Cmd {
		return admin.spawn(installed(t, "valkey/bin/valkey-server"), "--bind", "127.0.0.1", "--port", strings.Split(store, ":")[1], "--save", "")
	}
	valkey := startStore()
	var replicas [2]*replica
	for i := range replicas {
		address := freeAddress(t)
		w := newWorld(t, people, tables, "[groups.pair]\nroutes = [\"first/m\", \"second/m\"]", fmt.Sprintf("[shared]\nlisten = %q\nstore_env = \"STORE\"", address))
		w.env = append(w.env, "STORE=redis://"+store)
		replicas[i] = &replica{world: w, url: "http://" + address}
		replicas[i].start()
	}
	a, b := replicas[0], replicas[1]
	crowd := func(token, model string, n int) (answered int) {
		answers := make([]string, n)
		var asking sync.WaitGroup
		for i := range answers {
			asking.Go(func() { answers[i] = replicas[i%2].ask(token, model, fmt.Sprint("Question ", i)) })
		}
		asking.Wait()
		return strings.Count(strings.Join(answers, ""), "[DONE]")
	}
	wantSent := func(name string, want int) {
		t.Helper()
		if sent := len(providers[name].Requests()); sent != want {
			t.Errorf("%s got %d requests, want %d", name, sent, want)
		}
	}

	// An allowance and a budget are shared, and never overspent.
	if answered := crowd(ada, "rationed/m", 80); answered != 25 {
		t.Errorf("%d were answered", answered)
	}
	wantSent("rationed", 25)
	crowd(bob, "dear/m", 20)
	wantSent("dear", 5)
	wantAll(t, "past the budget", b.ask(bob, "dear/m", "More"), "person's daily budget")
	wantAll(t, "another person", b.ask(ada, "dear/m", "More"), "[DONE]")
	wantAll(t, "the people", b.outrigger("people").stdout, "$0.50 of $0.55")

	// So are a cooldown and a conversation's place, which outlasts it.
	providers["first"].Queue(rateLimited(time.Second))
	a.ask(ada, "pair", "Hello", "X-Session-Id", "s")
	b.ask(ada, "pair", "Another")
	wantSent("first", 1)
	time.Sleep(1200 * time.Millisecond)
	b.ask(ada, "pair", "Hello again", "X-Session-Id", "s")
	wantSent("second", 3)

	// A person reaches the models and nothing else, until revoked.
	for _, path := range []string{"/mcp", "/admin/status", "/console/", "/v1/dsh/picker", "/metrics", "/v1/models/../dsh/picker"} {
		if got := fetch(a.url+path, ada, ""); !strings.HasPrefix(got, "404") {
			t.Errorf("%s: %.200s", path, got)
		}
	}
	wantAll(t, "the agents' token", a.ask(strings.TrimSpace(a.outrigger("token").stdout), "pair", "Hello"), "401")
	wantAll(t, "the scraper's token", a.ask(scraper, "pair", "Hello"), "404")
	wantAll(t, "the metrics", fetch(b.url+"/metrics", scraper, ""), `outrigger_person_month_dollars{person="bob"} 0.5`, "outrigger_store_up{} 1")
	must(t, a.outrigger("people", "revoke", "bob").err)
	wantAll(t, "a revoked token", a.ask(bob, "pair", "Hello"), "401")

	// A laptop sees each route's terms.
	laptop := newWorld(t, fmt.Sprintf("[providers.team]\nbase_url = %q\nprice = \"free\"\nkey_env = \"TEAM\"", a.url+"/v1"))
	laptop.env = append(laptop.env, "TEAM="+ada)
	listed := laptop.outrigger("models", "--json").stdout
	wantAll(t, "the laptop's models", strings.Join(strings.Fields(listed), ""), `"model":"dear/m"`, `"output":1000`, `"model":"first/m"`)
	if strings.Contains(listed, "nosy") {
		t.Error("a route that trains is offered without a yes")
	}
	wantAll(t, "a task", laptop.outrigger("run", "-m", "team/pair", "Count").stdout, "One, two, three.")

	// Killing a replica loses its open streams and no other. Stopping one loses none.
	streams := make(chan string, 2)
	slowly := func(r *replica, open int) {
		go func() { streams <- r.ask(ada, "second/m", "Count slowly") }()
		eventually(t, "a stream opened", func() bool { return providers["second"].Open() == open })
	}
	slowly(a, 1)
	slowly(b, 2)
	must(t, a.server.Process.Kill())
	if lost, kept := <-streams, <-streams; strings.Contains(lost, "[DONE]") || !strings.Contains(kept, "[DONE]") {
		t.Errorf("the streams ended as %q and %q", lost, kept)
	}
	a.start()
	slowly(a, 1)
	must(t, a.server.Process.Signal(syscall.SIGTERM))
	a.await("503")
	wantAll(t, "a draining stream", <-streams, "[DONE]")
	_ = a.server.Wait()
	a.start()

	// Without the store, open streams finish and new requests are refused. It comes back empty, and is refilled.
	slowly(b, 1)
	must(t, valkey.Process.Kill())
	b.await("503")
	wantAll(t, "without the store", b.ask(ada, "pair", "Hello"), "503", "shared store")
	wantAll(t, "a stream without the store", <-streams, "[DONE]")
	startStore()
	a.await("200")
	b.await("200")
	eventually(t, "both answered", func() bool { return crowd(ada, "pair", 2) == 2 })
	crowd(ada, "rationed/m", 4)
	wantSent("rationed", 25)
}

func TestAReplicaWithoutItsStoreDoesNotStart(t *testing.T) {
	_, table := startProvider(t, "up", dialect.Chat)
	wantAll(t, "the refusal", newWorld(t, table, "[shared]\nstore_env = \"STORE\"").outrigger("serve").stderr, "STORE, which is not set")
}
