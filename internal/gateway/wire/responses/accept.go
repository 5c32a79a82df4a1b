// Package responses is the codec for OpenAI's Responses protocol, in its
// stateless form: every request carries the whole conversation.
package responses

import (
	"cmp"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// Codec implements [wire.Codec].
type Codec struct {
	Compact bool // every request asks for a compaction, as on /responses/compact
}

const stateless = "is not supported: Outrigger stores no conversations, so send the whole history with store:false"

// Accept implements [wire.Codec].
func (c Codec) Accept(body rawjson.Node) (*llm.Request, wire.Responder) {
	reasoning, text := body.Get("reasoning"), body.Get("text")
	req := &llm.Request{
		Origin:      dialect.Responses,
		Model:       body.Need("model").Plain(),
		Stream:      body.Get("stream").Bool(),
		Parallel:    body.Get("parallel_tool_calls").Flag(),
		MaxOutput:   body.Get("max_output_tokens").Count(),
		Temperature: body.Get("temperature").Number(),
		TopP:        body.Get("top_p").Number(),
		Effort:      llm.Effort(reasoning.Get("effort").Plain()),
		CacheKey:    body.Get("prompt_cache_key").Plain(),
		Choice:      readChoice(body.Get("tool_choice")),
		Format:      wire.ReadFormat(text.Get("format"), text.Get("format")),
		RawTools:    cmp.Or(body.Get("tools").Value(), "[]"), // more may stand among the items
	}
	req.Reason = req.Effort != "" && req.Effort != llm.NoEffort
	for _, name := range [...]string{"previous_response_id", "conversation"} {
		if n := body.Get(name); n.Exists() {
			n.Reject(stateless)
		}
	}
	if n := body.Get("background"); n.Bool() {
		n.Reject(stateless)
	}
	body.Get("store")

	r := reader{req: req, compact: c.Compact}
	r.tools(body.Get("tools"), "")
	r.input(body.Get("instructions").Text(), body.Need("input"))
	if r.compact {
		askForSummary(req)
	}
	req.Extra = body.Rest(text.Rest(reasoning.Rest(nil, "reasoning"), "text"), "")
	return req, &Responder{compact: r.compact, endpoint: c.Compact}
}

func readChoice(n rawjson.Node) llm.Choice {
	if !n.IsObject() {
		return llm.Choice{Mode: wire.ReadChoiceMode(n)}
	}
	switch n.Need("type").Text() {
	case "function", "custom":
		return llm.Choice{Mode: llm.ChooseNamed, Name: n.Need("name").Plain(), Namespace: n.Get("namespace").Plain()}
	case "allowed_tools":
		n.Reject(`of type "allowed_tools" is not supported: offer only those tools`)
	}
	return llm.Choice{Mode: llm.ChooseAny}
}

// A reader gathers a request's items into messages. Tools may stand among them.
type reader struct {
	req     *llm.Request
	compact bool
}

func (r *reader) input(instructions llm.Text, input rawjson.Node) {
	r.req.Messages = make([]llm.Message, 0, 1+input.Len())
	if instructions != "" {
		r.add(llm.System, llm.Part{Text: instructions})
	}
	switch {
	case input.IsString():
		r.add(llm.User, llm.Part{Text: input.Text()})
	case input.Len() == 0:
		input.Reject("must be a string or a non-empty array of items")
	default:
		for item := range input.Items() {
			r.item(item)
		}
	}
}

// add joins an assistant's consecutive items into one message.
func (r *reader) add(role llm.Role, parts ...llm.Part) {
	if last := len(r.req.Messages) - 1; last >= 0 && role == llm.Assistant && r.req.Messages[last].Role == role {
		r.req.Messages[last].Parts = append(r.req.Messages[last].Parts, parts...)
		return
	}
	r.req.Messages = append(r.req.Messages, llm.Message{Role: role, Parts: parts})
}

func (r *reader) item(n rawjson.Node) {
	// These describe an item as we sent it, and would mislead a provider.
	n.Get("id")
	n.Get("status")
	switch kind := n.Get("type").Text(); kind {
	case "message", "":
		r.message(n)
	case "reasoning":
		r.add(llm.Assistant, llm.Part{Kind: llm.ReasoningPart, Text: readReasoning(n), Seal: llm.ParseSeal(n.Get("encrypted_content").Text(), llm.Encrypted)})
	case "function_call", "custom_tool_call", "tool_search_call":
		if call, ok := readCall(n); ok {
			n.Need("call_id")
			call.Extra = n.Rest(nil, "")
			r.add(llm.Assistant, call)
		} else {
			r.add(llm.Assistant, llm.Part{Kind: llm.OpaquePart, Raw: n.Value()})
		}
	case "function_call_output", "custom_tool_call_output":
		result := llm.Part{Kind: llm.ResultPart, ID: n.Need("call_id").Plain(), Parts: readContent(n.Get("output"))}
		if kind == "custom_tool_call_output" {
			result.Style = llm.Freeform
		}
		result.Extra = n.Rest(nil, "")
		r.add(llm.User, result)
	case "tool_search_output":
		r.searchOutput(n)
	case "additional_tools":
		r.req.RichTools = true
		r.tools(n.Get("tools"), "")
		r.add(llm.System, llm.Part{Kind: llm.OpaquePart, Raw: n.Value(), Name: wholeItem})
	case "compaction_trigger":
		r.compact = true
	case "compaction", "compaction_summary":
		r.add(llm.User, readCompaction(n))
	case "item_reference":
		n.Reject(stateless)
	default:
		role := llm.Assistant
		if strings.HasSuffix(string(kind), "_output") {
			role = llm.User
		}
		r.add(role, llm.Part{Kind: llm.OpaquePart, Raw: n.Value(), Name: wholeItem})
	}
}

// wholeItem is the Name of an opaque part that is an item, not a piece of one.
const wholeItem = "item"

func (r *reader) message(n rawjson.Node) {
	parts := readContent(n.Need("content"))
	role := n.Need("role")
	extra := n.Rest(nil, "item")
	if len(parts) > 0 {
		parts[0].Extra = append(parts[0].Extra, extra...)
	}
	switch role.Text() {
	case "system", "developer":
		r.add(llm.System, parts...)
	case "user":
		r.add(llm.User, parts...)
	case "assistant":
		r.add(llm.Assistant, parts...)
	default:
		role.Reject(`must be "system", "developer", "user" or "assistant"`)
	}
}

func readContent(content rawjson.Node) []llm.Part { return wire.ReadContent(nil, content, readPart) }

func readPart(n rawjson.Node) (p llm.Part) {
	switch kind := n.Need("type").Text(); {
	case kind == "input_text" || kind == "output_text" || kind == "text":
		p.Text = n.Need("text").Text()
		n.Get("annotations")
		n.Get("logprobs")
		n.Get("parsed") // added by OpenAI's SDKs
	case kind == "refusal":
		p.Text = n.Get("refusal").Text()
	case kind == "input_image" && n.Peek("image_url").Exists():
		p = wire.MediaPart(llm.ImagePart, n.Get("image_url").Text())
	case kind == "input_file" && n.Peek("file_data").Exists():
		p = wire.MediaPart(llm.FilePart, n.Get("file_data").Text())
		p.Name = n.Get("filename").Plain()
	default:
		p = wire.Attachment(n)
	}
	return p
}

// readReasoning returns an item's reasoning itself, or else its summary.
func readReasoning(item rawjson.Node) llm.Text {
	for _, name := range [...]string{"content", "summary"} {
		var texts []string
		for part := range item.Get(name).Items() {
			texts = append(texts, string(part.Get("text").Text()))
		}
		if text := strings.Join(texts, `\n\n`); text != "" {
			return llm.Text(text)
		}
	}
	return ""
}
