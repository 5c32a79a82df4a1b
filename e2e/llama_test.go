package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
)

const llamaWindow = 4096

// startLlama serves SmolLM2 as the model "m", and returns the server's root.
func startLlama(t *testing.T) *url.URL {
	t.Helper()
	if os.Getenv("E2E_LLAMA") == "" {
		t.Skip("run e2e/run --llama to include llama.cpp")
	}
	cmd := exec.CommandContext(t.Context(), installed(t, "llama/bin/llama-server"),
		"--model", installed(t, "smollm2.gguf"), "--alias", "m", "--offline", "--host", "127.0.0.1", "--port", "0",
		"--ctx-size", fmt.Sprint(llamaWindow), "--parallel", "1", "--threads", "1", "--temp", "0",
		"--grammar", `root ::= [A-Za-z ]{5,80} "."`) // so small a model would otherwise repeat a long prompt without end
	cmd.Env = []string{"HOME=" + t.TempDir()}
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it

	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "server is listening on "); found {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			root, err := url.Parse(address)
			must(t, err)
			return root
		}
	}
	t.Fatal("llama-server ended before it listened")
	return nil
}

func TestLlamaAnswersAllNinePairs(t *testing.T) {
	root := startLlama(t)
	for _, upstream := range dialect.Protocols() {
		t.Run("to-"+string(upstream), func(t *testing.T) {
			s := newWorld(t, providerTable("llama", root.String()+"/v1", upstream)).sdk()
			eachMethod(t, func(t *testing.T, method string, m manner) {
				got := m.read(s.call(t, method, m.request("llama/m", user("What is the capital of France?"))))
				if !strings.Contains(got.Text, "Paris") || got.Stop != "end" || got.Usage.Input == 0 || got.Usage.Output == 0 {
					t.Errorf("got %+v", got)
				}
			})
		})
	}
}

// The settings claim a far larger window than the server has, so only the server's
// own error can tell anyone that the conversation is too long.
func TestLlamasOverflowMakesClaudeCodeCompact(t *testing.T) {
	var refusals atomic.Int32
	relay := httputil.NewSingleHostReverseProxy(startLlama(t))
	relay.ModifyResponse = func(r *http.Response) error {
		if r.StatusCode == http.StatusBadRequest {
			refusals.Add(1)
		}
		return nil
	}
	counter := httptest.NewServer(relay)
	t.Cleanup(counter.Close)

	a := claudeCode()
	table := strings.Replace(providerTable("llama", counter.URL+"/v1", dialect.Chat), "max_output = 12000", "max_output = 200", 1)
	w := newWorld(t, table, "[timeouts]\nfirst_output = \"5m\"").install(a)
	w.patience = 10 * time.Minute
	lean := []string{"--bare", "--tools", "", "--system-prompt", "Answer in one sentence."}
	question := func(sentences int) string {
		return strings.Repeat("The canoe crossed the lagoon at dawn. ", sentences) + "What crossed the lagoon?"
	}

	if first := w.prompt(a, "llama/m", slices.Concat(lean, a.task), question(200)); first.err != nil || refusals.Load() != 0 {
		t.Fatalf("the first question should fit: %v", first.outcome)
	}
	second := w.prompt(a, "llama/m", slices.Concat(lean, a.resume), question(340))
	if refusals.Load() == 0 {
		t.Errorf("llama.cpp never refused the conversation")
	}
	wantAll(t, "Claude Code's output", second.stdout, `"compact_boundary"`)
	if second.err != nil || second.answer == "" || second.trouble != nil {
		t.Errorf("the turn did not carry on: %v", second.outcome)
	}
}
