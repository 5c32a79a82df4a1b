package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"outrigger/internal/base/store"
)

// startPatience bounds a start or a stop. A start is slow only when it migrates a store.
const startPatience = 30 * time.Second

// OlderThan reports whether the server's version comes before the given one.
func (c *Client) OlderThan(version string) bool {
	return semver.Compare("v"+c.Version, "v"+version) < 0
}

// Ensure returns a client of the home's server. If none runs, or an idle one older
// than version does, it starts this program as the server, detached.
func Ensure(ctx context.Context, home, version string) (*Client, error) {
	if c, err := Find(ctx, home); err == nil && !c.OlderThan(version) {
		return c, nil
	}
	// Commands take turns from here, and the later ones find the first one's server.
	turn, err := lock(ctx, home, startLockFile, 2*startPatience)
	if err != nil {
		return nil, fmt.Errorf("preparing to start the server: %w", err)
	}
	defer func() { _ = turn.Unlock() }()

	c, err := Find(ctx, home)
	switch {
	case errors.Is(err, ErrNotRunning):
		return start(ctx, home)
	case err != nil || !c.OlderThan(version):
		return c, err
	}
	if stopped, err := c.Stop(ctx, Stop{IfIdle: true}); !stopped {
		return c, err
	}
	return start(ctx, home, "--listen", c.address) // where open agents expect it
}

func start(ctx context.Context, home string, args ...string) (*Client, error) {
	exited, err := spawn(home, args)
	if err != nil {
		return nil, fmt.Errorf("starting the server: %w", err)
	}
	timeout := time.After(startPatience)
	for {
		select {
		case cause := <-exited:
			if c, err := Find(ctx, home); err == nil {
				return c, nil // someone ran `outrigger serve` at the same moment
			}
			output, _ := os.ReadFile(filepath.Join(home, outputFile))
			reason := strings.TrimPrefix(strings.TrimSpace(string(output)), "outrigger: ")
			return nil, fmt.Errorf("the server could not start: %s", cmp.Or(reason, fmt.Sprint(cmp.Or(store.Room(home), cause))))
		case <-timeout:
			return nil, fmt.Errorf("the server did not answer within %v: run `outrigger serve` to see why", startPatience)
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
			if c, err := Find(ctx, home); !errors.Is(err, ErrNotRunning) {
				return c, err
			}
		}
	}
}

// spawn runs `outrigger serve` apart from this terminal and this folder.
func spawn(home string, args []string) (exited <-chan error, err error) {
	cmd, err := apart(home, append([]string{"serve", "--quiet"}, args...)...)
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(filepath.Join(home, outputFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()

	cmd.Stderr = output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	return done, nil
}
