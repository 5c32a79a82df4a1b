package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"outrigger/internal/workspace/git"
	"outrigger/internal/workspace/git/gittest"
)

func open(t *testing.T, folder string) *git.Repository {
	t.Helper()
	r, err := git.Open(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestNoProgramThatARepositoryNamesIsRun(t *testing.T) {
	made := gittest.New(t)
	made.Commit("a.txt", "one\n", ".gitattributes", "* filter=x=y diff=x\n")
	sign := filepath.Join(t.TempDir(), "ran")
	made.Write(".git/hooks/post-index-change", "#!/bin/sh\ntouch "+sign+"\ncat\n", "a.txt", "two\n")
	program := filepath.Join(made.Root, ".git/hooks/post-index-change")
	if err := os.Chmod(program, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "diff.x.command", "filter.x=y.clean", "filter.x=y.smudge"} {
		made.Git("config", key, program)
	}
	made.Git("config", "filter.x=y.required", "true")
	t.Setenv("GIT_DIR", gittest.New(t).Root+"/.git") // as in a server that a git hook started

	r := open(t, made.Root)
	for _, args := range [][]string{{"status"}, {"log", "-p"}, {"blame", "a.txt"}, {"diff"}} {
		if out, err := r.Run(t.Context(), args...); err != nil || !strings.Contains(string(out), "a.txt") && args[0] != "blame" {
			t.Errorf("git %s: %q, %v", args, out, err)
		}
	}
	if _, err := os.Stat(sign); err == nil {
		t.Fatal("the repository's program ran")
	}
	made.Git("diff")
	if _, err := os.Stat(sign); err != nil {
		t.Error("plain git does not run it either, so this proves nothing")
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	if _, err := git.Open(t.Context(), t.TempDir()); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("outside a repository: %v", err)
	}
	origin := gittest.New(t)
	origin.Commit("a", "1")
	origin.Git("branch", "old")
	origin.Commit("a", "2")
	origin.Commit("a", "3")
	clone := filepath.Join(t.TempDir(), "clone")
	origin.Git("clone", "-q", "--depth=1", "--no-single-branch", "file://"+origin.Root, clone)
	r := open(t, clone)
	for target, want := range map[git.Target]string{
		{Commit: "HEAD"}:               "shallow clone lacks the parent",
		{From: "origin/old"}:           "--unshallow",
		{Commit: "nope"}:               `"nope" names no commit`,
		{Commit: "--output=x"}:         "names no commit",
		{Commit: "^HEAD"}:              "names no commit",
		{To: "HEAD"}:                   "needs its start",
		{From: "HEAD", Commit: "HEAD"}: "not both",
	} {
		if _, err := r.Resolve(t.Context(), target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", target, err, want)
		}
	}
	if span, err := r.Resolve(t.Context(), git.Target{}); err != nil || span.Base == "" {
		t.Errorf("a shallow clone's work tree: %+v, %v", span, err)
	}
}
