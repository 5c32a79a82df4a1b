package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
	"outrigger/internal/gateway/wire/responses"
	"outrigger/internal/host"
)

func accept(w http.ResponseWriter, r *http.Request, codec wire.Codec) (*llm.Request, wire.Responder, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, nil, err
	}
	return wire.Decode(codec, body)
}

func (h *handler) complete(codec wire.Codec) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, responder, err := accept(w, r, codec)
		if err != nil {
			WriteError(w, r, err)
			return
		}
		c := clientOf(r)
		req.Model = strings.TrimPrefix(req.Model, host.ClaudePrefix)
		req.Conversation, req.Unattended = cmp.Or(c.conversation, req.CacheKey), c.agent
		req.Recall, req.Person = llm.Recall(r.Header.Get(host.RecallHeader)), personOf(r)
		if req.Origin == dialect.Messages {
			req.Betas = betas(r)
		}
		if req.Stream {
			h.stream(w, r, req, responder, c)
		} else {
			h.whole(w, r, req, responder)
		}
	}
}

func (h *handler) whole(w http.ResponseWriter, r *http.Request, req *llm.Request, responder wire.Responder) {
	var reply llm.Reply
	if err := h.Gateway.Complete(r.Context(), req, reply.Add); err != nil {
		WriteError(w, r, err)
		return
	}
	body := rawjson.Writer{Bytes: make([]byte, 0, 1024)}
	responder.Whole(&body, &reply)
	w.Header()[RouteHeader] = []string{reply.Route}
	writeJSON(w, http.StatusOK, &body)
}

func (h *handler) stream(w http.ResponseWriter, r *http.Request, req *llm.Request, responder wire.Responder, c client) {
	var compactable *prompt
	if c.codexTurn {
		compactable = compactablePrompt(req)
	}
	s := newStream(w, "text/event-stream", responder)
	err := h.Gateway.Complete(r.Context(), req, s.add)
	s.stopHeartbeat()
	defer s.close()
	if err == nil {
		return
	}
	e := asError(err)
	codex, _ := responder.(*responses.Responder)
	switch {
	case e.Kind == llm.Overflow && !s.started && codex != nil && !codex.Compacting() && h.mayAskToCompact(compactable):
		s.open()
		codex.AskToCompact(s.out)
	case !s.opened:
		WriteError(w, r, e)
	case s.started || e.Kind == llm.Limited:
		responder.Fail(s.out, e)
	default:
		// Only heartbeats have been sent. Clients act on a status but not on the
		// same error inside a stream, so have them ask again.
		responder.Fail(s.out, &llm.Error{Kind: llm.Unavailable, Message: e.Message})
	}
}

// A prompt identifies one request of a conversation.
type prompt struct {
	conversation string
	tokens       int
}

// compactablePrompt returns nil if compacting could not help: the request is
// itself a compaction, which offers no tools, or has no history to give up.
func compactablePrompt(req *llm.Request) *prompt {
	if len(req.Tools) == 0 || !slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.Role == llm.Assistant }) {
		return nil
	}
	return &prompt{req.Conversation, req.Tokens()}
}

// mayAskToCompact reports false when the same prompt has come back, so that a
// client with compaction switched off gets the error and not an endless loop.
func (h *handler) mayAskToCompact(p *prompt) bool {
	if p == nil {
		return false
	}
	last := h.askedToCompact.Swap(p)
	return last == nil || *last != *p
}
