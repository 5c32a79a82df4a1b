// Package git runs git in a repository that nobody has vouched for. A repository's own
// configuration can name programs for git to run, and none of them runs here.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrNoRepository means that a folder is in no work tree.
var ErrNoRepository = errors.New("not in a git repository")

// A Repository is a work tree. It is safe for concurrent use.
type Repository struct {
	Root string // the top of the work tree

	env []string
}

// Open finds the work tree around a folder.
func Open(ctx context.Context, folder string) (*Repository, error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no folder %q", folder)
	}
	r := &Repository{Root: folder, env: environment(nil)}
	top, err := r.Run(ctx, "rev-parse", "--show-toplevel")
	if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Said, "not a git repository") {
		return nil, fmt.Errorf("%s is %w", folder, ErrNoRepository)
	} else if err != nil {
		return nil, err
	}
	r.Root = filepath.FromSlash(strings.TrimSuffix(string(top), "\n"))
	filters, err := r.ownFilters(ctx)
	r.env = environment(filters)
	return r, err
}

// ownFilters returns the keys of the content filters that the repository sets up. The
// user's own, such as Git LFS, stay in force.
func (r *Repository) ownFilters(ctx context.Context) (keys []string, err error) {
	out, err := r.Run(ctx, "config", "--list", "--show-scope", "--name-only", "-z")
	for pair := range slices.Chunk(fields(out), 2) {
		if scope, key := pair[0], pair[len(pair)-1]; (scope == "local" || scope == "worktree") && strings.HasPrefix(key, "filter.") {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// environment returns this process's, without what would point git at another repository,
// and with settings that beat every file's. The keys in blank are set to nothing.
func environment(blank []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		kept := strings.HasPrefix(name, "GIT_CONFIG_") || name == "GIT_EXEC_PATH" || name == "GIT_CEILING_DIRECTORIES"
		return strings.HasPrefix(name, "GIT_") && !kept
	})
	settings := [][2]string{
		{"core.hooksPath", os.DevNull}, {"core.fsmonitor", ""}, {"core.quotePath", "false"}, {"color.ui", "false"},
		{"log.showSignature", "false"}, {"diff.submodule", "short"}, {"submodule.recurse", "false"}, {"gc.auto", "0"},
		{"diff.autoRefreshIndex", "true"},
	}
	for _, key := range blank {
		settings = append(settings, [2]string{key, ""})
	}
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // unset is none
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, s[1]))
		n++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(n), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=none") // a partial clone would fetch
}

// An Error is git's refusal.
type Error struct {
	Command string // such as "diff"
	Code    int
	Said    string
}

func (e *Error) Error() string {
	if e.Said == "" {
		return fmt.Sprintf("git %s ended with code %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Said)
}

// Run runs git at the root, and returns what it prints, even if it fails. The first argument is the command.
// Paths are never patterns, nothing is fetched, and a refusal is an [Error].
func (r *Repository) Run(ctx context.Context, args ...string) (out []byte, err error) {
	err = r.stream(ctx, "", args, func(from io.Reader) (err error) { out, err = io.ReadAll(from); return err })
	return out, err
}

// stream has read take all that git prints. If that fails, git is ended.
func (r *Repository) stream(ctx context.Context, input string, args []string, read func(io.Reader) error) error {
	var guards []string
	switch args[0] {
	case "diff", "log", "show", "diff-tree", "diff-index", "diff-files":
		guards = []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	case "status": // which would run in each submodule, under that one's configuration
		guards = []string{"--ignore-submodules=dirty"}
	case "blame":
		guards = []string{"--no-textconv"}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-pager", args[0]}, guards, args[1:])...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.Root, r.env, strings.NewReader(input), &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err := read(stdout); err != nil {
			cancel(err)
		}
		err = cmd.Wait()
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exited:
		said := strings.TrimPrefix(strings.Join(strings.Fields(stderr.String()), " "), "fatal: ")
		if strings.Contains(said, "promisor remote") {
			said = "this partial clone lacks the files, and Outrigger fetches nothing: run `git log -p` over the change once, or clone without --filter"
		}
		return &Error{Command: args[0], Code: exit.ExitCode(), Said: fmt.Sprintf("%.600s", said)}
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("git is not on the PATH: install it, version 2.31 or later")
	case err != nil:
		return fmt.Errorf("running git: %w", err)
	}
	return nil
}

// fields splits what a command prints under -z.
func fields(out []byte) []string {
	if len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}
