package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"outrigger/internal/scripted"
)

func (w *world) consoleLink() string {
	w.t.Helper()
	o := w.outrigger("console", "--no-browser")
	must(w.t, o.err)
	return strings.TrimSpace(o.stdout)
}

// is checks what an action of the browser gives.
func (p *page) is(want string, action ...string) {
	p.t.Helper()
	if got := p.do(action...); got != want {
		p.t.Errorf("%q gives %q, want %q", action, got, want)
	}
}

// auditPages opens each page that the navigation has, and leaves a screenshot of it.
func (p *page) auditPages(base, state string) {
	p.t.Helper()
	for _, path := range []string{"", "providers", "models", "models?tab=groups", "requests", "usage", "guards", "checkpoints", "graph", "conversations", "review", "memory", "council", "team", "servers", "community", "skills", "media", "settings", "settings?tab=agents"} {
		p.do("open", base+path)
		p.screenshot(fmt.Sprintf("console-%s-%s", state, regexp.MustCompile(`\W+`).ReplaceAllString(path, "-")))
		p.do("audit")
	}
}

func TestTheConsoleAuditFindsEachKindOfFault(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "script-src 'nonce-n'")
		fmt.Fprint(w, `<!DOCTYPE html><html lang="en"><title>Faults</title><main style="width: 200vw"><h1>Faults</h1><input>`,
			`<script>unlisted()</script><script nonce="n">throw new Error("a broken script")</script></main>`)
	}))
	defer site.Close()
	p := newWorld(t).openBrowser(t.Context())
	p.do("open", site.URL)
	var answer struct{ Error string }
	must(t, p.orders.Encode([]string{"audit"}))
	must(t, p.answers.Decode(&answer))
	wantAll(t, "the audit", answer.Error, "label: <input>", "scrolls sideways", "Content Security Policy", "a broken script")
}

func TestConsoleFromNothingToAWorkingAgent(t *testing.T) {
	upstream, w := scripted.Start(t, "m", "<b>bold</b>"), newWorld(t)
	p, link := w.openBrowser(t.Context()), w.consoleLink()
	base, _, _ := strings.Cut(link, "#")

	p.do("open", base)
	p.do("see", "Sign in from a terminal")
	p.do("audit")
	p.do("open", link)
	p.do("see", "Welcome to Outrigger")
	p.screenshot("console-welcome")
	p.do("audit")

	p.do("click", "Any compatible server")
	p.do("fill", "Name", "my server")
	p.do("fill", "Address", upstream.URL)
	p.do("fill", "Key, if it needs one", "dummy-key-for-the-console")
	p.do("button", "Add server")
	p.do("see", "a name has up to 64")
	p.screenshot("console-refused")
	p.do("fill", "Name", "mine") // and the rest is still there
	p.do("button", "Add server")
	p.do("button", "It is free")
	p.do("see", "Ask auto to say hello")
	p.is("mine", "focused") // the card, since its button has gone
	p.do("click", "Any compatible server")
	p.is("", "value", "Key, if it needs one")
	upstream.Queue(scripted.Reply{Text: "Ahoy <i>there</i>.", Gap: 300 * time.Millisecond})
	p.do("button", "Ask auto to say hello")
	p.do("press", "Enter") // again, which must not ask twice
	p.do("see", "Ahoy <i>there</i>.")
	if got := lastRequest(t, upstream).Header.Get("Authorization"); got != "Bearer dummy-key-for-the-console" {
		t.Errorf("the provider was sent %q", got)
	}
	p.do("button", "Copy outrigger dsh")
	p.is("outrigger dsh", "clipboard")
	p.screenshot("console-first-answer")

	if n := len(upstream.Requests()); n != 1 {
		t.Errorf("the provider was asked %d times", n)
	}

	w.installDsh().succeed(w.dshTask("Say ok."))
	p.do("see", "Answers today") // with no reload

	p.do("link", "Models")
	p.do("fill", "Search models", "bold")
	wantAll(t, "the search", p.do("see", "1–1 of 1"), "mine/<b>bold</b>")
	p.is("Search models", "focused")
	p.do("flip", "Show mine/<b>bold</b>")
	p.do("flip", "Shown")
	p.do("see", "No model matches")

	p.do("link", "Groups")
	p.do("fill", "Name", "my group")
	p.do("press", "Enter")
	p.do("see", "Refused")
	p.do("fill", "Name", "daily")
	p.do("press", "Enter")
	p.do("miss", "Refused")

	w.editInTwoTabs(p, base)

	upstream.Queue(scripted.Reply{Status: http.StatusUnauthorized})
	p.do("open", base+"models?tab=try")
	p.do("fill", "Prompt", "Hello")
	p.do("button", "Send")
	p.do("see", "has no working key")
	p.auditPages(base, "light")
	p.do("button", "中文")
	p.do("see", "已连接的智能体")
	p.do("display", "360", "dark")
	p.auditPages(base, "narrow-dark-chinese")
	p.do("open", base+"guards")
	p.do("fill", "命令", "git push --force origin "+strings.Repeat("x", 80)) // which is only judged
	p.do("press", "Enter")
	p.do("see", "计划模式下会被拒绝")
	p.do("audit")

	p.do("open", base+"requests")
	must(t, w.outrigger("stop").err)
	p.do("see", "服务没有响应")
}

func (w *world) editInTwoTabs(p *page, base string) {
	p.do("open", base+"settings")
	p.do("tab", "1")
	p.do("open", base+"settings")
	p.do("fill", "Monthly budget", "30") // not saved yet
	p.do("fill", "Daily budget", "2")
	p.do("press", "Enter")
	p.do("see", "Saved: Daily budget")
	p.is("30", "value", "Monthly budget")
	p.is("Daily budget", "focused")
	must(w.t, w.outrigger("config", "set", "budget.monthly", "9").err)
	p.do("fill", "Monthly budget", "31")
	p.do("choose", "Language", "en") // whose answer comes while the budget is being typed
	p.do("see", "Saved: Language")
	p.do("press", "Enter")
	p.do("see", `changed elsewhere, to "9"`)
	must(w.t, w.outrigger("config", "set", "mask", "all").err)

	p.do("tab", "0")
	p.do("fill", "Daily budget", "5")
	p.do("press", "Enter")
	p.do("see", `changed elsewhere, to "2"`)
	p.is("all", "value", "Mask secrets")
	p.do("press", "Enter")
	p.do("see", "Saved: Daily budget")

	must(w.t, w.outrigger("config", "set", "console.theme", "light").err)
	p.do("choose", "Theme", "dark")
	p.do("see", `changed elsewhere, to "light"`)
	p.is("light", "value", "Theme")
	p.do("choose", "Theme", "")
	p.do("see", "Saved: Theme")

	saved, err := os.ReadFile(filepath.Join(w.home, ".outrigger", "config.toml"))
	must(w.t, err)
	wantAll(w.t, "config.toml", string(saved), "daily = 5", "monthly = 9", `mask = "all"`, `hide = ["mine/<b>bold</b>"]`)
}

// seeConsoleInDsh takes dsh's page after a conversation has made a request.
func (w *world) seeConsoleInDsh(p *page) {
	t := w.t
	t.Helper()
	p.do("press", "Escape")
	p.do("button", "Settings")
	p.do("role", "button", "Outrigger")
	p.do("frame")
	p.do("see", "Sign in from a terminal") // dsh lets nobody in by itself

	p.do("tab", "1")
	link := w.consoleLink()
	p.do("open", link)
	p.do("see", "Answers today")
	p.do("tab", "0")
	p.do("frame")
	p.do("see", "Answers today")
	p.screenshot("dsh-console-settings")
	p.do("link", "Requests")
	p.do("flip", "Capture bodies")
	p.do("see", "kept in memory")

	p.do("tab", "0")
	p.do("role", "button", "Close")
	p.do("role", "tab", "Outrigger")
	p.do("frame")
	wantAll(t, "the conversation's tab", p.do("see", "Rate limited"), "Conversation", "a/fresh")
	p.screenshot("dsh-console-tab")

	p.do("tab", "0")
	route, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.do("origin")+"/outrigger/console/", nil)
	must(t, err)
	response, err := http.DefaultTransport.RoundTrip(route)
	must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if base, _, _ := strings.Cut(link, "#"); response.Header.Get("Location") != base || len(body) > 0 || len(response.Cookies()) > 0 {
		t.Errorf("dsh's open route gives more than the address: %v %s", response.Header, body)
	}
	p.do("popup", "Outrigger console")
	p.do("see", "Answers today")
}
