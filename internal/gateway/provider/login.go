package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"outrigger/internal/base/callback"
	"outrigger/internal/base/config"
	"outrigger/internal/base/vault"
)

// signInID is the ID of a provider's one sign-in, which the next one replaces.
const signInID = "sign-in"

const loginTimeout = 15 * time.Minute

// CanLogin reports whether the provider has a sign-in, as opposed to keys alone.
func (p *Provider) CanLogin() bool { return p.Settings.Device != nil || p.Preset.SignIn != "" }

// Login signs the user in and stores the result in the vault. It calls show once,
// with the page to visit and any code to enter there, and then waits until the
// user has answered or ctx ends.
func (r *Registry) Login(ctx context.Context, p *Provider, show func(page, code string)) error {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	var cred vault.Credential
	var err error
	switch {
	case p.State == Offline:
		return errors.New(p.Blocked)
	case p.Settings.Device != nil:
		cred, err = r.deviceFlow(ctx, p.Settings.Device, show)
	case p.Preset.SignIn != "":
		cred, err = r.browserFlow(ctx, p, show)
	default:
		return fmt.Errorf("%s has no sign-in for other programs: store a key with `outrigger provider add %s`", p.Title, p.Name)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("nobody confirmed it in time")
	}
	if err != nil {
		return fmt.Errorf("signing in to %s: %s; run `outrigger provider login %s` to try again", p.Title, r.Scrub(err.Error()), p.Name)
	}
	return r.vault.Add(p.Name, cred)
}

// deviceFlow follows RFC 8628.
func (r *Registry) deviceFlow(ctx context.Context, d *config.DeviceFlow, show func(page, code string)) (vault.Credential, error) {
	ctx, c := r.oauthContext(ctx), oauthConfig(d)
	grant, err := c.DeviceAuth(ctx)
	if err != nil {
		return vault.Credential{}, oauthError(err)
	}
	show(cmp.Or(grant.VerificationURIComplete, grant.VerificationURI), grant.UserCode)
	t, err := c.DeviceAccessToken(ctx, grant)
	if err != nil {
		return vault.Credential{}, oauthError(err)
	}
	return signedIn(t), nil
}

func oauthConfig(d *config.DeviceFlow) *oauth2.Config {
	return &oauth2.Config{
		ClientID: d.ClientID, Scopes: d.Scopes,
		Endpoint: oauth2.Endpoint{DeviceAuthURL: d.DeviceURL, TokenURL: d.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
}

func (r *Registry) oauthContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, r.Client())
}

// oauthError leaves out the body of a refusal, which may repeat a token.
func oauthError(err error) error {
	var refusal *oauth2.RetrieveError
	if errors.As(err, &refusal) {
		return fmt.Errorf("the provider answered %.100q", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	}
	return err
}

func signedIn(t *oauth2.Token) vault.Credential {
	return vault.Credential{ID: signInID, OAuth: true, Secret: t.AccessToken, Refresh: t.RefreshToken, Expiry: t.Expiry}
}

// browserFlow is OpenRouter's PKCE exchange, which yields an ordinary key.
func (r *Registry) browserFlow(ctx context.Context, p *Provider, show func(page, code string)) (vault.Credential, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return vault.Credential{}, err
	}
	verifier, path := oauth2.GenerateVerifier(), "/"+rand.Text()
	granted, err := callback.Await(ctx, listener, func(visit *url.URL) bool { return visit.Path == path }, func() {
		page := p.address(p.Preset.SignIn)
		page.RawQuery = url.Values{
			"callback_url":          {"http://" + listener.Addr().String() + path},
			"code_challenge":        {oauth2.S256ChallengeFromVerifier(verifier)},
			"code_challenge_method": {"S256"},
		}.Encode()
		show(page.String(), "")
	})
	if err != nil {
		return vault.Credential{}, err
	}
	body, err := json.Marshal(map[string]string{"code": granted.Get("code"), "code_verifier": verifier, "code_challenge_method": "S256"})
	if err != nil {
		return vault.Credential{}, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.address("auth/keys").String(), bytes.NewReader(body))
	if err != nil {
		return vault.Credential{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := r.roundTrip(req) //nolint:bodyclose // read closes it
	if err != nil {
		return vault.Credential{}, err
	}
	var answer struct {
		Key string `json:"key"`
	}
	if err := r.read(resp, &answer); err != nil {
		return vault.Credential{}, err
	}
	key, err := CleanKey(answer.Key)
	return vault.Credential{ID: KeyID(key), Secret: key}, err
}
