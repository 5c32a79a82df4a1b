package e2e

import (
	"context"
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

// openDshWeb runs a command that serves dsh's interface, and opens the project in it.
func (w *world) openDshWeb(program string, args ...string) *page {
	t := w.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), w.patience)
	t.Cleanup(cancel)
	output, url := w.background(w.command(ctx, program, append(args, "--no-open", "--port", "0")...)), ""
	for url == "" {
		line, err := output.ReadString('\n')
		must(t, err)
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	}
	// Choosing a folder in the page would open the system's own dialog.
	response, err := http.Post(url+"/api/workspace.create", "application/json", strings.NewReader(encode(
		object{"type": "client-request", "rpcId": "1", "method": "workspace.create", "payload": object{"path": w.work}})))
	must(t, err)
	must(t, response.Body.Close())

	p := w.openBrowser(ctx)
	p.do("open", url)
	p.do("button", "Continue") // past the welcome notice
	return p
}

func (p *page) openPicker() {
	p.t.Helper()
	p.do("button", "Select model")
	p.do("click", "Model")
}

func TestDshWebPickerCountdownAndApproval(t *testing.T) {
	a, forA := startProvider(t, "a", dialect.Chat)
	_, forPaid := startProvider(t, "dear", dialect.Chat)
	_, forOpen := startProvider(t, "open", dialect.Chat)
	w := newWorld(t, forA, strings.Replace(forPaid, `"free"`, `"paid"`, 1), strings.Replace(forOpen, "trains = false", "trains = true", 1)).installDsh()
	configure := func(args ...string) {
		t.Helper()
		if o := w.outrigger(args...); o.err != nil {
			t.Fatal(o)
		}
	}
	configure("provider", "allow", "open")
	configure("config", "set", "models.show", `["dear/m"]`)
	p := w.openDshWeb(binary, "dsh", "--")

	p.openPicker()
	wantAll(t, "the picker", p.do("see", "[metered] m"), "[free] auto", "Outrigger: a", "[free] m", "[free, trains or logs] m")
	configure("config", "set", "providers.a.models.fresh.window", "64000")
	p.do("see", "[free] fresh")
	configure("config", "set", "providers.open.models.nemotron-3-super-120b-a12b-instruct-preview.window", "64000")
	p.do("hover", "[free, trains or logs] nemotron")
	p.screenshot("dsh-picker")

	configure("stop")
	wantAll(t, "the picker with no server", p.do("see", "Outrigger: a (reconnecting)"), "[free] fresh")

	p.do("stale", "gone/m")
	p.do("click", "[free] fresh")
	wantAll(t, "the refusal", p.do("see", "model-unavailable"), "gone", "[free] auto")
	p.screenshot("dsh-refused")
	p.openPicker()
	p.do("click", "[free] fresh")

	configure("config", "set", "features.subagent_models", "false")
	configure("config", "set", "providers.a.models.last.window", "64000")
	p.openPicker()
	p.do("see", "[free] last") // so the change of features has been seen too
	p.do("button", "Select model")

	scriptSteps(a,
		toolStep(dshShell("mkdir -p .outrigger && touch .outrigger/x")),
		scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"90"}}})
	p.do("send", "Touch it.")
	p.do("see", "may change .outrigger")
	p.screenshot("dsh-approval")
	p.do("button", "Reject")
	p.do("see", "(1/10)")
	p.screenshot("dsh-countdown")
	p.do("button", "Stop")
	p.do("see", "cancelled")
	first := stepsOf(t, a, 2)[0]
	if wantAll(t, "the first step", first, `"model":"fresh"`, "outrigger_status"); strings.Contains(first, "outrigger_model") {
		t.Error("a feature that was switched off is still offered")
	}

	p.do("send", "/outrigger ")
	p.do("see", "Features on")
	p.screenshot("dsh-command")
	w.seeConsoleInDsh(p)
	if saved, _ := os.ReadFile(filepath.Join(w.home, ".dsh", "settings.yaml")); strings.Contains(string(saved), "outrigger") {
		t.Errorf("a launch saved its model, which dsh cannot use without us:\n%s", saved)
	}
}

func TestDshWebBootsWithoutTheProgram(t *testing.T) {
	_, table := startProvider(t, "a", dialect.Chat)
	w := newWorld(t, table).installDsh()
	program := filepath.Join(w.home, "bin", "outrigger")
	must(t, os.Link(binary, program))
	if output, err := w.command(t.Context(), program, "connect", "dsh", "--yes").CombinedOutput(); err != nil {
		t.Fatalf("connecting: %v\n%s", err, output)
	}
	must(t, w.outrigger("stop").err)
	must(t, os.Remove(program))

	p := w.openDshWeb(filepath.Join(w.home, "bin", "dsh"), "web")
	p.openPicker()
	p.do("see", fmt.Sprintf("(%s) could not be run", program))
	p.screenshot("dsh-missing")

	must(t, os.Link(binary, program))
	p.do("button", "Retry")
	p.do("see", "Outrigger: a")

	p.do("press", "Escape")
	p.do("button", "Settings") // an installed bundle finds its way into the page by itself
	p.do("role", "button", "Outrigger")
	p.do("frame")
	p.do("see", "Sign in from a terminal")
}
