package app

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/syntax"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/graph"
)

func TestTheMapIsMadeInTheBackgroundAndSentOnce(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	l := NewLocal(t.TempDir())
	defer l.Close()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	write := func(name, content string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	started := 0
	l.Detach = func(args ...string) error {
		if slices.Equal(args, []string{"graph", "refresh", "--folder", root}) {
			started++
		}
		return nil
	}
	f := l.graphFeature()
	pipeline := &hook.Pipeline{Store: l.Conversations, Steps: f.steps, Standing: f.standing}
	expect := func(kind hook.Kind, conversation, want string, starts int) {
		t.Helper()
		d := pipeline.Decide(t.Context(), &hook.Event{Kind: kind, Conversation: conversation, Folder: root})
		if !strings.Contains(d.Context, want) || want == "" && d.Context != "" || d.Warning != "" || started != starts {
			t.Errorf("at %s, with %d refreshes started: %+v; want %q and %d", kind, started, d, want, starts)
		}
	}
	refresh := func() {
		t.Helper()
		if err := l.RefreshGraph(t.Context(), root); err != nil {
			t.Fatal(err)
		}
	}

	write("a.go", "package p\nfunc First() {}\n")
	expect(hook.Start, "outside git", "", 0)
	if err := os.Mkdir(filepath.Join(root, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	expect(hook.Start, "a", "", 1)
	refresh()
	expect(hook.Prompt, "a", "func First()", 1)

	write("a.go", "package p\nfunc Second() {}\n")
	expect(hook.Stop, "a", "", 2)
	refresh()
	expect(hook.Prompt, "a", "", 2)
	expect(hook.Start, "b", "func Second()", 3)
	expect(hook.Compacted, "a", "func Second()", 3)
	expect(hook.Stop, "b", "", 3) // the refresh that is due will see this turn too

	if syntax.HasGrammars {
		write("a.py", "def connect(token='ghp_"+"R8xK2mQ9vL4nB7cT1wZ5yH3jF6dS0aG8pE2u'): pass\n")
		refresh()
		expect(hook.Start, "c", "def connect(token='…')", 4)
	}
}

func TestTheGraphJudgesAFileByItsWholePath(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	top, _ := filepath.EvalSymlinks(t.TempDir())
	l := NewLocal(filepath.Join(top, "work", "home"))
	defer l.Close()
	for file, content := range map[string]string{
		"work/open.go": "package p\nfunc Recipe() { apples() }\n", "work/home/own.go": "package p\nfunc Recipe() { plums() }\n",
		".ssh/tools/key.go": "package p\nfunc Recipe() { plums() }\n",
	} {
		file = filepath.Join(top, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for folder, want := range map[string]string{"work": "apples", ".ssh/tools": "Nothing matches"} {
		got, err := l.graphTool(t.Context(), tool.Caller{Folder: filepath.Join(top, folder)}, graph.Question{Kind: "explore", Query: "Recipe"})
		if err != nil || !strings.Contains(got, want) || strings.Contains(got, "plums") {
			t.Errorf("in %s: %q, %v", folder, got, err)
		}
	}
}
