package shape_test

import (
	"encoding/json"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/shape"
	"outrigger/internal/gateway/wire"
	"outrigger/internal/gateway/wire/chat"
	"outrigger/internal/gateway/wire/messages"
	"outrigger/internal/gateway/wire/responses"
)

var codecs = map[dialect.Protocol]wire.Codec{
	dialect.Chat: chat.Codec{}, dialect.Responses: responses.Codec{}, dialect.Messages: messages.Codec{},
}

const schema = `{"type":"object","properties":{"n":{"type":"integer"},"s":{"$ref":"#/$defs/s"}},"$defs":{"s":{"type":["string","null"],"anyOf":[{"$ref":"#"}]}}}`

var requests = map[dialect.Protocol]string{
	dialect.Chat: `{"model":"m","reasoning_effort":"low","tool_choice":"required","tools":[{"type":"function","function":{"name":"ls","parameters":` + schema + `}}],
		"messages":[{"role":"system","content":"s"},{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}]},
		{"role":"assistant","reasoning_content":"r","reasoning_details":[{"data":"otr1.sx.y"}],"tool_calls":[{"id":"ls:0","function":{"name":"ls","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"ls:0","content":"ok"}]}`,
	dialect.Responses: `{"model":"m","instructions":"s","text":{"format":{"type":"json_schema","schema":` + schema + `}},
		"tools":[{"type":"function","name":"ls"},{"type":"namespace","name":"n","tools":[{"type":"custom","name":"p"}]},{"type":"web_search"}],
		"input":[{"role":"user","content":"u"},{"type":"reasoning","summary":[{"text":"r"}],"encrypted_content":"e"},
		{"type":"custom_tool_call","call_id":"c","name":"p","input":"i"},{"type":"custom_tool_call_output","call_id":"c","output":"ok"},{"type":"additional_tools","tools":[]}]}`,
	dialect.Messages: `{"model":"m","system":"s","thinking":{"type":"enabled","budget_tokens":2000},"tools":[{"name":"ls","input_schema":` + schema + `}],
		"messages":[{"role":"user","content":"u"},{"role":"assistant","content":[{"type":"thinking","thinking":"r","signature":"g"},{"type":"tool_use","id":"c","name":"ls","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"tool_reference","tool_name":"ls"}]}]},{"role":"system","content":"late"}]}`,
}

// Whatever request a codec accepts, every route is sent valid JSON.
func FuzzRequest(f *testing.F) {
	for _, body := range requests {
		f.Add(body, uint32(0))
		f.Add(body, ^uint32(0))
	}
	masker := secret.NewMasker([]byte("key"))
	f.Fuzz(func(t *testing.T, body string, quirks uint32) {
		for _, client := range codecs {
			req, _, err := wire.Decode(client, body)
			if err != nil {
				continue
			}
			for protocol, provider := range codecs {
				route := shape.Route{Protocol: protocol, Quirks: dialect.Quirk(quirks), Secrets: masker.Begin(nil)}
				shaped, err := new(shape.Shaper).Shape(req, route, nil)
				if err != nil {
					continue
				}
				var w rawjson.Writer
				if provider.WriteRequest(&w, shaped.Request, route.Quirks); !json.Valid(w.Bytes) {
					t.Fatalf("%s to %s: %s", req.Origin, protocol, w.Bytes)
				}
			}
		}
	})
}

// Whatever a provider sends, every client gets valid JSON, and a reply that ends
// in tool use has arguments that parse.
func FuzzReply(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>a</think><tool_call>{\"name\":\"ls\"}</tool_call>","reasoning_details":[{"type":"reasoning.text","text":"t"}]}}]}

data: {"choices":[{"delta":{"refusal":"no","tool_calls":[{"index":0,"id":"a","function":{"name":"ls","arguments":"{"}},{"index":1,"function":{"name":"n__p"}},{"index":0,"function":{"arguments":"}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}
`)
	f.Add(`data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","signature":"s"}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"ls","input":{}}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{}"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1}}
`)
	f.Add(`data: {"type":"response.output_text.delta","item_id":"m","delta":"a"}

data: {"type":"response.completed","response":{"output":[{"type":"message","phase":"x"},{"type":"custom_tool_call","name":"p","input":"i"},{"type":"web_search_call"}]}}
`)
	f.Add(`{"choices":[{"message":{"content":"a"}}],"content":[{"type":"text","text":"a"},{"type":"novel"}],"output":[{"type":"reasoning","encrypted_content":"e"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for origin := range codecs {
			for protocol := range codecs {
				translateReply(t, origin, protocol, body)
			}
		}
	})
}

func translateReply(t *testing.T, origin, protocol dialect.Protocol, body string) {
	req, responder, err := wire.Decode(codecs[origin], requests[origin])
	if err != nil {
		t.Fatal(err)
	}
	var stream, whole rawjson.Writer
	var reply llm.Reply
	emit := func(e llm.Event) error {
		if e.Kind != llm.Reasoning || e.Text != "" {
			responder.Event(&stream, &e)
			_ = reply.Add(e)
		}
		return nil
	}
	_ = emit(llm.Event{Kind: llm.Start, Usage: new(llm.Usage)})
	shaped, err := new(shape.Shaper).Shape(req, shape.Route{Protocol: protocol, Quirks: dialect.ThinkTags | dialect.ToolMarkup}, emit)
	if err != nil {
		t.Fatal(err)
	}
	finish, err := wire.Read(strings.NewReader(body), codecs[protocol].NewDecoder(shaped.Repair.Add, origin == protocol))
	if err == nil {
		err = shaped.Repair.Finish(&finish)
	}
	if err == nil {
		_ = emit(finish)
		if responder.Whole(&whole, &reply); !json.Valid(whole.Bytes) {
			t.Fatalf("%s to %s: %s", protocol, origin, whole.Bytes)
		}
		for _, arguments := range llm.Texts(reply.Parts, llm.CallPart) {
			if finish.Stop == llm.StopTools && !json.Valid([]byte(arguments.Plain())) {
				t.Fatalf("%s to %s: arguments %s", protocol, origin, arguments)
			}
		}
	}
	for line := range strings.Lines(string(stream.Bytes)) {
		data, isData := strings.CutPrefix(line, "data: ")
		if line != "\n" && !strings.HasPrefix(line, "event: ") && data != "[DONE]\n" && (!isData || !json.Valid([]byte(data))) {
			t.Fatalf("%s to %s: %q", protocol, origin, line)
		}
	}
}
