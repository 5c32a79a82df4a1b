package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxAnswer = 32 << 20

// A StatusError is a provider's refusal of anything but a model request.
type StatusError struct {
	Status int
	Detail string // the start of its answer, scrubbed
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("it answered %d %s: %s", e.Status, http.StatusText(e.Status), e.Detail), ": ")
}

// Query decodes the JSON at reference, which is relative to the base URL. With a
// body it is a POST. The error is free of secrets.
func (r *Registry) Query(ctx context.Context, p *Provider, key Key, reference string, body, answer any) error {
	method, payload := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
		method = http.MethodPost
	}
	//nolint:bodyclose // read closes it
	resp, err := r.authorized(ctx, p, key, func(t *token) *http.Request {
		req := &http.Request{Method: method, URL: p.address(reference), Header: http.Header{"Accept": {"application/json"}}}
		if body != nil {
			req.Header.Set("Content-Type", "application/json")
			req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(payload)), int64(len(payload))
		}
		if name := p.Preset.DirectoryKey; name != "" && reference == p.Preset.Directory {
			req.Header.Set(name, t.Secret)
		} else {
			p.authorize(req.Header, p.Protocol, t)
		}
		return req
	})
	if err != nil {
		return err
	}
	return r.read(resp, answer)
}

// read decodes and closes a response.
func (r *Registry) read(resp *http.Response, answer any) error {
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		// Scrubbed before it is cut short, or half a key could remain.
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
		detail := strings.Join(strings.Fields(r.Scrub(string(text))), " ")
		return &StatusError{Status: resp.StatusCode, Detail: fmt.Sprintf("%.200s", detail)}
	}
	err := json.UnmarshalRead(io.LimitReader(resp.Body, maxAnswer), answer,
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return errors.New("its answer is not the JSON expected (does base_url end as it should, often in /v1?): " + r.Scrub(err.Error()))
	}
	return nil
}

// Directory decodes the provider's list of models into answer, trying each key of
// the pool until one is accepted.
func (r *Registry) Directory(ctx context.Context, p *Provider, answer any) error {
	err := fmt.Errorf("%w: %s", ErrNoKey, p.missingKey())
	for _, key := range p.Keys {
		err = r.Query(ctx, p, key, p.Preset.DirectoryPath(), nil, answer)
		var refusal *StatusError
		keyAtFault := errors.Is(err, ErrNoKey) || errors.As(err, &refusal) && refusal.Status < 500 && refusal.Status != http.StatusNotFound
		if !keyAtFault {
			break
		}
	}
	return err
}

// Balance returns the US dollars that key can still spend, where the provider
// documents a way to ask. A balance in yuan is known only once it is used up.
func (r *Registry) Balance(ctx context.Context, p *Provider, key Key) (dollars float64, known bool, err error) {
	if p.Preset.Balance == "" {
		return 0, false, nil
	}
	var answer struct {
		Data struct {
			Remaining *float64 `json:"limit_remaining"`   // OpenRouter, if the key has a cap
			Available *float64 `json:"available_balance"` // Moonshot, in the site's currency
		} `json:"data"`
		Usable  *bool      `json:"is_available"` // DeepSeek
		Wallets []struct { // DeepSeek
			Currency string  `json:"currency"`
			Total    float64 `json:"total_balance,string"`
		} `json:"balance_infos"`
	}
	if err := r.Query(ctx, p, key, p.Preset.Balance[1:], nil, &answer); err != nil {
		return 0, false, fmt.Errorf("asking %s for the balance: %w", p.Title, err)
	}
	if amount := cmp.Or(answer.Data.Remaining, answer.Data.Available); amount != nil {
		if *amount > 0 && p.Settings.Region == China {
			return 0, false, nil
		}
		return max(*amount, 0), true, nil
	}
	for _, wallet := range answer.Wallets {
		if wallet.Total > 0 && wallet.Currency != "USD" {
			return 0, false, nil
		}
		dollars += max(wallet.Total, 0)
	}
	return dollars, answer.Usable != nil && *answer.Usable == (dollars > 0), nil
}
