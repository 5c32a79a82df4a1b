// Package process runs other programs so that none outlives its purpose.
package process

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// lingering is how long Wait waits for output that the program's children hold open.
const lingering = 2 * time.Second

// Command returns a command that runs in env and nothing more. It and every process that
// it starts end when the context does, or when this process does, however that happens.
// That holds after Wait has returned too, so the caller must end the context.
// If the program is not on env's PATH, the command's Err says so.
func Command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	path, err := Find(env, program)
	if err != nil {
		return &exec.Cmd{Path: program, Err: err}
	}
	cmd := tree(ctx, path, args)
	cmd.Env, cmd.WaitDelay = append([]string{}, env...), lingering // nil would mean our own
	return cmd
}

// Find returns the path of a program on env's PATH. It skips relative folders, where a
// repository could have put a program of its own.
func Find(env []string, program string) (string, error) {
	if filepath.Base(program) != program {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

// Getenv returns a variable of env. Of two with one name, the later counts.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
