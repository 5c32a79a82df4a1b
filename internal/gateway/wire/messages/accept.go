// Package messages is the codec for Anthropic's Messages protocol.
package messages

import (
	"cmp"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// Codec implements [wire.Codec].
type Codec struct{}

const (
	// Claude Code opens its system prompt with a line that differs in each
	// request, which would defeat every provider's prompt cache.
	billingLine = "x-anthropic-billing-header:"
	// It also declares a tool that only keeps deferred loading switched on.
	placeholderTool = "DeferredToolPlaceholder"
)

// Accept implements [wire.Codec].
func (Codec) Accept(body rawjson.Node) (*llm.Request, wire.Responder) {
	req := &llm.Request{
		Origin:      dialect.Messages,
		Model:       body.Need("model").Plain(),
		Stream:      body.Get("stream").Bool(),
		MaxOutput:   body.Get("max_tokens").Count(),
		Temperature: body.Get("temperature").Number(),
		TopP:        body.Get("top_p").Number(),
	}
	for s := range body.Get("stop_sequences").Items() {
		req.Stop = append(req.Stop, s.Text())
	}
	readControls(req, body)
	readTools(req, body.Get("tools"))
	readChoice(req, body.Get("tool_choice"))

	messages := body.Need("messages")
	if messages.IsArray() && messages.Len() == 0 {
		messages.Reject("must not be empty")
	}
	req.Messages = make([]llm.Message, 0, 1+messages.Len())
	if system := readContent(body.Get("system")); len(system) > 0 {
		if strings.HasPrefix(string(system[0].Text), billingLine) {
			_, rest, _ := strings.Cut(system[0].Text.Plain(), "\n")
			system[0].Text = rawjson.Quote(rest)
		}
		req.Messages = append(req.Messages, llm.Message{Role: llm.System, Parts: system})
	}
	for m := range messages.Items() {
		req.Messages = append(req.Messages, readMessage(m))
	}
	req.Extra = body.Rest(req.Extra, "")
	return req, new(responder)
}

func readControls(req *llm.Request, body rawjson.Node) {
	thinking, output := body.Get("thinking"), body.Get("output_config")
	req.Effort = llm.Effort(output.Get("effort").Plain())
	req.Budget = thinking.Get("budget_tokens").Count()
	switch thinking.Get("type").Text() {
	case "":
	case "disabled":
		req.Effort = llm.NoEffort
	default:
		req.Reason = true
	}
	if format := cmp.Or(output.Get("format"), body.Get("output_format")); format.Exists() {
		req.Format = llm.Format{JSON: true, Schema: format.Need("schema").Object()}
	}
	req.Extra = output.Rest(thinking.Rest(nil, "thinking"), "output_config")
}

func readTools(req *llm.Request, tools rawjson.Node) {
	req.Tools, req.RawTools = make([]llm.Tool, 0, tools.Len()), tools.Value()
	for t := range tools.Items() {
		req.RichTools = req.RichTools || t.Get("defer_loading").Bool()
		switch kind := t.Get("type"); {
		case kind.Text() != "" && kind.Text() != "custom":
			req.Tools = append(req.Tools, llm.Tool{Style: llm.Hosted, Name: kind.Plain()})
		case t.Get("name").Text() != placeholderTool:
			req.Tools = append(req.Tools, llm.Tool{
				Name:        t.Need("name").Plain(),
				Description: t.Get("description").Text(),
				Schema:      t.Get("input_schema").Object(),
				Strict:      t.Get("strict").Flag(),
				Cache:       t.Get("cache_control").Object(),
			})
		}
	}
}

func readChoice(req *llm.Request, n rawjson.Node) {
	switch kind := n.Get("type"); kind.Text() {
	case "":
	case "auto":
		req.Choice.Mode = llm.ChooseAuto
	case "none":
		req.Choice.Mode = llm.ChooseNone
	case "any":
		req.Choice.Mode = llm.ChooseAny
	case "tool":
		req.Choice = llm.Choice{Mode: llm.ChooseNamed, Name: n.Need("name").Plain()}
	default:
		kind.Reject(`must be "auto", "none", "any" or "tool"`)
	}
	if n.Get("disable_parallel_tool_use").Bool() {
		req.Parallel = "false"
	}
}

func readMessage(n rawjson.Node) (m llm.Message) {
	switch role := n.Need("role"); role.Text() {
	case "user":
	case "assistant":
		m.Role = llm.Assistant
	case "system":
		m.Role = llm.System
	default:
		role.Reject(`must be "user", "assistant" or "system"`)
	}
	m.Parts = readContent(n.Need("content"))
	m.Extra = n.Rest(nil, "")
	return m
}

func readContent(content rawjson.Node) []llm.Part {
	return wire.ReadContent(make([]llm.Part, 0, content.Len()), content, readBlock)
}

func readBlock(n rawjson.Node) llm.Part {
	switch kind := n.Need("type").Text(); kind {
	case "text":
		return llm.Part{Text: n.Need("text").Text()}
	case "image":
		return readMedia(llm.ImagePart, n)
	case "document":
		return readMedia(llm.FilePart, n)
	case "thinking":
		return llm.Part{Kind: llm.ReasoningPart, Text: n.Get("thinking").Text(), Seal: llm.ParseSeal(n.Get("signature").Text(), llm.Signature)}
	case "redacted_thinking":
		return llm.Part{Kind: llm.ReasoningPart, Seal: llm.ParseSeal(n.Need("data").Text(), llm.Redacted)}
	case "tool_use":
		arguments := rawjson.Quote(string(cmp.Or(n.Get("input").Object(), "{}")))
		return llm.Part{Kind: llm.CallPart, ID: n.Need("id").Plain(), Name: n.Need("name").Plain(), Text: arguments}
	case "tool_result":
		return llm.Part{Kind: llm.ResultPart, ID: n.Need("tool_use_id").Plain(), Parts: readContent(n.Get("content")), Failed: n.Get("is_error").Bool()}
	case "tool_reference":
		return llm.Part{Kind: llm.OpaquePart, Raw: n.Value(), Text: "The tool " + n.Get("tool_name").Text() + " is now available."}
	case "search_result":
		return readable(n, n.Get("content"))
	case "compaction":
		return llm.Part{Kind: llm.OpaquePart, Raw: n.Value(), Text: n.Get("content").Text()}
	default:
		if strings.HasSuffix(string(kind), "_tool_use") || strings.HasSuffix(string(kind), "_tool_result") {
			return llm.Part{Kind: llm.OpaquePart, Raw: n.Value()} // the answer that follows says what was found
		}
		return wire.Attachment(n)
	}
}

func readMedia(kind llm.PartKind, n rawjson.Node) llm.Part {
	switch source := n.Need("source"); source.Need("type").Text() {
	case "base64":
		return llm.Part{Kind: kind, Media: source.Need("media_type").Plain(), Text: source.Need("data").Text()}
	case "url":
		return llm.Part{Kind: kind, Text: source.Need("url").Text()}
	case "text":
		return readable(n, source.Need("data"))
	case "content":
		return readable(n, source.Need("content"))
	default:
		return wire.Attachment(n)
	}
}

// readable returns a block that other protocols receive as its text.
func readable(block, content rawjson.Node) llm.Part {
	joined := wire.WriteJoined(new(rawjson.Writer), "", readContent(content)).Bytes
	return llm.Part{Kind: llm.OpaquePart, Raw: block.Value(), Text: llm.Text(joined[1 : len(joined)-1])}
}
