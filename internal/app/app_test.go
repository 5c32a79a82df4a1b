package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
	"outrigger/internal/scripted"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open opens an offline app whose one provider takes its key from LAB_KEY.
func open(t *testing.T, token, key string) *App {
	t.Helper()
	home := t.TempDir()
	settings := fmt.Sprintf("[providers.lab]\nbase_url = %q\nkey_env = \"LAB_KEY\"\n", scripted.Start(t, "big").URL)
	must(t, os.WriteFile(config.Path(home), []byte(settings), 0o600))
	a, err := Open(Options{Home: home, Offline: true, Token: token, Env: map[string]string{"LAB_KEY": key}})
	must(t, err)
	t.Cleanup(func() { must(t, a.Close()) })
	return a
}

func TestNoSecretReachesTheLog(t *testing.T) {
	a := open(t, "chosen-secret", "dummy-lab-secret")
	person := a.State().Access.Person
	a.Log.Error("failed with dummy-lab-secret", "tokens", "chosen-secret "+person,
		"error", errors.New(`Post "http://me:url-secret@127.0.0.1/v1?key=query-secret": refused`))
	log, err := os.ReadFile(a.LogPath())
	must(t, err)
	if text := string(log); strings.Contains(text, "secret") || strings.Contains(text, person) || !strings.Contains(text, "refused") {
		t.Errorf("the log holds %s", text)
	}
}

func TestOurOwnTokenIsNeverAProvidersKey(t *testing.T) {
	earlier, err := vault.Open(t.TempDir()).Access()
	must(t, err)
	for _, key := range []string{"chosen-token", earlier.Agent} {
		a := open(t, "chosen-token", key)
		a.Sync(map[string]string{"LAB_KEY": key})
		if p := a.Providers.Get("lab"); p.Blocked == "" {
			t.Errorf("%s was taken for a key: %+v", key, p.Keys)
		}
	}
}

func TestAgentsAreNeverGivenThePersonsToken(t *testing.T) {
	home := t.TempDir()
	access, err := vault.Open(home).Access()
	must(t, err)
	if _, err := Open(Options{Home: home, Offline: true, Token: access.Person}); err == nil || !strings.Contains(err.Error(), "OUTRIGGER_TOKEN") {
		t.Errorf("got %v", err)
	}
}

func TestTheLogStaysWithinItsLimit(t *testing.T) {
	const limit = 2000
	path := filepath.Join(t.TempDir(), "log")
	for run := range 3 {
		l, err := openLog(path, limit, func(text string) string { return text })
		must(t, err)
		for i := range 50 {
			fmt.Fprintln(l, run, i, strings.Repeat("x", i*i))
		}
		must(t, l.Close())
	}
	older, err := os.ReadFile(path + ".1")
	must(t, err)
	newer, err := os.ReadFile(path)
	must(t, err)
	if len(older) > limit || len(newer) > limit || !strings.Contains(string(newer), "2 49 x") {
		t.Errorf("the files have %d and %d bytes, ending %s", len(older), len(newer), newer)
	}
}
