// Package api serves the model endpoints under /v1, in the OpenAI and Anthropic
// protocols. Access is checked before a request gets here.
package api

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway"
	"outrigger/internal/gateway/catalog"
	"outrigger/internal/gateway/route"
	"outrigger/internal/gateway/wire"
	"outrigger/internal/gateway/wire/chat"
	"outrigger/internal/gateway/wire/messages"
	"outrigger/internal/gateway/wire/responses"
)

// RouteHeader names, on every reply, the route that answered.
const RouteHeader = "Outrigger-Route"

// Options are the parts that the endpoints work with.
type Options struct {
	Gateway *gateway.Gateway
	Router  *route.Router
	Catalog *catalog.Catalog
	Log     *slog.Logger
}

type handler struct {
	Options
	askedToCompact atomic.Pointer[prompt] // the last one; see mayAskToCompact
	dshCalls       tally
}

// New returns the handler of everything under /v1.
func New(o Options) http.Handler {
	h := &handler{Options: o}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", h.complete(chat.Codec{}))
	mux.HandleFunc("POST /v1/responses", h.complete(responses.Codec{}))
	mux.HandleFunc("POST /v1/responses/compact", h.complete(responses.Codec{Compact: true}))
	mux.HandleFunc("POST /v1/messages", h.complete(messages.Codec{}))
	mux.HandleFunc("POST /v1/messages/count_tokens", countTokens)
	mux.HandleFunc("POST /v1/images/generations", h.media(h.images))
	mux.HandleFunc("POST /v1/images/edits", h.media(h.images))
	mux.HandleFunc("POST /v1/audio/speech", h.media(h.speech))
	mux.HandleFunc("POST /v1/audio/transcriptions", h.media(h.transcription))
	mux.HandleFunc("GET /v1/models", h.models)
	mux.HandleFunc("GET /v1/models/{id...}", h.model)
	mux.HandleFunc("POST /v1/dsh/stream", h.dshStream)
	mux.HandleFunc("GET /v1/dsh/picker", h.dshPicker)
	mux.HandleFunc("GET /v1/dsh/model", h.dshModel)
	mux.HandleFunc("/", unknownEndpoint)
	return mux
}

func unknownEndpoint(w http.ResponseWriter, r *http.Request) {
	err := llm.Errorf(llm.NotFound, "There is no %s %.200s. Outrigger serves POST /v1/chat/completions, /v1/responses, "+
		"/v1/messages, /v1/messages/count_tokens, /v1/images/generations, /v1/images/edits, /v1/audio/speech and "+
		"/v1/audio/transcriptions, and GET /v1/models.", r.Method, r.URL.Path)
	status := http.StatusNotFound
	if r.Header.Get("Upgrade") != "" {
		status = http.StatusUpgradeRequired // makes Codex give up WebSockets for HTTP
	}
	writeError(w, r, status, err)
}

// countTokens answers with an estimate: asking a provider would spend an
// allowance, and most cannot say.
func countTokens(w http.ResponseWriter, r *http.Request) {
	req, _, err := accept(w, r, messages.Codec{})
	if err != nil {
		WriteError(w, r, err)
		return
	}
	writeJSON(w, http.StatusOK, new(rawjson.Writer).Object("").Int("input_tokens", req.Tokens()).End())
}

// WriteError answers with err, in the shape that the client of r understands.
func WriteError(w http.ResponseWriter, r *http.Request, err error) {
	e := asError(err)
	writeError(w, r, wire.Status(e.Kind), e)
}

func asError(err error) *llm.Error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return e
	}
	return llm.Errorf(llm.Unavailable, "The request was interrupted: %v.", err)
}

func writeError(w http.ResponseWriter, r *http.Request, status int, e *llm.Error) {
	if e.Kind == llm.Limited || e.Kind == llm.Unavailable && e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(min(wire.RetrySeconds(e), clientOf(r).longestRetry)))
	}
	w.Header().Set("X-Should-Retry", strconv.FormatBool(e.Kind == llm.Limited || e.Kind == llm.Unavailable))
	var codec wire.Codec = chat.Codec{}
	if strings.HasPrefix(r.URL.Path, "/v1/messages") || r.Header.Get("Anthropic-Version") != "" {
		codec = messages.Codec{}
	}
	var body rawjson.Writer
	codec.WriteError(&body, e)
	writeJSON(w, status, &body)
}

func writeJSON(w http.ResponseWriter, status int, body *rawjson.Writer) {
	w.Header()["Content-Type"] = []string{"application/json"}
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body.Bytes))}
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes) // a client that has gone cannot be told
}
