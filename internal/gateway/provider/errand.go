package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
)

// An Account is a provider with one of its keys, for requests other than a model's.
type Account struct {
	*Provider
	Key Key
	// Sign puts a key in the headers. If it is nil, the key is a bearer token.
	Sign func(h http.Header, secret string)
}

func (a Account) sign(h http.Header, t *token) {
	switch {
	case t.Secret == "":
	case a.Sign != nil:
		a.Sign(h, t.Secret)
	default:
		h["Authorization"] = t.bearer
	}
}

// Do asks for reference, which is relative to the base URL. With a body it is a POST.
// Any status is returned as a response.
func (r *Registry) Do(ctx context.Context, a Account, reference string, header http.Header, body []byte) (*http.Response, error) {
	if a.Blocked != "" {
		return nil, errors.New(a.Blocked)
	}
	return r.authorized(ctx, a.Provider, a.Key, func(t *token) *http.Request {
		req := &http.Request{Method: http.MethodGet, URL: a.address(reference), Header: http.Header{}}
		if body != nil {
			req.Method, req.Body, req.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		maps.Copy(req.Header, header)
		a.sign(req.Header, t)
		return req
	})
}

// Address returns the URL that [Registry.Do] would ask for.
func (p *Provider) Address(reference string) string { return p.address(reference).String() }
