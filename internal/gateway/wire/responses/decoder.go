package responses

import (
	"cmp"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

type decoder struct {
	wire.Output
	items []*item
}

// An item is what has been seen of one output item. Servers leave out any of
// its events, so whatever no delta brought is taken from the finished item.
type item struct {
	id       llm.Text
	place    rawjson.Value // its output_index
	index    int
	opened   bool
	streamed bool
	done     bool
}

// NewDecoder implements [wire.Codec].
func (Codec) NewDecoder(emit llm.Emit, native bool) wire.Decoder {
	return &decoder{Output: wire.Output{Emit: emit, Native: native}}
}

func (d *decoder) Whole(body rawjson.Node) error {
	if !body.Peek("output").IsArray() {
		return wire.Refused(body)
	}
	return d.response(body, body.Get("status").Text() == "incomplete")
}

func (d *decoder) Event(name string, data rawjson.Node) (last bool, err error) {
	switch kind := cmp.Or(data.Get("type").Text(), llm.Text(name)); kind {
	case "response.output_text.delta", "response.refusal.delta":
		d.delta(llm.TextDelta, data)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.delta(llm.Reasoning, data)
	case "response.function_call_arguments.delta":
		d.delta(llm.Arguments, data)
	case "response.reasoning_summary_part.added":
		if d.find(data, data.Get("item_id")).streamed {
			d.SendText(llm.Reasoning, 0, `\n\n`)
		}
	case "response.output_item.added":
		d.open(d.find(data, data.Get("item").Get("id")), data.Get("item"))
	case "response.output_item.done":
		d.close(d.find(data, data.Get("item").Get("id")), data.Get("item"))
	case "response.completed", "response.done", "response.incomplete":
		response := data.Get("response")
		return true, d.response(response, kind == "response.incomplete" || response.Get("status").Text() == "incomplete")
	case "response.failed":
		d.readUsage(data.Get("response").Get("usage"))
		return true, failure(data.Get("response"))
	case "error":
		return true, wire.Refused(data)
	case "response.custom_tool_call_input.delta": // the input is sent on whole
		d.Send(llm.Event{Kind: llm.Reasoning})
	default:
		if data.Get("error").Exists() {
			return true, wire.Refused(data)
		}
	}
	return false, d.Err
}

// failure keeps only a response's error: the rest echoes the request.
func failure(response rawjson.Node) error {
	return &wire.Refusal{Body: `{"error":` + string(cmp.Or(response.Get("error").Value(), `"the response failed"`)) + `}`}
}

// find returns the item that an event is about: by position, else by id, else the
// one that is open.
func (d *decoder) find(event, idNode rawjson.Node) *item {
	place, id := event.Get("output_index").Value(), idNode.Text()
	for i := len(d.items) - 1; i >= 0; i-- {
		it := d.items[i]
		if sameID := id != "" && id == it.id; sameID ||
			!it.done && place != "" && place == it.place ||
			!it.done && (place == "" || it.place == "") && (id == "" || it.id == "") && i == len(d.items)-1 {
			return it
		}
	}
	if len(d.items) == wire.MaxCalls {
		d.Err = cmp.Or(d.Err, wire.ErrTooManyCalls)
	}
	d.items = append(d.items, &item{id: id, place: place, index: len(d.items)})
	return d.items[len(d.items)-1]
}

func (d *decoder) delta(kind llm.EventKind, event rawjson.Node) {
	it, text := d.find(event, event.Get("item_id")), event.Get("delta").Text()
	if text != "" && (kind != llm.Arguments || it.opened) {
		it.streamed = true
		d.SendText(kind, it.index, text)
	}
}

func (d *decoder) open(it *item, n rawjson.Node) {
	if it.opened {
		return
	}
	it.opened = true
	switch call, isCall := readCall(n); {
	case isCall:
		n.Get("id")
		n.Get("status")
		d.Send(llm.Event{Kind: llm.Call, Index: it.index, Style: call.Style, ID: call.ID, Name: call.Name, Namespace: call.Namespace, Extra: d.Unknown(nil, n, "")})
	case n.Get("type").Text() != "message": // reasoning, or a hosted tool at work
		d.Send(llm.Event{Kind: llm.Reasoning})
	case !it.streamed:
		d.Send(llm.Event{Kind: llm.TextDelta, Extra: d.Boundary(rawjson.Node{})})
	}
}

func (d *decoder) close(it *item, n rawjson.Node) {
	if it.done {
		return
	}
	d.open(it, n)
	it.done = true
	missed := func(kind llm.EventKind, text llm.Text) {
		if !it.streamed {
			d.SendText(kind, it.index, text)
		}
	}
	switch call, isCall := readCall(n); {
	case isCall:
		missed(llm.Arguments, call.Text)
	case n.Get("type").Text() == "message":
		var extra []rawjson.Field
		for part := range n.Get("content").Items() {
			missed(llm.TextDelta, cmp.Or(part.Get("text").Text(), part.Get("refusal").Text()))
			part.Get("type")
			extra = wire.Latest(extra, d.Unknown(nil, part, "content"))
		}
		for _, name := range [...]string{"id", "status", "role"} {
			n.Get(name)
		}
		if extra = d.Unknown(extra, n, "item"); extra != nil {
			d.Send(llm.Event{Kind: llm.Note, Name: llm.AboutPart, Extra: extra})
		}
	case n.Get("type").Text() == "reasoning":
		missed(llm.Reasoning, readReasoning(n))
		if data := n.Get("encrypted_content").Text(); data != "" {
			d.Send(llm.Event{Kind: llm.Sealed, Seal: llm.Seal{Kind: llm.Encrypted, Data: data}})
		}
	case d.Native && n.IsObject():
		d.Send(llm.Event{Kind: llm.Opaque, Raw: n.Value()})
	}
}

func (d *decoder) response(n rawjson.Node, incomplete bool) error {
	d.readUsage(n.Get("usage"))
	if status := n.Get("status").Text(); n.Get("error").Exists() || status != "" && status != "completed" && status != "incomplete" {
		return failure(n)
	}
	place := 0
	for output := range n.Get("output").Items() {
		if place == len(d.items) {
			d.items = append(d.items, &item{index: place})
		}
		d.close(d.items[place], output)
		place++
	}
	if reason := n.Get("incomplete_details").Get("reason").Text(); reason == "content_filter" {
		d.Finish.Stop = llm.StopFiltered
	} else if incomplete {
		d.Finish.Stop = llm.StopLength
	}
	for _, name := range [...]string{"id", "object", "created_at", "model", "instructions", "tools", "tool_choice", "parallel_tool_calls"} {
		n.Get(name)
	}
	d.Finish.Extra, d.Complete = d.Unknown(d.Finish.Extra, n, ""), d.Err == nil
	return d.Err
}

func (d *decoder) readUsage(n rawjson.Node) {
	input := n.Get("input_tokens_details")
	d.Usage = llm.Usage{
		Input:      n.Get("input_tokens").Count(),
		CacheRead:  input.Get("cached_tokens").Count(),
		CacheWrite: input.Get("cache_write_tokens").Count(),
		Output:     n.Get("output_tokens").Count(),
		Reasoning:  n.Get("output_tokens_details").Get("reasoning_tokens").Count(),
		Cost:       max(n.Peek("cost").Float(), 0),
	}
	n.Get("total_tokens")
	d.Finish.Extra = d.Unknown(nil, n, "usage")
}
