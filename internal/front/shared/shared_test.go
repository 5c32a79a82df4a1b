package shared_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs a shared gateway, for the tokens "of-ada" and, for metrics, "of-graphs".
func serve(t *testing.T, storeEnv string) (status admin.Status, own vault.Access) {
	t.Helper()
	home := t.TempDir()
	must(t, os.WriteFile(config.Path(home), fmt.Appendf(nil, `
listen = "127.0.0.1:0"
shared = {listen = "127.0.0.1:0", drain = "0s", store_env = %q}
providers.lab = {base_url = %q, price = "free"}
people.ada = {token_sha256 = %q}
people.graphs = {token_sha256 = %q, metrics = true}`,
		storeEnv, scripted.Start(t, "big").URL, config.TokenDigest("of-ada"), config.TokenDigest("of-graphs")), 0o600))

	store := httptest.NewServer(http.NotFoundHandler()) // which is no Valkey
	t.Cleanup(store.Close)
	env := map[string]string{"WRONG": "redis://" + store.Listener.Addr().String()}
	ctx, stop := context.WithCancel(t.Context())
	ready, done := make(chan string), make(chan error, 1)
	go func() {
		done <- server.Run(ctx, server.Options{Options: app.Options{Home: home, Offline: true, Env: env}, Ready: func(url string) { ready <- url }})
	}()
	select {
	case <-ready:
		t.Cleanup(func() { stop(); must(t, <-done) })
	case err := <-done:
		stop()
		t.Fatal(err)
	}
	client, err := daemon.Find(ctx, home)
	must(t, err)
	must(t, client.Call(ctx, admin.OpStatus, nil, &status))
	own, err = vault.Open(home).Access()
	must(t, err)
	return status, own
}

func TestEachTokenOpensOnlyItsOwnEndpoints(t *testing.T) {
	status, own := serve(t, "")
	team, loopback := "http://"+status.Team, status.URL
	for _, c := range []struct {
		method, url, token, origin string
		want                       int
		holds                      string
	}{
		{"GET", team + "/readyz", "", "", 200, `"ok"`},
		{"GET", team + "/v1/models", "of-ada", "", 200, "lab/big"},
		{"POST", team + "/v1/chat/completions", "of-ada", "", 200, "lab/big"},
		{"GET", team + "/metrics", "of-graphs", "", 200, `outrigger_person_month_dollars{person="ada"}`},

		{"GET", team + "/v1/models", "", "", 401, ""},
		{"GET", team + "/v1/models", config.TokenDigest("of-ada"), "", 401, ""},
		{"GET", team + "/v1/models", own.Agent, "", 401, ""},
		{"POST", team + "/admin/status", own.Person, "", 401, ""},
		{"GET", team + "/v1/models", "of-ada", "https://site.example", 403, ""},
		{"GET", team + "/v1/models", "of-graphs", "", 404, ""},

		{"GET", team + "/metrics", "of-ada", "", 404, ""},
		{"POST", team + "/admin/status", "of-ada", "", 404, ""},
		{"POST", team + "/v1/models/../../admin/status", "of-ada", "", 404, ""},
		{"POST", team + "/mcp", "of-ada", "", 404, ""},
		{"GET", team + "/console/", "of-ada", "", 404, ""},
		{"GET", loopback + "/v1/models", "of-ada", "", 401, ""},
		{"POST", loopback + "/admin/status", "of-ada", "", 401, ""},
	} {
		req, err := http.NewRequestWithContext(t.Context(), c.method, c.url, strings.NewReader(`{"model":"lab/big","messages":[{"role":"user","content":"Hello"}]}`))
		must(t, err)
		if req.Header.Set("Authorization", "Bearer "+c.token); c.origin != "" {
			req.Header.Set("Origin", c.origin)
		}
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil || resp.StatusCode != c.want || !strings.Contains(string(body), c.holds) {
			t.Errorf("%s %s with %q: got %d %s (%v), want %d %s", c.method, c.url, c.token, resp.StatusCode, body, err, c.want, c.holds)
		}
	}
}

func TestAReplicaThatNeverReachedItsStoreSaysSo(t *testing.T) {
	status, _ := serve(t, "WRONG")
	if !strings.Contains(status.Store, "shared store cannot be reached") {
		t.Errorf("its status says %q", status.Store)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+status.Team+"/readyz", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	if must(t, response.Body.Close()); response.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("/readyz answers %s", response.Status)
	}
}
