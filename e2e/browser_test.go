package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A page is a tab of Chromium.
type page struct {
	t       *testing.T
	orders  *json.Encoder
	answers *json.Decoder
}

// background starts a program that is ended with the test.
func (w *world) background(cmd *exec.Cmd) *bufio.Reader {
	w.t.Helper()
	var stderr strings.Builder
	stdout, err := cmd.StdoutPipe()
	must(w.t, err)
	cmd.Stderr, cmd.Cancel = &stderr, func() error { return cmd.Process.Signal(os.Interrupt) }
	must(w.t, cmd.Start())
	w.t.Cleanup(func() {
		if _ = cmd.Wait(); w.t.Failed() {
			w.t.Logf("%s said:\n%s", cmd.Path, tail(stderr.String()))
		}
	})
	return bufio.NewReader(stdout)
}

func (w *world) openBrowser(ctx context.Context) *page {
	t := w.t
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	browser := w.command(ctx, installed(t, "node/bin/node"), installed(t, "dsh/browser.js"), chromium)
	browser.Env = append(browser.Environ(), "TMPDIR="+os.TempDir()) // its socket's path must be short
	orders, err := browser.StdinPipe()
	must(t, err)
	return &page{t, json.NewEncoder(orders), json.NewDecoder(w.background(browser))}
}

// do takes one action of browser.js, and returns the page's text.
func (p *page) do(action ...string) string {
	p.t.Helper()
	var answer struct{ Error, Text string }
	must(p.t, p.orders.Encode(action))
	must(p.t, p.answers.Decode(&answer))
	if answer.Error != "" {
		p.t.Errorf("%q: %s\nThe page says:\n%s", action, answer.Error, answer.Text)
		if action[0] != "screenshot" {
			p.screenshot("failure")
		}
		p.t.FailNow()
	}
	return answer.Text
}

// screenshot saves the page in the cache, for people to look at.
func (p *page) screenshot(name string) {
	p.do("screenshot", filepath.Join(cache, "screenshots", name+".png"))
}
