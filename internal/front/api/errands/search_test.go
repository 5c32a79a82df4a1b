package errands_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/front/api"
	"outrigger/internal/gateway/search"
)

const forbidden = "<title>403 Forbidden</title>"

// open starts the server before a service that gives one answer, and keeps the last request.
func open(t *testing.T, settings, answer string) (_ *app.App, heard *string) {
	t.Parallel()
	heard = new(string)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost || r.URL.Query().Has("q") {
			*heard = fmt.Sprintf("%s %v %s", r.URL, r.Header, body)
			if answer == forbidden {
				w.WriteHeader(http.StatusForbidden)
			}
			fmt.Fprint(w, answer)
		}
	}))
	t.Cleanup(service.Close)
	home := t.TempDir()
	settings = fmt.Sprintf(settings, "base_url = '"+service.URL+"'\nkey_env = 'K'\nallowed = true")
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	a, err := app.Open(app.Options{Home: home, Offline: true, Env: map[string]string{"K": "the-key"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a, heard
}

const page = `"url":"https://tides.test/a","title":"Tides"`

func TestEveryService(t *testing.T) {
	for _, c := range []struct{ service, sent, auth, answer string }{
		{"searxng", "/search?format=json&q=high+tide+%26+moon", "", `{"results":[{` + page + `,"content":"At noon."},{"url":"javascript:x"}]}`},
		{"brave", "/web/search?count=8&q=high+tide", "X-Subscription-Token:[the-key]", `{"type":"search","web":{"results":[{` + page + `,"description":"At <strong>noon</strong>."}]}}`},
		{"tavily", `"max_results":8,"query":"high tide & moon"}`, "Bearer the-key", `{"results":[{` + page + `,"content":"At noon."}]}`},
		{"anthropic/m", `"type":"web_search_20250305"`, "X-Api-Key:[the-key]", `{"content":[{"type":"web_search_tool_result","content":[{` + page + `}]},{"type":"text","text":"At noon."}]}`},
		{"deepseek/m", "/anthropic/v1/messages", "X-Api-Key:[the-key]", `{"content":[{"type":"web_search_tool_result","content":[{` + page + `}]},{"type":"text","text":"At noon."}]}`},
		{"openai/m", `"tools":[{"type":"web_search"}]`, "Bearer the-key", `{"output":[{"type":"web_search_call"},{"type":"message","content":[{"text":"At noon.","annotations":[{` + page + `},{` + page + `}]}]}]}`},
		{"openrouter/m", `"plugins":[{"id":"web"}]`, "Bearer the-key", `{"choices":[{"message":{"content":"At noon.","annotations":[{"url_citation":{` + page + `}}]}}]}`},
		{"gemini/m", `"tools":[{"google_search":{}}]`, "X-Goog-Api-Key:[the-key]",
			`{"candidates":[{"content":{"parts":[{"text":"At noon."}]},"groundingMetadata":{"groundingChunks":[{"web":{"uri":"https://tides.test/a","title":"Tides"}}]}}]}`},
	} {
		t.Run(c.service, func(t *testing.T) {
			name, _, _ := strings.Cut(c.service, "/")
			a, heard := open(t, "search.service = '"+c.service+"'\n[providers."+name+"]\n%s", c.answer)
			found, err := a.Local.SearchWeb(t.Context(), search.Query{Text: "high tide & moon"})
			if text := found.Text(); err != nil || len(found.Sources) != 1 || !strings.Contains(text, "1. Tides\nhttps://tides.test/a") || !strings.Contains(text, "At noon.") {
				t.Errorf("got %+v, %v", found, err)
			}
			if !strings.Contains(*heard, c.sent) || !strings.Contains(*heard, c.auth) {
				t.Errorf("sent %s", *heard)
			}
		})
	}
}

func hostedSearch(a *app.App) string {
	w := httptest.NewRecorder()
	api.New(api.Options{Gateway: a.Gateway}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(
		`{"model":"plain/m","max_tokens":99,"messages":[{"role":"user","content":"Perform a web search for the query: tides"}],
		"tools":[{"type":"web_search_20250305","name":"web_search","blocked_domains":["ads.test"]}]}`)))
	return w.Body.String()
}

func TestTheHostedToolIsServed(t *testing.T) {
	a, heard := open(t, "search.service = 'tavily'\n[providers.tavily]\n%s", `{"results":[{`+page+`},{"url":"https://www.ads.test/"}]}`)
	if got := hostedSearch(a); !strings.Contains(got, `"web_search_result",`+page) || strings.Contains(got, "ads.test") {
		t.Error(got)
	}
	if !strings.Contains(*heard, `{"exclude_domains":["ads.test"],"include_domains":[],"max_results":8,"query":"tides"}`) {
		t.Errorf("sent %s", *heard)
	}
}

func TestASearXNGWithoutJSONIsToldWhatToSet(t *testing.T) {
	a, _ := open(t, "search.service = 'searxng'\n[providers.searxng]\n%s", forbidden)
	if _, err := a.Local.SearchWeb(t.Context(), search.Query{Text: "tides"}); err == nil || !strings.Contains(err.Error(), "search.formats") {
		t.Errorf("got %v", err)
	}
}

func TestDomainsAreKeptToHoweverTheyAreTyped(t *testing.T) {
	a, _ := open(t, "search.service = 'plain/m'\n[providers.plain]\n%s",
		`{"choices":[{"message":{"content":"Buy now."}}],"search_results":[{`+page+`},{"url":"https://www.ads.test/"}]}`)
	for _, q := range []search.Query{{Only: []string{"https://tides.test/"}}, {Without: []string{"*.ads.test"}}, {Without: []string{" ADS.test"}}} {
		q.Text = "tides"
		if found, err := a.Local.SearchWeb(t.Context(), q); err != nil || found.Text() != "1. Tides\nhttps://tides.test/a" {
			t.Errorf("%+v: got %q, %v", q, found.Text(), err)
		}
	}
}

func TestNoModelInventsResults(t *testing.T) {
	for settings, words := range map[string]string{"": "not set up", "search.service = 'plain/m'": "without sources", "features.web_search = false": "switched off"} {
		t.Run(words, func(t *testing.T) {
			a, _ := open(t, settings+"\n[providers.plain]\n%s", `{"choices":[{"message":{"content":"Invented."},"finish_reason":"stop"}]}`)
			if got := hostedSearch(a); !strings.Contains(got, words) || strings.Contains(got, "Invented") {
				t.Error(got)
			}
		})
	}
}
