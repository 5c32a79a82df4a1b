//go:build unix

package process

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"syscall"
)

// warden leaves a shell in the new process group, and then becomes the program. That shell
// waits for the end of a pipe that only we hold, which comes even if we are killed.
// Agents put their commands in groups of their own. Where there is /proc, those are
// known by a variable, named in $0, that they inherit.
const warden = `( (
	trap '' HUP INT TERM
	read -r _ <&3
	for _ in 1 2 3; do
		files=$(command -p grep -ls "$0=" /proc/[0-9]*/environ)
		[ "$files" ] || break
		for file in $files; do file=${file%/*}; kill -KILL "${file##*/}"; done
	done
	kill -KILL 0
) >/dev/null 2>&1 & )
export "$0=1"
exec "$@" 3<&-`

func tree(ctx context.Context, path string, args []string) *exec.Cmd {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return &exec.Cmd{Path: path, Err: err}
	}
	context.AfterFunc(ctx, func() { _ = ours.Close() }) // theirs goes with cmd: Start may be using it at that moment
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", warden, "OUTRIGGER_TREE_" + rand.Text(), path}, args...)...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return nil } // the warden does it
	return cmd
}
