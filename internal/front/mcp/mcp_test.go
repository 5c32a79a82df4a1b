package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/internal/app"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/tool"
	"outrigger/internal/front/mcp"
)

type input struct {
	Count int `json:"count"`
}

func TestBothTransportsServeTheTable(t *testing.T) {
	for name, connect := range map[string]func(*testing.T, *mcp.Server) sdk.Transport{
		"stdio": func(t *testing.T, s *mcp.Server) sdk.Transport {
			fromClient, toServer := io.Pipe()
			fromServer, toClient := io.Pipe()
			go func() { _ = s.Stdio(t.Context(), fromClient, toClient) }()
			return &sdk.IOTransport{Reader: fromServer, Writer: toServer}
		},
		"http": func(t *testing.T, s *mcp.Server) sdk.Transport {
			server := httptest.NewServer(s.HTTP(t.Context()))
			t.Cleanup(server.Close)
			return &sdk.StreamableClientTransport{Endpoint: server.URL}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			exercise(t, connect)
		})
	}
}

func exercise(t *testing.T, connect func(*testing.T, *mcp.Server) sdk.Transport) {
	var off atomic.Bool
	table := tool.Table{tool.Declare(tool.Tool{Name: "echo", Effect: tool.Reads}, func(_ context.Context, c tool.Caller, in input) (string, error) {
		return fmt.Sprintf("%d %s %s", in.Count, c.Conversation, c.Folder), nil
	})}
	local := app.NewLocal(t.TempDir())
	defer local.Close()
	server := mcp.New(mcp.Options{Folder: "/start", Local: local, Tools: func() (tool.Table, error) {
		return table.Enabled(func(string) bool { return !off.Load() }), nil
	}})
	changed := make(chan struct{}, 8)
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
	})
	session, err := client.Connect(t.Context(), connect(t, server), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 1 || listed.Tools[0].Name != "outrigger_echo" || !listed.Tools[0].Annotations.ReadOnlyHint {
		t.Fatalf("%+v, %v", listed, err)
	}
	for _, e := range []hook.Event{{Kind: hook.Start}, {Kind: hook.BeforeTool, Call: hook.Call{ID: "use-1", Tool: "mcp__outrigger__outrigger_echo"}}} {
		e.Conversation, e.Folder = "talk", "/work"
		local.Pipeline().Decide(t.Context(), &e)
	}
	for _, c := range []struct {
		count any
		meta  sdk.Meta
		want  string
	}{
		{1, nil, "1  /start"},
		{2, sdk.Meta{"threadId": "talk"}, "2 talk /work"},
		{3, sdk.Meta{"claudecode/toolUseId": "use-1"}, "3 talk /work"},
		{4, sdk.Meta{"": "talk"}, "4  /start"},
		{"five", nil, "does not fit the schema"},
	} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "outrigger_echo", Arguments: map[string]any{"count": c.count}, Meta: c.meta})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, c.want) || result.IsError != (c.count == "five") {
			t.Errorf("%v: %q", c.count, text)
		}
	}
	off.Store(true)
	for len(listed.Tools) > 0 {
		<-changed
		if listed, err = session.ListTools(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
	}
}
