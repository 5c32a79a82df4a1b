package chat

import (
	"cmp"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

type decoder struct {
	wire.Output
	details details
	calls   []callKey // in order of arrival; a call's place here is its Index
	current int
}

// A callKey is how the provider tells one streamed call from another.
type callKey struct {
	index int // negative if the provider gives none
	id    llm.Text
	named bool
	ended bool // its last fragment could be the end of its arguments
}

// NewDecoder implements [wire.Codec].
func (Codec) NewDecoder(emit llm.Emit, native bool) wire.Decoder {
	return &decoder{Output: wire.Output{Emit: emit, Native: native}}
}

func (d *decoder) Whole(body rawjson.Node) error {
	if data := body.Peek("data"); data.IsObject() { // Cline wraps its replies
		body = data
	}
	if !body.Peek("choices").Exists() {
		return wire.Refused(body)
	}
	err := d.chunk(body, "message")
	if err == nil && !body.Get("choices").First().Get("message").IsObject() {
		return wire.ErrEmpty
	}
	d.Complete = true // the JSON is whole, so nothing was cut
	d.seal()
	return cmp.Or(err, d.Err)
}

func (d *decoder) Event(name string, data rawjson.Node) (last bool, err error) {
	if name == "error" {
		return true, wire.Refused(data)
	}
	return false, d.chunk(data, "delta")
}

func (d *decoder) chunk(body rawjson.Node, member string) error {
	choice, groq := body.Get("choices").First(), body.Get("x_groq")
	for _, usage := range [...]rawjson.Node{groq.Get("usage"), choice.Get("usage"), body.Get("usage")} {
		d.readUsage(usage)
	}
	for _, holder := range [...]rawjson.Node{body, choice, groq} {
		if holder.Get("error").Exists() {
			return wire.Refused(holder)
		}
	}
	message := choice.Get(member)
	d.message(message, member == "message")
	reason := choice.Get("finish_reason").Text()
	if d.Native {
		d.unknown(body, choice, message)
	}
	if reason != "" && reason != "null" {
		d.seal()
		if d.Finish.Stop, d.Complete = stopFor(reason); !d.Complete {
			return &wire.Refusal{Body: `{"error":{"message":"the model stopped with reason ` + string(reason) + `"}}`}
		}
	}
	return d.Err
}

func (d *decoder) unknown(body, choice, message rawjson.Node) {
	for _, name := range [...]string{"id", "object", "created", "model", "obfuscation"} {
		body.Get(name)
	}
	choice.Get("index")
	message.Get("role")
	var scratch [8]rawjson.Field
	d.Finish.Extra = wire.Latest(d.Finish.Extra, body.Rest(scratch[:0], ""))
	if extra := message.Rest(choice.Rest(nil, "choice"), "message"); extra != nil {
		d.Send(llm.Event{Kind: llm.Note, Extra: extra})
	}
}

func stopFor(reason llm.Text) (stop llm.Stop, ok bool) {
	switch r := strings.ToLower(string(reason)); r {
	case "tool_calls", "function_call", "tool_use":
		return llm.StopTools, true
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		return llm.StopLength, true
	case "content_filter", "sensitive", "safety", "recitation":
		return llm.StopFiltered, true
	case "abort", "aborted", "cancelled", "timeout", "insufficient_system_resource":
		return 0, false
	default:
		return llm.StopEnd, !strings.Contains(r, "error") && !strings.Contains(r, "malformed")
	}
}

func (d *decoder) message(n rawjson.Node, whole bool) {
	reasoning := readReasoning(n)
	d.SendText(llm.Reasoning, 0, cmp.Or(reasoning, d.details.add(n.Get("reasoning_details"))))
	if content := n.Get("content"); content.IsArray() { // Mistral's chunks
		for part := range content.Items() {
			for thought := range part.Get("thinking").Items() {
				d.SendText(llm.Reasoning, 0, thought.Get("text").Text())
			}
			d.text(part.Get("text").Text())
		}
	} else {
		d.text(content.Text())
	}
	if !d.Native {
		d.text(n.Get("refusal").Text())
	} else if refusal := n.Get("refusal"); refusal.Text() != "" {
		d.Send(llm.Event{Kind: llm.Opaque, Raw: refusal.Value()})
	}
	for call := range n.Get("tool_calls").Items() {
		d.call(call, whole)
	}
}

func (d *decoder) text(text llm.Text) {
	if text != "" {
		d.seal()
		d.SendText(llm.TextDelta, 0, text)
	}
}

func (d *decoder) seal() {
	if len(d.details.entries) > 0 {
		d.Send(llm.Event{Kind: llm.Sealed, Seal: d.details.take()})
	}
}

func (d *decoder) call(n rawjson.Node, whole bool) {
	function := n.Get("function")
	name := function.Get("name").Text()
	key := callKey{index: -1, id: n.Get("id").Text(), named: name != ""}
	if index := n.Get("index"); index.Exists() {
		key.index = index.Count()
	}
	arguments := wire.ReadArguments(function.Get("arguments"))
	at := d.find(key, arguments)
	if whole || at < 0 {
		if len(d.calls) == wire.MaxCalls {
			d.Err = cmp.Or(d.Err, wire.ErrTooManyCalls)
			return
		}
		d.seal()
		at, d.calls = len(d.calls), append(d.calls, callKey{index: key.index})
	}
	known := &d.calls[at]
	known.id, d.current = cmp.Or(known.id, key.id), at
	if seal := readThought(n); !known.named || seal.Kind != 0 {
		n.Get("type")
		d.Send(llm.Event{Kind: llm.Call, Index: at, ID: known.id.Plain(), Name: name.Plain(), Seal: seal, Extra: d.Unknown(nil, n, "")})
		known.named = known.named || key.named
	}
	if arguments != "" {
		known.ended = strings.HasSuffix(string(arguments), "}")
	}
	d.SendText(llm.Arguments, at, arguments)
}

// find returns the call that a fragment continues, or -1 if it opens one.
func (d *decoder) find(key callKey, arguments llm.Text) int {
	if key.index < 0 && key.id == "" {
		// With nothing else to go by, a name beside a fresh object opens a call.
		if len(d.calls) == 0 || key.named && d.calls[d.current].named && (arguments == "" || arguments[0] == '{') {
			return -1
		}
		return d.current
	}
	for at := len(d.calls) - 1; at >= 0; at-- {
		switch known := d.calls[at]; {
		case key.index >= 0 && known.index >= 0 && key.index != known.index:
		case key.id == "" && key.named && known.ended && strings.HasPrefix(string(arguments), "{"): // some never raise the index
			return -1
		case key.id == "" || known.id == "" || key.id == known.id:
			return at
		case !key.named && key.index == known.index: // some mint an id for every fragment
			return at
		}
	}
	return -1
}

func (d *decoder) readUsage(n rawjson.Node) {
	input, output := n.Get("prompt_tokens").Count(), n.Get("completion_tokens").Count()
	if input+output == 0 {
		return
	}
	prompt, completion := n.Get("prompt_tokens_details"), n.Get("completion_tokens_details")
	d.Usage = llm.Usage{
		Input: input,
		// Gemini leaves reasoning out of the completion, but not out of the total.
		Output: max(output, n.Get("total_tokens").Count()-input),
		CacheRead: min(input, cmp.Or(prompt.Get("cached_tokens").Count(), n.Peek("prompt_cache_hit_tokens").Count(),
			n.Peek("cached_tokens").Count(), n.Peek("num_cached_tokens").Count())),
		CacheWrite: prompt.Get("cache_write_tokens").Count(),
		Reasoning:  completion.Get("reasoning_tokens").Count(),
		Cost:       max(n.Peek("cost").Float(), 0),
	}
	d.Finish.Extra = wire.Latest(d.Finish.Extra, d.Unknown(d.Unknown(d.Unknown(nil, n, "usage"), prompt, "prompt"), completion, "completion"))
}
