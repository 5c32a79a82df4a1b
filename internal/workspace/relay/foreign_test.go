package relay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/relay"
)

func TestEachHostsFormIsRead(t *testing.T) {
	for name, c := range map[string][2]string{
		"claude.json": {`{"mcpServers": {"outrigger": {"command": "outrigger"}, "my db": {"command": "db", "args": ["./x", 5], "env": {"A": "${A}"}},
			"old": {"type": "sse", "url": "https://a.example/sse"}}, "projects": {"/p": {"mcpServers": {"other": {"command": "x"}}}}}`,
			`my-db: A="${A}" db ./x 5 in-project|old: https://a.example/sse sse|other-p: x|`},
		"typed.json": {`{"mcpServers": {"a": {"Command": " a ", "args": [10000000, 1.50], "env": {"ID": 1234567890123456789, "NONE": null}, "cwd": "."},
			"b": {"type": "SSE", "url": "https://b.example "}}}`, `a: ID="1234567890123456789" a 10000000 1.50 in-project|b: https://b.example sse|`},
		"codex.toml": {"[mcp_servers.a]\ncommand = 'a'\nenv_vars = ['B']\nenabled = false\n[mcp_servers.b]\nurl = 'https://b.example'\nbearer_token_env_var = 'T'\ndisabled_tools = ['x']\n",
			`a: B="${B}" a off|b: https://b.example --header "Authorization: Bearer ${T}" asks|`},
		"opencode.jsonc": {"{ // mine\n\"mcp\": {\"a\": {\"type\": \"local\", \"command\": [\"a\", \"b c\"], \"environment\": {\"K\": \"{env:K}\"}},},}", `a: K="${K}" a "b c"|`},
		"dsh.yml":        {"- insert:\n  - name: '@deepseek-ai/dsh-mcp-client'\n    config: {serverName: a, transport: stdio, command: a, env: {K: !!js process.env.K}}\n  - name: other\n", `a: K="${K}" a|`},
	} {
		for _, text := range []string{c[0], "\uFEFF" + strings.ReplaceAll(c[0], "\n", "\r\n")} {
			path := filepath.Join(t.TempDir(), name)
			must(t, os.WriteFile(path, []byte(text), 0o600))
			found, err := relay.ReadForeign(path)
			var got string
			for _, f := range found {
				got += f.Name + ": " + relay.Server{Server: f.Server}.Whole()
				for word, is := range map[string]bool{" in-project": f.InProject, " off": f.Off, " sse": f.Transport == "sse", " asks": f.AskAlways} {
					if is {
						got += word
					}
				}
				got += "|"
			}
			if got != c[1] {
				t.Errorf("%s gives %s, %v; want %s", name, got, err, c[1])
			}
		}
	}
}

func TestNoServerIsLostOrMovedInSilence(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, ".mcp.json")
	must(t, os.WriteFile(path, fmt.Appendf(nil, `{"mcpServers": {"地图": {"command": "a"}, "天气": {"command": "b"}, "a b": {"command": "c"}, "a-b": {"command": "d"},
		"placed": {"command": "node", "args": ["./index.js"], "cwd": %q}, "headless": {"args": ["-y"]}, "odd": 5,
		"asks": {"command": "e", "env": {"KEY": "${input:key}"}}}}`, dir), 0o600))
	found, err := relay.ReadForeign(path)
	names := map[string]config.Server{}
	for _, f := range found {
		names[f.Name] = f.Server
	}
	if placed := names["placed"]; len(names) != 5 || placed.InProject || placed.Folder != dir {
		t.Errorf("found %+v", found)
	}
	for _, want := range []string{`"headless"`, `"odd"`, "{input:key}"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v does not name %s", err, want)
		}
	}
}

func TestNoSecretIsLeftInTheSettings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[A-Za-z0-9]{24,40}`).Draw(t, "key")
		for _, s := range []config.Server{
			{Env: map[string]string{"ANYTHING": key}}, {Env: map[string]string{"PIN": key[:5] + "!"}}, {Env: map[string]string{"A": "${B:-" + key + "}"}},
			{Headers: map[string]string{"Authorization": "Bearer " + key}}, {Headers: map[string]string{"X": "${A} " + key}},
			{Command: []string{"x", "--api-key", key}}, {Command: []string{"x", "--token=" + key}}, {Command: []string{"docker", "-e", "DB_PASSWORD=" + key}},
			{Command: []string{"x", "postgres://me:" + key + "@db/x"}}, {Command: []string{"x", "--header", "Authorization: Bearer " + key}},
			{Command: []string{"x", `{"apiKey":"` + key + `"}`}},
			{URL: "https://a.example/s/" + key + "/mcp"}, {URL: "https://a.example/mcp?k=" + key}, {URL: "https://me:" + key + "@a.example"},
		} {
			kept, values := relay.Conceal(s)
			shown := relay.Server{Server: kept}.Whole()
			restored := shown
			for name, value := range values {
				restored = strings.ReplaceAll(restored, "${secret:"+name+"}", value)
			}
			bare := strings.NewReplacer(`"`, "", `\`, "").Replace
			if strings.Contains(shown, key[:5]+"!") || strings.Contains(shown, key) || bare(restored) != bare(relay.Server{Server: s}.Whole()) {
				t.Fatalf("%+v is kept as %s, and restored as %s", s, shown, restored)
			}
		}
	})
}

func TestWhatIsPlainStaysAsTyped(t *testing.T) {
	words, err := relay.Words(`npx -y @scope/auth-server@1.2 "${PROJECT}/my docs" --key-file /etc/k --token $T 'mcr.example/keycloak:latest'`)
	must(t, err)
	s, err := relay.Describe(words, []string{"LEVEL=info", "KEY", "FILE=" + filepath.Join(t.TempDir(), "x")}, nil)
	must(t, err)
	if kept, values := relay.Conceal(s); len(values) > 0 || fmt.Sprintf("%q", kept.Command[3:8]) != `["${PROJECT}/my docs" "--key-file" "/etc/k" "--token" "${T}"]` {
		t.Errorf("kept %+v, and hid %v", kept, values)
	}
}

func TestARelativePathMeansTheProject(t *testing.T) {
	for line, want := range map[string]bool{
		"node server.js": true, "python3 tools/mcp.py --stdio": true, "bin/server": true, "npx tsx src/index.ts": true, "npx -y files .": true,
		"npx -y @scope/server.js": false, "node /srv/index.js": false, "uv --directory /srv run server.py": false, "uvx owner/tool": false,
		"docker run -i image node dist/index.js": false, "node ${HOME}/index.js": false,
	} {
		if s, err := relay.Describe(strings.Fields(line), nil, nil); err != nil || s.InProject != want {
			t.Errorf("%s: in_project is %t (%v)", line, s.InProject, err)
		}
	}
}
