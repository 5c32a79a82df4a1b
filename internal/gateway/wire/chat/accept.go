// Package chat is the codec for OpenAI's Chat Completions protocol, which most
// providers speak, each with an accent.
package chat

import (
	"cmp"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// Codec implements [wire.Codec].
type Codec struct{}

// Accept implements [wire.Codec].
func (Codec) Accept(body rawjson.Node) (*llm.Request, wire.Responder) {
	req := &llm.Request{
		Origin:      dialect.Chat,
		Model:       body.Need("model").Plain(),
		Stream:      body.Get("stream").Bool(),
		Parallel:    body.Get("parallel_tool_calls").Flag(),
		MaxOutput:   cmp.Or(body.Get("max_completion_tokens").Count(), body.Get("max_tokens").Count()),
		Temperature: body.Get("temperature").Number(),
		TopP:        body.Get("top_p").Number(),
		Stop:        readStop(body.Get("stop")),
		Effort:      llm.Effort(body.Get("reasoning_effort").Plain()),
		CacheKey:    body.Get("prompt_cache_key").Plain(),
		Choice:      readChoice(body.Get("tool_choice")),
	}
	if reasoning := body.Peek("reasoning"); reasoning.IsObject() {
		req.Effort = cmp.Or(req.Effort, llm.Effort(reasoning.Get("effort").Plain()))
		req.Budget = reasoning.Get("max_tokens").Count()
	}
	req.Reason = req.Budget > 0 || req.Effort != "" && req.Effort != llm.NoEffort
	format := body.Get("response_format")
	req.Format = wire.ReadFormat(format, format.Get("json_schema"))
	if n := body.Get("n"); n.Count() > 1 {
		n.Reject("must be 1: send one request for each answer")
	}
	readTools(req, body.Get("tools"))

	messages := body.Need("messages")
	req.Messages = make([]llm.Message, 0, messages.Len())
	for m := range messages.Items() {
		req.Messages = append(req.Messages, readMessage(m))
	}
	if len(req.Messages) == 0 {
		messages.Reject("must not be empty")
	}
	usageApart := body.Get("stream_options").Get("include_usage").Bool()
	req.Extra = body.Rest(nil, "")
	return req, newResponder(usageApart)
}

func readStop(n rawjson.Node) (stop []llm.Text) {
	if n.IsString() {
		return []llm.Text{n.Text()}
	}
	for s := range n.Items() {
		stop = append(stop, s.Text())
	}
	return stop
}

func readChoice(n rawjson.Node) llm.Choice {
	switch {
	case !n.IsObject():
		return llm.Choice{Mode: wire.ReadChoiceMode(n)}
	case n.Get("type").Text() == "allowed_tools":
		n.Reject(`of type "allowed_tools" is not supported: offer only those tools`)
	}
	return llm.Choice{Mode: llm.ChooseNamed, Name: n.Need("function").Need("name").Plain()}
}

func readTools(req *llm.Request, tools rawjson.Node) {
	req.Tools, req.RawTools = make([]llm.Tool, 0, tools.Len()), tools.Value()
	for t := range tools.Items() {
		switch kind := t.Get("type"); kind.Text() {
		case "function", "":
			tool := wire.ReadFunction(t.Need("function"))
			if tool.Cache = t.Get("cache_control").Object(); tool.Cache != "" {
				req.RawTools = "" // not every Chat server takes the mark
			}
			req.Tools = append(req.Tools, tool)
		case "custom":
			kind.Reject(`must be "function": custom tools work on /v1/responses`)
		default:
			req.Tools = append(req.Tools, llm.Tool{Style: llm.Hosted, Name: kind.Plain()})
		}
	}
}

func readMessage(n rawjson.Node) (m llm.Message) {
	if !n.IsObject() {
		n.Reject("must be an object")
	}
	switch role := n.Need("role"); role.Text() {
	case "system", "developer":
		m.Role = llm.System
		m.Parts = wire.ReadContent(nil, n.Need("content"), readPart)
	case "user":
		m.Parts = wire.ReadContent(nil, n.Need("content"), readPart)
	case "assistant":
		m.Role = llm.Assistant
		m.Parts = readAssistant(n)
	case "tool":
		result := llm.Part{Kind: llm.ResultPart, ID: n.Need("tool_call_id").Plain(), Parts: wire.ReadContent(nil, n.Get("content"), readPart)}
		result.Cache = n.Get("cache_control").Object()
		result.Extra = n.Rest(nil, "")
		return llm.Message{Parts: []llm.Part{result}}
	default:
		role.Reject(`must be "system", "developer", "user", "assistant" or "tool"`)
	}
	if mark := n.Get("cache_control").Object(); mark != "" && len(m.Parts) > 0 {
		m.Parts[len(m.Parts)-1].Cache = mark
	}
	m.Extra = n.Rest(nil, "")
	return m
}

func readAssistant(n rawjson.Node) []llm.Part {
	calls := n.Get("tool_calls")
	parts := make([]llm.Part, 0, 1+calls.Len())
	text, seals := readReasoning(n), readDetails(n.Get("reasoning_details"))
	if text != "" && len(seals) == 0 {
		seals = []llm.Seal{{}}
	}
	for _, seal := range seals {
		parts = append(parts, llm.Part{Kind: llm.ReasoningPart, Text: text, Seal: seal})
		text = ""
	}
	parts = wire.ReadContent(parts, n.Get("content"), readPart)
	for c := range calls.Items() {
		function := c.Need("function")
		call := llm.Part{
			Kind: llm.CallPart, ID: c.Need("id").Plain(), Name: function.Need("name").Plain(),
			Text: wire.ReadArguments(function.Get("arguments")), Seal: readThought(c),
			Cache: c.Get("cache_control").Object(),
		}
		c.Get("type")
		c.Get("index")
		call.Extra = c.Rest(nil, "")
		parts = append(parts, call)
	}
	return parts
}

func readPart(n rawjson.Node) (p llm.Part) {
	switch kind := n.Need("type").Text(); {
	case kind == "text":
		p.Text = n.Need("text").Text()
	case kind == "image_url":
		image := n.Need("image_url")
		url := image
		if !image.IsString() {
			url = image.Need("url")
		}
		p = wire.MediaPart(llm.ImagePart, url.Text())
		p.Extra = image.Rest(nil, "image_url")
	case kind == "file" && n.Need("file").Get("file_data").Exists():
		p = wire.MediaPart(llm.FilePart, n.Get("file").Get("file_data").Text())
		p.Name = n.Get("file").Get("filename").Plain()
	default:
		p = wire.Attachment(n)
	}
	return p
}
