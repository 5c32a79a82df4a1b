package messages

import (
	"fmt"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

type responder struct {
	blocks int // how many have been started
	open   bool
	kind   llm.PartKind // of the open block
}

// WriteError implements [wire.Codec].
func (Codec) WriteError(w *rawjson.Writer, e *llm.Error) {
	writeError(w.Object("").Text("type", "error"), e)
	w.End()
}

func writeError(w *rawjson.Writer, e *llm.Error) {
	kind, message := llm.Text("invalid_request_error"), e.Message
	switch e.Kind {
	case llm.Unavailable:
		kind = "api_error"
	case llm.Limited:
		kind = "rate_limit_error"
	case llm.Overflow: // Claude Code compacts on this wording
		tokens, window := wire.OverflowSizes(e)
		message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum. %s", tokens, window, message)
	case llm.TooLarge:
		kind = "request_too_large"
	case llm.NotFound:
		kind = "not_found_error"
	case llm.Unauthorized:
		kind = "authentication_error"
	case llm.Denied:
		kind = "permission_error"
	case llm.Invalid, llm.Unsupported:
	}
	w.Object("error").Text("type", kind).Plain("message", message).End()
}

func writeHead(w *rawjson.Writer, route string) *rawjson.Writer {
	return w.Text("id", wire.NewID("msg_")).Text("type", "message").Text("role", "assistant").Plain("model", route)
}

func (*responder) Whole(w *rawjson.Writer, r *llm.Reply) {
	writeHead(w.Object("").Fields(r.Extra, "").Fields(r.Extra, "delta"), r.Route)
	writeBlocks(w, "content", r.Parts)
	writeStop(w, r.Stop, r.StopSequence)
	writeUsage(w, &r.Usage, r.Extra)
	w.End()
}

func (r *responder) Event(w *rawjson.Writer, e *llm.Event) {
	switch e.Kind {
	case llm.Start:
		mark := wire.BeginEvent(w, "message_start")
		writeHead(w.Object("message"), e.Name).Value("content", "[]").Null("stop_reason").Null("stop_sequence")
		writeUsage(w, e.Usage, nil)
		wire.EndEvent(w.End(), mark)
	case llm.TextDelta:
		if !r.within(llm.TextPart) || e.Extra != nil {
			r.start(w, &llm.Part{Extra: e.Extra})
		}
		r.delta(w, "text_delta", "text", e.Text)
	case llm.Reasoning:
		r.think(w)
		r.delta(w, "thinking_delta", "thinking", e.Text)
	case llm.Sealed:
		if e.Seal.Kind == llm.Redacted {
			r.start(w, &llm.Part{Kind: llm.ReasoningPart, Seal: e.Seal})
		} else {
			r.think(w)
			r.delta(w, "signature_delta", "signature", e.Seal.Token(llm.Signature))
		}
		r.stop(w)
	case llm.Call:
		r.start(w, &llm.Part{Kind: llm.CallPart, ID: e.ID, Name: e.Name, Extra: e.Extra})
	case llm.Arguments:
		r.delta(w, "input_json_delta", "partial_json", e.Text)
	case llm.Opaque:
		r.start(w, &llm.Part{Kind: llm.OpaquePart, Raw: e.Raw})
	case llm.Note:
		if r.open {
			mark := wire.BeginEvent(w, "content_block_delta")
			wire.EndEvent(w.Int("index", r.blocks-1).Value("delta", e.Raw), mark)
		}
	case llm.Finish:
		r.stop(w)
		mark := wire.BeginEvent(w, "message_delta")
		writeStop(w.Fields(e.Extra, "").Object("delta").Fields(e.Extra, "delta"), e.Stop, e.Text)
		writeUsage(w.End(), e.Usage, e.Extra)
		wire.EndEvent(w, mark)
		wire.EndEvent(w, wire.BeginEvent(w, "message_stop"))
	case llm.Pause:
	}
}

func (r *responder) within(kind llm.PartKind) bool { return r.open && r.kind == kind }

func (r *responder) think(w *rawjson.Writer) {
	if !r.within(llm.ReasoningPart) {
		r.start(w, &llm.Part{Kind: llm.ReasoningPart})
	}
}

func (r *responder) start(w *rawjson.Writer, p *llm.Part) {
	r.stop(w)
	mark := wire.BeginEvent(w, "content_block_start")
	writeBlock(w.Int("index", r.blocks), "content_block", p)
	wire.EndEvent(w, mark)
	r.blocks, r.open, r.kind = r.blocks+1, true, p.Kind
}

func (r *responder) delta(w *rawjson.Writer, kind llm.Text, name string, text llm.Text) {
	if text != "" {
		mark := wire.BeginEvent(w, "content_block_delta")
		wire.EndEvent(w.Int("index", r.blocks-1).Object("delta").Text("type", kind).Text(name, text).End(), mark)
	}
}

func (r *responder) stop(w *rawjson.Writer) {
	if r.open {
		mark := wire.BeginEvent(w, "content_block_stop")
		wire.EndEvent(w.Int("index", r.blocks-1), mark)
		r.open = false
	}
}

func (*responder) Heartbeat(w *rawjson.Writer) { wire.EndEvent(w, wire.BeginEvent(w, "ping")) }

// Fail leaves the open block open: a client would run a call that was closed.
func (*responder) Fail(w *rawjson.Writer, e *llm.Error) {
	mark := wire.BeginEvent(w, "error")
	writeError(w, e)
	wire.EndEvent(w, mark)
}

func writeStop(w *rawjson.Writer, stop llm.Stop, sequence llm.Text) {
	if stop == llm.StopEnd && sequence != "" {
		w.Text("stop_reason", "stop_sequence").Text("stop_sequence", sequence)
		return
	}
	reasons := [...]llm.Text{
		llm.StopEnd: "end_turn", llm.StopTools: "tool_use", llm.StopLength: "max_tokens",
		llm.StopFiltered: "refusal", llm.StopPaused: "pause_turn",
	}
	w.Text("stop_reason", reasons[stop]).Null("stop_sequence")
}

func writeUsage(w *rawjson.Writer, u *llm.Usage, extra []rawjson.Field) {
	w.Object("usage").Fields(extra, "usage").Int("input_tokens", max(u.Input-u.CacheRead-u.CacheWrite, 0)).
		Int("cache_creation_input_tokens", u.CacheWrite).Int("cache_read_input_tokens", u.CacheRead).
		Int("output_tokens", u.Output).End()
}
