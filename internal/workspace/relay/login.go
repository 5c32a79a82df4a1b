package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"outrigger/internal/base/callback"
	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
)

const loginPatience = 10 * time.Minute

// A login is a sign-in that has been begun.
type login struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// BeginLogin starts a sign-in with OAuth, in place of any earlier one. It returns the page that the
// user must open, in a browser on this machine.
func (p *Pool) BeginLogin(ctx context.Context, s Server, env []string) (string, error) {
	lasting, cancel := context.WithTimeout(p.ctx, loginPatience)
	l, pages := &login{cancel: cancel, done: make(chan struct{})}, make(chan string, 1)
	p.mu.Lock()
	if earlier := p.logins[s.key()]; earlier != nil {
		earlier.cancel()
	}
	p.logins[s.key()] = l
	p.running.Go(func() {
		defer close(l.done)
		defer cancel()
		l.err = p.signIn(lasting, s, env, func(page string) {
			select {
			case pages <- page:
			default:
			}
		})
		if l.err == nil {
			p.Restart(lasting, s, env)
		}
	})
	p.mu.Unlock()
	select {
	case page := <-pages:
		return page, nil
	case <-l.done:
		return "", l.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// AwaitLogin returns once the tokens are stored, and the server is connected with them.
func (p *Pool) AwaitLogin(ctx context.Context, s Server) error {
	p.mu.Lock()
	l := p.logins[s.key()]
	p.mu.Unlock()
	if l == nil {
		return errors.New("no sign-in has been begun")
	}
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (o Options) signIn(ctx context.Context, s Server, env []string, visit func(page string)) error {
	if s.URL == "" || s.Transport == "sse" {
		return fmt.Errorf("%s is not reached over streamable HTTP, so it has no sign-in: give it a secret instead", s.Name)
	}
	stored, err := o.Vault.Read()
	if err != nil {
		return err
	}
	c := &connection{expansion: &expansion{Server: s, env: env, stored: stored.Servers[s.Owner()].Values, barred: o.Barred()}}
	send, err := c.sender(o.Client, o.Vault)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // it may have been served, and closed
	var signIn *vault.SignIn
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		Client: o.Client, RequestRefreshToken: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Outrigger", RedirectURIs: []string{"http://" + listener.Addr().String() + "/callback"},
			GrantTypes: []string{"authorization_code", "refresh_token"}, TokenEndpointAuthMethod: "none",
		}},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return awaitCode(ctx, listener, args.URL, visit)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			signIn = &vault.SignIn{
				Resource: send.origin.String(), TokenURL: client.Endpoint.TokenURL, AuthStyle: int(client.Endpoint.AuthStyle),
				ClientID: client.ClientID, ClientSecret: client.ClientSecret, Access: token.AccessToken, Refresh: token.RefreshToken, Expiry: token.Expiry,
			}
			return oauth2.StaticTokenSource(token), nil
		},
	})
	if err != nil {
		return err
	}
	send.signsIn = true
	transport := &sdk.StreamableClientTransport{Endpoint: send.origin.String(), HTTPClient: &http.Client{Transport: send}, OAuthHandler: handler, DisableStandaloneSSE: true}
	if c.session, err = c.client(o.Version).Connect(ctx, transport, nil); err != nil {
		return fmt.Errorf("signing in to %s: %w", s.Name, c.explain(err))
	}
	_, _ = c.session.ListTools(ctx, nil) // some ask only now
	if c.close(); signIn == nil {
		return fmt.Errorf("%s asked for no sign-in", s.Name)
	}
	return o.Vault.UpdateServer(s.Owner(), func(stored *vault.Server) error {
		stored.SignIn = signIn
		return nil
	})
}

// awaitCode waits for the browser to come back from page. It turns away a visit with another state.
func awaitCode(ctx context.Context, listener net.Listener, page string, visit func(string)) (*auth.AuthorizationResult, error) {
	asked, err := url.Parse(page)
	if err != nil || asked.Scheme != "https" && (asked.Scheme != "http" || !config.Loopback(asked.Hostname())) {
		return nil, errors.New("its sign-in page is not an https address")
	}
	sameState := func(back *url.URL) bool { return back.Query().Get("state") == asked.Query().Get("state") }
	answer, err := callback.Await(ctx, listener, sameState, func() { visit(page) })
	if err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}
