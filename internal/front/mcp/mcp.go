// Package mcp serves the tool table over the Model Context Protocol.
package mcp

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/internal/app"
	"outrigger/internal/base/tool"
)

// refreshEvery is how soon a connected client hears that a feature was switched.
const refreshEvery = time.Second

// Options say what to serve.
type Options struct {
	Version string
	Folder  string // where a call runs, unless its conversation says otherwise
	Run     string // the conversation of ours whose engine is the client, if it is one
	Local   *app.Local
	Tools   func() (tool.Table, error) // those that are now on
}

// A Server offers the tools that are on, and keeps its clients' lists current.
type Server struct {
	Options
	sdk *sdk.Server

	mu      sync.Mutex
	offered []string
}

// New returns a server.
func New(o Options) *Server {
	s := &Server{Options: o}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "outrigger", Title: "Outrigger", Version: o.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
	})
	s.refresh()
	return s
}

// Stdio serves one client until it closes its end.
func (s *Server) Stdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.watch(ctx)
	return s.sdk.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}})
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// HTTP returns the handler of streamable HTTP, whose sessions end with ctx. It
// checks no access.
func (s *Server) HTTP(ctx context.Context) http.Handler {
	go func() {
		s.watch(ctx)
		for session := range s.sdk.Sessions() {
			_ = session.Close() // the server is stopping
		}
	}()
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, &sdk.StreamableHTTPOptions{SessionTimeout: 24 * time.Hour})
}

func (s *Server) watch(ctx context.Context) {
	for tick := time.Tick(refreshEvery); ; {
		select {
		case <-tick:
			s.refresh()
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	tools, err := s.Tools()
	if err != nil {
		return // each call says what is wrong
	}
	var names []string
	for _, l := range tools.Listings() {
		if names = append(names, l.Name); !slices.Contains(s.offered, l.Name) {
			// Codex cancels a call that is not marked read-only or harmless, unless someone approves it.
			hints := &sdk.ToolAnnotations{ReadOnlyHint: l.Effect == tool.Reads}
			if l.Effect == tool.Records {
				hints.DestructiveHint, hints.OpenWorldHint = new(false), new(false)
			}
			s.sdk.AddTool(&sdk.Tool{Name: l.Name, Description: l.Description, InputSchema: l.Schema, Annotations: hints}, s.call)
		}
	}
	s.sdk.RemoveTools(slices.DeleteFunc(s.offered, func(name string) bool { return slices.Contains(names, name) })...)
	s.offered = names
}

// call looks the tool up afresh, so that it runs under the settings now in force.
func (s *Server) call(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	var result tool.Result
	var t tool.Tool
	tools, err := s.Tools()
	if err == nil {
		t, err = tools.Find(req.Params.Name)
	}
	if err == nil {
		result, err = t.Answer(ctx, s.caller(ctx, req.Params.Meta), jsontext.Value(req.Params.Arguments))
	}
	if err != nil {
		result.Text = err.Error()
	}
	content := []sdk.Content{&sdk.TextContent{Text: result.Text}}
	for _, image := range result.Images {
		content = append(content, &sdk.ImageContent{MIMEType: image.Type, Data: image.Data})
	}
	return &sdk.CallToolResult{Content: content, IsError: err != nil}, nil
}

// caller finds out whose call this is. If that fails, the tool runs without knowing.
func (s *Server) caller(ctx context.Context, meta sdk.Meta) tool.Caller {
	delete(meta, "") // the key of a host that has none
	caller, call := tool.Caller{Folder: s.Folder, Run: s.Run}, ""
	for _, h := range app.Hosts() {
		if id, ok := meta[h.ConversationMeta].(string); ok {
			caller.Conversation = id
		} else if id, ok := meta[h.CallMeta].(string); ok {
			call = id
		}
	}
	if caller.Conversation+call == "" {
		return caller
	}
	store, err := s.Local.Conversations()
	if err != nil {
		return caller
	}
	if caller.Conversation == "" {
		caller.Conversation, _ = store.OfCall(ctx, call)
	}
	if folder, _ := store.Folder(ctx, caller.Conversation); folder != "" {
		caller.Folder = folder
	}
	return caller
}
