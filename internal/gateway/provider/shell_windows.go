package provider

import (
	"context"
	"os/exec"
	"syscall"
)

// shell passes the line whole, because cmd.exe does not follow the quoting that
// Go applies to arguments.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + command + `"`, HideWindow: true}
	return cmd
}
