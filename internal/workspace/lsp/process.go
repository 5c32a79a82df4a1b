package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/sourcegraph/jsonrpc2"

	child "outrigger/internal/base/process"
)

type object = map[string]any

// A process is a running server, and what it has said of errors.
type process struct {
	conn  *jsonrpc2.Conn
	ended chan struct{}
	said  child.Excerpt // its standard error

	mu        sync.Mutex
	reports   map[string]report // by file
	received  int               // the reports so far
	published chan struct{}     // holds a signal after each
}

// A report is the errors in one file.
type report struct {
	errors  []Spot
	version int // of the text, or zero if the server does not say
	number  int // among all reports
}

// grace is how long a server may take to end once its input is closed.
const grace = 2 * time.Second

// launch runs a server until ctx ends, and then gives it [grace].
func launch(ctx context.Context, q *Question) (*process, error) {
	p := &process{ended: make(chan struct{}), reports: map[string]report{}, published: make(chan struct{}, 1)}
	p.said.Tail = 400
	cmd := exec.CommandContext(ctx, q.Server.Program, q.Server.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = q.Root, q.Env, &p.said, grace
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	cmd.Cancel = in.Close
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, jsonrpc2.VSCodeObjectCodec{})
	p.conn = jsonrpc2.NewConn(ctx, stream, p, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	go func() {
		_ = cmd.Wait() // whoever asks next learns of it
		close(p.ended)
	}()
	return p, nil
}

func (p *process) initialize(ctx context.Context, q *Question) error {
	err := p.conn.Call(ctx, "initialize", object{
		"processId": os.Getpid(), "clientInfo": object{"name": "outrigger"}, "initializationOptions": q.Server.Options,
		"rootUri": toURI(q.Root), "workspaceFolders": []object{{"uri": toURI(q.Root), "name": filepath.Base(q.Root)}},
		"capabilities": object{
			"workspace":    object{"didChangeWatchedFiles": object{"dynamicRegistration": true}},
			"textDocument": object{"publishDiagnostics": object{"versionSupport": true}},
		},
	}, nil)
	if err != nil {
		return err
	}
	return p.conn.Notify(ctx, "initialized", object{})
}

type location struct {
	URI   string `json:"uri"`
	Range struct {
		Start struct {
			Line int `json:"line"`
		} `json:"start"`
	} `json:"range"`
}

// Handle takes what a server sends unasked.
func (p *process) Handle(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) {
	if !r.Notif {
		// Apart, because a server that is writing may not be reading.
		go func() {
			if r.Method == "client/registerCapability" || r.Method == "client/unregisterCapability" {
				_ = conn.Reply(ctx, r.ID, nil) // it has gone
				return
			}
			_ = conn.ReplyWithError(ctx, r.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "not supported"})
		}()
		return
	}
	var in struct {
		URI         string `json:"uri"`
		Version     int    `json:"version"`
		Diagnostics []struct {
			location
			Severity int    `json:"severity"` // 1 is an error, and so is none
			Message  string `json:"message"`
		} `json:"diagnostics"`
	}
	if r.Method != "textDocument/publishDiagnostics" || r.Params == nil || json.Unmarshal(*r.Params, &in) != nil {
		return
	}
	file, made := fromURI(in.URI), report{version: in.Version}
	for _, d := range in.Diagnostics {
		if d.Severity <= 1 {
			made.errors = append(made.errors, Spot{File: file, Line: d.Range.Start.Line + 1, Message: d.Message})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.received++
	made.number = p.received
	p.reports[file] = made
	select {
	case p.published <- struct{}{}:
	default:
	}
}

func toURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// fromURI returns a file's path, or the URI itself if it names something else.
func fromURI(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	rest := strings.TrimPrefix(u.Path, "/")
	if drive := filepath.VolumeName(rest); drive != "" {
		return filepath.Clean(strings.ToUpper(drive) + rest[len(drive):])
	}
	return filepath.Clean(u.Path)
}

// explain adds the last words of a server that has ended to its error.
func (p *process) explain(err error) error {
	if said := strings.TrimSpace(p.said.String()); said != "" {
		return fmt.Errorf("%w: %s", err, said)
	}
	return err
}
