package daemon

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"outrigger/internal/base/vault"
)

// ErrNotRunning means that no server of this home answers.
var ErrNotRunning = errors.New("the server is not running: start it with `outrigger`")

// AdminPath is where the operations that need the person's token are served.
const AdminPath = "/admin/"

// The operations that every version of the server keeps, so that any command can
// reach or replace it.
const (
	OpSync = "sync" // takes a Sync, and answers a Synced
	OpStop = "stop" // takes a Stop, and answers whether the server is stopping
)

// A Sync hands variables to the server, and has it apply any change on disk.
type Sync struct {
	Variables map[string]string `json:"variables"`
	Offline   bool              `json:"offline"` // refuse unless the server is offline too
}

// Synced says whether the settings on disk are in force.
type Synced struct {
	Problem string `json:"problem,omitzero"` // why not
}

// A Stop asks the server to end.
type Stop struct {
	IfIdle bool `json:"if_idle"`
}

// Encoding is how both ends write and read an operation's JSON.
func Encoding() json.Options {
	return json.JoinOptions(jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true))
}

// A Client talks to a server that has proved itself.
type Client struct {
	Version string // the server's

	home, address, token string
	http                 *http.Client
}

// direct serves every client that is found, so that a process which asks often keeps one connection.
var direct = &http.Client{
	Transport:     &http.Transport{}, // never through a proxy
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Find returns a client of the home's running server, or [ErrNotRunning].
func Find(ctx context.Context, home string) (*Client, error) {
	r, err := readRecord(home)
	if err != nil {
		return nil, err
	}
	access, err := vault.Open(home).Access()
	if err != nil {
		return nil, err
	}
	c := &Client{home: home, address: r.Address, token: access.Person, http: direct}
	var ours bool
	if c.Version, ours = c.verify(ctx); !ours {
		return nil, ErrNotRunning
	}
	return c, nil
}

// Lasting returns a client that may be kept. The server proves itself again before each new
// connection, and if it cannot, the call fails with [ErrNotRunning] and nothing was sent.
func (c *Client) Lasting() *Client {
	lasting := *c
	lasting.http = &http.Client{CheckRedirect: c.http.CheckRedirect, Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if _, ours := c.verify(ctx); !ours {
				return nil, ErrNotRunning
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}
	return &lasting
}

// URL returns the server's root, with no final slash.
func (c *Client) URL() string { return "http://" + c.address }

func (c *Client) verify(ctx context.Context) (version string, ours bool) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	challenge := rand.Text()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL()+"/healthz?challenge="+challenge, nil)
	if err != nil {
		return "", false
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return "", false
	}
	defer resp.Body.Close()
	var health Health
	if json.UnmarshalRead(io.LimitReader(resp.Body, 4<<10), &health) != nil {
		return "", false
	}
	return health.Version, hmac.Equal([]byte(health.Proof), []byte(Prove(c.token, c.address, challenge)))
}

// Call performs one of the admin package's operations. Either of in and out may
// be nil. An operation's own error comes back with the same words.
func (c *Client) Call(ctx context.Context, op string, in, out any) error {
	body, err := json.Marshal(in, Encoding())
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL()+AdminPath+op, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return fmt.Errorf("the server stopped answering (its log is in %s): %w", c.home, err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil {
		return fmt.Errorf("reading the server's answer: %w", err)
	}
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the running server, version %s, cannot do this: run `outrigger stop`, then try again", c.Version)
	case resp.StatusCode != http.StatusOK:
		return errors.New(strings.TrimSpace(string(body)))
	case out == nil:
		return nil
	}
	return json.Unmarshal(body, out, Encoding())
}

// Stop ends the server, waits until it has saved its state, and reports whether
// it did end: with IfIdle, a server that is answering requests stays.
func (c *Client) Stop(ctx context.Context, how Stop) (stopped bool, err error) {
	if err := c.Call(ctx, OpStop, how, &stopped); err != nil || !stopped {
		return false, err
	}
	held, err := lock(ctx, c.home, lockFile, startPatience)
	if err != nil {
		return false, fmt.Errorf("waiting for the server%s to end: %w", whereabouts(c.home), err)
	}
	return true, held.Unlock()
}
