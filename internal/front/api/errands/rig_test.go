// These tests take media and web search through the whole server, to mocks of the vendors.
package errands_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/base/config"
	"outrigger/internal/base/job"
	"outrigger/internal/gateway/media"
)

const (
	key   = "key-of-the-vendor"
	png   = "\x89PNG\r\n\x1a\n"
	png64 = "iVBORw0KGgo="
	mp4   = "\x00\x00\x00\x10ftypmp42\x00\x00\x00\x00"
	wav   = "RIFF\x00\x00\x00\x00WAVEfmt "
)

// A rig is the server before one vendor, "v", and a project with a.png, a.mp4 and a.wav.
type rig struct {
	*testing.T
	*app.App
	url, folder string

	mu      sync.Mutex
	answers map[string][]any // by "METHOD URI": bodies, which may begin with a status, or handlers; the last one stays
	heard   []string         // each request, with its headers and body
}

func start(t *testing.T, base, settings string) *rig {
	t.Helper()
	r := &rig{T: t, folder: t.TempDir(), answers: map[string][]any{"GET /file.mp4": {mp4}, "GET /file.png": {png}, "GET /expired": {"403 <Error>Request has expired</Error>"}}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	home := t.TempDir()
	text := fmt.Sprintf("[providers.v]\nbase_url = 'URL%s'\nkey_env = 'V_KEY'\n%s", base, settings)
	r.check(os.WriteFile(filepath.Join(home, "config.toml"), []byte(strings.ReplaceAll(text, "URL", r.url)), 0o600))
	for name, data := range map[string]string{"a.png": png, "a.mp4": mp4, "a.wav": wav} {
		r.check(os.WriteFile(filepath.Join(r.folder, name), []byte(data), 0o600))
	}
	r.open(home)
	t.Cleanup(func() { r.check(r.Close()) })
	return r
}

func (r *rig) open(home string) {
	var err error
	r.App, err = app.Open(app.Options{Home: home, Offline: true, Env: map[string]string{"V_KEY": key}})
	r.check(err)
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) on(request string, answers ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[request] = answers
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	name := req.Method + " " + req.URL.RequestURI()
	var answer any = "404 {}"
	r.mu.Lock()
	r.heard = append(r.heard, fmt.Sprintf("%s %v %s", name, req.Header, body))
	if left := r.answers[name]; len(left) > 0 {
		answer, r.answers[name] = left[0], left[min(1, len(left)-1):]
	}
	r.mu.Unlock()
	text, isText := answer.(string)
	if !isText {
		answer.(func(http.ResponseWriter))(w)
		return
	}
	var status int
	if _, err := fmt.Sscanf(text, "%d ", &status); err == nil {
		w.WriteHeader(status)
		text = text[4:]
	}
	fmt.Fprint(w, strings.ReplaceAll(text, "URL", r.url))
}

// requests returns those that begin so.
func (r *rig) requests(prefix string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.heard), func(heard string) bool { return !strings.HasPrefix(heard, prefix) })
}

func (r *rig) begin(req media.Request, paths ...string) job.Job {
	r.Helper()
	j, err := r.Local.MakeMedia(r.Context(), app.MediaOrder{Request: req, Folder: r.folder, Paths: paths})
	r.check(err)
	return j
}

func (r *rig) await(j job.Job) (_ job.Job, progress string) {
	r.Helper()
	j, err := r.Local.FollowJob(r.Context(), j.ID, func(line string) { progress += line + "\n" })
	r.check(err)
	return j, progress
}

func (r *rig) make(req media.Request, paths ...string) job.Job {
	r.Helper()
	j, _ := r.await(r.begin(req, paths...))
	return j
}

func asking(p config.Product) media.Request {
	return media.Request{Product: p, Model: "v/m", Prompt: "A red sail"}
}

func (r *rig) wantFile(j job.Job, content string) {
	r.Helper()
	if data, _ := os.ReadFile(j.Result); j.State != job.Done || string(data) != content {
		r.Errorf("the job is %s (%s), and %q holds %q", j.State, j.Problem, j.Result, data)
	}
}

// wantFailure checks that a request fails with those words, is posted once, and leaves no file.
func (r *rig) wantFailure(req media.Request, words string) {
	r.Helper()
	r.Router.Forget("v")
	posts, files := len(r.requests("POST")), r.shelf()
	j := r.make(req)
	if posts = len(r.requests("POST")) - posts; j.State != job.Failed || !strings.Contains(j.Problem, words) || posts != 1 || !slices.Equal(files, r.shelf()) {
		r.Errorf("want one post and a failure with %q; got %d, %s (%s) and the files %q", words, posts, j.State, j.Problem, r.shelf())
	}
}

func (r *rig) shelf() []string {
	all, _ := filepath.Glob(filepath.Join(string(media.ShelfOf(r.folder)), "*"))
	return all
}

func (r *rig) wantSent(prefix string, parts ...string) {
	r.Helper()
	all := append([]string{"nothing"}, r.requests(prefix)...)
	for _, part := range parts {
		if last := all[len(all)-1]; !strings.Contains(last, part) {
			r.Errorf("%s lacks %s:\n%s", prefix, part, last)
		}
	}
}
