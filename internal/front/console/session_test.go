package console_test

import (
	"net/http"
	"strings"
	"testing"

	"outrigger/internal/front/admin"
)

// everyPage has each view that needs no project.
var everyPage = []string{
	"", "providers", "models", "models?tab=groups", "models?tab=try", "requests", "requests?show=trouble",
	"usage", "usage?by=provider", "usage?by=conversation", "usage?by=day&days=365&measure=cost", "settings", "settings?tab=agents",
	"guards", "checkpoints", "graph", "review", "memory", "conversations", "conversations?tab=jobs",
	"council", "team", "servers", "skills", "media",
	"usage/export.csv", "usage/export.csv?by=conversation",
}

func TestALinkSignsOneBrowserInOnce(t *testing.T) {
	b := open(t)
	link, other := b.entry(admin.Entry{}), b.stranger()
	for _, page := range everyPage {
		other.get(page).want(http.StatusUnauthorized, "outrigger console").lacks(b.home)
	}
	for _, token := range []string{b.access().Agent, b.access().Person, b.access().Console} {
		other.send("GET", "/console/", "", "Authorization", "Bearer "+token).want(http.StatusUnauthorized)
		other.enter("#enter=" + token).want(http.StatusUnauthorized)
	}
	other.enter("").want(http.StatusUnauthorized)

	cookie := other.enter(link).want(http.StatusOK).header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite=Strict") || !strings.Contains(cookie, "Path=/console/") {
		t.Errorf("the cookie is %s", cookie)
	}
	other.get("").want(http.StatusOK, "Welcome")
	b.stranger().enter(link).want(http.StatusUnauthorized, "has been used")

	unspent := b.entry(admin.Entry{})
	b.entry(admin.Entry{SignOut: true})
	other.get("").want(http.StatusUnauthorized)
	other.enter(unspent).want(http.StatusUnauthorized)
}

// A server on another port of this host is sent the cookie too.
func TestTheCookieAloneChangesNothing(t *testing.T) {
	b := open(t)
	for _, page := range everyPage {
		b.get(page).want(http.StatusOK).lacks(b.key)
	}
	another := b.stranger().enter(b.entry(admin.Entry{})).body
	for _, key := range []string{"", another} {
		thief := *b
		thief.key = key
		thief.post("settings/set", "key", "mask", "value", "all").want(http.StatusUnauthorized, "signed out")
		thief.post("requests/bodies", "request", "1").want(http.StatusUnauthorized)
	}
	for _, header := range [][2]string{{"Origin", "http://127.0.0.1:3000"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"}} {
		b.send("POST", "/console/settings/set?key=mask&value=all", "", "Outrigger-Key", b.key, "Sec-Fetch-Mode", "navigate", header[0], header[1]).want(http.StatusForbidden)
	}
	b.send("GET", "/console/settings", "", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "no-cors").want(http.StatusForbidden)
	b.get("settings/set?key=mask&value=all").want(http.StatusNotFound)
	b.post("settings/set", "key", "response_language", "value", strings.Repeat("x", 1<<20)).want(http.StatusBadRequest, "1 MiB")
	if b.settings() != "" {
		t.Errorf("the settings are now %q", b.settings())
	}
}

func TestOnlyAPortThatWasNamedMayFrameThePages(t *testing.T) {
	b := open(t)
	policy := func() string { return b.get("").header.Get("Content-Security-Policy") }
	if got := policy(); !strings.HasSuffix(got, "frame-ancestors 'none'") || !strings.HasPrefix(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
		t.Errorf("the policy is %s", got)
	}
	if address := b.entry(admin.Entry{Frame: "3080"}); address != b.url+"/console/" {
		t.Errorf("a frame is given %s, which is more than an address", address)
	}
	if got := policy(); !strings.HasSuffix(got, "frame-ancestors http://127.0.0.1:3080 http://localhost:3080") {
		t.Errorf("the policy is %s", got)
	}
}
