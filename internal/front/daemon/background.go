package daemon

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Detach runs a command of Outrigger's apart from this process, its terminal and
// its folder. It shares no stream, since a host waits until a hook's are closed.
func Detach(home string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if home, err = filepath.Abs(home); err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.Dir = home
	cmd.Env = append(cmd.Environ(), "OUTRIGGER_HOME="+home)
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // only so that no zombie is left
	return nil
}
