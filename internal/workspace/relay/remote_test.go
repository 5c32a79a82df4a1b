package relay_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"outrigger/internal/base/config"
	"outrigger/internal/workspace/relay"
	"outrigger/internal/workspace/relay/relaytest"
)

func (r *rig) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	r.t.Cleanup(func() {
		must(r.t, r.Close())
		server.Close()
	})
	return server.URL
}

func TestHeadersGoOnlyToTheirServer(t *testing.T) {
	r, tools := open(t), relaytest.New(0)
	same := func(*http.Request) *sdk.Server { return tools }
	elsewhere := r.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") }))
	mux := http.NewServeMux()
	mux.Handle("/http", sdk.NewStreamableHTTPHandler(same, nil))
	mux.Handle("/sse", sdk.NewSSEHandler(same, nil))
	mux.Handle("/moved", http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	address := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "Bearer my-own-value-1" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, req)
	}))
	for _, c := range [][3]string{{"http", "${MINE}", "{}"}, {"sse", "${MINE}", "{}"}, {"moved", "${MINE}", "sends us on"}, {"http", "wrong", "refuses its Authorization"}} {
		s := config.Server{URL: address + "/" + c[0] + "?key=${MINE}", Transport: c[0], Headers: map[string]string{"Authorization": "Bearer " + c[1]}}
		r.want(r.say(relay.Server{Name: "a", Server: s}, "echo", "{}"), c[2], "!my-own-value-1")
	}
}

func TestSignInIsStoredAndRenewed(t *testing.T) {
	r, mux, tools := open(t), http.NewServeMux(), relaytest.New(0)
	address := r.serve(mux)
	var issued atomic.Int32
	var challenge atomic.Value
	answer := func(w http.ResponseWriter, status int, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	}
	streamable := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, req *http.Request) {
		if n := issued.Load(); n == 0 || req.Header.Get("Authorization") != fmt.Sprint("Bearer access-", n) {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+address+`/resource"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		streamable.ServeHTTP(w, req)
	})
	mux.HandleFunc("/resource", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, 200, `{"resource":"%s/mcp","authorization_servers":[%[1]q]}`, address)
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, 200, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",
			"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, address)
	})
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, 201, `{"client_id":"us","token_endpoint_auth_method":"none"}`)
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, req *http.Request) {
		challenge.Store(req.FormValue("code_challenge"))
		http.Redirect(w, req, req.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(req.FormValue("state")), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, req *http.Request) {
		if oauth2.S256ChallengeFromVerifier(req.FormValue("code_verifier")) != challenge.Load() && req.FormValue("refresh_token") != fmt.Sprint("refresh-", issued.Load()) {
			answer(w, 400, `{"error":"invalid_grant"}`)
			return
		}
		n := issued.Add(1) // the first is due for renewal at once
		answer(w, 200, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","token_type":"Bearer","expires_in":%d}`, n, 5+3600*(n-1))
	})

	s := relay.Server{Name: "a", Server: config.Server{URL: address + "/mcp"}}
	r.want(r.say(s, "echo", "{}"), "outrigger server login a")
	page, err := r.BeginLogin(t.Context(), s, nil)
	must(t, err)
	visit, err := http.NewRequestWithContext(t.Context(), http.MethodGet, page, nil)
	must(t, err)
	response, err := r.Client.Do(visit)
	must(t, err)
	must(t, response.Body.Close())
	must(t, r.AwaitLogin(t.Context(), s))
	r.want(r.say(s, "echo", `{"n":1}`), `{"n":1}`)
	stored, err := r.Vault.Read()
	must(t, err)
	r.want(stored.Servers["a"].SignIn.Refresh, "refresh-2")
	s.URL += "?another"
	r.want(r.say(s, "echo", "{}"), "wants a sign-in")
}
