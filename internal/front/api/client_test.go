package api_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
)

// This file is a strict client of the three protocols, which shares no code with
// the codecs. It fails the test on any event that is out of order.

type object = map[string]any

type call struct{ ID, Name, Arguments string }

// An answer is what a client made of a response.
type answer struct {
	*httptest.ResponseRecorder
	Text, Reasoning string
	Calls           []call
	Stop            string // the protocol's own sign of an ending; empty if there was none
	Error           string // the whole error body or event
	Input, Output   int
	Cached          int
	whole           any // the response, put together from its events if need be
}

func readAnswer(t *testing.T, p dialect.Protocol, w *httptest.ResponseRecorder) *answer {
	t.Helper()
	a := &answer{ResponseRecorder: w}
	switch {
	case w.Code != 200:
		a.Error = w.Body.String()
		return a
	case w.Header().Get("Content-Type") != "text/event-stream":
		a.whole = decode(t, w.Body.String())
	default:
		a.whole = map[dialect.Protocol]func(*testing.T, []any) any{chat: foldChat, responses: foldResponses, messages: foldMessages}[p](t, a.events(t))
	}
	switch p {
	case chat:
		message := dig(a.whole, "choices.0.message")
		a.Text, a.Reasoning, a.Stop = text(message, "content"), text(message, "reasoning_content"), text(a.whole, "choices.0.finish_reason")
		for _, c := range list(message, "tool_calls") {
			a.Calls = append(a.Calls, call{text(c, "id"), text(c, "function.name"), text(c, "function.arguments")})
		}
		a.Input, a.Output, a.Cached = number(a.whole, "usage.prompt_tokens"), number(a.whole, "usage.completion_tokens"), number(a.whole, "usage.prompt_tokens_details.cached_tokens")
	case responses:
		for _, item := range list(a.whole, "output") {
			a.Text, a.Reasoning = a.Text+text(item, "content.0.text"), a.Reasoning+text(item, "summary.0.text")
			if id := text(item, "call_id"); id != "" {
				a.Calls = append(a.Calls, call{id, text(item, "name"), text(item, "arguments")})
			}
		}
		a.Stop = text(a.whole, "status")
		a.Input, a.Output, a.Cached = number(a.whole, "usage.input_tokens"), number(a.whole, "usage.output_tokens"), number(a.whole, "usage.input_tokens_details.cached_tokens")
	case messages:
		for _, block := range list(a.whole, "content") {
			a.Text, a.Reasoning = a.Text+text(block, "text"), a.Reasoning+text(block, "thinking")
			if text(block, "type") == "tool_use" {
				a.Calls = append(a.Calls, call{text(block, "id"), text(block, "name"), encode(dig(block, "input"))})
			}
		}
		a.Stop, a.Cached = text(a.whole, "stop_reason"), number(a.whole, "usage.cache_read_input_tokens")
		a.Input, a.Output = number(a.whole, "usage.input_tokens")+a.Cached, number(a.whole, "usage.output_tokens")
	}
	return a
}

func (a *answer) events(t *testing.T) (events []any) {
	for frame := range strings.SplitSeq(strings.TrimSuffix(a.Body.String(), "\n\n"), "\n\n") {
		name, data, ok := strings.Cut(frame, "data: ")
		if !ok || data == "[DONE]" {
			continue
		}
		event := decode(t, data)
		if kind := text(event, "type"); kind != "" && name != "event: "+kind+"\n" {
			t.Fatalf("misnamed event %q", frame)
		}
		if a.Error != "" {
			t.Fatalf("an event after the error: %q", frame)
		}
		if dig(event, "error") != nil {
			a.Error = data
		}
		events = append(events, event)
	}
	return events
}

func extend(into any, key, more string) { into.(object)[key] = text(into, key) + more }

func foldChat(t *testing.T, events []any) any {
	message, choice := object{"role": "assistant"}, object{}
	whole, calls := object{"choices": []any{choice}}, []any{}
	for _, e := range events {
		delta, _ := dig(e, "choices.0.delta").(object)
		for key, value := range delta {
			if s, ok := value.(string); ok && key != "role" {
				extend(message, key, s)
			} else if key != "tool_calls" {
				message[key] = value
			}
		}
		for _, c := range list(delta, "tool_calls") {
			if i := number(c, "index"); i == len(calls) && text(c, "id") != "" {
				calls = append(calls, c)
				message["tool_calls"] = calls
			} else if i == len(calls)-1 {
				extend(dig(calls[i], "function"), "arguments", text(c, "function.arguments"))
			} else {
				t.Fatalf("a call out of order: %v", c)
			}
		}
		extend(choice, "finish_reason", text(e, "choices.0.finish_reason"))
		for key, value := range e.(object) {
			if key != "choices" {
				whole[key] = value
			}
		}
	}
	choice["message"] = message
	return whole
}

func foldMessages(t *testing.T, events []any) any {
	var whole, open object
	for _, e := range events {
		switch kind := text(e, "type"); {
		case kind == "ping" || kind == "error":
		case kind == "message_start" && whole == nil:
			whole = dig(e, "message").(object)
		case kind == "content_block_start" && open == nil && number(e, "index") == len(list(whole, "content")):
			open = dig(e, "content_block").(object)
		case kind == "content_block_delta" && open != nil && number(e, "index") == len(list(whole, "content")):
			for key := range dig(e, "delta").(object) {
				if key != "type" {
					extend(open, key, text(e, "delta."+key))
				}
			}
		case kind == "content_block_stop" && open != nil:
			if input := text(open, "partial_json"); strings.HasSuffix(input, "}") {
				open["input"] = decode(t, input)
			}
			delete(open, "partial_json")
			whole["content"], open = append(list(whole, "content"), open), nil
		case kind == "message_delta" && open == nil:
			whole["stop_reason"], whole["usage"] = dig(e, "delta.stop_reason"), dig(e, "usage")
		case kind == "message_stop" && whole["stop_reason"] != nil:
		default:
			t.Fatalf("an event out of order: %v", e)
		}
	}
	return whole
}

func foldResponses(t *testing.T, events []any) (whole any) {
	var open any
	done, streamed := []any{}, ""
	for i, e := range events {
		switch kind := text(e, "type"); {
		case number(e, "sequence_number") != i || (i == 0) != (kind == "response.created"):
			t.Fatalf("an event out of sequence: %v", e)
		case i == 0 || kind == "response.in_progress" || kind == "response.failed":
		case kind == "response.output_item.added" && open == nil:
			open, streamed = dig(e, "item"), ""
			if need := map[string]string{"message": "content", "reasoning": "summary", "function_call": "arguments"}[text(open, "type")]; dig(open, need) == nil {
				t.Fatalf("an added item lacks its empty %s: %v", need, open)
			}
		case kind == "response.output_item.done" && open != nil && dig(e, "item.id") == dig(open, "id"):
			item := dig(e, "item")
			if said := text(item, "content.0.text") + text(item, "summary.0.text") + text(item, "arguments") + text(item, "input"); said != streamed {
				t.Fatalf("the deltas said %q, but the item is %v", streamed, item)
			}
			done, open = append(done, item), nil
		case open != nil && dig(e, "item_id") == dig(open, "id") && number(e, "output_index") == len(done):
			streamed += text(e, "delta")
		case (kind == "response.completed" || kind == "response.incomplete") && open == nil && encode(dig(e, "response.output")) == encode(done):
			whole = dig(e, "response")
		default:
			t.Fatalf("an event out of order: %v", e)
		}
	}
	return whole
}

// A talk is a conversation, held as its client would hold it.
type talk struct {
	*rig
	protocol dialect.Protocol
	body     object
	history  []any
}

// talk starts a streamed conversation that offers the tool "ls", or the tools named.
func (r *rig) talk(p dialect.Protocol, model, task string, tools ...string) *talk {
	if len(tools) == 0 {
		tools = []string{"ls"}
	}
	schema := decode(r.T, `{"type":"object","properties":{"path":{"type":"string"},"depth":{"type":"integer"}}}`)
	var declared []any
	for _, name := range tools {
		declared = append(declared, map[dialect.Protocol]object{
			chat:      {"type": "function", "function": object{"name": name, "parameters": schema}},
			responses: {"type": "function", "name": name, "parameters": schema},
			messages:  {"name": name, "input_schema": schema},
		}[p])
	}
	return &talk{r, p, object{"model": model, "stream": true, "tools": declared}, []any{object{"role": "user", "content": task}}}
}

func (c *talk) with(key string, value any) *talk {
	c.body[key] = value
	return c
}

// ask sends the conversation, and adds the answer with a result for each call.
func (c *talk) ask() *answer {
	c.Helper()
	c.body[map[bool]string{true: "input", false: "messages"}[c.protocol == responses]] = c.history
	a := c.post(c.protocol, encode(c.body))
	if a.Error != "" {
		return a
	}
	c.history = append(c.history, map[dialect.Protocol][]any{
		chat:      {dig(a.whole, "choices.0.message")},
		responses: list(a.whole, "output"),
		messages:  {object{"role": "assistant", "content": dig(a.whole, "content")}},
	}[c.protocol]...)
	for _, call := range a.Calls {
		result := "result of " + call.Arguments
		c.history = append(c.history, map[dialect.Protocol]object{
			chat:      {"role": "tool", "tool_call_id": call.ID, "content": result},
			responses: {"type": "function_call_output", "call_id": call.ID, "output": result},
			messages:  {"role": "user", "content": []any{object{"type": "tool_result", "tool_use_id": call.ID, "content": result}}},
		}[c.protocol])
	}
	return a
}

// ok is ask, for an answer that must be complete.
func (c *talk) ok() *answer {
	c.Helper()
	a := c.ask()
	if a.Error != "" || a.Stop == "" {
		c.Fatalf("status %d: %s", a.Code, a.Body)
	}
	return a
}
