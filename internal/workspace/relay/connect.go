package relay

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"outrigger/internal/base/process"
	"outrigger/internal/base/secret"
	"outrigger/internal/base/store"
)

const (
	// startPatience allows for a launcher that first downloads the server.
	startPatience      = 2 * time.Minute
	mostTools          = 2000
	longestDescription = 4000
)

// A connection is a server that has answered.
type connection struct {
	*expansion
	home      string
	session   *sdk.ClientSession
	complaint process.Excerpt // of its standard error
	changed   chan struct{}   // its tools have
	ended     chan struct{}
}

// connect starts a server that lasts as long as ctx does, and lists its tools.
func (p *Pool) connect(ctx context.Context, s Server, env []string) (*connection, error) {
	stored, err := p.Vault.Read()
	if err != nil {
		return nil, err
	}
	c := &connection{
		expansion: &expansion{Server: s, env: env, stored: stored.Servers[s.Owner()].Values, barred: p.Barred()},
		home:      p.Home, changed: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	c.complaint.Head, c.complaint.Tail = 500, 1000
	ctx, giveUp := context.WithCancelCause(ctx)
	defer time.AfterFunc(startPatience, func() { giveUp(fmt.Errorf("it did not answer within %v", startPatience)) }).Stop()
	var transport sdk.Transport
	if s.URL != "" {
		transport, err = c.remote(p.Client, p.Vault, stored.Servers[s.Owner()].SignIn)
	} else {
		transport, err = c.program(ctx, p.Scratch)
	}
	if err == nil {
		c.session, err = c.client(p.Version).Connect(ctx, transport, nil)
	}
	if err == nil {
		if err = c.list(ctx); err != nil {
			c.close()
		}
	}
	if err != nil {
		giveUp(err)
		return nil, c.explain(context.Cause(ctx))
	}
	go func() {
		_ = c.session.Wait() // what it printed says more
		close(c.ended)
	}()
	return c, nil
}

func (c *connection) client(version string) *sdk.Client {
	// A server that is offered roots may put them in place of the folders that it was given.
	options := &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}, ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}}
	return sdk.NewClient(&sdk.Implementation{Name: "outrigger", Title: "Outrigger", Version: version}, options)
}

func (c *connection) program(ctx context.Context, scratch string) (sdk.Transport, error) {
	env, words := c.environment(), make([]string, len(c.Command))
	for i, word := range c.Command {
		words[i] = c.fill(word)
	}
	dir := filepath.Join(scratch, c.Name)
	if c.err != nil {
		return nil, c.err
	} else if c.Folder != "" {
		dir = c.Folder
	} else if c.NeedsTrust() {
		dir = c.Project
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if filepath.Base(words[0]) != words[0] && !filepath.IsAbs(words[0]) {
		words[0] = filepath.Join(dir, words[0])
	}
	cmd := process.Command(ctx, env, words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &c.complaint
	return &sdk.CommandTransport{Command: cmd, TerminateDuration: time.Second}, cmd.Err
}

func (c *connection) close() { _ = c.session.Close() } // it may have ended already

// list saves the server's tools.
func (c *connection) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	tools := []Tool{}
	if offers := c.session.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
		return store.WriteJSON(c.listPath(c.home), listVersion, tools)
	}
	for t, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("listing its tools: %w", err)
		} else if len(tools) == mostTools {
			return fmt.Errorf("it has more than %d tools", mostTools)
		}
		schema, err := json.Marshal(t.InputSchema, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return fmt.Errorf("reading the schema of %s: %w", t.Name, err)
		}
		description := fmt.Sprintf("%.*s", longestDescription, c.scrub(t.Description))
		tools = append(tools, Tool{Name: t.Name, Description: description, Schema: schema, ReadOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint})
	}
	return store.WriteJSON(c.listPath(c.home), listVersion, tools)
}

var errEnded = errors.New("it ended")

// explain adds what the program last said, and removes secrets.
func (c *connection) explain(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok { // whose address may hold one
		err = request.Err
	} else if errors.Is(err, sdk.ErrConnectionClosed) && c.URL == "" {
		err = errEnded
	}
	text := err.Error()
	if said := strings.TrimSpace(c.complaint.String()); said != "" {
		text += ". It said: " + said
	}
	return errors.New(secret.Redact(c.scrub(text), "[secret]"))
}
