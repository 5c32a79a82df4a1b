package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// An sdk makes calls through sdk/relay.js.
type sdk struct {
	URL, Token string
	send       io.Writer
	replies    *bufio.Reader
}

func (w *world) sdk() *sdk {
	w.t.Helper()
	s := new(sdk)
	if out := w.outrigger("token", "--json"); json.Unmarshal([]byte(out.stdout), s) != nil {
		w.t.Fatal(out)
	}
	node, err := exec.LookPath("node")
	must(w.t, err)
	cmd := w.command(w.t.Context(), node, installed(w.t, "sdk/relay.js"))
	s.send, s.replies = pipes(w.t, cmd)
	w.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	return s
}

// An answer is a call's result, or the class and message of what it threw.
type answer struct {
	Result         object
	Class, Message string
}

func (s *sdk) try(t *testing.T, method string, params object) (a answer) {
	t.Helper()
	fmt.Fprintln(s.send, encode(object{"url": s.URL, "token": s.Token, "method": method, "params": params}))
	line, err := s.replies.ReadBytes('\n')
	must(t, err)
	must(t, json.Unmarshal(line, &a))
	return a
}

func (s *sdk) call(t *testing.T, method string, params object) object {
	t.Helper()
	a := s.try(t, method, params)
	if a.Class != "" {
		t.Fatalf("%s threw %s: %s", method, a.Class, a.Message)
	}
	return a.Result
}

// A reply is what an SDK returned, in any protocol.
type reply struct {
	Text, Reasoning string
	Calls           []scripted.Call
	Stop            string // "end", "tools" or "length"
	Usage           scripted.Usage

	history []any // the reply as a program would add it to the conversation
}

// A manner is how programs write one protocol's requests and read its replies.
type manner struct {
	request func(model string, history ...any) object
	tool    func(name string, schema object) object
	result  func(callID, text string) object
	image   func(prompt, base64 string) object
	format  func(schema object) object // fields to add to a request
	think   object                     // likewise
	read    func(result object) reply
}

func user(content any) object { return object{"role": "user", "content": content} }

func number(v any) int {
	n, _ := v.(float64)
	return int(n)
}

func mannerOf(protocol dialect.Protocol) manner {
	return map[dialect.Protocol]manner{
		dialect.Chat: chatManner(), dialect.Responses: responsesManner(), dialect.Messages: messagesManner(),
	}[protocol]
}

func chatManner() manner {
	return manner{
		request: func(model string, history ...any) object { return object{"model": model, "messages": history} },
		tool: func(name string, schema object) object {
			return object{"type": "function", "function": object{"name": name, "parameters": schema}}
		},
		result: func(id, text string) object { return object{"role": "tool", "tool_call_id": id, "content": text} },
		image: func(prompt, data string) object {
			return user([]object{{"type": "text", "text": prompt}, {"type": "image_url", "image_url": object{"url": "data:image/png;base64," + data}}})
		},
		format: func(schema object) object {
			return object{"response_format": object{"type": "json_schema", "json_schema": object{"name": "out", "strict": true, "schema": schema}}}
		},
		think: object{"reasoning_effort": "high"},
		read: func(result object) reply {
			message, usage := at(result, "choices", 0, "message"), result["usage"]
			r := reply{
				Text: text(at(message, "content")), Reasoning: text(at(message, "reasoning_content")), history: []any{message},
				Stop: map[any]string{"stop": "end", "tool_calls": "tools", "length": "length"}[at(result, "choices", 0, "finish_reason")],
				Usage: scripted.Usage{
					Input: number(at(usage, "prompt_tokens")), Output: number(at(usage, "completion_tokens")),
					Cached: number(at(usage, "prompt_tokens_details", "cached_tokens")),
				},
			}
			for _, c := range list(at(message, "tool_calls")) {
				r.Calls = append(r.Calls, scripted.Call{ID: text(at(c, "id")), Name: text(at(c, "function", "name")), Arguments: text(at(c, "function", "arguments"))})
			}
			return r
		},
	}
}

func responsesManner() manner {
	return manner{
		request: func(model string, history ...any) object {
			return object{"model": model, "input": history, "store": false, "include": []string{"reasoning.encrypted_content"}}
		},
		tool: func(name string, schema object) object {
			return object{"type": "function", "name": name, "parameters": schema, "strict": false}
		},
		result: func(id, text string) object {
			return object{"type": "function_call_output", "call_id": id, "output": text}
		},
		image: func(prompt, data string) object {
			return user([]object{{"type": "input_text", "text": prompt}, {"type": "input_image", "detail": "auto", "image_url": "data:image/png;base64," + data}})
		},
		format: func(schema object) object {
			return object{"text": object{"format": object{"type": "json_schema", "name": "out", "strict": true, "schema": schema}}}
		},
		think: object{"reasoning": object{"effort": "high", "summary": "auto"}},
		read:  readResponse,
	}
}

func readResponse(result object) reply {
	usage := result["usage"]
	r := reply{history: list(result["output"]), Usage: scripted.Usage{
		Input: number(at(usage, "input_tokens")), Output: number(at(usage, "output_tokens")),
		Cached: number(at(usage, "input_tokens_details", "cached_tokens")),
	}}
	for _, item := range r.history {
		switch at(item, "type") {
		case "message":
			r.Text += text(at(item, "content", 0, "text"))
		case "reasoning":
			r.Reasoning += text(at(item, "summary", 0, "text"))
		case "function_call":
			r.Calls = append(r.Calls, scripted.Call{ID: text(at(item, "call_id")), Name: text(at(item, "name")), Arguments: text(at(item, "arguments"))})
		}
	}
	switch completed := result["status"] == "completed"; {
	case completed && r.Calls != nil:
		r.Stop = "tools"
	case completed:
		r.Stop = "end"
	case at(result, "incomplete_details", "reason") == "max_output_tokens":
		r.Stop = "length"
	case result["status"] == "failed":
		r.Stop = "failed"
	}
	return r
}

func messagesManner() manner {
	return manner{
		request: func(model string, history ...any) object {
			return object{"model": model, "max_tokens": 4096, "messages": history}
		},
		tool: func(name string, schema object) object { return object{"name": name, "input_schema": schema} },
		result: func(id, text string) object {
			return user([]object{{"type": "tool_result", "tool_use_id": id, "content": text}})
		},
		image: func(prompt, data string) object {
			return user([]object{{"type": "text", "text": prompt}, {"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": data}}})
		},
		format: func(schema object) object {
			return object{"output_config": object{"format": object{"type": "json_schema", "schema": schema}}}
		},
		think: object{"thinking": object{"type": "enabled", "budget_tokens": 2048}},
		read:  readMessage,
	}
}

func readMessage(result object) reply {
	usage := result["usage"]
	cached := number(at(usage, "cache_read_input_tokens"))
	r := reply{
		Stop:    map[any]string{"end_turn": "end", "tool_use": "tools", "max_tokens": "length"}[result["stop_reason"]],
		Usage:   scripted.Usage{Input: number(at(usage, "input_tokens")) + cached, Cached: cached, Output: number(at(usage, "output_tokens"))},
		history: []any{object{"role": "assistant", "content": result["content"]}},
	}
	for _, block := range list(result["content"]) {
		r.Text += text(at(block, "text"))
		r.Reasoning += text(at(block, "thinking"))
		if at(block, "type") == "tool_use" {
			r.Calls = append(r.Calls, scripted.Call{ID: text(at(block, "id")), Name: text(at(block, "name")), Arguments: encode(at(block, "input"))})
		}
	}
	return r
}

// eachMethod runs a test for each protocol's call, whole and streamed.
func eachMethod(t *testing.T, test func(t *testing.T, method string, m manner)) {
	for _, protocol := range dialect.Protocols() {
		for _, method := range []string{string(protocol), string(protocol) + " stream"} {
			t.Run(strings.ReplaceAll(method, " ", "-"), func(t *testing.T) { test(t, method, mannerOf(protocol)) })
		}
	}
}
