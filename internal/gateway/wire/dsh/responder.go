package dsh

import (
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// MediaType is that of a reply.
const MediaType = "application/x-ndjson"

// A Responder is a [wire.Streamer] of dsh's chunks. The zero value can fail a
// request that could not be read.
type Responder struct {
	sandbox sandbox
	reply   llm.Reply // dsh wants each block again, whole, at its end
}

func chunk(w *rawjson.Writer, kind llm.Text) *rawjson.Writer { return w.Object("").Text("type", kind) }

func endChunk(w *rawjson.Writer) { w.End().Append("\n") }

func blockType(kind llm.PartKind) llm.Text {
	switch kind {
	case llm.ReasoningPart:
		return "reasoning"
	case llm.CallPart:
		return "tool-call"
	default:
		return "text"
	}
}

// Event writes the chunks for one event.
func (r *Responder) Event(w *rawjson.Writer, e *llm.Event) {
	switch e.Kind {
	case llm.TextDelta, llm.Reasoning, llm.Arguments:
		if e.Text != "" {
			r.add(w, e)
		}
	case llm.Call, llm.Sealed:
		r.add(w, e)
	case llm.Finish:
		r.finish(w, e)
	case llm.Start, llm.Opaque, llm.Note, llm.Pause:
	}
}

func (r *Responder) add(w *rawjson.Writer, e *llm.Event) {
	opens := !r.reply.Continues(e)
	if opens {
		r.endBlock(w)
	}
	_ = r.reply.Add(*e) // it never fails
	index := len(r.reply.Parts) - 1
	p := &r.reply.Parts[index]
	if opens {
		endChunk(chunk(w, "block-start").Int("index", index).Text("blockType", blockType(p.Kind)))
	}
	switch {
	case p.Kind == llm.CallPart: // in every delta, since dsh takes the last id that it sees
		endChunk(chunk(w, "tool-call-delta").Int("index", index).Plain("id", p.ID).Plain("name", p.Name).Text("argumentsDelta", e.Text))
	case e.Text != "":
		endChunk(w.Object("").Text("type", blockType(p.Kind), "-delta").Int("index", index).Text("text", e.Text))
	}
}

func (r *Responder) endBlock(w *rawjson.Writer) {
	index := len(r.reply.Parts) - 1
	if index < 0 {
		return
	}
	p := &r.reply.Parts[index]
	chunk(w, "block-end").Int("index", index).Object("block").Text("type", blockType(p.Kind))
	if p.Kind == llm.CallPart {
		w.Plain("id", p.ID).Plain("name", p.Name).Text("arguments", r.sandbox.repair(p))
	} else {
		w.Text("text", p.Text)
	}
	endChunk(w.End())
}

func (r *Responder) finish(w *rawjson.Writer, e *llm.Event) {
	if e.Stop == llm.StopFiltered {
		fail(w, "CONTENT_FILTERED", "The provider withheld the rest of this reply. Reword the request, or choose another model.", 0)
		return
	}
	r.endBlock(w)
	u := e.Usage
	endChunk(chunk(w, "usage").Object("usage").Int("inputTokens", max(u.Input-u.CacheRead-u.CacheWrite, 0)).Int("outputTokens", u.Output).
		OptionalInt("cacheReadTokens", u.CacheRead).OptionalInt("cacheWriteTokens", u.CacheWrite).OptionalInt("reasoningTokens", u.Reasoning).End())

	reasons := [...]llm.Text{llm.StopEnd: "stop", llm.StopTools: "tool-calls", llm.StopLength: "max-tokens", llm.StopPaused: "stop"}
	chunk(w, "finish").Object("reason").Text("kind", reasons[e.Stop]).End()
	// dsh stores this with the message, and hands it back only to us.
	w.Object("replayState").Null("response").Array("blocks")
	for i := range r.reply.Parts {
		w.Text("", r.reply.Parts[i].Seal.Token(0))
	}
	endChunk(w.EndArray().End())
}

// Heartbeat writes an empty line, which the bundle skips.
func (*Responder) Heartbeat(w *rawjson.Writer) { w.Append("\n") }

// The codes after which dsh tries again, and the one that makes it compact.
const (
	codeLimited   = "RATE_LIMIT"
	codeServer    = "SERVER"
	codeTransport = "TRANSPORT" // the bundle's own, when it loses the server
	codeOverflow  = "CONTEXT_WINDOW_EXCEEDED"
)

// Fail ends the reply with the code that makes dsh wait, compact or stop.
func (*Responder) Fail(w *rawjson.Writer, e *llm.Error) {
	code, wait := llm.Text("INVALID_REQUEST"), time.Duration(0)
	switch e.Kind {
	case llm.Unavailable:
		code, wait = codeServer, max(e.RetryAfter, time.Second)
	case llm.Limited:
		code, wait = codeLimited, max(e.RetryAfter, time.Second)
	case llm.Overflow:
		code = codeOverflow
	case llm.NotFound:
		code = "UNKNOWN_MODEL"
	case llm.Unauthorized, llm.Denied: // not AUTH, for which dsh hides the message
		code = "ACTION_NEEDED"
	case llm.Invalid, llm.TooLarge, llm.Unsupported:
	}
	fail(w, code, e.Message, wait)
}

func fail(w *rawjson.Writer, code llm.Text, message string, wait time.Duration) {
	chunk(w, "finish").Object("reason").Text("kind", "error").Object("failure").Text("code", code).Plain("message", message)
	endChunk(w.OptionalInt("providerRetryAfterMs", int(wait.Milliseconds())).End().End())
}

// WriteRetryPolicy writes the policy under which dsh counts down to another try,
// for as long as [Responder.Fail] says, unless that is more than longest.
func WriteRetryPolicy(w *rawjson.Writer, name string, longest time.Duration) {
	const tries, longestTimer = 10, 24 * 24 * time.Hour // JavaScript's timers overflow soon after
	w.Object(name).Text("mode", "normal").Int("maxRetries", tries).Texts("retryableCodes", []llm.Text{codeLimited, codeServer, codeTransport}).
		Int("initialDelayMs", 500).Int("maxDelayMs", int(min(max(longest, time.Second), longestTimer).Milliseconds())).Int("jitterRatio", 0).End()
}
