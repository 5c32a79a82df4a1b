package process

import (
	"context"
	"os/exec"
	"strconv"
)

// tree has no warden here: it ends only the tree of a program that is still running.
func tree(ctx context.Context, path string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd
}
