// Command relay measures what Outrigger adds to a call of an MCP server's tool.
//
//	go run ./bench/relay OUTRIGGER
//
// One client calls the same server in turn directly, and through `outrigger mcp`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/internal/workspace/relay/relaytest"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "fixture" {
		relaytest.Main(os.Args[2:])
	} else if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/relay OUTRIGGER")
		os.Exit(2)
	} else if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, outrigger string) (err error) {
	home, err := os.MkdirTemp("", "relay-bench")
	if err != nil {
		return err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env = []string{"HOME=" + home, "OUTRIGGER_HOME=" + home, "OUTRIGGER_OFFLINE=1", "PATH=" + os.Getenv("PATH")}
		return cmd
	}
	defer func() { err = errors.Join(err, command(outrigger, "stop").Run(), os.RemoveAll(home)) }()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte("listen = '127.0.0.1:0'\n"), 0o600); err != nil {
		return err
	}
	before, err := command(outrigger, "tool", "list", "--json").Output()
	if err == nil {
		err = command(outrigger, "server", "add", "a", "--", self, "fixture", "-fillers", "200").Run()
	}
	after, listErr := command(outrigger, "tool", "list", "--json").Output()
	if err = errors.Join(err, listErr); err != nil {
		return err
	}
	fmt.Printf("208 tools add %d bytes to the schemas that are always sent\n", len(after)-len(before))

	var sessions [2]*sdk.ClientSession
	for i, cmd := range []*exec.Cmd{command(self, "fixture"), command(outrigger, "mcp")} {
		if sessions[i], err = sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil); err != nil {
			return err
		}
		defer sessions[i].Close() //nolint:errcheck // the figures are out
	}
	for _, c := range []struct {
		name   string
		input  map[string]any
		rounds int
	}{
		{"a small call", map[string]any{"text": "hello"}, 2000},
		{"one with a path", map[string]any{"path": "src/main.go"}, 2000},
		{"10 KB each way", map[string]any{"text": strings.Repeat("some words ", 930)}, 500},
		{"100 KB each way", map[string]any{"text": strings.Repeat("some words ", 9300)}, 100},
	} {
		took, err := medians(ctx, c.rounds, sessions, [2]*sdk.CallToolParams{
			{Name: "echo", Arguments: c.input}, {Name: "outrigger_tool_call", Arguments: map[string]any{"name": "mcp__a__echo", "arguments": c.input}},
		})
		if err != nil {
			return err
		}
		fmt.Printf("%-16s direct %v, relayed %v, added %v\n", c.name, took[0], took[1], took[1]-took[0])
	}
	return nil
}

func medians(ctx context.Context, rounds int, sessions [2]*sdk.ClientSession, calls [2]*sdk.CallToolParams) (middle [2]time.Duration, _ error) {
	var took [2][]time.Duration
	for range rounds {
		for i, session := range sessions {
			began := time.Now()
			if result, err := session.CallTool(ctx, calls[i]); err != nil || result.IsError {
				return middle, errors.Join(fmt.Errorf("calling %s failed", calls[i].Name), err)
			}
			took[i] = append(took[i], time.Since(began))
		}
	}
	for i := range took {
		middle[i] = slices.Sorted(slices.Values(took[i]))[rounds/2].Round(time.Microsecond)
	}
	return middle, nil
}
