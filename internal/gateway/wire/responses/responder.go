package responses

import (
	"slices"
	"strconv"
	"time"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// A Responder implements [wire.Responder]. It gathers the reply while it streams
// it, because each item is repeated whole when it ends, and all again at the end.
type Responder struct {
	compact  bool // the reply is a summary, to be sent as a compaction item
	endpoint bool // and was asked for on /responses/compact

	id       llm.Text
	created  int
	sequence int
	reply    llm.Reply
	open     bool     // the last part's item has not ended
	itemID   llm.Text // of that item
}

// WriteError implements [wire.Codec].
func (Codec) WriteError(w *rawjson.Writer, e *llm.Error) {
	wire.WriteOpenAIError(w.Object(""), e)
	w.End()
}

// Whole implements [wire.Responder].
func (r *Responder) Whole(w *rawjson.Writer, reply *llm.Reply) {
	if r.compact {
		reply = compaction(reply)
	}
	r.id, r.created = wire.NewID(""), int(time.Now().Unix())
	r.writeResponse(w.Object(""), reply)
	w.End()
}

// Event implements [wire.Responder].
func (r *Responder) Event(w *rawjson.Writer, e *llm.Event) {
	output := e.Kind != llm.Start && e.Kind != llm.Note && e.Kind != llm.Finish && !r.compact
	opens := output && !r.reply.Continues(e)
	if opens {
		r.endItem(w)
	}
	_ = r.reply.Add(*e) // it never fails
	if opens {
		r.beginItem(w)
	}
	switch {
	case e.Kind == llm.Start:
		r.create(w)
	case e.Kind == llm.Finish:
		r.finish(w)
	case output && e.Text != "":
		r.delta(w, e)
	}
}

func (r *Responder) begin(w *rawjson.Writer, name llm.Text) (mark int) {
	mark = wire.BeginEvent(w, name)
	w.Int("sequence_number", r.sequence)
	r.sequence++
	return mark
}

// beginAbout begins an event about the open item.
func (r *Responder) beginAbout(w *rawjson.Writer, name llm.Text) (mark int) {
	mark = r.begin(w, name)
	w.Text("item_id", r.itemID).Int("output_index", len(r.reply.Parts)-1)
	switch r.last().Kind {
	case llm.TextPart:
		w.Int("content_index", 0)
	case llm.ReasoningPart:
		w.Int("summary_index", 0)
	default:
	}
	return mark
}

func (r *Responder) last() *llm.Part { return &r.reply.Parts[len(r.reply.Parts)-1] }

func (r *Responder) create(w *rawjson.Writer) {
	if r.id == "" {
		r.id, r.created = wire.NewID(""), int(time.Now().Unix())
		r.progress(w, "response.created")
		r.progress(w, "response.in_progress")
	}
}

func (r *Responder) progress(w *rawjson.Writer, name llm.Text) {
	mark := r.begin(w, name)
	r.writeHead(w.Object("response"), r.reply.Route, "in_progress").Value("output", "[]")
	wire.EndEvent(w.End(), mark)
}

// Heartbeat implements [wire.Responder]. Codex does not count comments as life.
func (r *Responder) Heartbeat(w *rawjson.Writer) {
	r.create(w)
	r.progress(w, "response.in_progress")
}

// Fail implements [wire.Responder]. Codex ignores a bare error event, and
// OpenAI's SDKs raise only on a top-level error, so this event is both.
func (r *Responder) Fail(w *rawjson.Writer, e *llm.Error) {
	r.create(w)
	mark := r.begin(w, "response.failed")
	wire.WriteOpenAIError(w, e)
	wire.WriteOpenAIError(r.writeHead(w.Object("response"), r.reply.Route, "failed").Value("output", "[]"), e)
	wire.EndEvent(w.End(), mark)
}

func (r *Responder) beginItem(w *rawjson.Writer) {
	index, empty := len(r.reply.Parts)-1, *r.last()
	r.open, r.itemID = true, r.idOf(index, &empty)
	empty.Text = ""
	mark := r.begin(w, "response.output_item.added")
	writeItem(w.Int("output_index", index), "item", r.itemID, &empty, "in_progress")
	wire.EndEvent(w, mark)
	if empty.Kind == llm.TextPart {
		r.part(w, "response.content_part.added", &empty)
	} else if empty.Kind == llm.ReasoningPart && r.last().Text != "" {
		r.part(w, "response.reasoning_summary_part.added", &empty)
	}
}

func (r *Responder) part(w *rawjson.Writer, name llm.Text, p *llm.Part) {
	mark := r.beginAbout(w, name)
	if p.Kind == llm.TextPart {
		writeOutputText(w, "part", p)
	} else {
		w.Object("part").Text("type", "summary_text").Text("text", p.Text).End()
	}
	wire.EndEvent(w, mark)
}

func (r *Responder) piece(w *rawjson.Writer, name llm.Text, member string, text llm.Text) {
	mark := r.beginAbout(w, name)
	if w.Text(member, text); r.last().Kind == llm.TextPart {
		w.Value("logprobs", "[]")
	}
	wire.EndEvent(w, mark)
}

func (r *Responder) delta(w *rawjson.Writer, e *llm.Event) {
	switch {
	case e.Kind == llm.TextDelta:
		r.piece(w, "response.output_text.delta", "delta", e.Text)
	case e.Kind == llm.Reasoning:
		r.piece(w, "response.reasoning_summary_text.delta", "delta", e.Text)
	case r.last().Style == llm.Function:
		r.piece(w, "response.function_call_arguments.delta", "delta", e.Text)
	}
}

func (r *Responder) endItem(w *rawjson.Writer) {
	if !r.open {
		return
	}
	r.open = false
	index, p := len(r.reply.Parts)-1, r.last()
	switch {
	case p.Kind == llm.TextPart:
		r.piece(w, "response.output_text.done", "text", p.Text)
		r.part(w, "response.content_part.done", p)
	case p.Kind == llm.ReasoningPart && p.Text != "":
		r.piece(w, "response.reasoning_summary_text.done", "text", p.Text)
		r.part(w, "response.reasoning_summary_part.done", p)
	case p.Kind == llm.CallPart && p.Style == llm.Function:
		mark := r.beginAbout(w, "response.function_call_arguments.done")
		wire.EndEvent(w.Plain("name", p.Name).Text("arguments", p.Text), mark)
	case p.Kind == llm.CallPart && p.Style == llm.Freeform:
		input := freeformInput(p.Text)
		r.piece(w, "response.custom_tool_call_input.delta", "delta", input)
		r.piece(w, "response.custom_tool_call_input.done", "input", input)
	}
	mark := r.begin(w, "response.output_item.done")
	writeItem(w.Int("output_index", index), "item", r.itemID, p, status(&r.reply))
	wire.EndEvent(w, mark)
}

func (r *Responder) finish(w *rawjson.Writer) {
	if r.compact {
		summary := compaction(&r.reply)
		r.reply.Parts, r.reply.Stop, r.reply.Extra = summary.Parts, summary.Stop, nil
		if len(summary.Parts) > 0 {
			r.beginItem(w)
		}
	}
	r.endItem(w)
	mark := r.begin(w, "response."+status(&r.reply))
	r.writeResponse(w.Object("response"), &r.reply)
	wire.EndEvent(w.End(), mark)
}

func status(r *llm.Reply) llm.Text {
	if r.Stop == llm.StopLength || r.Stop == llm.StopFiltered {
		return "incomplete"
	}
	return "completed"
}

func (r *Responder) idOf(index int, p *llm.Part) llm.Text {
	prefix := llm.Text("msg_")
	switch p.Kind {
	case llm.ReasoningPart:
		prefix = "rs_"
	case llm.CallPart:
		prefix = [...]llm.Text{llm.Function: "fc_", llm.Freeform: "ctc_", llm.Search: "tsc_", llm.Hosted: "fc_"}[p.Style]
	default:
	}
	return prefix + r.id + llm.Text(strconv.Itoa(index))
}

func (r *Responder) writeHead(w *rawjson.Writer, route string, status llm.Text) *rawjson.Writer {
	object := llm.Text("response")
	if r.endpoint {
		object = "response.compaction"
	}
	return w.Text("id", "resp_", r.id).Text("object", object).Int("created_at", r.created).Text("status", status).
		Plain("model", route).Value("tools", "[]").Text("tool_choice", "auto").Bool("parallel_tool_calls", true)
}

func (r *Responder) writeResponse(w *rawjson.Writer, reply *llm.Reply) {
	r.writeHead(w.Fields(reply.Extra, ""), reply.Route, status(reply)).Null("error")
	switch reply.Stop {
	case llm.StopLength:
		w.Value("incomplete_details", `{"reason":"max_output_tokens"}`)
	case llm.StopFiltered:
		w.Value("incomplete_details", `{"reason":"content_filter"}`)
	default:
		w.Null("incomplete_details")
	}
	w.Array("output")
	for i := range reply.Parts {
		state := llm.Text("completed")
		if i == len(reply.Parts)-1 {
			state = status(reply)
		}
		writeItem(w, "", r.idOf(i, &reply.Parts[i]), &reply.Parts[i], state)
	}
	u := &reply.Usage
	w.EndArray().Object("usage").Fields(reply.Extra, "usage").
		Int("input_tokens", u.Input).Int("output_tokens", u.Output).Int("total_tokens", u.Input+u.Output).
		Object("input_tokens_details").Int("cached_tokens", u.CacheRead).OptionalInt("cache_write_tokens", u.CacheWrite).End().
		Object("output_tokens_details").Int("reasoning_tokens", u.Reasoning).End().End()
}

func writeItem(w *rawjson.Writer, name string, id llm.Text, p *llm.Part, status llm.Text) {
	if p.Kind == llm.OpaquePart {
		w.Value(name, p.Raw)
		return
	}
	switch w.Object(name).Text("id", id); p.Kind {
	case llm.ReasoningPart:
		writeReasoning(w, p)
	case llm.CallPart:
		writeCall(w.Text("status", status), p)
	default:
		w.Fields(p.Extra, "item").Text("type", "message").Text("role", "assistant").Text("status", status).Array("content")
		if status != "in_progress" {
			writeOutputText(w, "", p)
		}
		w.EndArray()
	}
	w.End()
}

func writeOutputText(w *rawjson.Writer, name string, p *llm.Part) {
	w.Object(name).Fields(p.Extra, "content").Text("type", "output_text").Text("text", p.Text)
	if !slices.ContainsFunc(p.Extra, func(f rawjson.Field) bool { return f.Name == "annotations" }) {
		w.Value("annotations", "[]")
	}
	w.End()
}
