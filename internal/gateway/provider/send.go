package provider

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"

	"outrigger/internal/base/dialect"
)

const anthropicVersion = "2023-06-01"

// A Call is one model request, already encoded.
type Call struct {
	Provider     *Provider
	Key          Key
	Protocol     dialect.Protocol
	Conversation string
	Header       http.Header          // extra headers; may be nil
	Body         func() io.ReadCloser // returns a fresh reader each time
	Length       int
}

// Send posts a call to its provider. Any status is returned as a response. If no
// credential can be had, the error wraps [ErrNoKey].
func (r *Registry) Send(ctx context.Context, c Call) (*http.Response, error) {
	p := c.Provider
	if p.Blocked != "" {
		return nil, errors.New(p.Blocked)
	}
	return r.authorized(ctx, p, c.Key, func(t *token) *http.Request {
		h := make(http.Header, len(c.Header)+6)
		maps.Copy(h, c.Header)
		h["Content-Type"] = []string{"application/json"}
		h["Accept-Encoding"] = []string{"identity"} // a compressor would hold events back
		if name := p.Preset.SessionHeader; name != "" {
			h[name] = []string{"outrigger-" + KeyID(c.Conversation) + KeyID(p.Name+c.Conversation)}
		}
		p.authorize(h, c.Protocol, t)
		return &http.Request{
			Method: http.MethodPost, URL: p.endpoints[c.Protocol], Header: h,
			Body: c.Body(), ContentLength: int64(c.Length),
			GetBody: func() (io.ReadCloser, error) { return c.Body(), nil },
		}
	})
}

// authorized sends the request that build makes. A sign-in's token can be revoked
// before its time, so after a 401 it is renewed and the request sent once more.
func (r *Registry) authorized(ctx context.Context, p *Provider, key Key, build func(*token) *http.Request) (*http.Response, error) {
	var refused *token
	for {
		t, err := r.token(ctx, p, key, refused)
		if err != nil {
			return nil, err
		}
		req := build(t).WithContext(ctx)
		if user := p.base.User; user != nil && t.Secret == "" {
			password, _ := user.Password()
			req.SetBasicAuth(user.Username(), password)
		}
		resp, err := r.roundTrip(req)
		if err != nil || resp.StatusCode != http.StatusUnauthorized || !t.OAuth || refused != nil {
			return resp, err
		}
		_ = resp.Body.Close()
		refused = t
	}
}

// authorize puts the key in the headers. Servers that imitate Anthropic's protocol
// disagree on which header that is, so they get both.
func (p *Provider) authorize(h http.Header, protocol dialect.Protocol, t *token) {
	messages := protocol == dialect.Messages
	if messages && h["Anthropic-Version"] == nil {
		h["Anthropic-Version"] = []string{anthropicVersion}
	}
	if t.Secret == "" {
		return
	}
	apiKey := messages && !t.OAuth
	if apiKey {
		h["X-Api-Key"] = []string{t.Secret}
	}
	if !apiKey || !p.Preset.NoBearer {
		h["Authorization"] = t.bearer
	}
}
