package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/config"
	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/secret"
	"outrigger/internal/base/vault"
	"outrigger/internal/front/api"
	"outrigger/internal/gateway"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/recall"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/trim"
	"outrigger/internal/scripted"
)

const (
	chat      = dialect.Chat
	responses = dialect.Responses
	messages  = dialect.Messages
)

// A rig is the whole gateway on a fake clock, before two scripted providers. Each
// serves the model "m", and the group "both" tries a, then b.
type rig struct {
	*testing.T
	a, b    *scripted.Provider
	handler http.Handler
	ledger  *ledger.Ledger
	header  http.Header // sent with every request
	ctx     context.Context
	pace    func(ctx context.Context, body io.Writer) // if set, writes every reply
}

// A setup gives the providers' protocols (Chat if empty) and further settings for each.
type setup struct {
	a, b           dialect.Protocol
	forA, forB, at string // at the top of the file
}

func run(t *testing.T, s setup, test func(r *rig)) {
	t.Helper()
	home := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, a: &scripted.Provider{Models: []string{"m"}}, b: &scripted.Provider{Models: []string{"m"}}, header: http.Header{}, ctx: t.Context()}
		text := s.at + "\n[groups.both]\nroutes = ['a/m', 'b/m']\n" + providerTable("a", 1, s.a, s.forA) + providerTable("b", 2, s.b, s.forB)
		settings, err := config.Parse("config.toml", []byte(text))
		r.check(err)
		log := slog.New(slog.DiscardHandler)
		providers := provider.NewRegistry(provider.Options{Vault: vault.Open(home), Offline: true, UserAgent: "outrigger/test", Transport: r})
		r.check(providers.Configure(settings, map[string]string{"A_KEY": "key-of-provider-a"}))
		models, err := catalog.Open(filepath.Join(home, "catalog.db"), providers, catalog.Options{Offline: true, Log: log})
		r.check(err)
		defer models.Close()
		models.Configure(settings)
		r.ledger, err = ledger.Open(filepath.Join(home, "ledger.db"), log)
		r.check(err)
		defer r.ledger.Close()
		router, err := route.Open(route.Options{Path: filepath.Join(home, "route.db"), Catalog: models, Providers: providers, Ledger: r.ledger, Log: log})
		r.check(err)
		defer router.Close()
		originals, err := recall.Open(home)
		r.check(err)
		defer originals.Close()
		trimmer := trim.New(func() (*recall.Store, error) { return originals, nil }, []byte("key"))
		g := gateway.New(gateway.Options{Router: router, Providers: providers, Catalog: models, Masker: secret.NewMasker([]byte("key")), Trimmer: trimmer, Log: log})
		r.handler = api.New(api.Options{Gateway: g, Router: router, Catalog: models, Log: log})
		test(r)
	})
}

func providerTable(name string, port int, protocol dialect.Protocol, more string) string {
	if protocol == "" {
		protocol = chat
	}
	return fmt.Sprintf("[providers.%s]\nbase_url = 'http://127.0.0.1:%d/v1'\nprice = 'free'\nprotocol = '%s'\n%s\n", name, port, protocol, more)
}

// RoundTrip hands a request to its scripted provider, in memory.
func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if r.pace != nil && req.Method == http.MethodPost {
		body, w := io.Pipe()
		go func() {
			r.pace(req.Context(), w)
			w.CloseWithError(req.Context().Err())
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	}
	if req.URL.Port() == "1" {
		return r.a.RoundTrip(req)
	}
	return r.b.RoundTrip(req)
}

// spent returns the usage of the last attempt in the ledger.
func (r *rig) spent() llm.Usage {
	r.check(r.ledger.Flush())
	attempts, err := r.ledger.Recent(context.Background(), 1)
	r.check(err)
	return attempts[0].Usage
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// forEach runs a test once for each protocol.
func forEach(t *testing.T, test func(t *testing.T, p dialect.Protocol)) {
	for _, p := range dialect.Protocols() {
		t.Run(string(p), func(t *testing.T) { test(t, p) })
	}
}

// forPairs runs a test for each client protocol and each provider protocol.
func forPairs(t *testing.T, s setup, test func(r *rig, client, upstream dialect.Protocol)) {
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		forEach(t, func(t *testing.T, upstream dialect.Protocol) {
			s.a, s.b = upstream, upstream
			run(t, s, func(r *rig) { test(r, client, upstream) })
		})
	})
}

func (r *rig) do(method, path, body string) *httptest.ResponseRecorder {
	req := httptest.NewRequestWithContext(r.ctx, method, path, strings.NewReader(body))
	req.Header = r.header.Clone()
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, req)
	return w
}

func (r *rig) post(p dialect.Protocol, body string) *answer {
	r.Helper()
	return readAnswer(r.T, p, r.do(http.MethodPost, "/v1"+p.Path(), body))
}

// sent returns the value at path, such as "messages.0.role", in the last request that p received.
func (r *rig) sent(p *scripted.Provider, path string) any {
	r.Helper()
	requests := p.Requests()
	if len(requests) == 0 {
		r.Fatal("the provider received no request")
	}
	return dig(requests[len(requests)-1].JSON, path)
}

func (r *rig) sentText(p *scripted.Provider) string { return encode(r.sent(p, "")) }

// wantJSON compares a decoded value with JSON text.
func (r *rig) wantJSON(got any, want string) {
	r.Helper()
	if diff := cmp.Diff(decode(r.T, want), decode(r.T, encode(got))); diff != "" {
		r.Errorf("-want +got:\n%s", diff)
	}
}

func (r *rig) want(got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("-want +got:\n%s", diff)
	}
}

func (r *rig) wantIn(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("no %q in %s", part, text)
		}
	}
}

func (r *rig) wantNotIn(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.Errorf("%q in %s", part, text)
		}
	}
}

func dig(v any, path string) any {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		switch container := v.(type) {
		case map[string]any:
			v = container[step]
		case []any:
			i, _ := strconv.Atoi(step)
			if i < 0 {
				i += len(container)
			}
			if i >= len(container) {
				return nil
			}
			v = container[i]
		default:
			return nil
		}
	}
	return v
}

func text(v any, path string) string {
	s, _ := dig(v, path).(string)
	return s
}

func list(v any, path string) []any {
	items, _ := dig(v, path).([]any)
	return items
}

func number(v any, path string) int {
	n, _ := dig(v, path).(float64)
	return int(n)
}

func decode(t *testing.T, s string) (v any) {
	t.Helper()
	if err := json.Unmarshal([]byte(s), &v); err != nil {
		t.Fatalf("%v in %s", err, s)
	}
	return v
}

func encode(v any) string {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return strings.TrimSpace(b.String())
}

// sse returns a reply of these events.
func sse(events ...string) scripted.Reply {
	return scripted.Reply{Body: "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}
}

// chunks returns a Chat stream of these deltas, and then the finish.
func chunks(finish string, deltas ...string) scripted.Reply {
	for i, delta := range deltas {
		deltas[i] = `{"choices":[{"index":0,"delta":` + delta + `}]}`
	}
	return sse(append(deltas, `{"choices":[{"index":0,"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}
