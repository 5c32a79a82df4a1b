package provider

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"outrigger/internal/base/config"
)

var errOffline = errors.New("only loopback addresses are contacted while OUTRIGGER_OFFLINE is set")

// Undialled reports whether a request failed before there was a connection, and so cannot have arrived.
func Undialled(err error) bool {
	network, is := errors.AsType[*net.OpError](err)
	return is && (network.Op == "dial" || network.Op == "proxyconnect")
}

func proxyVariables() []string {
	return []string{
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
	}
}

// proxyFrom reads the variables that a command handed over, which may be newer
// than the server's own. Loopback addresses are never proxied.
func proxyFrom(env map[string]string) func(*url.URL) (*url.URL, error) {
	get := func(name string) string { return strings.TrimSpace(cmp.Or(env[name], env[strings.ToLower(name)])) }
	c := httpproxy.Config{
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}
	return c.ProxyFunc()
}

func (r *Registry) network() *http.Transport {
	dialer := &net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}
	return &http.Transport{
		Proxy:               func(req *http.Request) (*url.URL, error) { return r.state.Load().proxy(req.URL) },
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
		// After a laptop sleeps, only a ping shows that the shared connection is dead.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// roundTrip is the one door to the network. It follows no redirect, so a key
// goes only to the host that it was given for.
func (r *Registry) roundTrip(req *http.Request) (*http.Response, error) {
	if r.offline && !config.Loopback(req.URL.Hostname()) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, errOffline
	}
	req.Header["User-Agent"] = r.userAgent
	return r.transport.RoundTrip(req)
}

// Client returns a client for requests that carry no provider's key. Like every
// request of the registry, they obey the proxy variables and the offline switch.
func (r *Registry) Client() *http.Client {
	return &http.Client{
		Transport:     door{r},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type door struct{ registry *Registry }

func (d door) RoundTrip(req *http.Request) (*http.Response, error) {
	return d.registry.roundTrip(req.Clone(req.Context()))
}
