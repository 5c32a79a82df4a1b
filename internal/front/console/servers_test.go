package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/internal/workspace/relay/relaytest"
)

func TestServersAreAddedAndInstalledAsShown(t *testing.T) {
	tools, mux := relaytest.New(0), http.NewServeMux()
	outside := httptest.NewServer(mux)
	t.Cleanup(outside.Close)
	entry := fmt.Sprintf(`{"server":{"name":"a/notes","description":"<script>x</script>","remotes":[{"url":"%s/mcp"}]}}`, outside.URL)
	mux.Handle("/mcp", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil))
	mux.HandleFunc("/v0.1/servers/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, entry) })
	mux.HandleFunc("/v0.1/servers", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"servers":[%s,{"server":{"name":"a/paid","remotes":[{"url":"https://a.invalid","headers":[{"name":"Key","isSecret":true}]}]}}]}`, entry)
	})
	b := open(t, fmt.Sprintf("[community]\nregistry = %q\n", outside.URL))

	b.get("servers").want(200, "Add a server")
	b.post("servers/add", "name", "db", "target", outside.URL+"/mcp", "headers", "X-Key: swordfish\r\n").want(200, "db is running. Tools: 8.").lacks("swordfish")
	b.post("servers/allow", "name", "db", "tool", "erase").want(200)
	b.post("servers/list").want(200, "Running", "X-Key", "Says it only reads", "Allowed").lacks("swordfish")
	if settings := b.settings(); strings.Contains(settings, "swordfish") || !strings.Contains(settings, "erase") {
		t.Errorf("the settings are:\n%s", settings)
	}
	b.post("servers/remove", "name", "db").want(200)
	b.post("servers/list").want(200, "No servers yet")

	b.get("community").want(200, "Plugins for dsh")
	listed := b.post("community/servers").want(200, outside.URL+"/mcp", "It needs the header Key").lacks("<script>x")
	shown := regexp.MustCompile(`name="shown" value="(\w+)"`).FindAllStringSubmatch(listed.body, -1)
	if len(shown) != 1 {
		t.Fatalf("%d servers can be installed, want 1", len(shown))
	}
	b.post("community/server", "id", "a/notes", "shown", "another").want(422, "has changed")
	b.post("community/server", "id", "a/notes", "shown", shown[0][1]).want(200, "notes is running")
	b.post("community/plugins").want(422, "OUTRIGGER_OFFLINE")
}
