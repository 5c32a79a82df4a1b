// Package scripted is a model provider for tests. It speaks Chat, Responses and
// Messages, streamed or not, says what it is told to, and fails on cue.
//
// It shares no code with the gateway's codecs, so a mistake in those cannot
// cancel itself out here.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
)

// A Fault is a way for a reply to go wrong after the request was accepted. The
// ones that strike midway do so just after the first piece of output, or halfway
// through the body of a reply that is not streamed.
type Fault int

// The faults.
const (
	Stall      Fault = iota + 1 // nothing is sent, not even headers, until the caller leaves
	StallMid                    // silence after the first output, until the caller leaves
	Cut                         // the connection breaks after the first output
	EOF                         // the body ends cleanly after the first output, with no terminal event
	ErrorFirst                  // status 200 and the opening events, then an error in place of output
	ErrorMid                    // an error event after the first output
)

// A Call is one tool call.
type Call struct {
	ID        string // made up if empty
	Name      string
	Namespace string // sent in Responses only
	Arguments string // JSON; "{}" if empty
}

// Usage counts tokens. Input includes Cached, whatever the protocol's own habit.
type Usage struct{ Input, Cached, Output int }

// A Reply is what the provider answers to one request.
type Reply struct {
	Reasoning string
	Signature string // a thinking block's signature, or a reasoning item's encrypted content; Chat has none
	Text      string
	Calls     []Call
	Stop      string // "length" if the output limit was reached
	Usage     *Usage // nil gives a token for every four bytes

	// If Status or Body is set, they are sent as they are, in place of the above.
	// A Status with no Body gets an error body in the protocol's shape.
	Status int
	Body   string
	Header http.Header // added to any reply

	Fault Fault
	Gap   time.Duration // a pause before each event, or before a whole body
}

// A Request is one request for a completion, as it arrived.
type Request struct {
	Protocol dialect.Protocol
	Model    string
	Stream   bool
	Header   http.Header
	Body     []byte
	JSON     map[string]any
}

// A Provider is a scripted server. The zero value lists no models and answers
// "ok". Set its fields before the first request.
type Provider struct {
	Models []string
	Answer func(Request) Reply // used when the queue is empty; may be called concurrently
	URL    string              // set by Start: the base URL, ending in /v1

	mu       sync.Mutex
	queue    []Reply
	requests []Request
	open     int
}

// Start serves a new provider on loopback until the test ends.
func Start(t testing.TB, models ...string) *Provider {
	t.Helper()
	p := &Provider{Models: models}
	server := httptest.NewServer(p)
	t.Cleanup(func() {
		server.CloseClientConnections() // ends stalled replies, which Close would wait for
		server.Close()
	})
	p.URL = server.URL + "/v1"
	return p
}

// Queue adds replies, each of which answers one request.
func (p *Provider) Queue(replies ...Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, replies...)
}

// Requests returns the requests for completions so far, oldest first.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Open returns the number of requests that have not yet ended.
func (p *Provider) Open() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open
}

// ServeHTTP answers the three protocols and the model list, under any prefix.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/v1/models") {
		p.list(w)
		return
	}
	for _, protocol := range dialect.Protocols() {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, protocol.Path()) {
			p.complete(w, r, protocol)
			return
		}
	}
	http.NotFound(w, r)
}

func (p *Provider) list(w http.ResponseWriter) {
	rows := []object{}
	for _, id := range p.Models {
		rows = append(rows, object{"id": id, "object": "model", "type": "model", "created": created, "owned_by": "scripted"})
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(object{"object": "list", "data": rows, "has_more": false}))
}

func (p *Provider) complete(w http.ResponseWriter, r *http.Request, protocol dialect.Protocol) {
	req, err := readRequest(r, protocol)
	if err != nil {
		http.Error(w, "scripted provider: "+err.Error(), http.StatusBadRequest)
		return
	}
	reply, serial := p.begin(req)
	defer p.end()
	out := sender{w: w, ctx: r.Context(), reply: reply}
	out.send(req, newTurn(req, reply, serial))
}

func readRequest(r *http.Request, protocol dialect.Protocol) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	req := Request{Protocol: protocol, Header: r.Header.Clone(), Body: body}
	if err := json.Unmarshal(body, &req.JSON); err != nil {
		return Request{}, fmt.Errorf("the body is not a JSON object: %w", err)
	}
	req.Model, _ = req.JSON["model"].(string)
	req.Stream, _ = req.JSON["stream"].(bool)
	return req, nil
}

// begin records a request, and returns its reply and its number.
func (p *Provider) begin(req Request) (Reply, int) {
	p.mu.Lock()
	p.requests = append(p.requests, req)
	p.open++
	serial := len(p.requests)
	reply, queued := Reply{Text: "ok"}, len(p.queue) > 0
	if queued {
		reply, p.queue = p.queue[0], p.queue[1:]
	}
	p.mu.Unlock()
	if !queued && p.Answer != nil {
		reply = p.Answer(req)
	}
	return reply, serial
}

func (p *Provider) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open--
}
