package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/front/server"
	"outrigger/internal/scripted"
)

type running struct {
	url, home string
	access    vault.Access
	stop      func() error
}

// start runs a server on the given config.toml, or on none.
func start(t *testing.T, listen, settings string) running {
	t.Helper()
	s := running{home: t.TempDir()}
	if settings != "" {
		must(t, os.WriteFile(config.Path(s.home), []byte(settings), 0o600))
	}
	ctx, cancel := context.WithCancel(t.Context())
	ready, done := make(chan string), make(chan error, 1)
	go func() {
		done <- server.Run(ctx, server.Options{
			Options: app.Options{Home: s.home, Version: "1.2.3", Offline: true},
			Listen:  listen, Ready: func(url string) { ready <- url },
		})
	}()
	select {
	case s.url = <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	s.stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { must(t, s.stop()) })
	var err error
	s.access, err = vault.Open(s.home).Access()
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// send makes a request such as "GET /healthz", with headers as names and values.
func (s running) send(t *testing.T, line, body string, headers ...string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultTransport.RoundTrip(req)
	must(t, err)
	return resp
}

func (s running) expect(t *testing.T, status int, line string, headers ...string) string {
	t.Helper()
	resp := s.send(t, line, "{}", headers...)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	if resp.StatusCode != status || strings.Contains(fmt.Sprint(resp.Header), "Access-Control") {
		t.Errorf("%s with %q: got %d %v %s, want %d and no CORS", line, headers, resp.StatusCode, resp.Header, body, status)
	}
	return string(body)
}

func TestWebPagesCannotReachAnyEndpoint(t *testing.T) {
	s := start(t, "127.0.0.1:0", "")
	for line, token := range map[string]string{
		"GET /healthz": "", "GET /v1/models": s.access.Agent, "POST /admin/status": s.access.Person,
	} {
		for header, values := range map[string][]string{
			"Host":           {"site.example", "localhost.site.example:80", "127.0.0.1.site.example", "0.0.0.0"},
			"Origin":         {"https://site.example", "null", "", "http://127.0.0.1:1", s.url + ".site.example"},
			"Sec-Fetch-Site": {"cross-site", "same-site"},
		} {
			for _, value := range values {
				s.expect(t, http.StatusForbidden, line, "X-Api-Key", token, header, value)
			}
		}
		for _, own := range [][2]string{{"Origin", s.url}, {"Host", "LocalHost:9"}, {"Host", "[::1]:9"}, {"Sec-Fetch-Site", "none"}} {
			s.expect(t, http.StatusOK, line, "X-Api-Key", token, own[0], own[1])
		}
	}
	s.expect(t, http.StatusForbidden, "OPTIONS /v1/messages", "Origin", "https://site.example", "Access-Control-Request-Method", "POST")
}

func TestEachTokenOpensOnlyItsOwnEndpoints(t *testing.T) {
	s := start(t, "127.0.0.1:0", "")
	agent, person := s.access.Agent, s.access.Person
	s.expect(t, http.StatusOK, "GET /v1/models", "Authorization", "bearer  "+agent)
	s.expect(t, http.StatusOK, "GET /v1/models", "Authorization", "Bearer other", "X-Api-Key", agent)
	for _, wrong := range []string{"", "Bearer", agent, "Basic " + agent, "Bearer " + agent[1:], "Bearer " + person} {
		s.expect(t, http.StatusUnauthorized, "GET /v1/models", "Authorization", wrong)
	}
	for _, op := range []string{"status", "stop", "sync", "rotate", "access"} {
		s.expect(t, http.StatusUnauthorized, "POST /admin/"+op, "Authorization", "Bearer "+agent)
	}
	s.expect(t, http.StatusTemporaryRedirect, "POST /v1/../admin/stop", "Authorization", "Bearer "+agent) // back to the door

	if body := s.expect(t, http.StatusUnauthorized, "POST /v1/messages"); !strings.Contains(body, "authentication_error") {
		t.Errorf("an Anthropic client got %s", body)
	}
	if body := s.expect(t, http.StatusOK, "GET /healthz"); body != `{"status":"ok","version":"1.2.3"}` {
		t.Errorf("health is %s", body)
	}
}

func labTable(p *scripted.Provider) string {
	return fmt.Sprintf("[providers.lab]\nbase_url = %q\nprice = \"free\"\ntrains = false\n", p.URL)
}

func TestAnEditByHandAppliesWithNoCommand(t *testing.T) {
	s := start(t, "127.0.0.1:0", "")
	must(t, os.WriteFile(config.Path(s.home), []byte(labTable(scripted.Start(t, "big"))), 0o600))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if strings.Contains(s.expect(t, http.StatusOK, "GET /v1/models", "X-Api-Key", s.access.Agent), "lab/big") {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the new provider never appeared")
		}
	}
}

func TestAReplyThatAStopCutsShortLooksBroken(t *testing.T) {
	p := scripted.Start(t, "big")
	p.Queue(scripted.Reply{Text: "Half of an answer", Fault: scripted.StallMid})
	s := start(t, "127.0.0.1:0", labTable(p))
	resp := s.send(t, "POST /v1/chat/completions",
		`{"model":"lab/big","stream":true,"messages":[{"role":"user","content":"Hello"}]}`, "X-Api-Key", s.access.Agent)
	defer resp.Body.Close()
	must(t, s.stop())
	if body, err := io.ReadAll(resp.Body); err == nil || strings.Contains(string(body), "[DONE]") {
		t.Errorf("the stream ended with %v after %s", err, body)
	}
}

func TestTheServerEndsWhenItsHomeIsDeleted(t *testing.T) {
	home := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_ = server.Run(ctx, server.Options{ // saving may well fail
		Options: app.Options{Home: home, Offline: true}, Listen: "127.0.0.1:0",
		Ready: func(string) { must(t, os.Rename(home, filepath.Join(t.TempDir(), "bin"))) },
	})
	if _, err := os.Stat(home); ctx.Err() != nil || err == nil {
		t.Errorf("the server ran on (%v), or made its home again (%v)", ctx.Err(), err)
	}
}

func TestTheFirstRunTakesAnotherPortAndKeepsIt(t *testing.T) {
	usual := config.Default().Listen
	if taken, err := net.Listen("tcp", usual); err == nil { // or else it is taken already
		defer taken.Close()
	}
	s := start(t, "", "")
	settings, err := config.Load(s.home)
	must(t, err)
	if settings.Listen == usual || s.url != "http://"+settings.Listen {
		t.Errorf("serving at %s, and the setting is %s", s.url, settings.Listen)
	}

	err = server.Run(t.Context(), server.Options{Options: app.Options{Home: t.TempDir(), Offline: true}, Listen: settings.Listen})
	if err == nil || !strings.Contains(err.Error(), "another program is using "+settings.Listen) {
		t.Errorf("a port that the user named gave %v", err)
	}
}
