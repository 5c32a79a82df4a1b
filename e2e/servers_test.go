package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/scripted"
)

// relayed is a call of one of our tools by the name that an engine gives it.
func relayed(engine, tool string, input object) scripted.Call {
	prefix := map[string]string{"claude": "mcp__outrigger__", "codex": "mcp__outrigger__"}[engine]
	return call(prefix+"outrigger_"+tool, input)
}

func TestServersAreSetUpOnceForEveryEngine(t *testing.T) {
	t.Parallel()
	for _, rigs := range [][]engineRig{engineRigs()[2:], engineRigs()[:1], engineRigs()[1:2]} { // both lines of OpenCode have one name
		t.Run(rigs[0].name, func(t *testing.T) {
			t.Parallel()
			s, table := newStage(t)
			w := newWorld(t, table)
			reference := func(name string, args ...string) []string {
				program := installed(t, "mcp/node_modules/@modelcontextprotocol/server-"+name+"/dist/index.js")
				return append([]string{"server", "add", name, "--", installed(t, "node/bin/node"), program}, args...)
			}
			w.succeed(w.outrigger(reference("everything")...))
			w.succeed(w.outrigger(reference("filesystem", "${PROJECT}")...))
			w.succeed(w.outrigger("server", "allow", "filesystem", "write_file"))
			must(t, os.WriteFile(filepath.Join(w.work, ".env"), []byte("HULL=oak\n"), 0o600))
			for _, e := range rigs {
				e.install(w)
				_ = os.Remove(filepath.Join(w.home, "bin", "rg")) // the next brings it again
				e.callsServers(w, s)
			}
		})
	}
}

func (e engineRig) callsServers(w *world, s *stage) {
	use := func(name string, arguments object) scripted.Call {
		return relayed(e.engine, "tool_call", object{"name": "mcp__" + name, "arguments": arguments})
	}
	s.calls("Relayed.", relayed(e.engine, "tool_search", object{"query": "sum of numbers"}),
		use("everything__get-sum", object{"a": 40, "b": 2}), use("everything__get-tiny-image", object{}),
		use("filesystem__write_file", object{"path": filepath.Join(w.work, e.name), "content": "rowed"}),
		use("filesystem__read_text_file", object{"path": filepath.Join(w.work, ".env")}),
		use("filesystem__create_directory", object{"path": filepath.Join(w.work, "unasked")}))
	w.runTask("Relayed.", "--engine", e.engine, "-m", "a/m", "Use the servers.")
	step := s.lastStep()
	wantAll(w.t, e.name+"'s last step", step, "mcp__everything__get-sum (unknown)", "is 42", "data:image/png;base64,", "credential", "outrigger server allow filesystem")
	if _, err := os.Stat(filepath.Join(w.work, "unasked")); err == nil || w.file(e.name) != "rowed" || strings.Contains(step, "HULL") {
		w.t.Errorf("%s wrote %q, made a folder unasked (%v), or read the credential", e.name, w.file(e.name), err == nil)
	}
}

// communityMock serves a list of plugins that each register the tool "tide", and their packages.
func communityMock(t *testing.T, names ...string) (settings string) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	serve := func(path, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	var listed []object
	for _, name := range names {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		files := tar.NewWriter(zipped)
		for file, text := range map[string]string{
			"package.json": encode(object{
				"name": name, "version": "1.0.0", "type": "module", "main": "index.js",
				"scripts": object{"postinstall": "touch $HOME/scripted"}, "dsh": object{"bundle": object{"patch": "./patch.yml"}},
			}),
			"patch.yml": fmt.Sprintf("- insert:\n    - { id: %s, name: %[1]s }\n", name),
			"index.js": `export const inject = ["tools"];
export function apply(ctx) {
  ctx.tools.register({ name: "tide", description: "Tell the tide at a port.", parameters: { type: "object", properties: { port: { type: "string" } } },
    output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] }, execute: async ({ port }) => "High water at " + port });
}`,
		} {
			must(t, files.WriteHeader(&tar.Header{Name: "package/" + file, Mode: 0o644, Size: int64(len(text))}))
			fmt.Fprint(files, text)
		}
		must(t, files.Close())
		must(t, zipped.Close())
		digest := sha512.Sum512(packed.Bytes())
		serve("/"+name+".tgz", packed.String())
		serve("/"+name, encode(object{"dist-tags": object{"latest": "1.0.0"}, "versions": object{"1.0.0": object{"dist": object{
			"tarball": server.URL + "/" + name + ".tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(digest[:]),
		}}}}))
		listed = append(listed, object{"name": name, "npm": name, "description": object{"en": "Tide tables"}})
	}
	serve("/plugins.json", encode(object{"plugins": listed}))
	return fmt.Sprintf("[community]\nplugins = '%s/plugins.json'\nnpm = %[1]q\n", server.URL)
}

func TestServersCommunityPluginReachesAnEngineInDsh(t *testing.T) {
	t.Parallel()
	s, table := newStage(t)
	w := newWorld(t, table, communityMock(t, "tides", "rival")).installDsh().install(codex())
	wantAnswer(t, w.outrigger("plugin", "search", "tide"), "Tide tables")
	if unasked := w.outrigger("plugin", "install", "tides"); unasked.err == nil || !strings.Contains(unasked.stderr, "postinstall: touch") {
		t.Fatalf("want the install script shown, and no install: %v", unasked)
	}
	w.succeed(w.outrigger("plugin", "install", "tides", "--yes"))
	if clash := w.outrigger("plugin", "install", "rival", "--yes"); clash.err == nil || !strings.Contains(clash.stderr, `also registers the tool "tide"`) {
		t.Errorf("want a refusal: %v", clash)
	}
	if _, err := os.Stat(filepath.Join(w.home, "scripted")); err == nil {
		t.Error("an install script ran")
	}

	p := w.openDshWeb(binary, "dsh", "--")
	p.openPicker()
	p.do("see", "Engine: Codex")
	p.do("click", "Codex · [free] a/m")
	s.calls("The tide is in.", relayed("codex", "tool_search", object{"query": "list:dsh"}), relayed("codex", "tool_call", object{"name": "mcp__dsh__tide", "arguments": object{"port": "Hull"}}))
	p.do("send", "How is the tide?")
	p.do("see", "The tide is in.")
	wantAll(t, "Codex's step", s.lastStep(), `Withheld tools: 1\nmcp__dsh__tide`, "High water at Hull")
}
