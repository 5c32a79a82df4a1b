//go:build unix

package host_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"outrigger/internal/host"
	"outrigger/internal/host/claude"
	"outrigger/internal/host/codex"
	"outrigger/internal/host/opencode"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func request(env map[string]string, args ...string) host.Request {
	main := host.Model{ID: "lab/big", Window: 200_000, MaxOutput: 32_000, Images: true}
	return host.Request{
		URL: "http://127.0.0.1:1", Token: "agents-token", Args: args, Dir: "/launch",
		Lineup: host.Lineup{
			Main: main, Small: host.Model{ID: "auto-fast"}, Subagent: host.Model{ID: "helpers"},
			Menu: []host.Model{{ID: "auto"}, main}, Wait: 70 * time.Minute,
		},
		Self: "/opt/outrigger", Home: "/state", UserHome: "/nowhere",
		Getenv:  func(name string) string { return env[name] },
		Version: func() (string, error) { return "opencode v2.2.5", nil },
	}
}

func attach(t failer, h host.Host, r host.Request) host.Launch {
	t.Helper()
	launch, err := h.Attach(r)
	if err != nil {
		t.Fatalf("attaching %s: %v", h.Title, err)
	}
	return launch
}

func decode(t failer, data []byte) (v any) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return v
}

// want checks the value at a path through nested objects.
func want(t failer, value, in any, path ...string) {
	t.Helper()
	for _, key := range path {
		object, _ := in.(map[string]any)
		in = object[key]
	}
	if diff := cmp.Diff(value, in); diff != "" {
		t.Fatalf("%q (-want +got):\n%s", path, diff)
	}
}

// codexSettings reads a launch's -c arguments as Codex does.
func codexSettings(t failer, launch host.Launch) (settings map[string]any) {
	t.Helper()
	lines := slices.DeleteFunc(slices.Clone(launch.Args), func(arg string) bool { return arg == "-c" })
	if err := toml.Unmarshal([]byte(strings.Join(lines, "\n")), &settings); err != nil {
		t.Fatalf("%v in %q", err, lines)
	}
	return settings
}

func openCodeSettings(t failer, r host.Request) any {
	t.Helper()
	return decode(t, []byte(attach(t, opencode.Host(), r).Env["OPENCODE_CONFIG_CONTENT"]))
}

func TestEveryHostKeepsTheTokenFromItsArgumentsAndGoesAroundTheProxy(t *testing.T) {
	for _, h := range []host.Host{claude.Host(), codex.Host(), opencode.Host()} {
		launch := attach(t, h, request(map[string]string{"NO_PROXY": "corp.example"}, "one", "two words"))
		if strings.Contains(fmt.Sprint(launch.Args), "agents-token") {
			t.Errorf("%s: other users can read the token in %+v", h.Title, launch)
		}
		want(t, []string{"one", "two words"}, launch.Args[len(launch.Args)-2:])
		want(t, "corp.example,127.0.0.1", launch.Env["NO_PROXY"])
	}
}

func TestLimitsLeaveRoomForTheConversation(t *testing.T) {
	for model, limits := range map[host.Model][2]int{
		{}:                                    {128_000, 16_384},
		{Window: 200_000, MaxOutput: 8192}:    {200_000, 8192},
		{Window: 262_144, MaxOutput: 262_144}: {262_144, 65_536},
		{Window: 32_768}:                      {32_768, 4096},
	} {
		window, output := model.Limits()
		want(t, limits, [2]int{window, output})
	}
}

func TestModelNamesStayText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := request(nil)
		r.Main.ID = "p/" + rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("\"'\\\n\x00\x7f={}#.,")))).Draw(t, "id")
		want(t, r.Main.ID, codexSettings(t, attach(t, codex.Host(), r)), "model")
		want(t, host.ClaudePrefix+r.Main.ID, decode(t, attach(t, claude.Host(), r).Files[0].Data), "env", "ANTHROPIC_MODEL")
		want(t, 200_000.0, openCodeSettings(t, r), "provider", "outrigger", "models", r.Main.ID, "limit", "context")
	})
}

func TestClaudeCodeKeepsTheUsersOwnSettingsUnderOurs(t *testing.T) {
	const theirs = `{"hooks":{"Stop":["mine"]},"disableAllHooks":true,"apiKeyHelper":"pass show key","env":{"MINE":"1","ANTHROPIC_API_KEY":"real"}}`
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte("\uFEFF"+theirs+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"--settings", theirs, "-p"}, {"-p", "--settings=" + path}} {
		launch := attach(t, claude.Host(), request(nil, args...))
		want(t, []string{"--settings", launch.Files[0].Path, "-p"}, slices.Delete(launch.Args, 2, 3))
		settings := decode(t, launch.Files[0].Data)
		ours := map[string]any{"type": "command", "command": "/opt/outrigger hook claude --home /state || exit 1", "timeout": 60.0}
		want(t, []any{"mine", map[string]any{"hooks": []any{ours}}}, settings, "hooks", "Stop")
		want(t, false, settings, "disableAllHooks")
		want(t, "", settings, "apiKeyHelper")
		for name, value := range map[string]string{
			"MINE": "1", "ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": "agents-token",
			"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "200000", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "32000",
			"ANTHROPIC_DEFAULT_HAIKU_MODEL": "claude-outrigger/auto-fast", "CLAUDE_CODE_SUBAGENT_MODEL": "claude-outrigger/helpers",
		} {
			want(t, value, settings, "env", name)
		}
	}
}

func TestCodexKeepsOneProviderIDWhateverTheModel(t *testing.T) {
	for _, id := range []string{"auto", "openai/gpt-5"} {
		r := request(nil)
		r.Main.ID = id
		settings := codexSettings(t, attach(t, codex.Host(), r))
		want(t, "outrigger", settings, "model_provider")
		want(t, "Outrigger", settings, "model_providers", "outrigger", "name")
		want(t, "helpers", settings, "agents", "default_subagent_model")
	}
}

func TestOpenCodeKeepsTheUsersOwnSettingsUnderOurs(t *testing.T) {
	const theirs = `{"model":"x/y", "enabled_providers":["x"], "plugin":["mine"], "provider":{"x":{"options":{"apiKey":"{env:X}"}}},
		"agent":{"general":{"temperature":0.5}}}`
	settings := openCodeSettings(t, request(map[string]string{"OPENCODE_CONFIG_CONTENT": theirs}))
	want(t, "outrigger/lab/big", settings, "model")
	want(t, "outrigger/auto-fast", settings, "small_model")
	want(t, []any{"x", "outrigger"}, settings, "enabled_providers")
	if plugins := fmt.Sprint(settings.(map[string]any)["plugin"]); !strings.HasPrefix(plugins, "[mine file:///launch/") {
		t.Errorf("the plugins are %s", plugins)
	}
	want(t, "{env:X}", settings, "provider", "x", "options", "apiKey")
	want(t, map[string]any{"temperature": 0.5, "model": "outrigger/helpers"}, settings, "agent", "general")

	for _, broken := range []string{"{", "[]", "null"} {
		_, err := opencode.Host().Attach(request(map[string]string{"OPENCODE_CONFIG_CONTENT": broken}))
		if err == nil || !strings.Contains(err.Error(), "OPENCODE_CONFIG_CONTENT") {
			t.Errorf("%q gave %v", broken, err)
		}
	}
}

func TestOpenCodeMenuFitsAVariableAndExpandsNothing(t *testing.T) {
	r := request(nil)
	r.Menu = append(r.Menu, host.Model{ID: "p/{file:notes.txt}"})
	for i := range 5000 {
		r.Menu = append(r.Menu, host.Model{ID: fmt.Sprint("p/model-", i)})
	}
	config := attach(t, opencode.Host(), r).Env["OPENCODE_CONFIG_CONTENT"]
	if len(config) > 100<<10 || strings.Contains(config, "{file:") || !strings.Contains(config, `"p/model-500"`) {
		t.Errorf("%d bytes: %.300s", len(config), config)
	}
}

func TestOpenCodeArguments(t *testing.T) {
	for _, c := range []struct{ version, args, want string }{
		{"1.19.5", "run hi", "run --model outrigger/lab/big hi"},
		{"1.19.5", "--continue", "--model outrigger/lab/big --continue"},
		{"1.19.5", "models", "models"},
		{"opencode v2.2.5", "", "--standalone"},
		{"opencode v2.2.5", "run --model=a/b --standalone", "run --model=a/b --standalone"},
	} {
		r := request(nil, strings.Fields(c.args)...)
		r.Chosen, r.Version = true, func() (string, error) { return c.version, nil }
		want(t, c.want, strings.Join(attach(t, opencode.Host(), r).Args, " "))
	}
}
