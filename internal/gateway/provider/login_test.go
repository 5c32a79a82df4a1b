package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"outrigger/internal/base/vault"
)

const deviceSettings = `
	[providers.mine]
	base_url = "https://models.test/v1"
	device = { client_id = "ours", device_url = "https://auth.test/device", token_url = "https://auth.test/token" }`

// An authority is an OAuth server whose refresh tokens work once, together with
// the model server that accepts only its latest access token.
type authority struct {
	mu      sync.Mutex
	issued  int
	pending []string // errors with which to answer the next polls
	revoked bool
}

func (a *authority) serve(w http.ResponseWriter, req *http.Request) {
	if req.URL.Path == "/token" {
		time.Sleep(time.Second) // long enough for every caller to meet the old token
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch refresh := req.PostFormValue("refresh_token"); {
	case req.URL.Path == "/device":
		fmt.Fprint(w, `{"device_code":"d","user_code":"AB-12","verification_uri":"https://auth.test/enter","interval":5,"expires_in":600}`)
	case req.URL.Path != "/token":
		if a.revoked || req.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", a.issued) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	case len(a.pending) > 0:
		answering(400, `{"error":"`+a.pending[0]+`"}`)(w, req)
		a.pending = a.pending[1:]
	case refresh != "" && refresh != fmt.Sprint("refresh-token-", a.issued):
		answering(400, `{"error":"invalid_grant","error_description":"`+refresh+`"}`)(w, req)
	default:
		a.issued, a.revoked = a.issued+1, false
		fmt.Fprintf(w, `{"access_token":"access-token-%d","refresh_token":"refresh-token-%[1]d","expires_in":3600}`, a.issued)
	}
}

func signIn(expiry time.Time) vault.Credential {
	return vault.Credential{ID: signInID, OAuth: true, Secret: "access-token-0", Refresh: "refresh-token-0", Expiry: expiry}
}

func TestTheDeviceFlowPollsUntilTheUserAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		auth := &authority{pending: []string{"authorization_pending", "access_denied", "authorization_pending", "slow_down"}}
		r := configured(t, Options{Vault: vaultWith(t, "mine"), Transport: &wire{handler: auth.serve}}, deviceSettings, nil)
		if p := r.Get("mine"); !strings.Contains(p.Blocked, "outrigger provider login mine") {
			t.Errorf("before signing in: %q", p.Blocked)
		}
		shown := ""
		show := func(page, code string) { shown = page + " " + code }
		wantError(t, r.Login(t.Context(), r.Get("mine"), show), "access_denied")
		if err := errors.Join(r.Login(t.Context(), r.Get("mine"), show), r.Configure(parse(t, deviceSettings), nil)); err != nil {
			t.Fatal(err)
		}
		if mustSend(t, r, "mine"); shown != "https://auth.test/enter AB-12" {
			t.Errorf("showed %q", shown)
		}
	})
}

func TestManyRequestsMeetingOneExpiredTokenRefreshItOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		auth, v := &authority{}, vaultWith(t, "mine", signIn(time.Now()))
		var wg sync.WaitGroup
		var registries []*Registry
		for range 2 { // as two processes would be
			registries = append(registries, configured(t, Options{Vault: v, Transport: &wire{handler: auth.serve}}, deviceSettings, nil))
		}
		for i := range 20 {
			wg.Go(func() { mustSend(t, registries[i%2], "mine") })
		}
		wg.Wait()
		stored, err := v.Read()
		if err != nil || auth.issued != 1 || stored.Providers["mine"][0].Refresh != "refresh-token-1" {
			t.Errorf("%d refreshes left %+v, %v", auth.issued, stored, err)
		}
		if text := registries[0].Scrub("access-token-0 access-token-1 refresh-token-1"); strings.Contains(text, "token") {
			t.Errorf("scrubbed to %s", text)
		}
	})
}

func TestARefreshIsSavedEvenIfItsCallerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		auth := &authority{}
		r := configured(t, Options{Vault: vaultWith(t, "mine", signIn(time.Now())), Transport: &wire{handler: auth.serve}}, deviceSettings, nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		if err := r.Directory(ctx, r.Get("mine"), new(any)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Minute)
		if mustSend(t, r, "mine"); auth.issued != 1 {
			t.Errorf("%d refreshes", auth.issued)
		}
	})
}

func TestARevokedTokenIsRenewedAndALostSignInSaysWhatToDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		auth := &authority{revoked: true}
		r := configured(t, Options{Vault: vaultWith(t, "mine", signIn(time.Now().Add(time.Hour))), Transport: &wire{handler: auth.serve}}, deviceSettings, nil)
		mustSend(t, r, "mine")

		auth.issued = 99
		_, err := send(t, r, "mine")
		if wantError(t, err, "\"invalid_grant\"; run `outrigger provider login mine`"); !errors.Is(err, ErrNoKey) {
			t.Errorf("%v is not ErrNoKey", err)
		}
	})
}

func TestSigningInAgainReplacesTheTokenInUse(t *testing.T) {
	network, v := &wire{}, vaultWith(t, "mine", signIn(time.Time{}))
	r := configured(t, Options{Vault: v, Transport: network}, deviceSettings, nil)
	other := vault.Credential{ID: signInID, OAuth: true, Secret: "another-account"}
	if err := errors.Join(v.Add("mine", other), r.Configure(parse(t, deviceSettings), nil)); err != nil {
		t.Fatal(err)
	}
	if mustSend(t, r, "mine"); network.last().Header.Get("Authorization") != "Bearer another-account" {
		t.Errorf("sent %v", network.last().Header)
	}
}

func TestTheBrowserSignInProvesItsVerifierAndStoresTheKey(t *testing.T) {
	var challenge string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var in map[string]string
		_ = json.NewDecoder(req.Body).Decode(&in)
		if req.URL.Path != "/api/v1/auth/keys" || in["code"] != "the-code" || oauth2.S256ChallengeFromVerifier(in["code_verifier"]) != challenge {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"key":"sk-or-issued"}`)
	}))
	defer server.Close()
	v := vaultWith(t, "openrouter")
	r := configured(t, Options{Vault: v}, fmt.Sprintf("providers.openrouter.base_url = '%s/api/v1'", server.URL), nil)
	visit := func(address string, want int) {
		resp, err := http.Get(address)
		if err != nil || resp.StatusCode != want {
			t.Fatalf("%s: %v, %v", address, resp, err)
		}
		resp.Body.Close()
	}
	err := r.Login(t.Context(), r.Get("openrouter"), func(page, _ string) {
		u, _ := url.Parse(page)
		callback, _ := url.Parse(u.Query().Get("callback_url"))
		if challenge = u.Query().Get("code_challenge"); u.Path != "/auth" {
			t.Errorf("the page is %s", page)
		}
		visit("http://"+callback.Host+"/?code=planted", http.StatusNotFound)
		visit(callback.String()+"?code=the-code", http.StatusOK)
	})
	stored, _ := v.Read()
	if pool := stored.Providers["openrouter"]; err != nil || len(pool) != 1 || pool[0].Secret != "sk-or-issued" {
		t.Errorf("stored %+v, %v", pool, err)
	}
}
