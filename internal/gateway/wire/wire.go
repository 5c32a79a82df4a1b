// Package wire holds what the protocol codecs share: their contract, server-sent
// events, and the ways in which a reply fails. Each protocol is a package below it.
package wire

import (
	"crypto/rand"
	"net/http"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// A Codec translates one protocol to and from the llm vocabulary, on both sides
// of the gateway. Three codecs therefore serve nine pairs.
type Codec interface {
	// Accept reads a client's request, and returns the Responder that answers it.
	// Mistakes are reported through [rawjson.Node.Reject].
	Accept(body rawjson.Node) (*llm.Request, Responder)
	// WriteError writes the body of a failed response.
	WriteError(w *rawjson.Writer, e *llm.Error)

	// WriteRequest writes a request, already shaped for a route with these quirks.
	WriteRequest(w *rawjson.Writer, req *llm.Request, quirks dialect.Quirk)
	// NewDecoder returns a reader of one reply. If native, the client speaks this
	// protocol too, and what the vocabulary lacks is passed on as it is.
	NewDecoder(emit llm.Emit, native bool) Decoder
}

// A Responder writes one reply to a client, either whole or as a stream. It
// keeps nothing of the request's memory.
type Responder interface {
	Whole(w *rawjson.Writer, r *llm.Reply)
	Streamer
}

// A Streamer writes one reply to a client as a stream.
type Streamer interface {
	Event(w *rawjson.Writer, e *llm.Event)
	// Heartbeat keeps the client waiting. It may come before the first event.
	Heartbeat(w *rawjson.Writer)
	// Fail ends the stream with an error, and with no sign of success.
	Fail(w *rawjson.Writer, e *llm.Error)
}

// A Decoder reads one reply from a provider and emits its output, without Start
// or Finish. Calls come as the provider sent them, and may interleave.
type Decoder interface {
	Whole(body rawjson.Node) error
	// Event reads one event of a stream, and reports whether it was the last.
	Event(name string, data rawjson.Node) (last bool, err error)
	// Ending returns the Finish event, with the usage so far, and whether the
	// provider has said that the reply is complete.
	Ending() (finish llm.Event, complete bool)
}

// Decode reads a client's request. Its error is an [*llm.Error].
func Decode(codec Codec, body string) (req *llm.Request, responder Responder, err error) {
	if err := ReadRequest(body, func(root rawjson.Node) { req, responder = codec.Accept(root) }); err != nil {
		return nil, nil, err
	}
	return req, responder, nil
}

// ReadRequest gives a request's body to read, which reports mistakes through
// [rawjson.Node.Reject]. Its error is an [*llm.Error].
func ReadRequest(body string, read func(root rawjson.Node)) error {
	doc, err := rawjson.Parse(strings.TrimPrefix(body, byteOrderMark))
	if err != nil {
		return llm.Errorf(llm.Invalid, "The request body is not usable JSON: %s.", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	defer doc.Release()
	if !doc.Root().IsObject() {
		return llm.Errorf(llm.Invalid, "The request body must be a JSON object.")
	}
	read(doc.Root())
	if err := doc.Mismatch(); err != nil {
		return llm.Errorf(llm.Invalid, "Invalid request: %v.", err)
	}
	return nil
}

// Status returns the HTTP status that makes a client retry, wait or stop as it should.
func Status(kind llm.ErrorKind) int {
	switch kind {
	case llm.Limited:
		return http.StatusTooManyRequests
	case llm.Overflow, llm.Invalid:
		return http.StatusBadRequest
	case llm.TooLarge:
		return http.StatusRequestEntityTooLarge
	case llm.Unsupported:
		return http.StatusUnsupportedMediaType
	case llm.NotFound:
		return http.StatusNotFound
	case llm.Unauthorized:
		return http.StatusUnauthorized
	case llm.Denied:
		return http.StatusForbidden
	default:
		return http.StatusServiceUnavailable
	}
}

// NewID returns a random identifier with the given prefix.
func NewID(prefix llm.Text) llm.Text { return prefix + llm.Text(rand.Text()) }

// Attachment returns a part of a message that only its own protocol can carry.
func Attachment(n rawjson.Node) llm.Part {
	note := "[Content of type " + n.Get("type").Text() + " was left out: this model cannot receive it.]"
	return llm.Part{Kind: llm.OpaquePart, Raw: n.Value(), Text: note}
}

// ArgumentsObject returns a call's arguments for a protocol that carries them as
// an object. Arguments that were cut short are no object, and give an empty one.
func ArgumentsObject(arguments llm.Text) rawjson.Value {
	if object := rawjson.Value(arguments.Plain()); object != "" && object.IsObject() {
		return object
	}
	return "{}"
}
