package console

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"outrigger/internal/gateway/provider"
)

// A login is a provider's sign-in: awaited if it has a page, and failed if it has an error.
type login struct {
	page, code string
	err        error
	cancel     context.CancelFunc
}

// logins holds the latest of each provider.
type logins struct {
	mu     sync.Mutex
	latest map[string]*login
}

func (l *logins) of(name string) login {
	l.mu.Lock()
	defer l.mu.Unlock()
	if one := l.latest[name]; one != nil {
		return *one
	}
	return login{}
}

// begin ends any earlier sign-in, and returns the way to update the new one.
func (l *logins) begin(name string, cancel context.CancelFunc) (update func(page, code string, err error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier := l.latest[name]; earlier != nil {
		earlier.cancel()
	} else if l.latest == nil {
		l.latest = map[string]*login{}
	}
	one := &login{cancel: cancel}
	l.latest[name] = one
	return func(page, code string, err error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		one.page, one.code, one.err = page, code, err
	}
}

// end stops a sign-in, or forgets why it failed.
func (l *logins) end(name string) { l.begin(name, func() {}) }

func (c *Console) endLogin(r *http.Request) (string, error) {
	c.logins.end(field(r, "name"))
	return "", nil
}

// login returns once there is a page to visit. The sign-in goes on behind it.
func (c *Console) login(r *http.Request) (string, error) {
	p := c.app.Providers.Get(field(r, "name"))
	if p == nil {
		return "", provider.Unknown(c.app.State().Settings, field(r, "name"))
	}
	ctx, cancel := context.WithCancel(c.life)
	update, shown := c.logins.begin(p.Name, cancel), make(chan struct{})
	go func() {
		defer cancel()
		err := c.app.Providers.Login(ctx, p, func(page, code string) {
			update(page, code, nil)
			close(shown)
		})
		if errors.Is(ctx.Err(), context.Canceled) {
			return
		}
		c.app.Sync(nil)
		update("", "", err)
	}()
	select {
	case <-shown:
	case <-ctx.Done(): // its card shows why
	case <-r.Context().Done():
	}
	return "", nil
}
