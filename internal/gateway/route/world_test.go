package route_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/config"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/wire"
)

// A world is a router with a real registry, catalog and ledger, whose providers
// exist only in memory.
type world struct {
	*route.Router
	t         testing.TB
	home      string
	providers *provider.Registry
	catalog   *catalog.Catalog
	ledger    *ledger.Ledger

	mu      sync.Mutex
	scripts map[string][]route.Result // by route; the last result repeats
	targets []route.Target
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func page(body string) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

// emptyDirectories leaves providers with the models that the settings state.
func emptyDirectories(*http.Request) (*http.Response, error) { return page(`{"data":[]}`) }

// within runs a test on a fake clock, which starts at midnight UTC.
func within(t *testing.T, settings string, test func(t *testing.T, w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t, settings, transport(emptyDirectories))) })
}

func newWorld(t testing.TB, settings string, network http.RoundTripper) *world {
	t.Helper()
	w := &world{t: t, home: t.TempDir(), scripts: map[string][]route.Result{}}
	w.providers = provider.NewRegistry(provider.Options{Offline: true, Transport: network})
	var err error
	w.catalog, err = catalog.Open(filepath.Join(w.home, "catalog.db"), w.providers, catalog.Options{Offline: true})
	w.must(err)
	w.configure(settings)
	w.open()
	t.Cleanup(func() { w.must(errors.Join(w.Close(), w.ledger.Close(), w.catalog.Close())) })
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) configure(text string) {
	w.t.Helper()
	settings, err := config.Parse("config.toml", []byte(text))
	w.must(err)
	w.must(w.providers.Configure(settings, map[string]string{"ONE": "first-dummy-key", "POOL": "first-dummy-key,second-dummy-key"}))
	w.catalog.Configure(settings)
}

func (w *world) open() {
	var err error
	w.ledger, err = ledger.Open(filepath.Join(w.home, "ledger.db"), nil)
	w.must(err)
	w.Router, err = route.Open(route.Options{Path: filepath.Join(w.home, "routing.db"), Catalog: w.catalog, Providers: w.providers, Ledger: w.ledger})
	w.must(err)
}

// skip passes a long time. It stops the catalog first, which keeps its rows but no
// longer lists its loopback providers again and again.
func (w *world) skip(d time.Duration) {
	w.catalog.Snapshot(w.t.Context())
	w.must(w.catalog.Close())
	time.Sleep(d)
}

// kill replaces the router without letting the old one save on its way out.
func (w *world) kill() {
	router, l := w.Router, w.ledger
	w.t.Cleanup(func() { w.must(errors.Join(router.Close(), l.Close())) })
	w.open()
}

// free and paid declare a provider. Each model is "name" or "name = { facts }".
func free(name, extra string, models ...string) string {
	return paid(name, "price = \"free\"\n"+extra, models...)
}

func paid(name, extra string, models ...string) string {
	text := "[providers." + name + "]\nbase_url = \"http://127.0.0.1:1/" + name + "/v1\"\nallowed = true\n" + extra + "\n"
	for _, m := range models {
		if !strings.Contains(m, "=") {
			m += " = {}"
		}
		text += "models." + m + "\n"
	}
	return text
}

func group(routes ...string) string {
	return "[groups.g]\nroutes = [\"" + strings.Join(routes, `", "`) + "\"]\n"
}

const pool = `key_env = "POOL"`

var ok = route.Result{Header: http.Header{}, FirstOutput: time.Second}

func refusal(status int, body string, header ...string) route.Result {
	return withHeader(route.Result{Err: &wire.Refusal{Status: status, Body: body}}, header...)
}

func withHeader(res route.Result, pairs ...string) route.Result {
	res.Header = http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		res.Header.Set(pairs[i], pairs[i+1])
	}
	return res
}

func using(input, output int) route.Result {
	res := ok
	res.Usage = llm.Usage{Input: input, Output: output}
	return res
}

// script sets how a route answers from now on. Without one it succeeds.
func (w *world) script(name string, results ...route.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.scripts[name] = results
}

func (w *world) try(_ context.Context, target route.Target) route.Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.targets = append(w.targets, target)
	script := w.scripts[target.Model.Route()]
	if len(script) == 0 {
		return ok
	}
	if len(script) > 1 {
		w.scripts[target.Model.Route()] = script[1:]
	}
	return script[0]
}

// ask runs a request, and checks the routes that it tries. A ' marks a pool's second key.
func (w *world) ask(n route.Need, want string) error {
	w.t.Helper()
	w.targets = nil
	err := w.Run(w.t.Context(), n, w.try)
	var tried []string
	for _, target := range w.targets {
		name := target.Model.Route()
		if target.Key != target.Provider.Keys[0] {
			name += "'"
		}
		tried = append(tried, name)
	}
	if got := strings.Join(tried, " "); got != want {
		w.t.Fatalf("tried %q, want %q; the outcome was %v", got, want, err)
	}
	return err
}

func (w *world) succeeds(n route.Need, want string) route.Target {
	w.t.Helper()
	w.must(w.ask(n, want))
	return w.targets[len(w.targets)-1]
}

func (w *world) fails(n route.Need, want string, kind llm.ErrorKind, words ...string) llm.Error {
	w.t.Helper()
	err := w.ask(n, want)
	e, isOurs := errors.AsType[*llm.Error](err)
	if !isOurs || e.Kind != kind {
		w.t.Fatalf("got %#v, want kind %d", err, kind)
	}
	w.t.Log(e.Message)
	for _, word := range words {
		if !strings.Contains(e.Message, word) {
			w.t.Errorf("%q does not say %q", e.Message, word)
		}
	}
	return *e
}

func need(model string) route.Need { return route.Need{Model: model, Tokens: 100} }

func patient(model string) route.Need {
	return route.Need{Model: model, Tokens: 100, Patience: 30 * time.Second}
}

func agent(model string) route.Need {
	return route.Need{Model: model, Conversation: "task", Tokens: 100, Tools: true, Unattended: true, Patience: 70 * time.Minute}
}

func between[T int | float64 | time.Duration](t testing.TB, what string, got, low, high T) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}
