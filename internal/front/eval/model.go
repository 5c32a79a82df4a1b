package eval

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"outrigger/internal/base/rawjson"
)

// A model is a provider that gives the answers queued for it.
type model struct {
	url  string
	stop func()

	mu       sync.Mutex
	answers  [][]string // the words of a script's steps
	requests []string
}

func startModel() (*model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &model{url: "http://" + listener.Addr().String()}
	server := &http.Server{Handler: m, ReadHeaderTimeout: time.Minute}
	m.stop = func() { _ = server.Close() } // nothing waits on it
	go server.Serve(listener)              //nolint:errcheck // a request that gets no answer fails its check
	return m, nil
}

// settings has it play three providers.
func (m *model) settings() string {
	text := "listen = '127.0.0.1:0'\ndefault_model = 'both'\n[groups.both]\nroutes = ['one/m', 'two/m']\n"
	for _, name := range []string{"one", "two", "nosy"} {
		text += fmt.Sprintf("[providers.%s]\nbase_url = '%s/%[1]s/v1'\nprice = 'free'\ntrains = %[3]t\nallowed = true\n", name, m.url, name == "nosy")
	}
	return text
}

func (m *model) queue(step []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers = append(m.answers, step)
}

// request returns the nth, from 1, or with 0 the last.
func (m *model) request(n int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n == 0 {
		n = len(m.requests)
	}
	if n < 1 || n > len(m.requests) {
		return ""
	}
	return m.requests[n-1]
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprint(w, `{"data":[{"id":"m"}]}`)
		return
	}
	body, _ := io.ReadAll(r.Body) // what is missing of it fails the check
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, r.URL.Path+" "+string(body))
	step := []string{"refuse", "400"}
	if len(m.answers) > 0 {
		step, m.answers = m.answers[0], m.answers[1:]
	}
	var delta rawjson.Writer
	switch status, _ := strconv.Atoi(step[1]); {
	case step[0] == "refuse":
		http.Error(w, `{"error":{"message":"Refused by the script."}}`, status)
		return
	case !strings.HasSuffix(r.URL.Path, "/chat/completions"):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, step[1])
		return
	case len(step) == 2:
		delta.Object("").Plain("content", step[1]).End()
	default:
		delta.Object("").Array("tool_calls").Object("").Int("index", 0).Plain("id", fmt.Sprint("call", len(m.requests))).
			Object("function").Plain("name", step[1]).Plain("arguments", step[2]).End().End().EndArray().End()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta.Bytes)
}
