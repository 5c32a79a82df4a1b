package daemon

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/vault"
)

func TestNoTokenGoesToAnotherProgramOnThePort(t *testing.T) {
	home := t.TempDir()
	access, err := vault.Open(home).Access()
	if err != nil {
		t.Fatal(err)
	}
	claim, err := Acquire(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = claim.Release() }()

	for name, c := range map[string]struct {
		proof func(address, challenge string) string
		want  error
	}{
		"ours":                  {func(a, c string) string { return Prove(access.Person, a, c) }, nil},
		"no proof":              {func(_, _ string) string { return "" }, ErrNotRunning},
		"another home's":        {func(a, c string) string { return Prove("other", a, c) }, ErrNotRunning},
		"ours, on another port": {func(_, c string) string { return Prove(access.Person, "127.0.0.1:1", c) }, ErrNotRunning},
		"an earlier answer":     {func(a, _ string) string { return Prove(access.Person, a, "earlier") }, ErrNotRunning},
	} {
		holder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if dump, _ := httputil.DumpRequest(r, true); strings.Contains(string(dump), access.Person) {
				t.Errorf("%s: was sent the token in %s", name, dump)
			}
			fmt.Fprintf(w, `{"status":"ok","version":"1.0.0","proof":%q}`, c.proof(r.Host, r.URL.Query().Get("challenge")))
		}))
		if err := claim.Publish(holder.Listener.Addr().String()); err != nil {
			t.Fatal(err)
		}
		if _, err := Find(t.Context(), home); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		holder.Close()
	}
}

func TestARecordThatCannotBeRead(t *testing.T) {
	for record, want := range map[string]string{"": "not running", `{"version":1`: "not running", `{"version":2}`: "newer Outrigger"} {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, recordFile), []byte(record), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Find(t.Context(), home); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", record, err, want)
		}
	}
}

func TestVersionsCompareByNumber(t *testing.T) {
	for server, older := range map[string]bool{"0.9.0": true, "0.10.0-rc.1": true, "0.10.0": false, "1.0.0": false} {
		if got := (&Client{Version: server}).OlderThan("0.10.0"); got != older {
			t.Errorf("%s older than 0.10.0: %v", server, got)
		}
	}
}

func TestAskingOftenOpensOneConnection(t *testing.T) {
	home, clients := t.TempDir(), map[string]bool{}
	access, err := vault.Open(home).Access()
	claim, unclaimed := Acquire(t.Context(), home)
	if err = errors.Join(err, unclaimed); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = claim.Release() }()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clients[r.RemoteAddr] = true
		fmt.Fprintf(w, `{"proof":%q}`, Prove(access.Person, r.Host, r.URL.Query().Get("challenge")))
	}))
	err = claim.Publish(server.Listener.Addr().String())
	for range 20 {
		_, unfound := Find(t.Context(), home)
		err = errors.Join(err, unfound)
	}
	if server.Close(); err != nil || len(clients) != 1 {
		t.Errorf("%d connections, %v", len(clients), err)
	}
}
