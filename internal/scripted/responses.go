package scripted

import (
	"fmt"
	"maps"
)

// responsesTurn speaks OpenAI Responses.
type responsesTurn struct{ content }

// An item is one output item: complete, as it is added, and the events between.
type item struct {
	whole, opening object
	steps          []object
}

// with returns a copy of base with some fields replaced.
func with(base, fields object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}

// textSteps streams text as deltas of the named event, then as its whole.
func textSteps(name, field, text string, common object) []object {
	var steps []object
	for _, delta := range deltas(name+".delta", "delta", text) {
		steps = append(steps, with(common, delta))
	}
	return append(steps, with(common, object{"type": name + ".done", field: text}))
}

// partSteps streams a part that holds text.
func partSteps(partEvent, textEvent string, part, common object) []object {
	text, _ := part["text"].(string)
	steps := []object{with(common, object{"type": partEvent + ".added", "part": with(part, object{"text": ""})})}
	steps = append(steps, textSteps(textEvent, "text", text, common)...)
	return append(steps, with(common, object{"type": partEvent + ".done", "part": part}))
}

func (t responsesTurn) reasoningItem() item {
	opening := object{"id": fmt.Sprint("rs_", t.serial), "type": "reasoning", "summary": []object{}}
	it := item{whole: maps.Clone(opening), opening: opening}
	if t.Signature != "" {
		it.whole["encrypted_content"] = t.Signature
	}
	if t.Reasoning != "" {
		part := object{"type": "summary_text", "text": t.Reasoning}
		it.whole["summary"] = []object{part}
		it.steps = partSteps("response.reasoning_summary_part", "response.reasoning_summary_text", part, object{"summary_index": 0})
	}
	return it
}

func (t responsesTurn) items() []item {
	var list []item
	if t.Reasoning != "" || t.Signature != "" {
		list = append(list, t.reasoningItem())
	}
	if t.Text != "" {
		part := object{"type": "output_text", "text": t.Text, "annotations": []object{}}
		whole := object{"id": fmt.Sprint("msg_", t.serial), "type": "message", "role": "assistant", "status": t.status(), "content": []object{part}}
		list = append(list, item{
			whole:   whole,
			opening: with(whole, object{"status": "in_progress", "content": []object{}}),
			steps:   partSteps("response.content_part", "response.output_text", part, object{"content_index": 0}),
		})
	}
	for i, call := range t.Calls {
		whole := object{
			"id": fmt.Sprintf("fc_%d_%d", t.serial, i), "type": "function_call", "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		}
		if call.Namespace != "" {
			whole["namespace"] = call.Namespace
		}
		list = append(list, item{
			whole:   whole,
			opening: with(whole, object{"status": "in_progress", "arguments": ""}),
			steps:   textSteps("response.function_call_arguments", "arguments", call.Arguments, object{}),
		})
	}
	return list
}

func (t responsesTurn) status() string {
	if t.Stop == "length" {
		return "incomplete"
	}
	return "completed"
}

// opening is the response before it has any output.
func (t responsesTurn) opening() object {
	return object{
		"id": fmt.Sprint("resp_", t.serial), "object": "response", "created_at": created, "model": t.request.Model,
		"status": "in_progress", "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
}

func (t responsesTurn) whole() object {
	output := []object{}
	for _, it := range t.items() {
		output = append(output, it.whole)
	}
	u := t.Usage
	response := with(t.opening(), object{"status": t.status(), "output": output, "usage": object{
		"input_tokens": u.Input, "input_tokens_details": object{"cached_tokens": u.Cached},
		"output_tokens": u.Output, "output_tokens_details": object{"reasoning_tokens": 0},
		"total_tokens": u.Input + u.Output,
	}})
	if t.Stop == "length" {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return response
}

func numbered(data object, sequence int) event {
	name, _ := data["type"].(string)
	added, _ := data["item"].(object)
	return event{
		name:   name,
		data:   encode(with(data, object{"sequence_number": sequence})),
		output: data["delta"] != nil || added["type"] == "function_call",
	}
}

func (t responsesTurn) events() []event {
	var events []event
	add := func(data object) { events = append(events, numbered(data, len(events))) }
	add(object{"type": "response.created", "response": t.opening()})
	add(object{"type": "response.in_progress", "response": t.opening()})
	for i, it := range t.items() {
		add(object{"type": "response.output_item.added", "output_index": i, "item": it.opening})
		for _, step := range it.steps {
			add(with(step, object{"output_index": i, "item_id": it.whole["id"]}))
		}
		add(object{"type": "response.output_item.done", "output_index": i, "item": it.whole})
	}
	add(object{"type": "response." + t.status(), "response": t.whole()})
	return events
}

func (t responsesTurn) streamError(sent int) event {
	failed := with(t.opening(), object{"status": "failed", "error": object{"code": "server_error", "message": overloaded}})
	return numbered(object{"type": "response.failed", "response": failed}, sent)
}

func (responsesTurn) errorBody(status int, message string) object {
	return openAIError(status, message)
}
