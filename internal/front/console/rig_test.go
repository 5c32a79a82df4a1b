package console_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/front/admin"
	"outrigger/internal/front/daemon"
	"outrigger/internal/front/server"
	"outrigger/internal/scripted"
)

// A browser is signed in to the console of a real server, and sends what htmx would.
type browser struct {
	t            testing.TB
	home, folder string // the server's, and the project in which the console was opened
	url, key     string
	client       *http.Client
	at           string // the page last opened
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open starts a server on the given config.toml.
func open(t testing.TB, settings ...string) *browser {
	t.Helper()
	home := t.TempDir()
	must(t, os.WriteFile(config.Path(home), []byte(strings.Join(settings, "\n")), 0o600))
	return openHome(t, app.Options{Home: home, Version: "1.2.3", Offline: true})
}

func openHome(t testing.TB, o app.Options) *browser {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan string), make(chan error, 1)
	go func() {
		done <- server.Run(ctx, server.Options{Options: o, Listen: "127.0.0.1:0", Ready: func(url string) { ready <- url }})
	}()
	b := &browser{t: t, home: o.Home, folder: t.TempDir()}
	select {
	case b.url = <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); must(t, <-done) })
	b = b.stranger()
	b.key = b.enter(b.entry(admin.Entry{Folder: b.folder})).want(http.StatusOK).body
	return b
}

// stranger returns another browser, which is not signed in.
func (b *browser) stranger() *browser {
	jar, _ := cookiejar.New(nil)
	other := *b
	other.key, other.client = "", &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	return &other
}

// entry does what `outrigger console` does.
func (b *browser) entry(in admin.Entry) (link string) {
	b.t.Helper()
	client, err := daemon.Find(b.t.Context(), b.home)
	must(b.t, err)
	must(b.t, client.Call(b.t.Context(), admin.OpConsole, in, &link))
	return link
}

func (b *browser) enter(link string) reply {
	_, code, _ := strings.Cut(link, "#enter=")
	return b.post("enter", "code", code)
}

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// send takes headers as names and values.
func (b *browser) send(method, path, body string, headers ...string) reply {
	b.t.Helper()
	req, err := http.NewRequestWithContext(b.t.Context(), method, b.url+path, strings.NewReader(body))
	must(b.t, err)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := b.client.Do(req)
	must(b.t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(b.t, err)
	return reply{b.t, resp.StatusCode, resp.Header, string(data)}
}

// get opens a page, such as "models?q=kimi".
func (b *browser) get(page string) reply {
	b.t.Helper()
	b.at = "/console/" + page
	return b.send(http.MethodGet, b.at, "")
}

// post sends fields, as names and values, to an action or a part.
func (b *browser) post(path string, fields ...string) reply {
	b.t.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return b.send(http.MethodPost, "/console/"+path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded",
		"Origin", b.url, "Outrigger-Key", b.key, "HX-Request", "true", "HX-Current-URL", b.url+b.at)
}

// ask makes a model request as an agent would.
func (b *browser) ask(model, conversation, prompt string) reply {
	b.t.Helper()
	return b.send(http.MethodPost, "/v1/chat/completions", fmt.Sprintf(`{"model":%q,"stream":true,"messages":[{"role":"user","content":%q}]}`, model, prompt),
		"Authorization", "Bearer "+b.access().Agent, "X-Session-Id", conversation)
}

func (b *browser) access() vault.Access {
	access, err := vault.Open(b.home).Access()
	must(b.t, err)
	return access
}

func (b *browser) settings() string {
	data, err := os.ReadFile(config.Path(b.home))
	must(b.t, err)
	return string(data)
}

var tags = regexp.MustCompile(`<[^>]*>`)

// text is what a person would read.
func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.body, " "))), " ")
}

// want checks the status, and that the text has each of says, in order.
func (r reply) want(status int, says ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got status %d, want %d: %s", r.status, status, r.text())
	}
	rest := r.text()
	for _, part := range says {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			r.t.Fatalf("%q is missing, or out of order, in: %s", part, r.text())
		}
	}
	return r
}

func (r reply) lacks(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.body, part) {
			r.t.Errorf("%q is in: %s", part, r.text())
		}
	}
	return r
}

// free starts a provider with those models, and returns it with its settings.
func free(t testing.TB, name string, models ...string) (*scripted.Provider, string) {
	p := scripted.Start(t, models...)
	return p, fmt.Sprintf("[providers.%s]\nbase_url = %q\nprice = \"free\"\n", name, p.URL)
}
