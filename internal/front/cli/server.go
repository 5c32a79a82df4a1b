package cli

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"outrigger/internal/base/config"
	"outrigger/internal/front/daemon"
	"outrigger/internal/gateway/provider"
)

// server returns a client of the server, starting it if need be. The server has
// then applied every change on disk, and holds this command's keys and proxies.
func (p *program) server(ctx context.Context) (*daemon.Client, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	client, err := daemon.Ensure(ctx, home, p.version)
	if err != nil {
		return nil, err
	}
	if client.OlderThan(p.version) {
		p.notef("The server is busy, and still version %s. To move to %s, run `outrigger stop` when your agents are done.",
			client.Version, p.version)
	}
	return client, p.handOver(ctx, home, client)
}

// running is like server, but starts nothing: it returns nil if no server runs.
func (p *program) running(ctx context.Context) (*daemon.Client, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	client, err := daemon.Find(ctx, home)
	if errors.Is(err, daemon.ErrNotRunning) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return client, p.handOver(ctx, home, client)
}

// ask performs one operation on the server, starting it if need be.
func (p *program) ask(ctx context.Context, op string, in, out any) error {
	client, err := p.server(ctx)
	if err != nil {
		return err
	}
	return client.Call(ctx, op, in, out)
}

// lastingAsk is [program.ask] for a process that asks often: it keeps its connection, and
// hands its variables over once for each server.
func (p *program) lastingAsk() func(ctx context.Context, op string, in, out any) error {
	var kept atomic.Pointer[daemon.Client]
	return func(ctx context.Context, op string, in, out any) error {
		if client := kept.Load(); client != nil {
			if err := client.Call(ctx, op, in, out); !errors.Is(err, daemon.ErrNotRunning) {
				return err
			}
		}
		client, err := p.server(ctx)
		if err != nil {
			return err
		}
		kept.Store(client.Lasting())
		return client.Call(ctx, op, in, out)
	}
}

// handOver also warns of settings that are not in force, so that no command
// ignores a budget or a refusal in silence.
func (p *program) handOver(ctx context.Context, home string, client *daemon.Client) error {
	settings, err := config.Load(home)
	if err != nil {
		settings = config.Default() // the server keeps its last good settings, and reports the mistake
	}
	sync := daemon.Sync{Variables: map[string]string{}, Offline: offline()}
	for _, name := range provider.Variables(settings) {
		if value := os.Getenv(name); value != "" {
			sync.Variables[name] = value
		}
	}
	var synced daemon.Synced
	if err := client.Call(ctx, daemon.OpSync, sync, &synced); err != nil {
		return err
	}
	if synced.Problem != "" {
		p.notef("The server is keeping its last good settings: %s", synced.Problem)
	}
	return nil
}

// offline reads OUTRIGGER_OFFLINE. Anything but a clear no is a yes.
func offline() bool {
	value := strings.TrimSpace(os.Getenv("OUTRIGGER_OFFLINE"))
	on, err := strconv.ParseBool(value)
	return value != "" && (on || err != nil)
}
