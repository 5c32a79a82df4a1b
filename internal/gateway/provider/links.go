package provider

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"outrigger/internal/base/config"
)

// ErrPrivate refuses a provider's link.
var ErrPrivate = errors.New("it leads to a private address that is not the provider's own")

// Links returns a client for addresses that a provider hands out. Each hop is judged by
// itself: the provider's own origin gets the key, and any other must be public and gets none.
func (r *Registry) Links(a Account) *http.Client { return &http.Client{Transport: links{r, a}} }

type links struct {
	*Registry
	account Account
}

func (l links) RoundTrip(asked *http.Request) (*http.Response, error) {
	ctx, host := asked.Context(), asked.URL.Hostname()
	req := asked.Clone(ctx)
	req.Header = http.Header{"User-Agent": l.userAgent}
	if origin(req.URL) == origin(l.account.base) {
		return l.authorized(ctx, l.account.Provider, l.account.Key, func(t *token) *http.Request {
			l.account.sign(req.Header, t)
			return req
		})
	}
	if literal, err := netip.ParseAddr(host); err == nil && private(literal) || config.Loopback(host) {
		return nil, ErrPrivate
	} else if l.offline {
		return nil, errOffline
	}
	if proxy, err := l.state.Load().proxy(req.URL); err == nil && proxy == nil {
		return l.public.RoundTrip(req)
	}
	// A proxy does the dialling, and may know names that we do not.
	if found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host); slices.ContainsFunc(found, private) {
		return nil, ErrPrivate
	}
	return l.roundTrip(req)
}

func origin(u *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual[u.Scheme]))
}

// publicNetwork judges the address that is dialled, since a name can change its answer.
func publicNetwork() *http.Transport {
	dialer := &net.Dialer{Timeout: 10 * time.Second, Control: refusePrivate}
	return &http.Transport{DialContext: dialer.DialContext, TLSHandshakeTimeout: 15 * time.Second, DisableKeepAlives: true}
}

func refusePrivate(_, address string, _ syscall.RawConn) error {
	if at, err := netip.ParseAddrPort(address); err != nil || private(at.Addr()) {
		return ErrPrivate
	}
	return nil
}

func private(a netip.Addr) bool {
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(a) }
	if a = a.Unmap().WithZone(""); within("64:ff9b::/96") { // NAT64
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	return !a.IsGlobalUnicast() || a.IsPrivate() || within("100.64.0.0/10") || within("0.0.0.0/8")
}
