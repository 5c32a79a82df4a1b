package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"outrigger/internal/base/vault"
)

// A sender adds a server's headers and token to the requests for its own origin, and so to
// none that is redirected elsewhere.
type sender struct {
	client  *http.Client
	vault   *vault.Vault
	server  Server
	origin  *url.URL
	headers http.Header
	signsIn bool // a refusal is the start of a sign-in

	mu     sync.Mutex
	signIn *vault.SignIn
}

func (x *expansion) sender(client *http.Client, v *vault.Vault) (*sender, error) {
	s := &sender{client: client, vault: v, server: x.Server, headers: http.Header{}}
	for name, value := range x.Headers {
		s.headers.Set(name, x.fill(value))
	}
	var err error
	if s.origin, err = url.Parse(x.fill(x.URL)); x.err == nil && (err != nil || s.origin.Host == "") {
		return nil, errors.New("its url is not a full address")
	}
	return s, x.err
}

func (c *connection) remote(client *http.Client, v *vault.Vault, signIn *vault.SignIn) (sdk.Transport, error) {
	s, err := c.sender(client, v)
	if err != nil {
		return nil, err
	}
	if signIn != nil && signIn.Resource == s.origin.String() {
		s.signIn, c.secrets = signIn, append(c.secrets, signIn.Access)
	}
	if c.Transport == "sse" {
		return &sdk.SSEClientTransport{Endpoint: s.origin.String(), HTTPClient: &http.Client{Transport: s}}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.origin.String(), HTTPClient: &http.Client{Transport: s}}, nil
}

func (s *sender) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); r.URL.Scheme != s.origin.Scheme || r.URL.Host != s.origin.Host {
		return nil, fmt.Errorf("it sends us on to %s: if that is right, give its address there", r.URL.Host)
	}
	for name, values := range s.headers {
		r.Header[name] = values
	}
	if token, err := s.token(r.Context()); err != nil {
		return nil, err
	} else if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Transport.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusUnauthorized || s.signsIn {
		return response, err
	}
	_ = response.Body.Close() // the status says it all
	if s.headers.Get("Authorization") != "" {
		return nil, errors.New("it refuses its Authorization header: add the server again with a valid one")
	}
	return nil, fmt.Errorf("it wants a sign-in: run `outrigger server login %s`", s.server.Name)
}

// token renews the sign-in when that is due.
func (s *sender) token(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.signIn == nil {
		return "", nil
	} else if tokenOf(s.signIn).Valid() {
		return s.signIn.Access, nil
	}
	// A refresh token may be good for one use, so its successor must be saved even if the call is given up.
	ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, s.client), 20*time.Second)
	defer cancel()
	err := s.vault.UpdateServer(s.server.Owner(), func(stored *vault.Server) error {
		in := stored.SignIn
		if in == nil || in.Resource != s.signIn.Resource {
			return vault.ErrNoCredential
		}
		client := oauth2.Config{ClientID: in.ClientID, ClientSecret: in.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: in.TokenURL, AuthStyle: oauth2.AuthStyle(in.AuthStyle)}}
		token, err := client.TokenSource(ctx, tokenOf(in)).Token()
		if err == nil {
			in.Access, in.Refresh, in.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
			s.signIn = in
		}
		return err
	})
	if err != nil { // whose text may quote a token
		return "", fmt.Errorf("its sign-in could not be renewed: run `outrigger server login %s`", s.server.Name)
	}
	return s.signIn.Access, nil
}

func tokenOf(in *vault.SignIn) *oauth2.Token {
	return &oauth2.Token{AccessToken: in.Access, RefreshToken: in.Refresh, Expiry: in.Expiry}
}
