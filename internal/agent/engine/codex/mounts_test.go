package codex

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestOnlyWhatTheSandboxLeftIsRemoved(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does the sandbox make folders")
	}
	dir := t.TempDir()
	made := func(name string) error { return os.MkdirAll(filepath.Join(dir, name), 0o700) }
	err := made(".aws")
	absent := absentFrom(dir)
	if err := errors.Join(err, made(".codex"), made(".agents/skills"), os.WriteFile(filepath.Join(dir, ".git"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	absent.clear()
	if left, _ := fs.Glob(os.DirFS(dir), "*"); !slices.Equal(left, []string{".agents", ".aws", ".git"}) {
		t.Errorf("it left %v", left)
	}
	if !mayBeMounted("/proc") {
		t.Error("a mount point was not noticed")
	}
}
