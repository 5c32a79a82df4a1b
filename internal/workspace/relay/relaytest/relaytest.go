// Package relaytest is the MCP server that tests and benchmarks share.
package relaytest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Picture is enough of a PNG to be taken for one.
const Picture = "\x89PNG\r\n\x1a\n"

// New returns a server with a few tools, and so many more that only fill its list.
func New(fillers int) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "fixture", Version: "1"}, &sdk.ServerOptions{PageSize: 50})
	add := func(name, description string, readOnly bool, answer func(ctx context.Context, input string) sdk.Content) {
		schema := map[string]any{"type": "object", "properties": map[string]any{"path": map[string]any{"type": "string", "description": description}}}
		s.AddTool(&sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{answer(ctx, string(r.Params.Arguments))}, IsError: name == "fail"}, nil
			})
	}
	text := func(text string) sdk.Content { return &sdk.TextContent{Text: text} }
	echo := func(_ context.Context, input string) sdk.Content { return text(input) }
	add("echo", "Repeat the input.", true, echo)
	add("erase", "Erase a record.", false, echo)
	add("fail", "Fail.", false, echo)
	add("picture", "Draw.", true, func(context.Context, string) sdk.Content {
		return &sdk.ImageContent{MIMEType: "image/png", Data: []byte(Picture)}
	})
	add("surroundings", "Tell the process, its folder, arguments and environment.", true, func(context.Context, string) sdk.Content {
		dir, _ := os.Getwd() // the test will miss it
		return text(fmt.Sprintf("pid=%d\ndir=%s\nargs=%q\n%s", os.Getpid(), dir, os.Args[1:], strings.Join(os.Environ(), "\n")))
	})
	add("crash", "Exit.", false, func(context.Context, string) sdk.Content {
		fmt.Fprintln(os.Stderr, "dying with", os.Getenv("API_TOKEN"))
		os.Exit(3)
		return nil
	})
	add("hang", "Never answer.", false, func(ctx context.Context, _ string) sdk.Content {
		<-ctx.Done()
		return text("")
	})
	add("grow", "Add a tool.", false, func(context.Context, string) sdk.Content {
		add("grown", "A late one.", false, echo)
		return text("")
	})
	for i := range fillers {
		add(fmt.Sprint("filler_", i), fmt.Sprintf("Handle the records of kind%d. %s", i, strings.Repeat("It takes the usual options. ", 10)), false, echo)
	}
	return s
}

// Main serves on standard input and output.
func Main(args []string) {
	flags := flag.NewFlagSet("fixture", flag.ExitOnError)
	fillers, delay, mark := flags.Int("fillers", 0, ""), flags.Duration("delay", 0, ""), flags.String("mark", "", "a file to create")
	_ = flags.Parse(args) // it exits
	if *mark != "" {
		_ = os.WriteFile(*mark, nil, 0o600) // the test will miss it
	}
	time.Sleep(*delay)
	_ = New(*fillers).Run(context.Background(), &sdk.StdioTransport{}) // its client has gone
}
