package provider

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
)

type env = map[string]string

// A wire stands in for the whole network: nothing that it is asked leaves the test.
type wire struct {
	handler http.HandlerFunc // nil answers 200

	mu   sync.Mutex
	seen []*http.Request
}

func (w *wire) RoundTrip(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.seen = append(w.seen, req)
	w.mu.Unlock()
	recorder := httptest.NewRecorder()
	if w.handler != nil {
		w.handler(recorder, req)
	}
	return recorder.Result(), req.Context().Err()
}

func (w *wire) last() *http.Request { return w.seen[len(w.seen)-1] }

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func parse(t testing.TB, text string) *config.Settings {
	t.Helper()
	s, err := config.Parse("config.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// configured returns a registry that is offline unless o has a transport.
func configured(t testing.TB, o Options, settings string, variables env) *Registry {
	t.Helper()
	o.Offline, o.UserAgent = o.Offline || o.Transport == nil, "outrigger/test"
	r := NewRegistry(o)
	if err := r.Configure(parse(t, settings), variables); err != nil {
		t.Fatal(err)
	}
	return r
}

func vaultWith(t testing.TB, name string, creds ...vault.Credential) *vault.Vault {
	v := vault.Open(t.TempDir())
	for _, c := range creds {
		if err := v.Add(name, c); err != nil {
			t.Fatal(err)
		}
	}
	return v
}

// send posts a call with the provider's first key, and returns the status.
func send(t testing.TB, r *Registry, name string, change ...func(*Call)) (int, error) {
	p := r.Get(name)
	c := Call{Provider: p, Protocol: p.Protocol, Length: 2, Body: func() io.ReadCloser { return io.NopCloser(strings.NewReader("{}")) }}
	if len(p.Keys) > 0 {
		c.Key = p.Keys[0]
	}
	for _, f := range change {
		f(&c)
	}
	resp, err := r.Send(t.Context(), c)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

func mustSend(t testing.TB, r *Registry, name string, change ...func(*Call)) {
	t.Helper()
	if status, err := send(t, r, name, change...); status != http.StatusOK {
		t.Errorf("sending to %s: status %d, %v", name, status, err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}
