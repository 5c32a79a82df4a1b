package chat

import (
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

type responder struct {
	usageApart bool   // the client asked for usage in a chunk of its own
	head       string // the members that every chunk starts with
	calls      int
	sealed     []llm.Part // sent at the end, since clients keep only the last array
}

func newResponder(usageApart bool) *responder { return &responder{usageApart: usageApart} }

// WriteError implements [wire.Codec].
func (Codec) WriteError(w *rawjson.Writer, e *llm.Error) {
	wire.WriteOpenAIError(w.Object(""), e)
	w.End()
}

func writeHead(w *rawjson.Writer, object llm.Text, route string) *rawjson.Writer {
	return w.Text("id", wire.NewID("chatcmpl-")).Text("object", object).Int("created", int(time.Now().Unix())).Plain("model", route)
}

func (*responder) Whole(w *rawjson.Writer, r *llm.Reply) {
	writeHead(w.Object("").Fields(r.Extra, ""), "chat.completion", r.Route)
	w.Array("choices").Object("").Fields(r.Extra, "choice").Int("index", 0)
	w.Object("message").Fields(r.Extra, "message").Text("role", "assistant")
	if texts := llm.Texts(r.Parts, llm.TextPart); len(texts) > 0 || len(r.Parts) == 0 {
		w.Text("content", texts...)
	} else {
		w.Null("content")
	}
	var refusal []llm.Text
	for _, p := range r.Parts {
		if p.Kind == llm.OpaquePart {
			refusal = append(refusal, llm.Text(p.Raw[1:len(p.Raw)-1]))
		}
	}
	if refusal != nil {
		w.Text("refusal", refusal...)
	}
	if reasoning := llm.Texts(r.Parts, llm.ReasoningPart); len(reasoning) > 0 {
		w.Text("reasoning_content", reasoning...)
	}
	writeDetails(w, r.Parts)
	writeCalls(w, r.Parts)
	w.End().Text("finish_reason", finishReason(r.Stop)).End().EndArray()
	writeUsage(w, &r.Usage, r.Extra)
	w.End()
}

func (r *responder) Event(w *rawjson.Writer, e *llm.Event) {
	switch e.Kind {
	case llm.Start:
		r.head = string(writeHead(new(rawjson.Writer), "chat.completion.chunk", e.Name).Bytes)
	case llm.Sealed:
		r.sealed = append(r.sealed, llm.Part{Kind: llm.ReasoningPart, Seal: e.Seal})
		return
	case llm.Finish:
		r.finish(w, e)
		return
	default:
	}
	mark := wire.BeginEvent(w, "")
	w.Append(r.head).Append(`,"choices":[{"index":0,"delta":{`)
	switch e.Kind {
	case llm.Start:
		w.Text("role", "assistant").Text("content")
	case llm.TextDelta:
		w.Text("content", e.Text)
	case llm.Reasoning:
		w.Text("reasoning_content", e.Text)
	case llm.Call:
		w.Array("tool_calls").Object("").Fields(e.Extra, "").Int("index", r.calls).Plain("id", e.ID).Text("type", "function").
			Object("function").Plain("name", e.Name).Text("arguments").End()
		writeThought(w, e.Seal)
		w.End().EndArray()
		r.calls++
	case llm.Arguments:
		w.Array("tool_calls").Object("").Int("index", r.calls-1).Object("function").Text("arguments", e.Text).End().End().EndArray()
	case llm.Opaque: // in Chat, only a refusal
		w.Value("refusal", e.Raw)
	default:
		w.Fields(e.Extra, "message")
	}
	w.End().Fields(e.Extra, "choice").Append(`,"finish_reason":null}]`)
	wire.EndEvent(w, mark)
}

func (r *responder) finish(w *rawjson.Writer, e *llm.Event) {
	mark := wire.BeginEvent(w, "")
	w.Append(r.head).Fields(e.Extra, "").Array("choices").Object("").Int("index", 0).Object("delta")
	writeDetails(w, r.sealed)
	w.End().Text("finish_reason", finishReason(e.Stop)).End().EndArray()
	if r.usageApart {
		wire.EndEvent(w, mark)
		mark = wire.BeginEvent(w, "")
		w.Append(r.head).Value("choices", "[]")
	}
	writeUsage(w, e.Usage, e.Extra)
	wire.EndEvent(w, mark)
	w.Append("data: [DONE]\n\n")
}

func (*responder) Heartbeat(w *rawjson.Writer) { w.Append(": waiting\n\n") }

func (*responder) Fail(w *rawjson.Writer, e *llm.Error) {
	mark := wire.BeginEvent(w, "")
	wire.WriteOpenAIError(w, e)
	wire.EndEvent(w, mark)
}

func finishReason(stop llm.Stop) llm.Text {
	switch stop {
	case llm.StopTools:
		return "tool_calls"
	case llm.StopLength:
		return "length"
	case llm.StopFiltered:
		return "content_filter"
	default:
		return "stop"
	}
}

func writeUsage(w *rawjson.Writer, u *llm.Usage, extra []rawjson.Field) {
	w.Object("usage").Fields(extra, "usage").
		Int("prompt_tokens", u.Input).Int("completion_tokens", u.Output).Int("total_tokens", u.Input+u.Output).
		Object("prompt_tokens_details").Fields(extra, "prompt").Int("cached_tokens", u.CacheRead).OptionalInt("cache_write_tokens", u.CacheWrite).End().
		Object("completion_tokens_details").Fields(extra, "completion").Int("reasoning_tokens", u.Reasoning).End().End()
}
