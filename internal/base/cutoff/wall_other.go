//go:build !linux

package cutoff

import (
	"errors"
	"os/exec"
)

var walls []Wall

func unshare(*exec.Cmd) {}

// Enter fails, since only Linux has a wall.
func Enter(Wall, []string) error { return errors.ErrUnsupported }
