//go:build unix

package host_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/host"
	"outrigger/internal/host/claude"
	"outrigger/internal/host/codex"
	"outrigger/internal/host/magpie"
	"outrigger/internal/host/opencode"
)

func TestArgumentsThatSkipTheGuardsAreRefused(t *testing.T) {
	for _, c := range []struct {
		host              host.Host
		refused, accepted []string
	}{
		{claude.Host(), []string{"--bare", "-p --safe-mode"}, []string{"-p -- --bare"}},
		{opencode.Host(), []string{"--pure", "run --server=x", "run --attach x", "attach x"}, []string{"run attach"}},
		{
			codex.Host(),
			[]string{
				"--disable hooks", "exec --disable=hooks", "--enable unified_exec_tty", "--remote x", "--cloud",
				"-c features.hooks=false", "-cfeatures.hooks=false", "--config=hooks.PreToolUse=[]", "exec -c hooks={}",
			},
			[]string{"-c model=hooks", "--disable apps", "exec hooks", "exec -- --cloud", "-c"},
		},
	} {
		for _, args := range c.refused {
			_, err := c.host.Attach(request(nil, strings.Fields(args)...))
			wantError(t, err, "without Outrigger's guards")
		}
		for _, args := range c.accepted {
			attach(t, c.host, request(nil, strings.Fields(args)...))
		}
	}
}

func TestOwnLoginAttachesHooksAndNoModel(t *testing.T) {
	r := request(nil)
	r.OwnLogin = true
	for h, mark := range map[*host.Host]string{new(claude.Host()): "hook claude", new(codex.Host()): "hook codex", new(opencode.Host()): `"plugin"`} {
		launch := attach(t, *h, r)
		all := fmt.Sprint(launch.Args, launch.Env)
		for _, file := range launch.Files {
			if strings.HasSuffix(file.Path, ".json") {
				all += string(file.Data)
			}
		}
		if !strings.Contains(all, mark) {
			t.Errorf("%s has no hooks: %s", h.Title, all)
		}
		for _, part := range []string{"127.0.0.1", "agents-token", "lab/big", "ANTHROPIC", "provider", "--serve", "apiKeyHelper"} {
			if strings.Contains(all, part) {
				t.Errorf("%s is given %s: %s", h.Title, part, all)
			}
		}
	}
}

func TestCodexTrustsOurHooksAndNoOthers(t *testing.T) {
	settings := codexSettings(t, attach(t, codex.Host(), request(nil)))
	want(t, map[string]any{"trusted_hash": "hash of PreToolUse", "enabled": true}, settings, "hooks", "state", "flags:PreToolUse:0:0")
	want(t, map[string]any{"enabled": false}, settings, "hooks", "state", "connected")
	want(t, nil, settings, "hooks", "state", "theirs")
}

func TestCodexIsNotLaunchedUnlessItLoadsOurHooks(t *testing.T) {
	for says, part := range map[string]string{
		"usage: codex": "gave no list",
		`{"id":2,"error":{"message":"unknown method"}}`:                      "unknown method",
		`{"id":2,"result":{"data":[{"errors":[{"message":"bad config"}]}]}}`: "bad config",
		`{"id":2,"result":{"data":[{"hooks":[]}]}}`:                          "does not load",
	} {
		t.Setenv("CODEX_SAYS", says)
		_, err := codex.Host().Attach(request(nil))
		wantError(t, err, part)
	}
}

func connection(t *testing.T, h host.Host, r host.Request) host.Connection {
	t.Helper()
	c, err := h.Connect(r)
	if err != nil {
		t.Fatalf("connecting %s: %v", h.Title, err)
	}
	return c
}

func TestNoConnectionStoresTheToken(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	for _, h := range []host.Host{claude.Host(), codex.Host(), opencode.Host(), magpie.Host()} {
		c := connection(t, h, request(nil))
		all := fmt.Sprintf("%v %s %v", c.Edits, c.Files, c.Commands)
		if strings.Contains(all, "agents-token") || !strings.Contains(all, "http://127.0.0.1:1") {
			t.Errorf("%s should have the address and not the token: %s", h.Title, all)
		}
	}
}

func TestConnectionsEditOnlyGuardedFiles(t *testing.T) {
	env := map[string]string{"CLAUDE_CONFIG_DIR": "/nowhere/c", "CODEX_HOME": t.TempDir(), "XDG_CONFIG_HOME": t.TempDir()}
	t.Setenv("CODEX_HOME", env["CODEX_HOME"])
	write(t, filepath.Join(env["XDG_CONFIG_HOME"], "opencode", "opencode.jsonc"), "{}")
	r := request(env)
	for h, first := range map[*host.Host]string{
		new(claude.Host()): "/nowhere/c/settings.json", new(codex.Host()): env["CODEX_HOME"] + "/config.toml",
		new(opencode.Host()): env["XDG_CONFIG_HOME"] + "/opencode/opencode.jsonc",
	} {
		edits, guarded := connection(t, *h, r).Edits, h.Guarded(r.Getenv, r.UserHome)
		want(t, first, edits[0].File)
		for _, e := range edits {
			if !slices.Contains(guarded, e.File) && !slices.Contains(guarded, filepath.Base(e.File)) {
				t.Errorf("%s is not among %q", e.File, guarded)
			}
		}
	}
}

func TestConnectedCodexTrustsEachHookInItsPlace(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	hooks := filepath.Join(home, "hooks.json")
	write(t, hooks, "\uFEFF"+`{"hooks":{"Stop":[{"hooks":[{"command":"/old hook codex --home /state"}]},{"hooks":[]},{"hooks":[]}]}}`+"\r\n")
	trusted := map[string]any{}
	for _, e := range connection(t, codex.Host(), request(nil)).Edits {
		if len(e.Path) == 3 && e.Path[1] == "state" {
			trusted[e.Path[2]] = e.Value
		}
	}
	want(t, "hash of Stop", trusted, hooks+":Stop:2:0", "trusted_hash")
	want(t, "hash of PreToolUse", trusted, hooks+":PreToolUse:0:0", "trusted_hash")

	write(t, hooks, "{")
	_, err := codex.Host().Connect(request(nil))
	wantError(t, err, hooks)
}

func TestConnectingCodexWarnsOfConversationsThatItWillHide(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	warns := func(part string) bool {
		return strings.Contains(fmt.Sprint(connection(t, codex.Host(), request(nil)).Notes), part)
	}
	want(t, false, warns("hidden"))
	write(t, filepath.Join(home, "sessions", "one.jsonl"), "{}")
	want(t, true, warns(`"openai"`))
	write(t, filepath.Join(home, "config.toml"), "\uFEFFmodel_provider = 'azure'\r\n")
	want(t, true, warns(`"azure"`))
	write(t, filepath.Join(home, "config.toml"), "model_provider = 'outrigger'")
	want(t, false, warns("hidden"))
}
