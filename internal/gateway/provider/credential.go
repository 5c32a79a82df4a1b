package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"outrigger/internal/base/vault"
)

// ErrNoKey means that a credential could not be had, so nothing was sent.
var ErrNoKey = errors.New("no usable key")

const (
	commandTimeout = time.Minute // time to unlock a password manager
	refreshTimeout = 30 * time.Second
	expiryMargin   = 30 * time.Second
)

// A credential is one entry of a pool. A plain key never changes; a command's
// output and a sign-in's token are fetched when needed, by one caller for all.
type credential struct {
	command string
	oauth   bool

	token  atomic.Pointer[token] // nil until a command has run
	flight singleflight.Group
}

// A token is a credential's value at one time.
type token struct {
	vault.Credential
	bearer   []string // the Authorization header, made once
	replaced string   // the secret before this one, which an error may still quote
}

func newToken(c vault.Credential) *token {
	return &token{Credential: c, bearer: []string{"Bearer " + c.Secret}}
}

func newCredential(stored vault.Credential) *credential {
	c := &credential{oauth: stored.OAuth}
	c.token.Store(newToken(stored))
	return c
}

// continuing returns old, which has the same ID, unless c holds something newer. So
// a change of settings neither runs a command again nor doubles a refresh.
func (c *credential) continuing(old *credential) *credential {
	if c.command != "" {
		return old
	}
	if stored, held := c.token.Load(), old.token.Load(); stored.Secret == held.Secret || stored.Secret == held.replaced {
		return old
	}
	return c
}

func expired(c vault.Credential) bool {
	return !c.Expiry.IsZero() && time.Until(c.Expiry) < expiryMargin
}

// token returns a usable value of key other than refused, which may be nil.
func (r *Registry) token(ctx context.Context, p *Provider, key Key, refused *token) (*token, error) {
	c := p.credentials[key.ID]
	if c == nil {
		return nil, fmt.Errorf("%w: %s", ErrNoKey, p.missingKey())
	}
	good := func(t *token) bool { return t != nil && t != refused && !expired(t.Credential) }
	if t := c.token.Load(); good(t) {
		return t, nil
	}
	// The work outlives the caller that began it: others are waiting, and a
	// refresh that was cut short would lose a rotated token for good.
	done := c.flight.DoChan("", func() (any, error) {
		if old := c.token.Load(); !good(old) {
			return nil, r.renew(context.WithoutCancel(ctx), p, c, old)
		}
		return nil, nil
	})
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case result := <-done:
		if result.Err != nil {
			return nil, fmt.Errorf("%w for %s: %s", ErrNoKey, p.Title, r.Scrub(result.Err.Error()))
		}
		return c.token.Load(), nil
	}
}

// Forget drops what a provider's key_command printed, so that it runs again.
func (p *Provider) Forget() {
	for _, c := range p.credentials {
		if t := c.token.Load(); t != nil && c.command != "" {
			stale := *t // kept for scrubbing
			stale.Expiry = time.Now()
			c.token.Store(&stale)
		}
	}
}

func (r *Registry) renew(ctx context.Context, p *Provider, c *credential, old *token) error {
	var fresh vault.Credential
	var err error
	if c.oauth {
		fresh, err = r.refresh(ctx, p, old.Credential)
	} else {
		fresh.Secret, err = runKeyCommand(ctx, c.command)
	}
	if err != nil {
		return err
	}
	t := newToken(fresh)
	if old != nil {
		t.replaced = old.Secret
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c.token.Store(t)
	r.secrets.Store(r.state.Load().secrets())
	return nil
}

// refresh renews a sign-in with the vault locked. It goes by what is stored, not
// by what it remembers, since another process may have renewed it first.
func (r *Registry) refresh(ctx context.Context, p *Provider, stale vault.Credential) (fresh vault.Credential, err error) {
	err = r.vault.Update(p.Name, stale.ID, func(stored *vault.Credential) error {
		if fresh = *stored; stored.Secret != stale.Secret && !expired(*stored) {
			return nil
		}
		if p.Settings.Device == nil || stored.Refresh == "" {
			return errors.New("it has expired")
		}
		ctx, cancel := context.WithTimeout(r.oauthContext(ctx), refreshTimeout)
		defer cancel()
		t, err := oauthConfig(p.Settings.Device).TokenSource(ctx, &oauth2.Token{RefreshToken: stored.Refresh}).Token()
		if err != nil {
			return oauthError(err)
		}
		fresh = signedIn(t)
		*stored = fresh
		return nil
	})
	if err != nil {
		return fresh, fmt.Errorf("renewing the sign-in: %w; run `outrigger provider login %s`", err, p.Name)
	}
	return fresh, nil
}

// runKeyCommand takes the first line that the command prints, as password
// managers put notes below the password.
func runKeyCommand(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr head
	cmd := shell(ctx, command)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		if ctx.Err() != nil {
			err = fmt.Errorf("no answer within %s", commandTimeout)
		}
		return "", fmt.Errorf("key_command failed (%w, %.200q): check that it prints the key without a terminal", err, stderr.firstLine())
	}
	key, err := CleanKey(stdout.firstLine())
	if err != nil {
		return "", fmt.Errorf("key_command must print the key on its first line: %w", err)
	}
	return key, nil
}

// A head keeps the start of what is written to it.
type head struct{ kept []byte }

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), 32<<10-len(h.kept))]...)
	return len(p), nil
}

func (h *head) firstLine() string {
	line, _, _ := strings.Cut(string(bytes.TrimSpace(h.kept)), "\n")
	return line
}
