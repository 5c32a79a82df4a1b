// Package callback receives the browser when it comes back from a sign-in.
package callback

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Await serves the listener until a visit comes that ours accepts, and returns its query, which has a code.
// What ours looks for must be unguessable, so that no other page can end the sign-in or plant a code.
func Await(ctx context.Context, listener net.Listener, ours func(visit *url.URL) bool, show func()) (url.Values, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !ours(r.URL) {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "You can close this page and return to Outrigger.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends when it is shut down
	defer func() {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // lets the page above finish
		_ = server.Close()         // a browser may hold a spare connection open
	}()
	show()
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("the browser did not come back: %w", ctx.Err())
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("it was declined in the browser: %.100q", answer.Get("error"))
		}
		return answer, nil
	}
}
