package server

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/front/api"
	"outrigger/internal/front/console"
	"outrigger/internal/front/daemon"
)

// A door checks every request before anything else sees it. It sends no CORS
// headers, so no other site's page can read an answer.
type door struct {
	server        *server
	app           *app.App
	models, admin http.Handler
	tools         func() http.Handler // made on first use
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	access := &d.app.State().Access
	refuse := func(kind llm.ErrorKind, message string) {
		api.WriteError(w, r, &llm.Error{Kind: kind, Message: message})
	}
	switch path := r.URL.Path; {
	case !config.Loopback((&url.URL{Host: r.Host}).Hostname()):
		refuse(llm.Denied, "Outrigger answers only to a loopback Host: use 127.0.0.1 or localhost in the URL.")
	case path == "/" && navigates(r):
		http.Redirect(w, r, console.Path, http.StatusFound)
	case strings.HasPrefix(path+"/", console.Path) && (navigates(r) || !fromAnotherSite(r)):
		d.server.console().ServeHTTP(w, r)
	case fromAnotherSite(r):
		refuse(llm.Denied, "Outrigger does not answer web pages of another origin: call it from a program on this machine.")
	case strings.HasPrefix(path, "/v1/") || path == "/mcp":
		if !bears(r, access.Agent) {
			refuse(llm.Unauthorized, "Outrigger's token is missing or wrong: send the one that `outrigger token` prints as the API key.")
			return
		}
		if path == "/mcp" { // not counted: a client may hold a stream open for ever
			d.tools().ServeHTTP(w, r)
			return
		}
		d.server.active.Add(1)
		defer d.server.active.Add(-1)
		d.models.ServeHTTP(w, r)
	case strings.HasPrefix(path, daemon.AdminPath):
		if !bears(r, access.Person) {
			refuse(llm.Unauthorized, "This needs the person's token, which agents do not hold: run the outrigger command yourself.")
			return
		}
		d.admin.ServeHTTP(w, r)
	case path == "/healthz":
		d.health(w, r, access.Person)
	default:
		refuse(llm.NotFound, "Outrigger has no such endpoint: OpenAI clients need a base URL that ends in /v1, and Anthropic clients one that does not.")
	}
}

func (d *door) health(w http.ResponseWriter, r *http.Request, personToken string) {
	health := daemon.Health{Status: "ok", Version: d.app.Version}
	if challenge := r.URL.Query().Get("challenge"); challenge != "" {
		health.Proof = daemon.Prove(personToken, d.server.address, challenge)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, health) // the caller has gone
}

// navigates reports whether a browser is opening r as a page. Any site may link to
// one: opening it changes nothing, and its own policy says who may frame it.
func navigates(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate"
}

// fromAnotherSite reports whether a browser sent r for a page that is not ours.
// Browsers leave Origin out of plain GETs, and send Sec-Fetch-Site on them.
func fromAnotherSite(r *http.Request) bool {
	if origin, sent := r.Header["Origin"]; sent {
		return len(origin) != 1 || origin[0] != "http://"+r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

// bears reports whether r carries the token.
func bears(r *http.Request, token string) bool {
	return slices.ContainsFunc(api.Tokens(r), func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 })
}
