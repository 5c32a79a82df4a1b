// Command relay measures what Outrigger adds to a call of an MCP server's tool.
//
//	go run ./bench/relay OUTRIGGER
//
// One client calls the same server in turn directly, and through `outrigger mcp`. The last column
// is the whole of a call by `outrigger tool call`, as dsh and OpenCode make it.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/bench/rig"
	"outrigger/internal/workspace/relay/relaytest"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "fixture" {
		relaytest.Main(os.Args[2:])
		return
	} else if len(os.Args) != 2 {
		log.Fatal("give the path of an outrigger program")
	}
	s, self := rig.New(os.Args[1], ""), rig.Must(os.Executable())
	defer s.Remove()
	schemas := func() int { return len(rig.Must(rig.Output(s.Outrigger("tool", "list", "--json")))) }
	before := schemas()
	rig.Must(rig.Output(s.Outrigger("server", "add", "a", "--", self, "fixture", "-fillers", "200")))
	fmt.Printf("208 tools add %d bytes to the schemas that are always sent\n", schemas()-before)

	direct, relayed := connect(s.Command(self, "fixture")), connect(s.Outrigger("mcp"))
	defer direct.Close()  //nolint:errcheck // the figures are out
	defer relayed.Close() //nolint:errcheck // likewise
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
		wrapped := map[string]any{"name": "mcp__a__echo", "arguments": c.input}
		var directly, through, byProcess []time.Duration
		for range c.rounds {
			directly, through = append(directly, call(direct, "echo", c.input)), append(through, call(relayed, "outrigger_tool_call", wrapped))
		}
		for range 21 {
			cmd, began := s.Outrigger("tool", "call", "tool_call", "-"), time.Now()
			cmd.Stdin = bytes.NewReader(rig.Must(json.Marshal(wrapped)))
			rig.Must(rig.Output(cmd))
			byProcess = append(byProcess, time.Since(began).Round(time.Microsecond))
		}
		fmt.Printf("%-16s direct %v, relayed %v, added %v; by a process %v\n",
			c.name, rig.Median(directly), rig.Median(through), rig.Median(through)-rig.Median(directly), rig.Median(byProcess))
	}
}

func connect(server *exec.Cmd) *sdk.ClientSession {
	return rig.Must(sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(context.Background(), &sdk.CommandTransport{Command: server}, nil))
}

func call(session *sdk.ClientSession, name string, input any) time.Duration {
	began := time.Now()
	if rig.Must(session.CallTool(context.Background(), &sdk.CallToolParams{Name: name, Arguments: input})).IsError {
		log.Panicf("calling %s failed", name)
	}
	return time.Since(began).Round(time.Microsecond)
}
