package messages

import (
	"cmp"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

type decoder struct {
	wire.Output
	blocks map[int]*block // those that are open
	opened int
}

type block struct {
	kind      llm.Text
	call      int      // its Index, if it is a call
	input     llm.Text // arguments given at the start, used unless fragments follow
	signature llm.Text
}

// NewDecoder implements [wire.Codec].
func (Codec) NewDecoder(emit llm.Emit, native bool) wire.Decoder {
	return &decoder{Output: wire.Output{Emit: emit, Native: native}, blocks: map[int]*block{}}
}

func (d *decoder) Whole(body rawjson.Node) error {
	if !body.Peek("content").IsArray() {
		return wire.Refused(body)
	}
	d.message(body)
	d.Complete = true
	return d.Err
}

func (d *decoder) Event(name string, data rawjson.Node) (last bool, err error) {
	index := data.Get("index").Count()
	switch cmp.Or(data.Get("type").Text(), llm.Text(name)) {
	case "content_block_delta":
		d.delta(d.blocks[index], data.Get("delta"))
	case "content_block_start":
		d.stop(index)
		d.start(index, data.Get("content_block"))
	case "content_block_stop":
		d.stop(index)
	case "message_start":
		d.message(data.Get("message"))
	case "message_delta":
		d.ending(data.Get("delta"), data.Get("usage"))
		d.Finish.Extra = d.Unknown(d.Unknown(d.Finish.Extra, data.Get("delta"), "delta"), data, "")
	case "message_stop":
		d.Complete = d.Complete || len(d.blocks) == 0
		return true, nil
	case "error":
		return true, wire.Refused(data)
	default:
		if data.Get("error").Exists() {
			return true, wire.Refused(data)
		}
	}
	return false, d.Err
}

func (d *decoder) message(n rawjson.Node) {
	for content := range n.Get("content").Items() {
		d.start(0, content)
		d.stop(0)
	}
	d.ending(n, n.Get("usage"))
	for _, name := range [...]string{"id", "type", "role", "model"} {
		n.Get(name)
	}
	d.Finish.Extra = d.Unknown(d.Finish.Extra, n, "delta")
}

func (d *decoder) start(index int, n rawjson.Node) {
	if d.opened++; len(d.blocks) == wire.MaxCalls {
		d.Err = cmp.Or(d.Err, wire.ErrTooManyCalls)
		return
	}
	b := &block{kind: n.Get("type").Text(), call: d.opened}
	d.blocks[index] = b
	switch b.kind {
	case "text":
		text := n.Get("text").Text()
		d.Send(llm.Event{Kind: llm.TextDelta, Text: text, Extra: d.Boundary(n)})
	case "thinking":
		b.signature = n.Get("signature").Text()
		d.Send(llm.Event{Kind: llm.Reasoning, Text: n.Get("thinking").Text()})
	case "redacted_thinking":
		d.Send(llm.Event{Kind: llm.Sealed, Seal: llm.Seal{Kind: llm.Redacted, Data: n.Get("data").Text()}})
	case "tool_use":
		b.input = wire.ReadArguments(n.Get("input"))
		call := llm.Event{Kind: llm.Call, Index: b.call, ID: n.Get("id").Plain(), Name: n.Get("name").Plain()}
		call.Extra = d.Unknown(nil, n, "")
		d.Send(call)
	default:
		if d.Native && n.IsObject() {
			d.Send(llm.Event{Kind: llm.Opaque, Raw: n.Value()})
		}
	}
}

func (d *decoder) delta(b *block, n rawjson.Node) {
	switch kind := n.Get("type").Text(); {
	case kind == "text_delta":
		d.SendText(llm.TextDelta, 0, n.Get("text").Text())
	case kind == "thinking_delta":
		d.Send(llm.Event{Kind: llm.Reasoning, Text: n.Get("thinking").Text()})
	case b == nil:
		d.Err = cmp.Or(d.Err, wire.ErrMalformed)
	case kind == "signature_delta":
		b.signature += n.Get("signature").Text()
	case kind == "input_json_delta" && b.kind == "tool_use":
		if fragment := n.Get("partial_json").Text(); fragment != "" {
			b.input = ""
			d.SendText(llm.Arguments, b.call, fragment)
		}
	case d.Native && n.IsObject():
		d.Send(llm.Event{Kind: llm.Note, Raw: n.Value()})
	}
}

func (d *decoder) stop(index int) {
	b := d.blocks[index]
	if b == nil {
		return
	}
	delete(d.blocks, index)
	d.SendText(llm.Arguments, b.call, b.input)
	if b.signature != "" {
		d.Send(llm.Event{Kind: llm.Sealed, Seal: llm.Seal{Kind: llm.Signature, Data: b.signature}})
	}
}

func (d *decoder) ending(n, usage rawjson.Node) {
	d.readUsage(usage)
	d.Finish.Text = n.Get("stop_sequence").Text()
	reason := n.Get("stop_reason").Text()
	if reason == "" {
		return
	}
	for index := range d.blocks {
		d.stop(index)
	}
	d.Complete = true
	switch reason {
	case "tool_use":
		d.Finish.Stop = llm.StopTools
	case "max_tokens", "model_context_window_exceeded":
		d.Finish.Stop = llm.StopLength
	case "refusal":
		d.Finish.Stop = llm.StopFiltered
	case "pause_turn":
		d.Finish.Stop = llm.StopPaused
	}
}

// readUsage takes in counts, which are running totals. Here, unlike in the
// vocabulary, cached tokens are not part of the input.
func (d *decoder) readUsage(n rawjson.Node) {
	u := &d.Usage
	fresh := u.Input - u.CacheRead - u.CacheWrite
	input, read, write := n.Get("input_tokens").Count(), n.Get("cache_read_input_tokens").Count(), n.Get("cache_creation_input_tokens").Count()
	if input > 0 || read > 0 {
		fresh = input
	}
	u.CacheRead, u.CacheWrite = cmp.Or(read, u.CacheRead), cmp.Or(write, u.CacheWrite)
	u.Input = fresh + u.CacheRead + u.CacheWrite
	if output := n.Get("output_tokens"); output.Exists() {
		u.Output = output.Count()
	}
	u.Cost = cmp.Or(max(n.Peek("cost").Float(), 0), u.Cost)
	d.Finish.Extra = wire.Latest(d.Finish.Extra, d.Unknown(nil, n, "usage"))
}
