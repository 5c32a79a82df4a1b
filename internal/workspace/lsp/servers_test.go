package lsp_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"outrigger/internal/workspace/lsp"
)

func TestAServerIsFoundOnTheAskersPath(t *testing.T) {
	program := filepath.Join(t.TempDir(), "gopls")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if found, _ := lsp.Find([]string{"PATH=" + filepath.Dir(program)}, "a.go"); found == nil || found.Program != program {
		t.Errorf("found %+v", found)
	}
	if found, wanted := lsp.Find(nil, "a.go"); found != nil || len(wanted) != 1 {
		t.Errorf("with no PATH: found %+v, wanted %v", found, wanted)
	}
}
