// Package cutoff runs a program cut off from the network, as far as the system can enforce that.
//
// A wall can only be raised from inside, so the program is started through a helper: this
// binary, which calls [Enter] and then becomes the program.
package cutoff

import (
	"context"
	"os/exec"
	"slices"
	"time"

	"outrigger/internal/base/process"
)

// A Wall is what stands between a program and the network.
type Wall string

// The walls, from the strongest.
const (
	Namespace Wall = "namespace"
	Landlock  Wall = "landlock"
	None      Wall = "none"
)

// Meaning says what the wall stops, and what it does not.
func (w Wall) Meaning() string {
	switch w {
	case Namespace:
		return "cut off by a network namespace, with a loopback of their own"
	case Landlock:
		return "cut off from TCP by Landlock, loopback included; UDP is not stopped"
	}
	return "NOT cut off, as this system cannot enforce that; package managers were only asked to stay offline"
}

// HelperCommand is the hidden command by which the helper is run, with the flag --wall.
const HelperCommand = "offline"

// quiet asks the usual tools to fetch nothing, which behind a wall also makes their errors clear.
var quiet = []string{"GOPROXY=off", "npm_config_offline=true", "CARGO_NET_OFFLINE=true", "PIP_NO_INDEX=1", "UV_OFFLINE=1", "GIT_ALLOW_PROTOCOL=file"}

// Strongest returns the first wall that the helper at a path can really raise here.
func Strongest(ctx context.Context, helper string) Wall {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for _, w := range walls {
		if w.Command(ctx, helper, nil).Run() == nil {
			return w
		}
	}
	return None
}

// Command is [process.Command] behind the wall, for a program that is given by its path.
// If the wall cannot be raised the program does not run, and the exit status is [NotRun].
func (w Wall) Command(ctx context.Context, helper string, env []string, argv ...string) *exec.Cmd {
	if w != None {
		argv = slices.Concat([]string{helper, "--wall=" + string(w), HelperCommand, "--"}, argv)
	}
	cmd := process.Command(ctx, slices.Concat(env, quiet), argv[0], argv[1:]...)
	if w == Namespace && cmd.Err == nil {
		unshare(cmd)
	}
	return cmd
}

// NotRun is the helper's exit status when it fails, as it is a shell's.
const NotRun = 126
