package daemon

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Detach runs a command of Outrigger's that outlives this process.
func Detach(home string, args ...string) error {
	cmd, err := apart(home, args...)
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		go cmd.Wait() //nolint:errcheck // only so that no zombie is left
	}
	return err
}

// apart returns a command of Outrigger's that has neither this terminal nor this folder. It
// shares no open file either, since whoever gave us a pipe or a lock waits until it is closed.
func apart(home string, args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Dir = home
	cmd.Env = append(cmd.Environ(), "OUTRIGGER_HOME="+home)
	detach(cmd)
	return cmd, nil
}
