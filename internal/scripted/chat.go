package scripted

import (
	"fmt"
	"net/http"
)

// chatTurn speaks OpenAI Chat Completions, with reasoning as DeepSeek sends it.
type chatTurn struct{ content }

func (t chatTurn) envelope(kind string, choices ...object) object {
	return object{
		"id": fmt.Sprint("chatcmpl-", t.serial), "object": kind, "created": created,
		"model": t.request.Model, "choices": append([]object{}, choices...),
	}
}

func (t chatTurn) finish() string {
	switch {
	case t.Stop != "":
		return t.Stop
	case len(t.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func (t chatTurn) usage() object {
	u := t.Usage
	return object{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.Cached},
	}
}

func chatCall(call Call, arguments string) object {
	return object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": arguments}}
}

func (t chatTurn) whole() object {
	message := object{"role": "assistant", "content": orNull(t.Text), "refusal": nil}
	if t.Reasoning != "" {
		message["reasoning_content"] = t.Reasoning
	}
	var calls []object
	for _, call := range t.Calls {
		calls = append(calls, chatCall(call, call.Arguments))
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	body := t.envelope("chat.completion", object{"index": 0, "message": message, "finish_reason": t.finish()})
	body["usage"] = t.usage()
	return body
}

func (t chatTurn) events() []event {
	chunk := func(delta object, finish any) string {
		return encode(t.envelope("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	events := []event{{data: chunk(object{"role": "assistant", "content": ""}, nil)}}
	say := func(field string, value any) {
		events = append(events, event{data: chunk(object{field: value}, nil), output: true})
	}
	for _, piece := range pieces(t.Reasoning) {
		say("reasoning_content", piece)
	}
	for _, piece := range pieces(t.Text) {
		say("content", piece)
	}
	for i, call := range t.Calls {
		opening := chatCall(call, "")
		opening["index"] = i
		say("tool_calls", []object{opening})
		for _, piece := range pieces(call.Arguments) {
			say("tool_calls", []object{{"index": i, "function": object{"arguments": piece}}})
		}
	}
	events = append(events, event{data: chunk(object{}, t.finish())})
	if options, _ := t.request.JSON["stream_options"].(object); options["include_usage"] == true {
		last := t.envelope("chat.completion.chunk")
		last["usage"] = t.usage()
		events = append(events, event{data: encode(last)})
	}
	return append(events, event{data: "[DONE]"})
}

func (t chatTurn) streamError(int) event {
	return event{data: encode(t.errorBody(http.StatusServiceUnavailable, overloaded))}
}

func (chatTurn) errorBody(status int, message string) object { return openAIError(status, message) }

func openAIError(status int, message string) object {
	kind, code := "invalid_request_error", ""
	switch {
	case status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case status == http.StatusTooManyRequests:
		kind, code = "requests", "rate_limit_exceeded"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": orNull(code)}}
}
