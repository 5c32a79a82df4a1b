package chat

import (
	"cmp"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

type requestWriter struct {
	*rawjson.Writer
	quirks dialect.Quirk
	native bool
}

// WriteRequest implements [wire.Codec].
func (Codec) WriteRequest(out *rawjson.Writer, req *llm.Request, quirks dialect.Quirk) {
	w := requestWriter{out, quirks, req.Origin == dialect.Chat}
	w.Object("").Fields(req.Extra, "").Plain("model", req.Model).Bool("stream", req.Stream)
	if req.Stream && !quirks.Has(dialect.NoStreamOptions) {
		w.Value("stream_options", `{"include_usage":true}`)
	}
	if quirks.Has(dialect.CompletionTokens) {
		w.OptionalInt("max_completion_tokens", req.MaxOutput)
	} else {
		w.OptionalInt("max_tokens", req.MaxOutput)
	}
	w.Value("temperature", req.Temperature).Value("top_p", req.TopP).Texts("stop", req.Stop)
	w.OptionalPlain("prompt_cache_key", req.CacheKey)
	w.effort(req)
	w.format(req.Format)
	w.tools(req)
	w.Array("messages")
	for i := range req.Messages {
		switch m := &req.Messages[i]; m.Role {
		case llm.System:
			w.message("system", m.Parts, m.Extra)
		case llm.Assistant:
			w.assistant(m)
		case llm.User:
			w.user(m)
		}
	}
	w.EndArray().End()
}

func (w requestWriter) effort(req *llm.Request) {
	on := req.Effort != llm.NoEffort
	switch {
	case req.Effort == "" || rawjson.Has(req.Extra, "reasoning") ||
		rawjson.Has(req.Extra, "thinking") || rawjson.Has(req.Extra, "enable_thinking"):
		if w.native && !rawjson.Has(req.Extra, "reasoning") {
			w.OptionalPlain("reasoning_effort", string(req.Effort))
		}
	case w.quirks.Has(dialect.EffortObject) && on:
		w.Object("reasoning").Plain("effort", string(req.Effort)).End()
	case w.quirks.Has(dialect.EffortObject):
		w.Value("reasoning", `{"enabled":false}`)
	case w.quirks.Has(dialect.EffortSwitch) && on:
		w.Value("thinking", `{"type":"enabled"}`)
	case w.quirks.Has(dialect.EffortSwitch):
		w.Value("thinking", `{"type":"disabled"}`)
	case w.quirks.Has(dialect.EffortFlag):
		w.Bool("enable_thinking", on)
	case on || w.native: // few servers know "none"
		w.Plain("reasoning_effort", string(req.Effort))
	}
}

func (w requestWriter) format(f llm.Format) {
	switch {
	case f.Schema != "":
		w.Object("response_format").Text("type", "json_schema").Object("json_schema").
			Plain("name", cmp.Or(f.Name, "answer")).Value("strict", f.Strict).Value("schema", f.Schema).End().End()
	case f.JSON:
		w.Value("response_format", `{"type":"json_object"}`)
	}
}

func (w requestWriter) tools(req *llm.Request) {
	if len(req.Tools) == 0 {
		return
	}
	if req.Choice.Mode == llm.ChooseNamed {
		w.Object("tool_choice").Text("type", "function").Object("function").Plain("name", req.Choice.Name).End().End()
	} else {
		w.OptionalPlain("tool_choice", string(req.Choice.Mode))
	}
	w.Value("parallel_tool_calls", req.Parallel)
	if req.RawTools != "" {
		w.Value("tools", req.RawTools)
		return
	}
	w.Array("tools")
	for i := range req.Tools {
		t := &req.Tools[i]
		w.Object("").Text("type", "function").Object("function").Plain("name", t.Name).
			OptionalText("description", t.Description).Value("parameters", t.Schema).Value("strict", t.Strict).End().
			Value("cache_control", t.Cache).End()
	}
	w.EndArray()
}

func (w requestWriter) message(role llm.Text, parts []llm.Part, extra []rawjson.Field) {
	w.Object("").Fields(extra, "").Text("role", role)
	w.content(parts, true)
	w.End()
}

// user writes each result as a tool message, then the rest. A tool message can
// hold only text, so a result's images go into the user message that follows.
func (w requestWriter) user(m *llm.Message) {
	var rest []llm.Part
	results := 0
	for ; results < len(m.Parts) && m.Parts[results].Kind == llm.ResultPart; results++ {
		result := &m.Parts[results]
		texts := result.Parts
		if llm.Contains(texts, llm.ImagePart) || llm.Contains(texts, llm.FilePart) {
			texts = nil
			rest = append(rest, llm.Part{Text: "Attached by tool call " + rawjson.Quote(result.ID) + ":"})
			for _, p := range result.Parts {
				if p.Kind == llm.TextPart {
					texts = append(texts, p)
				} else {
					rest = append(rest, p)
				}
			}
			texts = append(texts, llm.Part{Text: "[The attachment follows in the next user message.]"})
		}
		if last := len(texts) - 1; result.Cache != "" && last >= 0 {
			texts = append(texts[:last:last], llm.Part{Text: texts[last].Text, Cache: result.Cache})
		}
		w.Object("").Fields(result.Extra, "").Text("role", "tool").Plain("tool_call_id", result.ID)
		w.content(texts, true)
		w.End()
	}
	if rest = append(rest, m.Parts[results:]...); len(rest) > 0 {
		w.message("user", rest, m.Extra)
	}
}

func (w requestWriter) assistant(m *llm.Message) {
	calls := llm.Contains(m.Parts, llm.CallPart)
	w.Object("").Fields(m.Extra, "").Text("role", "assistant")
	if calls && !llm.Contains(m.Parts, llm.TextPart) && !w.quirks.Has(dialect.PlainContent) {
		w.Null("content")
	} else {
		w.content(m.Parts, false)
	}
	switch reasoning := llm.Texts(m.Parts, llm.ReasoningPart); {
	case len(reasoning) > 0 && w.quirks.Has(dialect.ReasoningField):
		w.Text("reasoning", reasoning...)
	case len(reasoning) > 0:
		w.Text("reasoning_content", reasoning...)
	case calls && w.quirks.Has(dialect.ReasoningRequired):
		w.Text("reasoning_content", " ") // some take an empty one for a missing one
	}
	writeDetails(w.Writer, m.Parts)
	writeCalls(w.Writer, m.Parts)
	w.End()
}

func writeCalls(w *rawjson.Writer, parts []llm.Part) {
	if !llm.Contains(parts, llm.CallPart) {
		return
	}
	w.Array("tool_calls")
	for i := range parts {
		if p := &parts[i]; p.Kind == llm.CallPart {
			w.Object("").Fields(p.Extra, "").Plain("id", p.ID).Text("type", "function").
				Object("function").Plain("name", p.Name).Text("arguments", p.Text).End()
			writeThought(w, p.Seal)
			w.End()
		}
	}
	w.EndArray()
}

// content writes one string wherever that loses nothing: every server takes a
// string, and the bytes stay the same when a client regroups its blocks.
func (w requestWriter) content(parts []llm.Part, keepApart bool) {
	plain := !keepApart || !w.native || len(parts) < 2 || w.quirks.Has(dialect.PlainContent)
	for i := range parts {
		switch p := &parts[i]; p.Kind {
		case llm.ImagePart, llm.FilePart, llm.OpaquePart:
			plain = false
		case llm.TextPart:
			plain = plain && (p.Cache == "" && p.Extra == nil || w.quirks.Has(dialect.PlainContent))
		default:
		}
	}
	if plain {
		wire.WriteJoined(w.Writer, "content", parts)
		return
	}
	w.Array("content")
	for i := range parts {
		p := &parts[i]
		switch p.Kind {
		case llm.TextPart:
			w.Object("").Text("type", "text").Text("text", p.Text)
		case llm.ImagePart:
			w.Object("").Text("type", "image_url").Object("image_url").Fields(p.Extra, "image_url")
			wire.WriteMediaURL(w.Writer, "url", p).End()
		case llm.FilePart:
			w.Object("").Text("type", "file").Object("file").Plain("filename", cmp.Or(p.Name, "document.pdf"))
			wire.WriteMediaURL(w.Writer, "file_data", p).End()
		case llm.OpaquePart:
			w.Value("", p.Raw)
			continue
		default:
			continue
		}
		w.Fields(p.Extra, "").Value("cache_control", p.Cache).End()
	}
	w.EndArray()
}
