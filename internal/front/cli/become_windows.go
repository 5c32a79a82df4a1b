package cli

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// become runs cmd on this console, and returns its exit code. The console sends
// Ctrl-C to both processes, and this one outlasts it.
func become(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitCode(exit.ExitCode())
	}
	return err
}
