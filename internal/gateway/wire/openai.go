package wire

import (
	"fmt"
	"math"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// This file holds what Chat and Responses spell alike.

// WriteOpenAIError writes the member "error" of an OpenAI response.
func WriteOpenAIError(w *rawjson.Writer, e *llm.Error) {
	kind, code, message := llm.Text("invalid_request_error"), llm.Text("invalid_request"), e.Message
	switch e.Kind {
	case llm.Unavailable:
		kind, code = "server_error", "server_error"
	case llm.Limited:
		// Inside a stream, this sentence is all that tells Codex how long to wait.
		kind, code = "rate_limit_error", "rate_limit_exceeded"
		message = fmt.Sprintf("Rate limit reached. Please try again in %ds. %s", RetrySeconds(e), message)
	case llm.Overflow:
		tokens, window := OverflowSizes(e)
		code = "context_length_exceeded"
		message = fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens. %s", window, tokens, message)
	case llm.TooLarge:
		code = "request_too_large"
	case llm.NotFound:
		code = "model_not_found"
	case llm.Unauthorized:
		kind, code = "authentication_error", "invalid_api_key"
	case llm.Denied:
		kind, code = "permission_error", "permission_denied"
	case llm.Invalid, llm.Unsupported:
	}
	w.Object("error").Plain("message", message).Text("type", kind).Null("param").Text("code", code).End()
}

// RetrySeconds returns how long a client should wait, in whole seconds.
func RetrySeconds(e *llm.Error) int { return max(int(math.Ceil(e.RetryAfter.Seconds())), 1) }

// OverflowSizes returns a prompt's size and a smaller window. Clients look for
// both numbers before they compact, even when a provider gave neither.
func OverflowSizes(e *llm.Error) (tokens, window int) {
	if e.Window > 0 {
		return max(e.Tokens, e.Window+1), e.Window
	}
	tokens = max(e.Tokens, 2)
	return tokens, tokens * 3 / 4
}

// MediaPart returns an image or file that was given by URL, which may be a data URL.
func MediaPart(kind llm.PartKind, url llm.Text) llm.Part {
	if rest, ok := strings.CutPrefix(string(url), "data:"); ok {
		if media, data, ok := strings.Cut(rest, ";base64,"); ok && media != "" {
			return llm.Part{Kind: kind, Media: llm.Text(media).Plain(), Text: llm.Text(data)}
		}
	}
	return llm.Part{Kind: kind, Text: url}
}

// WriteMediaURL undoes [MediaPart].
func WriteMediaURL(w *rawjson.Writer, name string, p *llm.Part) *rawjson.Writer {
	if p.Media == "" {
		return w.Text(name, p.Text)
	}
	return w.Text(name, "data:", rawjson.Quote(p.Media), ";base64,", p.Text)
}

// ReadFunction reads the declaration of a function tool.
func ReadFunction(n rawjson.Node) llm.Tool {
	return llm.Tool{
		Name:        n.Need("name").Plain(),
		Description: n.Get("description").Text(),
		Schema:      n.Get("parameters").Object(),
		Strict:      n.Get("strict").Flag(),
	}
}

// ReadArguments reads a call's arguments, which some write as an object.
func ReadArguments(n rawjson.Node) llm.Text {
	if n.IsObject() {
		return rawjson.Quote(string(n.Value()))
	}
	return n.Text()
}

// ReadChoiceMode reads a tool_choice that is one word.
func ReadChoiceMode(n rawjson.Node) llm.ChoiceMode {
	mode := llm.ChoiceMode(n.Plain())
	if mode != "" && mode != llm.ChooseAuto && mode != llm.ChooseNone && mode != llm.ChooseAny {
		n.Reject(`must be "auto", "none", "required" or name a tool`)
	}
	return mode
}

// ReadFormat reads a structured output format, whose schema stands in holder.
func ReadFormat(format, holder rawjson.Node) llm.Format {
	switch kind := format.Get("type"); kind.Text() {
	case "", "text":
		return llm.Format{}
	case "json_object":
		return llm.Format{JSON: true}
	case "json_schema":
		return llm.Format{JSON: true, Name: holder.Get("name").Plain(), Schema: holder.Get("schema").Object(), Strict: holder.Get("strict").Flag()}
	default:
		kind.Reject(`must be "text", "json_object" or "json_schema"`)
		return llm.Format{}
	}
}

// WriteJoined writes the text parts as one string, with a blank line between them.
func WriteJoined(w *rawjson.Writer, name string, parts []llm.Part) *rawjson.Writer {
	w.Value(name, `"`)
	separator := ""
	for i := range parts {
		if p := &parts[i]; p.Kind == llm.TextPart && p.Text != "" {
			w.Append(separator).Append(string(p.Text))
			separator = `\n\n`
		}
	}
	return w.Append(`"`)
}
