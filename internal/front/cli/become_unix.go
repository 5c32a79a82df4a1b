//go:build unix

package cli

import (
	"fmt"
	"os/exec"
	"syscall"
)

// become replaces this process with cmd, which so gets the terminal and every
// signal, and sets the exit code. It returns only on failure.
func become(cmd *exec.Cmd) error {
	return fmt.Errorf("running %s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
}
