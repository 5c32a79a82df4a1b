package provider

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

// hops is a network in memory, in which each address leads on to the next.
type hops struct{ next, heard []string }

func (h *hops) RoundTrip(req *http.Request) (*http.Response, error) {
	h.heard = append(h.heard, req.URL.Host+" "+req.Header.Get("Authorization")+req.Header.Get("Referer"))
	w := httptest.NewRecorder()
	if len(h.next) > 0 {
		http.Redirect(w, req, h.next[0], http.StatusFound)
		h.next = h.next[1:]
	}
	return w.Result(), nil
}

func TestAKeyFollowsNoLinkAwayFromItsOrigin(t *testing.T) {
	network := &hops{next: []string{"https://cdn.vendor.test/a", "http://vendor.test/b", "https://vendor.test:8443/c", "https://VENDOR.test:443/d", "http://10.0.0.1/"}}
	r := configured(t, Options{Transport: network}, "[providers.v]\nbase_url = 'https://vendor.test/v1'\nkey_env = 'K'", map[string]string{"K": "secret"})
	p := r.Get("v")
	_, err := r.Links(Account{Provider: p, Key: p.Keys[0]}).Get("https://vendor.test/file") //nolint:bodyclose,noctx // it fails
	want := []string{"vendor.test Bearer secret", "cdn.vendor.test ", "vendor.test ", "vendor.test:8443 ", "VENDOR.test:443 Bearer secret"}
	if !errors.Is(err, ErrPrivate) || !slices.Equal(network.heard, want) {
		t.Errorf("got %v after %q", err, network.heard)
	}
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	for address, refused := range map[string]bool{ // only judged
		"203.0.113.7:443": false, "[2001:db8::1]:443": false, "127.0.0.2:80": true, "192.168.0.1:80": true, "169.254.0.1:80": true, "100.64.0.1:80": true,
		"0.0.0.0:80": true, "[::1]:80": true, "[fd00::1]:80": true, "[::ffff:10.0.0.1]:80": true, "[64:ff9b::a00:1]:80": true, "[fe80::1%eth0]:80": true,
	} {
		if err := refusePrivate("tcp", address, nil); (err != nil) != refused {
			t.Errorf("%s: %v", address, err)
		}
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := (&http.Client{Transport: publicNetwork()}).Get(server.URL); !errors.Is(err, ErrPrivate) { //nolint:bodyclose,noctx // it fails
		t.Errorf("dialling loopback: %v", err)
	}
}
