// Package shared is the door through which a team reaches the models, and nothing else.
package shared

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/front/api"
)

// notice is how long a stopping server still takes requests, for a load balancer to see that it is.
const notice = 2 * time.Second

// A Door serves a team.
type Door struct {
	Address string // at which it listens

	app      *app.App
	models   http.Handler
	web      *http.Server
	draining atomic.Bool
	active   atomic.Int64
}

// Open starts to serve at the address in the settings, with the handler of the model endpoints.
// It returns nil if there is none.
func Open(a *app.App, models http.Handler, web *http.Server) (*Door, error) {
	address := a.State().Settings.Shared.Listen
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listening at shared.listen: %w", err)
	}
	d := &Door{Address: listener.Addr().String(), app: a, models: models, web: web}
	web.Handler = d
	a.Log.Info("serving the team", "address", d.Address)
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.Log.Error("serving the team", "error", err)
		}
	}()
	return d, nil
}

// Active returns how many requests are under way.
func (d *Door) Active() int { return int(d.active.Load()) }

// Drain fails the check of readiness, lets replies finish, and then breaks what is left.
func (d *Door) Drain() {
	d.draining.Store(true)
	most := d.app.State().Settings.Shared.Drain.Duration
	ctx, cancel := context.WithTimeout(context.Background(), most)
	defer cancel()
	time.Sleep(min(notice, most))
	if d.web.Shutdown(ctx) != nil {
		_ = d.web.Close() // its error is the listener's, which is closed
	}
}

var endpoints = map[string]bool{
	"/v1/chat/completions": true, "/v1/responses": true, "/v1/responses/compact": true, "/v1/messages": true, "/v1/messages/count_tokens": true, "/v1/models": true,
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(kind llm.ErrorKind, message string) {
		api.WriteError(w, r, &llm.Error{Kind: kind, Message: message})
	}
	name, person := d.bearer(r)
	switch path := r.URL.Path; {
	case path == "/healthz" || path == "/readyz":
		d.health(w, path == "/readyz")
	case r.Header.Get("Origin") != "":
		refuse(llm.Denied, "This gateway does not answer web pages.")
	case name == "":
		refuse(llm.Unauthorized, "The token is missing, wrong or revoked: ask whoever runs this gateway for one.")
	case path == "/metrics" && person.Metrics:
		d.metrics(w, r)
	case person.Metrics || !endpoints[path] && !strings.HasPrefix(path, "/v1/models/"):
		refuse(llm.NotFound, "This token opens no such endpoint. A person's opens the models, under /v1.")
	default:
		d.active.Add(1)
		defer d.active.Add(-1)
		d.models.ServeHTTP(w, api.For(r, name))
	}
}

func (d *Door) bearer(r *http.Request) (string, config.Person) {
	for _, token := range api.Tokens(r) {
		digest := []byte(config.TokenDigest(token))
		for name, p := range d.app.State().Settings.People {
			if subtle.ConstantTimeCompare(digest, []byte(p.TokenSHA256)) == 1 {
				return name, p
			}
		}
	}
	return "", config.Person{}
}

func (d *Door) health(w http.ResponseWriter, readiness bool) {
	status, code := "ok", http.StatusOK
	if readiness && d.draining.Load() {
		status, code = "draining", http.StatusServiceUnavailable
	} else if readiness && d.app.StoreFailure() != nil {
		status, code = "no shared store", http.StatusServiceUnavailable
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"status":%q,"version":%q}`, status, d.app.Version)
}
