package app

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/lsp"
)

func TestWhoIsAskedOfAnEditAndWhatIsShown(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("programs there have extensions")
	}
	bin := t.TempDir()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", bin)
	key := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	for path, text := range map[string]string{
		bin + "/gopls": "", bin + "/rust-analyzer": "", bin + "/outside.go": "",
		root + "/a.go": "var key = \"" + key + "\"\n", root + "/a.rs": "", root + "/a.py": "", root + "/.env": "RECIPE=plums\n",
	} {
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(".env", root+"/link.go"); err != nil {
		t.Fatal(err)
	}
	l := NewLocal(t.TempDir())
	defer l.Close()
	l.Ask = func(_ context.Context, _ string, in, out any) error {
		out.(*lsp.Answer).Spots = []lsp.Spot{{File: in.(lsp.Question).Files[0], Line: 1}, {File: root + "/link.go", Line: 1}}
		return nil
	}
	edit := func(host, path string) string {
		d, err := l.errorsAfterEdit(t.Context(), &hook.Event{Host: host, Folder: root, Text: "<diagnostics>", Call: hook.Call{Action: hook.Action{Verb: hook.Write, Paths: []string{path}}}})
		if err != nil || d.Warning != "" {
			t.Errorf("%s: %+v, %v", path, d, err)
		}
		return d.Context
	}

	if got := edit("claude", "a.go"); !strings.HasSuffix(got, ":\na.go:1: var key = \"…\"\n") {
		t.Errorf("got %q", got)
	}
	if got := edit("opencode", "a.go"); got != "" {
		t.Errorf("a host with its own servers got %q", got)
	}
	for path, want := range map[string]string{
		"a.rs": "outrigger trust", "a.py": "basedpyright-langserver is not on the PATH", "a.txt": "no language server is known",
		"link.go": "holds credentials", bin + "/outside.go": "outside the project",
	} {
		_, err := l.lspTool(t.Context(), tool.Caller{Folder: root}, lspInput{Action: lsp.Diagnostics, Path: path})
		if got := edit("claude", path); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %q, %v; want %q", path, got, err, want)
		}
	}
	if _, err := l.Trust(root); err != nil || !strings.Contains(edit("claude", "a.rs"), "rust-analyzer reports") {
		t.Errorf("a trusted project got no server (%v)", err)
	}
}
