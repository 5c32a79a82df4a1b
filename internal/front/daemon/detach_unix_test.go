//go:build unix

package daemon

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

func TestADetachedCommandInheritsNoOpenFile(t *testing.T) {
	stray, err := syscall.Dup(syscall.Stderr) // which, as one from a shell, is not closed on exec
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(stray) }()
	probe := func() *exec.Cmd { return exec.Command("test", "-e", fmt.Sprint("/dev/fd/", stray)) }

	detached := probe()
	if detach(detached); detached.Run() == nil || detached.ProcessState.ExitCode() != 1 {
		t.Errorf("the detached command ended with %v", detached.ProcessState)
	}
	if err := probe().Run(); err != nil {
		t.Errorf("a later command has lost it too: %v", err)
	}
}
