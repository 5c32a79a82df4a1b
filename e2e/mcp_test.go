package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
)

// The suite sends no token, and calls tools of its own naming. A relay adds the
// one and renames the other, and changes nothing else, not even the Host.
func TestMCPConformance(t *testing.T) {
	t.Parallel()
	_, settings := startProvider(t, "lab", dialect.Chat)
	w := newWorld(t, settings)
	var access struct{ URL, Token string }
	must(t, json.Unmarshal([]byte(w.outrigger("token", "--json").stdout), &access))
	server, err := url.Parse(access.URL)
	must(t, err)
	rename := strings.NewReplacer(
		`"test_simple_text"`, `"outrigger_status"`,
		`"test_error_handling","arguments":{}`, `"outrigger_models","arguments":{"search":1}`,
	)
	relay := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(server)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+access.Token)
		if r.In.Method == http.MethodPost {
			body, _ := io.ReadAll(r.In.Body)
			body = []byte(rename.Replace(string(body)))
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
	}})
	defer relay.Close()

	// These are all that apply to a server that advertises only tools with text results.
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-error",
		"server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		output, err := w.command(t.Context(), installed(t, "node/bin/node"), installed(t, "mcp/node_modules/@modelcontextprotocol/conformance/dist/index.js"),
			"server", "--url", relay.URL+"/mcp", "--scenario", scenario).CombinedOutput()
		if err != nil || !strings.Contains(string(output), " 0 failed") || strings.Contains(string(output), "Passed: 0/") {
			t.Errorf("%s: %v\n%s", scenario, err, tail(string(output)))
		}
	}
	response, err := http.Post(access.URL+"/mcp", "application/json", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		t.Errorf("without the token: %s", response.Status)
	}
}
