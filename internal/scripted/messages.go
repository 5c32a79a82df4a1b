package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// statusOverloaded is Anthropic's own status for a busy service.
const statusOverloaded = 529

// messagesTurn speaks Anthropic Messages.
type messagesTurn struct{ content }

// A block is one content block: complete, as it opens, and the deltas between.
type block struct {
	whole, opening object
	deltas         []object
}

func deltas(kind, field, text string) []object {
	var list []object
	for _, piece := range pieces(text) {
		list = append(list, object{"type": kind, field: piece})
	}
	return list
}

func (t messagesTurn) blocks() []block {
	var list []block
	if t.Reasoning != "" || t.Signature != "" {
		b := block{
			whole:   object{"type": "thinking", "thinking": t.Reasoning, "signature": t.Signature},
			opening: object{"type": "thinking", "thinking": "", "signature": ""},
			deltas:  deltas("thinking_delta", "thinking", t.Reasoning),
		}
		if t.Signature != "" {
			b.deltas = append(b.deltas, object{"type": "signature_delta", "signature": t.Signature})
		}
		list = append(list, b)
	}
	if t.Text != "" {
		list = append(list, block{
			whole:   object{"type": "text", "text": t.Text},
			opening: object{"type": "text", "text": ""},
			deltas:  deltas("text_delta", "text", t.Text),
		})
	}
	for _, call := range t.Calls {
		list = append(list, block{
			whole:   object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)},
			opening: object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}},
			deltas:  deltas("input_json_delta", "partial_json", call.Arguments),
		})
	}
	return list
}

func (t messagesTurn) stopReason() string {
	switch {
	case t.Stop == "length":
		return "max_tokens"
	case len(t.Calls) > 0:
		return "tool_use"
	}
	return cmp.Or(t.Stop, "end_turn")
}

func (t messagesTurn) message(blocks []object, stop any, output int) object {
	return object{
		"id": fmt.Sprint("msg_", t.serial), "type": "message", "role": "assistant", "model": t.request.Model,
		"content": blocks, "stop_reason": stop, "stop_sequence": nil,
		"usage": object{
			"input_tokens": t.Usage.Input - t.Usage.Cached, "cache_read_input_tokens": t.Usage.Cached,
			"cache_creation_input_tokens": 0, "output_tokens": output,
		},
	}
}

func (t messagesTurn) whole() object {
	blocks := []object{}
	for _, b := range t.blocks() {
		blocks = append(blocks, b.whole)
	}
	return t.message(blocks, t.stopReason(), t.Usage.Output)
}

func (t messagesTurn) events() []event {
	var events []event
	add := func(name string, output bool, data object) {
		data["type"] = name
		events = append(events, event{name, encode(data), output})
	}
	add("message_start", false, object{"message": t.message([]object{}, nil, 1)})
	add("ping", false, object{})
	for i, b := range t.blocks() {
		add("content_block_start", b.opening["type"] == "tool_use", object{"index": i, "content_block": b.opening})
		for _, delta := range b.deltas {
			add("content_block_delta", true, object{"index": i, "delta": delta})
		}
		add("content_block_stop", false, object{"index": i})
	}
	add("message_delta", false, object{
		"delta": object{"stop_reason": t.stopReason(), "stop_sequence": nil},
		"usage": object{"output_tokens": t.Usage.Output},
	})
	add("message_stop", false, object{})
	return events
}

func (t messagesTurn) streamError(int) event {
	return event{name: "error", data: encode(t.errorBody(statusOverloaded, overloaded))}
}

func (messagesTurn) errorBody(status int, message string) object {
	kind := map[int]string{
		http.StatusBadRequest:            "invalid_request_error",
		http.StatusUnauthorized:          "authentication_error",
		http.StatusPaymentRequired:       "billing_error",
		http.StatusForbidden:             "permission_error",
		http.StatusNotFound:              "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large",
		http.StatusTooManyRequests:       "rate_limit_error",
		statusOverloaded:                 "overloaded_error",
	}[status]
	return object{"type": "error", "error": object{"type": cmp.Or(kind, "api_error"), "message": message}}
}
