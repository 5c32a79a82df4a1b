package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"outrigger/internal/base/process"
	"outrigger/internal/base/tool"
)

const powerShell = runtime.GOOS == "windows"

// How long a command may take, in seconds.
const usualSeconds, mostSeconds = 120, 3600

type command struct {
	Command string `json:"command"`
	Seconds int    `json:"seconds,omitempty" jsonschema:"how long it may take, if more than 120"`
}

func runCommand(ctx context.Context, caller tool.Caller, in command) (string, error) {
	seconds := min(cmp.Or(max(in.Seconds, 0), usualSeconds), mostSeconds)
	limited, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
	defer cancel()
	env := append([]string{}, caller.Environ()...)
	env = append(env, "PWD="+caller.Folder, "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0")
	words := append(ShellIn(env), in.Command)
	cmd := process.Command(limited, env, words[0], words[1:]...)
	output := process.Excerpt{Head: 12 << 10, Tail: 36 << 10}
	cmd.Dir, cmd.Stdout, cmd.Stderr = caller.Folder, &output, &output
	err := cmd.Run()
	text := strings.TrimRight(output.String(), "\r\n")
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return text, nil
	case ctx.Err() != nil:
		return "", ended(text, "the user interrupted it")
	case limited.Err() != nil:
		return "", ended(text, fmt.Sprintf("ended after %d seconds", seconds))
	case exited && exit.ExitCode() >= 0:
		return "", ended(text, fmt.Sprintf("exit code: %d", exit.ExitCode()))
	}
	return "", ended(text, err.Error())
}

func ended(output, how string) error {
	return errors.New(strings.TrimPrefix(output+"\n["+how+"]", "\n"))
}

// ShellIn returns the words that come before a command line.
func ShellIn(env []string) []string {
	if powerShell {
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command"}
	} else if _, err := process.Find(env, "bash"); err == nil {
		return []string{"bash", "-c"}
	}
	return []string{"/bin/sh", "-c"}
}
