//go:build unix

package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

var system = []string{"PATH=/usr/bin:/bin"}

// family prints a line once it has children, which all hold its output open.
func family() string {
	if runtime.GOOS == "linux" {
		return "sleep 60 & setsid sh -c 'echo ready; exec sleep 60' & "
	}
	return "sleep 60 & echo ready; "
}

// start returns a function that waits until nothing holds the command's output.
func start(t *testing.T, cmd *exec.Cmd) (wantGone func()) {
	t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout = in
	if err := errors.Join(cmd.Start(), in.Close(), out.SetDeadline(time.Now().Add(20*time.Second))); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		if _, err := io.ReadAll(out); err != nil {
			t.Errorf("a process was left behind: %v", err)
		}
	}
}

func TestTreeEndsWithItsContext(t *testing.T) {
	for _, last := range []string{"wait", "exit"} {
		ctx, cancel := context.WithCancel(t.Context())
		cmd := Command(ctx, system, "sh", "-c", family()+last)
		wantGone := start(t, cmd)
		if last == "exit" {
			if err := cmd.Wait(); err != nil {
				t.Error(err)
			}
		}
		cancel()
		wantGone()
		_ = cmd.Wait()
	}
}

func TestTreeEndsWhenWeAreKilled(t *testing.T) {
	if os.Getenv("AS_PARENT") != "" {
		cmd := Command(t.Context(), system, "sh", "-c", family()+"wait")
		cmd.Stdout = os.Stdout
		t.Fatal(cmd.Run())
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = []string{"AS_PARENT=1"}
	wantGone := start(t, parent)
	_, _ = parent.Process.Kill(), parent.Wait()
	wantGone()
}

func TestOnlyTheGivenEnvironmentCounts(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "greet"), []byte("#!/bin/sh\necho \"$1,$GIVEN,$OURS\"; exit 3"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OURS", "leaked")
	t.Chdir(dir)
	cmd := Command(t.Context(), []string{"PATH=/none", "PATH=" + dir, "GIVEN=yes"}, "greet", "$(a b)")
	if out, _ := cmd.Output(); string(out) != "$(a b),yes,\n" || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %q and %v", out, cmd.ProcessState)
	}
	for _, program := range []string{"greet", "sh"} {
		if err := Command(t.Context(), []string{"PATH=.:"}, program).Run(); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("%s: %v", program, err)
		}
	}
}
