package download

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTo(t *testing.T) {
	const content = "the whole of the file"
	short, long := sha256.Sum256([]byte(content)), sha512.Sum512([]byte(content))
	replies := map[string]func(http.ResponseWriter){
		"whole": func(w http.ResponseWriter) { fmt.Fprint(w, content) },
		"other": func(w http.ResponseWriter) { fmt.Fprint(w, "another file") },
		"busy":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"gone":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"drop":  func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"huge":  func(w http.ResponseWriter) { w.Header().Set("Content-Length", "1000") },
		"cut": func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", "21")
			fmt.Fprint(w, content[:5])
		},
		"endless": func(w http.ResponseWriter) {
			for err := error(nil); err == nil; {
				_, err = fmt.Fprint(w, content)
			}
		},
	}
	for _, c := range []struct {
		script  string // one reply for each request that should come
		digest  []byte
		failure string
	}{
		{"whole", short[:], ""}, {"whole", long[:], ""}, {"whole", nil, ""},
		{"cut whole", short[:], ""}, {"busy whole", nil, ""}, {"drop whole", nil, ""},
		{"cut cut", nil, "unexpected EOF"}, {"drop drop", nil, "EOF"}, {"gone", nil, "404"},
		{"other", short[:], ErrDigest.Error()}, {"whole", short[:8], ErrDigest.Error()},
		{"huge", nil, ErrTooLarge.Error()}, {"endless", nil, ErrTooLarge.Error()},
	} {
		t.Run(c.script, func(t *testing.T) {
			script := strings.Fields(c.script)
			var asked atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { replies[script[asked.Add(1)-1]](w) }))
			defer server.Close()
			path, want := filepath.Join(t.TempDir(), "file"), content
			if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
				t.Fatal(err)
			}
			err := File{URL: server.URL + "/file?key=private", Digest: c.digest, Most: int64(len(content))}.To(t.Context(), server.Client(), path)
			if said := fmt.Sprint(err); (err == nil) != (c.failure == "") || !strings.Contains(said, c.failure) || strings.Contains(said, "private") {
				t.Errorf("got %v, want %q", err, c.failure)
			} else if err != nil {
				want = "earlier"
			}
			got, _ := os.ReadFile(path)
			if left, _ := os.ReadDir(filepath.Dir(path)); string(got) != want || len(left) != 1 || int(asked.Load()) != len(script) {
				t.Errorf("after %d requests the file holds %q, among %v", asked.Load(), got, left)
			}
		})
	}
}
