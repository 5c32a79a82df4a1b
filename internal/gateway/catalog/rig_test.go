package catalog

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/base/config"
	"outrigger/internal/gateway/provider"
)

// stall is a page that never answers.
const stall = "stall"

// A rig is a catalog on a network that exists only in memory.
type rig struct {
	*Catalog
	t    testing.TB
	path string

	mu    sync.Mutex
	pages map[string]string // bodies, by the end of the address and any request body
	asked []string
}

// newRig takes pages as pairs of address and body. Other addresses refuse to connect.
func newRig(t testing.TB, settings string, pages ...string) *rig {
	r := &rig{t: t, path: filepath.Join(t.TempDir(), "catalog.db"), pages: map[string]string{}}
	for pair := range slices.Chunk(pages, 2) {
		r.serve(pair[0], pair[1])
	}
	r.start(settings)
	t.Cleanup(func() { r.Close() })
	return r
}

// start opens the catalog, as a new process would.
func (r *rig) start(settings string) {
	if r.Catalog != nil {
		r.Close()
	}
	var err error
	if r.Catalog, err = Open(r.path, provider.NewRegistry(provider.Options{Transport: r}), Options{}); err != nil {
		r.t.Fatal(err)
	}
	r.configure(settings)
}

func (r *rig) configure(settings string) {
	s, err := config.Parse("config.toml", []byte(settings))
	if err == nil {
		err = r.providers.Configure(s, map[string]string{"K": "first-key", "K2": "second-key"})
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.Configure(s)
}

// serve changes a page; an empty body takes it down.
func (r *rig) serve(address, body string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pages[address] = body
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	address := req.URL.Host + req.URL.Path
	if req.Body != nil {
		body, _ := io.ReadAll(req.Body)
		address += string(body)
	}
	r.mu.Lock()
	r.asked = append(r.asked, address)
	page := ""
	for end, body := range r.pages {
		if strings.HasSuffix(address, end) {
			page = body
		}
	}
	r.mu.Unlock()
	switch page {
	case "":
		return nil, errors.New("connection refused")
	case stall:
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	recorder := httptest.NewRecorder()
	fmt.Fprint(recorder, page)
	return recorder.Result(), nil
}

// requests counts those for addresses with the given end.
func (r *rig) requests(end string) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, address := range r.asked {
		if strings.HasSuffix(address, end) {
			n++
		}
	}
	return n
}

// wantRows compares the ids in the catalog, hidden ones in brackets.
func (r *rig) wantRows(want string) {
	r.t.Helper()
	var ids []string
	for _, m := range r.Snapshot(r.t.Context()).Models {
		if ids = append(ids, m.ID); m.Hidden {
			ids[len(ids)-1] = "(" + m.ID + ")"
		}
	}
	if got := strings.Join(ids, " "); got != want {
		r.t.Errorf("the rows are %q, want %q", got, want)
	}
}

func (r *rig) model(route string) *Model {
	r.t.Helper()
	name, id, _ := strings.Cut(route, "/")
	m, listed := r.Snapshot(r.t.Context()).Model(name, id)
	if !listed {
		r.t.Fatalf("%s is not listed", route)
	}
	return m
}

func list(ids ...string) string { return `{"data":[{"id":"` + strings.Join(ids, `"},{"id":"`) + `"}]}` }

// preset returns the settings that make a preset usable.
func preset(name string) string { return "[providers." + name + "]\nkey_env = 'K'\nallowed = true\n" }
