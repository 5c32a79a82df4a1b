package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/dialect"
)

// created is the time stamp of everything, so that replies are repeatable.
const created = 1767225600

const overloaded = "The scripted provider is overloaded."

type object = map[string]any

// An event is one server-sent event.
type event struct {
	name   string // empty in Chat
	data   string
	output bool // holds something that the model said
}

// A turn is one reply, in one protocol.
type turn interface {
	whole() object
	events() []event
	streamError(sent int) event // follows that many events
	errorBody(status int, message string) object
}

// content is a reply with its blanks filled in.
type content struct {
	Reply
	request Request
	serial  int
}

func newTurn(req Request, reply Reply, serial int) turn {
	size := len(reply.Reasoning) + len(reply.Text)
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		call := &reply.Calls[i]
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", serial, i))
		call.Arguments = cmp.Or(call.Arguments, "{}")
		size += len(call.Name) + len(call.Arguments)
	}
	reply.Usage = cmp.Or(reply.Usage, &Usage{Input: len(req.Body)/4 + 1, Output: size/4 + 1})
	c := content{reply, req, serial}
	switch req.Protocol {
	case dialect.Responses:
		return responsesTurn{c}
	case dialect.Messages:
		return messagesTurn{c}
	default:
		return chatTurn{c}
	}
}

// A sender writes one reply, with its pauses and its fault.
type sender struct {
	w     http.ResponseWriter
	ctx   context.Context
	reply Reply
}

func (s sender) send(req Request, t turn) {
	for name, values := range s.reply.Header {
		s.w.Header()[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	switch r := s.reply; {
	case r.Fault == Stall:
		<-s.ctx.Done()
	case r.Body != "":
		s.raw()
	case r.Status != 0:
		s.whole(r.Status, t.errorBody(r.Status, fmt.Sprintf("Scripted failure: %s.", http.StatusText(r.Status))))
	case req.Stream:
		s.stream(t)
	case r.Fault == ErrorFirst || r.Fault == ErrorMid:
		s.whole(http.StatusOK, t.errorBody(http.StatusServiceUnavailable, overloaded))
	default:
		s.whole(http.StatusOK, t.whole())
	}
}

// raw sends the scripted body. StallMid and Cut strike after all of it.
func (s sender) raw() {
	kind := "application/json"
	if field, _, _ := strings.Cut(strings.TrimSpace(s.reply.Body), ":"); field == "" || field == "data" || field == "event" {
		kind = "text/event-stream"
	}
	s.pause()
	s.head(cmp.Or(s.reply.Status, http.StatusOK), kind)
	s.write(s.reply.Body)
	s.strike()
}

func (s sender) whole(status int, body object) {
	text := encode(body)
	if f := s.reply.Fault; f == StallMid || f == Cut || f == EOF {
		text = text[:len(text)/2]
	}
	s.pause()
	s.head(status, "application/json")
	s.write(text)
	s.strike()
}

func (s sender) stream(t turn) {
	events := t.events()
	if fault := s.reply.Fault; fault != 0 {
		sent := slices.IndexFunc(events, func(e event) bool { return e.output })
		if sent < 0 {
			sent = 1 // an empty reply fails after its opening
		} else if fault != ErrorFirst {
			sent++
		}
		events = events[:sent]
		if fault == ErrorFirst || fault == ErrorMid {
			events = append(events, t.streamError(sent))
		}
	}
	s.head(http.StatusOK, "text/event-stream")
	s.write("")
	for _, e := range events {
		s.pause()
		text := "data: " + e.data + "\n\n"
		if e.name != "" {
			text = "event: " + e.name + "\n" + text
		}
		s.write(text)
	}
	s.strike()
}

func (s sender) head(status int, contentType string) {
	if s.w.Header().Get("Content-Type") == "" {
		s.w.Header().Set("Content-Type", contentType)
	}
	s.w.WriteHeader(status)
}

// write sends text at once. A caller that has left is no fault of the script's.
func (s sender) write(text string) {
	_, _ = io.WriteString(s.w, text)
	_ = http.NewResponseController(s.w).Flush()
}

func (s sender) pause() {
	if s.reply.Gap > 0 {
		select {
		case <-time.After(s.reply.Gap):
		case <-s.ctx.Done():
		}
	}
}

// strike ends a reply whose fault lies in how it ends.
func (s sender) strike() {
	switch s.reply.Fault {
	case StallMid:
		<-s.ctx.Done()
	case Cut:
		panic(http.ErrAbortHandler)
	}
}

func encode(v any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic("scripted: " + err.Error())
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// pieces splits text as a model would stream it: in a few characters at a time,
// with no regard for words or escapes.
func pieces(text string) []string {
	var list []string
	for chunk := range slices.Chunk([]rune(text), 7) {
		list = append(list, string(chunk))
	}
	return list
}

// orNull returns nil for empty text.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
