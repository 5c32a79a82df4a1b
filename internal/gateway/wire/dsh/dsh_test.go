package dsh_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire/dsh"
)

type object = map[string]any

const hello = `"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}]`

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode(t rapid.TB, body string) dsh.Call {
	t.Helper()
	c, err := dsh.Decode(body)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func want(t rapid.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func respond(r *dsh.Responder, stop llm.Stop, events ...llm.Event) string {
	var w rawjson.Writer
	for _, e := range append(events, llm.Event{Kind: llm.Finish, Stop: stop, Usage: &llm.Usage{Input: 10, CacheRead: 4, Output: 2}}) {
		r.Event(&w, &e)
	}
	return string(w.Bytes)
}

// stored returns the message that dsh would make of a reply's chunks.
func stored(t rapid.TB, reply string) (content []any, source object) {
	t.Helper()
	for line := range strings.Lines(reply) {
		var chunk object
		if err := json.Unmarshal([]byte(line), &chunk); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		if chunk["type"] == "block-end" {
			content = append(content, chunk["block"])
		}
		source = object{"replayState": chunk["replayState"]}
	}
	return content, source
}

func TestBothGenerationsOfMessagesMeanTheSame(t *testing.T) {
	expected := &llm.Request{
		Model: "auto", Conversation: "session-1", Origin: "dsh", Stream: true, Unattended: true, Reason: true, Effort: "high", MaxOutput: 900,
		Tools: []llm.Tool{{Name: "read", Description: "Read a file.", Schema: `{"type": "object"}`}},
		Messages: []llm.Message{
			{Role: llm.System, Parts: []llm.Part{{Text: "Be brief."}}},
			{Parts: []llm.Part{{Text: "Look."}, {Kind: llm.ImagePart, Media: "image/png", Text: "aGk="}}},
			{Parts: []llm.Part{{Text: "Context."}}},
			{Role: llm.Assistant, Parts: []llm.Part{
				{Kind: llm.ReasoningPart, Text: "Hm.", Seal: llm.Seal{Kind: llm.Signature, Issuer: "b", Data: "signed"}},
				{Kind: llm.CallPart, ID: "c1", Name: "read", Text: `{\"file_path\":\"a\"}`},
			}},
			{Parts: []llm.Part{{Kind: llm.ResultPart, ID: "c1", Failed: true, Parts: []llm.Part{{Text: "Error: no a"}}}}},
			{Role: llm.System, Parts: []llm.Part{{Text: "Plan."}}},
		},
	}
	for _, name := range []string{"first", "later"} {
		want(t, decode(t, fixture(t, name)).Request, expected)
	}
}

func TestWhatCannotBeSentIsNoted(t *testing.T) {
	c := decode(t, `{"model":"m","messages":[{"role":"user","content":[{"type":"image","attachment":{"attachmentId":"lost"}},{"type":"audio"}]}]}`)
	for _, p := range c.Messages[0].Parts {
		want(t, strings.Contains(string(p.Text), "was left out"), true)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for body, place := range map[string]string{
		`{"messages":[]}`:             "model",
		`{"model":"m","messages":[]}`: "messages",
		`{"model":"m","messages":[{"role":"robot","content":[]}]}`: "role",
		`{"model":"m","messages":[{"role":"tool","content":[]}]}`:  "toolCallId",
		`{"model":"m","messages":[{"role":"user","content":"x"}]}`: "content",
	} {
		if _, err := dsh.Decode(body); err == nil || !strings.Contains(err.Error(), place) {
			t.Errorf("%s: got %v, want an error about %s", body, err, place)
		}
	}
}

func TestAReplyIsWrittenAsChunks(t *testing.T) {
	want(t, respond(new(dsh.Responder), llm.StopTools,
		llm.Event{Kind: llm.Start}, llm.Event{Kind: llm.Reasoning}, llm.Event{Kind: llm.TextDelta, Text: "a"}, llm.Event{Kind: llm.TextDelta, Text: `\n`},
		llm.Event{Kind: llm.Call, ID: "c", Name: "f"}, llm.Event{Kind: llm.Arguments, Text: "{}"}),
		`{"type":"block-start","index":0,"blockType":"text"}
{"type":"text-delta","index":0,"text":"a"}
{"type":"text-delta","index":0,"text":"\n"}
{"type":"block-end","index":0,"block":{"type":"text","text":"a\n"}}
{"type":"block-start","index":1,"blockType":"tool-call"}
{"type":"tool-call-delta","index":1,"id":"c","name":"f","argumentsDelta":""}
{"type":"tool-call-delta","index":1,"id":"c","name":"f","argumentsDelta":"{}"}
{"type":"block-end","index":1,"block":{"type":"tool-call","id":"c","name":"f","arguments":"{}"}}
{"type":"usage","usage":{"inputTokens":6,"outputTokens":2,"cacheReadTokens":4}}
{"type":"finish","reason":{"kind":"tool-calls"},"replayState":{"response":null,"blocks":["",""]}}
`)
}

func TestAnUnfinishedReplyDoesNotLookFinished(t *testing.T) {
	for stop, sign := range map[llm.Stop]string{llm.StopLength: `"kind":"max-tokens"`, llm.StopFiltered: `"kind":"error"`} {
		want(t, strings.Contains(respond(new(dsh.Responder), stop, llm.Event{Kind: llm.TextDelta, Text: "a"}), sign), true)
	}
}

func TestFailuresCarryDshCodes(t *testing.T) {
	for e, failure := range map[llm.Error]string{
		{Kind: llm.Limited, RetryAfter: time.Minute}: `"RATE_LIMIT","message":"","providerRetryAfterMs":60000`,
		{Kind: llm.Unavailable}:                      `"SERVER","message":"","providerRetryAfterMs":1000`,
		{Kind: llm.Overflow}:                         `"CONTEXT_WINDOW_EXCEEDED","message":""`,
		{Kind: llm.Denied, Message: "Add a key."}:    `"ACTION_NEEDED","message":"Add a key."`,
	} {
		var w rawjson.Writer
		new(dsh.Responder).Fail(&w, &e)
		want(t, string(w.Bytes), `{"type":"finish","reason":{"kind":"error","failure":{"code":`+failure+"}}}\n")
	}
}

func TestAReplyComesBackAsItWasSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var events []llm.Event
		for range rapid.IntRange(1, 8).Draw(t, "events") {
			text := rawjson.Quote(rapid.StringN(1, 5, -1).Draw(t, "text"))
			seal := llm.Seal{Kind: rapid.SampledFrom([]llm.SealKind{llm.Signature, llm.Redacted, llm.Encrypted, llm.Details, llm.Thought}).Draw(t, "seal"), Issuer: "x", Data: text}
			events = append(events, rapid.SampledFrom([][]llm.Event{
				{{Kind: llm.TextDelta, Text: text}}, {{Kind: llm.Reasoning, Text: text}}, {{Kind: llm.Sealed, Seal: seal}},
				{{Kind: llm.Call, ID: "c", Name: "f"}, {Kind: llm.Arguments, Text: text}},
			}).Draw(t, "event")...)
		}
		var sent llm.Reply
		for _, e := range events {
			_ = sent.Add(e)
		}
		content, source := stored(t, respond(new(dsh.Responder), llm.StopEnd, events...))
		body, _ := json.Marshal(object{"model": "m", "messages": []object{{"role": "assistant", "content": content, "source": source}}})
		if diff := cmp.Diff(sent.Parts, decode(t, string(body)).Messages[0].Parts, cmp.Transformer("plain", llm.Text.Plain)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestNeedlessRequestsForPermissionsAreDropped(t *testing.T) {
	const (
		tools = `"tools":[{"name":"bash","parameters":{"properties":{"sandbox_permissions":{}}}},{"name":"other","parameters":{}}]`
		plain = `{"n":null,"command":"ls"}`
	)
	for _, c := range []struct {
		mode, tool, extra string
		kept              bool
	}{
		{"workspace-write", "bash", `"sandbox_permissions":"workspace-write","justification":"why"`, false},
		{"danger-full-access", "bash", `"sandbox_permissions":"workspace-write","justification":"why"`, false},
		{"workspace-write", "bash", `"sandbox_permissions":"danger-full-access","justification":" "`, false},
		{"workspace-write", "bash", `"sandbox_permissions":null,"justification":null`, false},
		{"read-only", "bash", `"sandbox_permissions":["use_default"],"justification":"why"`, false},
		{"read-only", "bash", `"justification":"why"`, false},
		{"read-only", "bash", `"sandbox_permissions":"workspace-write","justification":"why"`, true},
		{"workspace-write", "bash", `"sandbox_permissions":"danger-full-access","justification":"why"`, true},
		{"", "bash", `"sandbox_permissions":"workspace-write","justification":"why"`, true},
		{"workspace-write", "other", `"justification":"why"`, true},
	} {
		arguments := `{"n":null,` + c.extra + `,"command":"ls"}`
		r := decode(t, fmt.Sprintf(`{%s,%s,"sandboxMode":%q}`, hello, tools, c.mode)).Responder
		content, _ := stored(t, respond(r, llm.StopTools, llm.Event{Kind: llm.Call, Name: c.tool}, llm.Event{Kind: llm.Arguments, Text: rawjson.Quote(arguments)}))
		want(t, content[0].(object)["arguments"], map[bool]string{true: arguments, false: plain}[c.kept])
	}
}

func TestOnlyDelegatingToolsAreOfferedAModel(t *testing.T) {
	const schema = `{"required":["prompt"],"properties":{"prompt":{}}}`
	c := decode(t, `{`+hello+`,"tools":[{"name":"subagent","parameters":`+schema+`},{"name":"bash","parameters":`+schema+`}]}`)
	c.OfferSubagentModels()
	want(t, strings.HasPrefix(string(c.Tools[0].Schema), `{"required":["prompt"],"properties":{"prompt":{},"outrigger_model":{"type":"string"`), true)
	want(t, string(c.Tools[1].Schema), schema)
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture(f, "first"), "{}")
	f.Add(fixture(f, "later"), "[")
	f.Add(`{`+hello+`,"tools":[{"name":"subagent","parameters":{"properties":{"sandbox_permissions":{}}}}]}`, `{"a":null,"justification":1}`)
	f.Fuzz(func(t *testing.T, body, arguments string) {
		c, err := dsh.Decode(body)
		if err != nil {
			return
		}
		c.OfferSubagentModels()
		for _, tool := range c.Tools {
			if tool.Schema != "" && !tool.Schema.IsObject() {
				t.Fatalf("the schema became %s", tool.Schema)
			}
			text := rawjson.Quote(arguments)
			content, _ := stored(t, respond(c.Responder, llm.StopTools, llm.Event{Kind: llm.Call, Name: tool.Name}, llm.Event{Kind: llm.Arguments, Text: text}))
			if repaired := content[0].(object)["arguments"].(string); rawjson.Value(repaired).IsObject() != rawjson.Value(text.Plain()).IsObject() {
				t.Fatalf("the arguments became %s", repaired)
			}
		}
	})
}
