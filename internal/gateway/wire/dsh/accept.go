// Package dsh is the codec for DeepSeek Harness's model adapter. Only clients
// speak it: our bundle posts what dsh handed to the adapter, and is answered with
// dsh's own chunks, one to a line.
//
// There are two generations of messages. Version 0.1.0 has a system prompt beside
// them, and tool results as blocks of a user's message. Later versions have the
// roles "system", "developer" and "tool".
package dsh

import (
	"cmp"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// protocol is spoken by no route, so nothing is passed through as it is.
const protocol dialect.Protocol = "dsh"

// A Purpose says why dsh calls a model.
type Purpose string

// The purposes that are treated specially.
const (
	Step  Purpose = "" // of the agent's loop: the only kind that dsh tries again
	Title Purpose = "session-title"
)

// A Call is one request of dsh's, with the means to answer it.
type Call struct {
	*llm.Request
	Purpose    Purpose
	SmallModel string // the user's choice for titles, if any
	Responder  *Responder
}

// Decode reads a request. Its error is an [*llm.Error].
func Decode(body string) (c Call, err error) {
	err = wire.ReadRequest(body, func(root rawjson.Node) { c = accept(root) })
	return c, err
}

func accept(body rawjson.Node) Call {
	purpose := Purpose(body.Get("purpose").Plain())
	req := &llm.Request{
		Origin: protocol, Stream: true, Unattended: purpose != Title,
		Model:        body.Need("model").Plain(),
		Conversation: body.Get("sessionId").Plain(),
		MaxOutput:    body.Get("maxTokens").Count(),
		Temperature:  body.Get("temperature").Number(),
		Effort:       llm.Effort(body.Get("reasoningEffort").Plain()),
	}
	req.Reason = req.Effort != "" && req.Effort != llm.NoEffort
	for s := range body.Get("stop").Items() {
		req.Stop = append(req.Stop, s.Text())
	}
	box := sandbox{mode: body.Get("sandboxMode").Plain()}
	for t := range body.Get("tools").Items() {
		name, parameters := t.Need("name").Plain(), t.Get("parameters")
		req.Tools = append(req.Tools, llm.Tool{Name: name, Description: t.Get("description").Text(), Schema: parameters.Object()})
		if parameters.Get("properties").Get(permissionsArgument).Exists() {
			box.tools = append(box.tools, name)
		}
	}
	req.Messages = readMessages(body)
	return Call{Request: req, Purpose: purpose, SmallModel: body.Get("smallModel").Plain(), Responder: &Responder{sandbox: box}}
}

// images holds each attachment's base64 data by its id. dsh's messages only
// refer to them, so the bundle sends them alongside.
type images map[llm.Text]llm.Text

func readMessages(body rawjson.Node) []llm.Message {
	attached := images{}
	for id, data := range body.Get("images").Members() {
		attached[id] = data.Text()
	}
	list := body.Need("messages")
	if list.Len() == 0 {
		list.Reject("must be an array that is not empty")
	}
	messages := make([]llm.Message, 0, 1+list.Len())
	if system := body.Get("system").Text(); system != "" {
		messages = append(messages, llm.Message{Role: llm.System, Parts: []llm.Part{{Text: system}}})
	}
	for n := range list.Items() {
		if m := attached.readMessage(n); len(m.Parts) > 0 {
			messages = append(messages, m)
		}
	}
	return messages
}

func (attached images) readMessage(n rawjson.Node) (m llm.Message) {
	switch role := n.Need("role"); role.Text() {
	case "user":
		m.Parts = attached.readContent(n)
	case "tool":
		m.Parts = []llm.Part{attached.readResult(n)}
	case "assistant":
		m.Role, m.Parts = llm.Assistant, attached.readContent(n)
		restoreSeals(m.Parts, n.Get("source").Get("replayState"))
	case "system", "developer":
		m.Role = llm.System
		for _, p := range attached.readContent(n) {
			if p.Kind == llm.TextPart { // the rest is dsh's own bookkeeping
				m.Parts = append(m.Parts, p)
			}
		}
	default:
		role.Reject(`must be "user", "assistant", "system", "developer" or "tool"`)
	}
	return m
}

func (attached images) readResult(n rawjson.Node) llm.Part {
	return llm.Part{Kind: llm.ResultPart, ID: n.Need("toolCallId").Plain(), Parts: attached.readContent(n), Failed: n.Get("isError").Bool()}
}

// readContent returns one part for each block of holder's content.
func (attached images) readContent(holder rawjson.Node) []llm.Part {
	content := holder.Need("content")
	parts := make([]llm.Part, 0, content.Len())
	for n := range content.Items() {
		parts = append(parts, attached.readBlock(n))
	}
	return parts
}

func (attached images) readBlock(n rawjson.Node) llm.Part {
	switch n.Need("type").Text() {
	case "text":
		return llm.Part{Text: n.Need("text").Text()}
	case "reasoning":
		return llm.Part{Kind: llm.ReasoningPart, Text: n.Get("text").Text()}
	case "tool-call":
		return llm.Part{Kind: llm.CallPart, ID: n.Need("id").Plain(), Name: n.Need("name").Plain(), Text: cmp.Or(n.Get("arguments").Text(), "{}")}
	case "tool-result":
		return attached.readResult(n)
	case "image":
		ref := n.Need("attachment")
		if data := attached[ref.Need("attachmentId").Text()]; data != "" {
			return llm.Part{Kind: llm.ImagePart, Media: ref.Need("mediaType").Plain(), Text: data}
		}
		return llm.Part{Text: "[An image was left out: dsh could not read it.]"}
	default:
		return wire.Attachment(n)
	}
}

// restoreSeals reads the state that [Responder] had dsh store with a reply.
func restoreSeals(parts []llm.Part, state rawjson.Node) {
	if !state.IsObject() {
		return
	}
	blocks := state.Get("blocks")
	if !blocks.IsArray() || blocks.Len() != len(parts) {
		return
	}
	i := 0
	for token := range blocks.Items() {
		if token.IsString() && parts[i].Kind == llm.ReasoningPart {
			if seal := llm.ParseSeal(token.Text(), 0); seal.Kind != 0 {
				parts[i].Seal = seal
			}
		}
		i++
	}
}
