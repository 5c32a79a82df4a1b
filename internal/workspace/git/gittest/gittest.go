// Package gittest makes repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Repository is a work tree in a scratch folder, on the branch main.
type Repository struct {
	Root string
	t    testing.TB
}

// New returns a repository with no commit.
func New(t testing.TB) Repository {
	t.Helper()
	return In(t, t.TempDir())
}

// In makes a repository of a folder.
func In(t testing.TB, folder string) Repository {
	t.Helper()
	root, err := filepath.EvalSymlinks(folder)
	if err != nil {
		t.Fatal(err)
	}
	r := Repository{root, t}
	r.Git("init", "-q", "-b", "main")
	return r
}

// Git runs git under none of the user's settings, and returns what it prints.
func (r Repository) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.Root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write takes paths and contents in turn.
func (r Repository) Write(files ...string) {
	r.t.Helper()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(r.Root, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			r.t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files, commits all that there is, and returns the commit's id.
func (r Repository) Commit(files ...string) string {
	r.t.Helper()
	r.Write(files...)
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", "A change")
	return r.Git("rev-parse", "HEAD")
}
