//go:build unix

package daemon

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// detach has each descriptor that we inherited closed in the child, which is what a nil among
// its files does. They stay open here, for the agent that a launcher becomes.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	open, _ := os.ReadDir("/dev/fd") // without it, they are not known
	highest := syscall.Stderr
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		highest = max(highest, fd)
	}
	cmd.ExtraFiles = make([]*os.File, highest-syscall.Stderr)
}
