package wire_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
	"outrigger/internal/gateway/wire/chat"
	"outrigger/internal/gateway/wire/messages"
	"outrigger/internal/gateway/wire/responses"
)

var codecs = map[dialect.Protocol]wire.Codec{
	dialect.Chat: chat.Codec{}, dialect.Responses: responses.Codec{}, dialect.Messages: messages.Codec{},
}

func eachCodec(t *testing.T, property func(*rapid.T, dialect.Protocol, wire.Codec)) {
	for protocol, codec := range codecs {
		t.Run(string(protocol), rapid.MakeCheck(func(t *rapid.T) { property(t, protocol, codec) }))
	}
}

var (
	texts = rapid.Map(rapid.StringN(1, 20, -1), rawjson.Quote)
	names = rapid.StringMatching(`[a-z][a-z_]{0,8}`)
	// meaning compares what text says, however it is escaped.
	meaning = cmp.Options{cmp.Comparer(func(a, b llm.Text) bool { return a.Plain() == b.Plain() }), cmpopts.EquateEmpty()}
)

func drawCalls(t *rapid.T, turn int) (calls []llm.Part) {
	for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
		arguments, _ := json.Marshal(map[string]string{"path": rapid.String().Draw(t, "argument")})
		calls = append(calls, llm.Part{Kind: llm.CallPart, ID: fmt.Sprintf("call_%d_%d", turn, i), Name: names.Draw(t, "name"), Text: rawjson.Quote(string(arguments))})
	}
	return calls
}

func drawRequest(t *rapid.T, protocol dialect.Protocol) *llm.Request {
	req := &llm.Request{
		Origin: protocol, Model: rapid.String().Draw(t, "model"), Stream: rapid.Bool().Draw(t, "stream"),
		MaxOutput:   rapid.IntRange(16, 99999).Draw(t, "max"),
		Temperature: rapid.SampledFrom([]rawjson.Value{"", "0", "0.25"}).Draw(t, "temperature"),
		Tools:       []llm.Tool{{Name: names.Draw(t, "tool"), Description: texts.Draw(t, "description"), Schema: `{"type":"object"}`}},
		Parallel:    rapid.SampledFrom([]rawjson.Value{"", "false"}).Draw(t, "parallel"),
		Choice:      rapid.SampledFrom([]llm.Choice{{Mode: llm.ChooseAuto}, {Mode: llm.ChooseAny}, {Mode: llm.ChooseNamed, Name: "a"}}).Draw(t, "choice"),
		Effort:      "high", Reason: true,
		Format: llm.Format{JSON: true, Schema: `{"type":"object"}`},
		Extra:  []rawjson.Field{{Name: "novel", Value: `{"a":[1]}`}},
		Messages: []llm.Message{
			{Role: llm.System, Parts: []llm.Part{{Text: texts.Draw(t, "system")}}},
			{Parts: []llm.Part{{Text: texts.Draw(t, "task")}, {Kind: llm.ImagePart, Media: "image/png", Text: "AAAA"}}},
		},
	}
	seal := map[dialect.Protocol]llm.Seal{
		dialect.Chat:      {Kind: llm.Details, Data: `[{\"data\":\"x\",\"type\":\"reasoning.encrypted\"}]`},
		dialect.Responses: {Kind: llm.Encrypted, Data: "x"},
		dialect.Messages:  {Kind: llm.Signature, Data: "x"},
	}[protocol]
	for turn := range rapid.IntRange(0, 3).Draw(t, "turns") {
		calls := drawCalls(t, turn)
		said := []llm.Part{{Kind: llm.ReasoningPart, Text: texts.Draw(t, "reasoning"), Seal: seal}, {Text: texts.Draw(t, "text")}}
		var heard []llm.Part
		for _, call := range calls {
			heard = append(heard, llm.Part{Kind: llm.ResultPart, ID: call.ID, Parts: []llm.Part{{Text: texts.Draw(t, "result")}}})
		}
		req.Messages = append(req.Messages,
			llm.Message{Role: llm.Assistant, Parts: append(said, calls...)},
			llm.Message{Parts: append(heard, llm.Part{Text: texts.Draw(t, "next")})})
	}
	return req
}

func TestRequestsRoundTrip(t *testing.T) {
	eachCodec(t, func(t *rapid.T, protocol dialect.Protocol, codec wire.Codec) {
		want := drawRequest(t, protocol)
		var w rawjson.Writer
		codec.WriteRequest(&w, want, 0)
		got, _, err := wire.Decode(codec, string(w.Bytes))
		if err != nil {
			t.Fatalf("%v in %s", err, w.Bytes)
		}
		// Chat and Responses give each result a message of its own.
		var merged []llm.Message
		for _, m := range got.Messages {
			if last := len(merged) - 1; last >= 0 && merged[last].Role == m.Role {
				merged[last].Parts = append(merged[last].Parts, m.Parts...)
			} else {
				merged = append(merged, m)
			}
		}
		got.Messages = merged
		ours := cmp.Options{
			cmpopts.IgnoreFields(llm.Request{}, "RawTools"), cmpopts.IgnoreFields(llm.Format{}, "Name"),
			cmpopts.IgnoreSliceElements(func(f rawjson.Field) bool { return f.Name == "include" }),
		}
		if diff := cmp.Diff(want, got, meaning, ours); diff != "" {
			t.Fatal(diff)
		}
	})
}

// drawReply returns a reply's events, with its text cut into fragments.
func drawReply(t *rapid.T) []llm.Event {
	events := []llm.Event{{Kind: llm.Start, Name: "p/m", Usage: &llm.Usage{Input: 1}}}
	fragments := func(kind llm.EventKind, text llm.Text) {
		for rest := []rune(text.Plain()); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "fragment")
			events, rest = append(events, llm.Event{Kind: kind, Text: rawjson.Quote(string(rest[:n]))}), rest[n:]
		}
	}
	if rapid.Bool().Draw(t, "reasons") {
		fragments(llm.Reasoning, texts.Draw(t, "reasoning"))
	}
	fragments(llm.TextDelta, texts.Draw(t, "text"))
	for _, call := range drawCalls(t, 0) {
		events = append(events, llm.Event{Kind: llm.Call, ID: call.ID, Name: call.Name})
		fragments(llm.Arguments, call.Text)
	}
	count := rapid.IntRange(1, 1000)
	usage := llm.Usage{CacheRead: count.Draw(t, "read"), CacheWrite: count.Draw(t, "write"), Output: count.Draw(t, "output")}
	usage.Input = usage.CacheRead + usage.CacheWrite + count.Draw(t, "fresh")
	stop := rapid.SampledFrom([]llm.Stop{llm.StopEnd, llm.StopLength, llm.StopFiltered}).Draw(t, "stop")
	return append(events, llm.Event{Kind: llm.Finish, Stop: stop, Usage: &usage})
}

func newResponder(protocol dialect.Protocol) wire.Responder {
	_, responder, _ := wire.Decode(codecs[protocol], `{"model":"m","input":"x","messages":[{"role":"user","content":"x"}]}`)
	return responder
}

// respond returns the reply as a client would receive it, and as it was meant.
func respond(protocol dialect.Protocol, events []llm.Event, stream bool) (string, *llm.Reply) {
	var w rawjson.Writer
	reply, responder := new(llm.Reply), newResponder(protocol)
	for _, e := range events {
		_ = reply.Add(e)
		if stream {
			responder.Event(&w, &e)
		}
	}
	if !stream {
		responder.Whole(&w, reply)
	}
	return string(w.Bytes), reply
}

func read(codec wire.Codec, body io.Reader) (*llm.Reply, error) {
	reply := new(llm.Reply)
	finish, err := wire.Read(body, codec.NewDecoder(func(e llm.Event) error {
		if e.Text == "" && (e.Kind == llm.TextDelta || e.Kind == llm.Reasoning) {
			return nil
		}
		return reply.Add(e)
	}, false))
	_ = reply.Add(finish)
	return reply, err
}

func TestRepliesRoundTrip(t *testing.T) {
	eachCodec(t, func(t *rapid.T, protocol dialect.Protocol, codec wire.Codec) {
		body, want := respond(protocol, drawReply(t), rapid.Bool().Draw(t, "stream"))
		if rapid.Bool().Draw(t, "windows") {
			body = "\uFEFF" + strings.ReplaceAll(body, "\n", "\r\n")
		}
		got, err := read(codec, iotest.OneByteReader(strings.NewReader(body)))
		if err != nil {
			t.Fatalf("%v in %s", err, body)
		}
		if diff := cmp.Diff(want, got, meaning, cmpopts.IgnoreUnexported(llm.Reply{}), cmpopts.IgnoreFields(llm.Reply{}, "Route")); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestACutReplyIsWholeOrAnError(t *testing.T) {
	eachCodec(t, func(t *rapid.T, protocol dialect.Protocol, codec wire.Codec) {
		body, want := respond(protocol, drawReply(t), rapid.Bool().Draw(t, "stream"))
		cut := body[:rapid.IntRange(0, len(body)-1).Draw(t, "cut")]
		if got, err := read(codec, strings.NewReader(cut)); err == nil && (!cmp.Equal(want.Parts, got.Parts, meaning) || got.Stop != want.Stop) {
			t.Fatalf("a damaged reply passed: %s", cut)
		}
	})
}

func TestAFailedStreamIsNeverComplete(t *testing.T) {
	eachCodec(t, func(t *rapid.T, protocol dialect.Protocol, codec wire.Codec) {
		events := drawReply(t)
		var w rawjson.Writer
		responder := newResponder(protocol)
		responder.Heartbeat(&w)
		for _, e := range events[:rapid.IntRange(0, len(events)-1).Draw(t, "sent")] {
			responder.Event(&w, &e)
		}
		responder.Fail(&w, llm.Errorf(llm.Unavailable, "it broke"))
		if _, err := read(codec, strings.NewReader(string(w.Bytes))); err == nil || !strings.Contains(err.Error(), "it broke") {
			t.Fatalf("err = %v in %s", err, w.Bytes)
		}
	})
}
