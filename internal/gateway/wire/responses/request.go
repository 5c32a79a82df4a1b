package responses

import (
	"cmp"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// WriteRequest implements [wire.Codec].
func (Codec) WriteRequest(w *rawjson.Writer, req *llm.Request, quirks dialect.Quirk) {
	w.Object("").Fields(req.Extra, "").Plain("model", req.Model).Bool("stream", req.Stream).Bool("store", false)
	if req.MaxOutput > 0 {
		const least = 16 // that OpenAI accepts
		w.Int("max_output_tokens", max(req.MaxOutput, least))
	}
	w.Value("temperature", req.Temperature).Value("top_p", req.TopP).OptionalPlain("prompt_cache_key", req.CacheKey)
	if !quirks.Has(dialect.NoEffort) {
		writeEffort(w, req)
	}
	writeFormat(w, req)
	writeTools(w, req)

	messages := req.Messages
	if len(messages) > 1 && messages[0].Role == llm.System && !llm.Contains(messages[0].Parts, llm.OpaquePart) {
		wire.WriteJoined(w, "instructions", messages[0].Parts)
		messages = messages[1:]
	}
	w.Array("input")
	for i := range messages {
		writeItems(w, &messages[i])
	}
	w.EndArray().End()
}

func writeEffort(w *rawjson.Writer, req *llm.Request) {
	if !rawjson.Has(req.Extra, "include") {
		w.Value("include", `["reasoning.encrypted_content"]`)
	}
	switch native := req.Origin == dialect.Responses; {
	case native && (req.Effort != "" || rawjson.Within(req.Extra, "reasoning")):
		w.Object("reasoning").Fields(req.Extra, "reasoning").OptionalPlain("effort", string(req.Effort)).End()
	case req.Effort != "" && req.Effort != llm.NoEffort: // not every model can stop reasoning
		w.Object("reasoning").Plain("effort", string(req.Effort)).Text("summary", "auto").End()
	}
}

func writeFormat(w *rawjson.Writer, req *llm.Request) {
	f := req.Format
	if !f.JSON && !rawjson.Within(req.Extra, "text") {
		return
	}
	w.Object("text").Fields(req.Extra, "text")
	if f.Schema != "" {
		// Here a schema is strict unless it says otherwise; elsewhere it is not.
		w.Object("format").Text("type", "json_schema").Plain("name", cmp.Or(f.Name, "answer")).
			Value("strict", strictness(req, f.Strict)).Value("schema", f.Schema).End()
	} else if f.JSON {
		w.Value("format", `{"type":"json_object"}`)
	}
	w.End()
}

func strictness(req *llm.Request, strict rawjson.Value) rawjson.Value {
	if req.Origin == dialect.Responses {
		return strict
	}
	return cmp.Or(strict, "false")
}

func writeTools(w *rawjson.Writer, req *llm.Request) {
	if len(req.Tools) == 0 {
		return
	}
	if choice := req.Choice; choice.Mode == llm.ChooseNamed {
		kind := llm.Text("function")
		for i := range req.Tools {
			if t := &req.Tools[i]; t.Name == choice.Name && t.Style == llm.Freeform {
				kind = "custom"
			}
		}
		w.Object("tool_choice").Text("type", kind).Plain("name", choice.Name).OptionalPlain("namespace", choice.Namespace).End()
	} else {
		w.OptionalPlain("tool_choice", string(choice.Mode))
	}
	w.Value("parallel_tool_calls", req.Parallel)
	if req.RawTools != "" {
		w.Value("tools", req.RawTools)
		return
	}
	w.Array("tools")
	for i := range req.Tools {
		t := &req.Tools[i]
		w.Object("").Text("type", "function").Plain("name", t.Name).OptionalText("description", t.Description).
			Value("parameters", t.Schema).Value("strict", strictness(req, t.Strict)).End()
	}
	w.EndArray()
}

// writeItems writes a message as items: each run of content is one message item.
func writeItems(w *rawjson.Writer, m *llm.Message) {
	isContent := func(p *llm.Part) bool {
		return p.Kind == llm.TextPart || p.Kind == llm.ImagePart || p.Kind == llm.FilePart ||
			p.Kind == llm.OpaquePart && p.Name != wholeItem && m.Role != llm.Assistant
	}
	for i := 0; i < len(m.Parts); i++ {
		switch p := &m.Parts[i]; {
		case isContent(p):
			first := i
			for m.Role != llm.Assistant && i+1 < len(m.Parts) && isContent(&m.Parts[i+1]) {
				i++
			}
			role := [...]llm.Text{llm.User: "user", llm.Assistant: "assistant", llm.System: "developer"}[m.Role]
			w.Object("").Fields(p.Extra, "item").Text("type", "message").Text("role", role)
			writeContent(w, "content", m.Parts[first:i+1], m.Role).End()
		case p.Kind == llm.ReasoningPart && p.Seal.Kind == 0:
			w.Object("").Text("type", "reasoning").Value("summary", "[]").
				Array("content").Object("").Text("type", "reasoning_text").Text("text", p.Text).End().EndArray().End()
		case p.Kind == llm.ReasoningPart:
			writeReasoning(w.Object(""), p).End()
		case p.Kind == llm.CallPart:
			writeCall(w.Object(""), p)
			w.End()
		case p.Kind == llm.ResultPart:
			writeResult(w, p)
		default:
			w.Value("", p.Raw)
		}
	}
}

func writeReasoning(w *rawjson.Writer, p *llm.Part) *rawjson.Writer {
	if w.Text("type", "reasoning").Array("summary"); p.Text != "" {
		w.Object("").Text("type", "summary_text").Text("text", p.Text).End()
	}
	return w.EndArray().OptionalText("encrypted_content", p.Seal.Token(llm.Encrypted))
}

func writeResult(w *rawjson.Writer, p *llm.Part) {
	w.Object("").Fields(p.Extra, "").Plain("call_id", p.ID)
	switch p.Style {
	case llm.Search:
		w.Text("type", "tool_search_output").Text("status", "completed").Text("execution", "client").Value("tools", cmp.Or(p.Raw, "[]")).End()
		return
	case llm.Freeform:
		w.Text("type", "custom_tool_call_output")
	default:
		w.Text("type", "function_call_output")
	}
	if len(p.Parts) == 0 || len(p.Parts) == 1 && p.Parts[0].Kind == llm.TextPart {
		wire.WriteJoined(w, "output", p.Parts).End()
	} else {
		writeContent(w, "output", p.Parts, llm.User).End()
	}
}

func writeContent(w *rawjson.Writer, name string, parts []llm.Part, role llm.Role) *rawjson.Writer {
	w.Array(name)
	for i := range parts {
		p := &parts[i]
		if p.Kind == llm.OpaquePart {
			w.Value("", p.Raw)
			continue
		}
		switch w.Object("").Fields(p.Extra, ""); {
		case p.Kind == llm.ImagePart:
			wire.WriteMediaURL(w.Text("type", "input_image"), "image_url", p)
		case p.Kind == llm.FilePart && p.Media == "":
			w.Text("type", "input_file").Text("file_url", p.Text)
		case p.Kind == llm.FilePart:
			wire.WriteMediaURL(w.Text("type", "input_file").Plain("filename", cmp.Or(p.Name, "document.pdf")), "file_data", p)
		case role == llm.Assistant:
			w.Text("type", "output_text").Text("text", p.Text)
		default:
			w.Text("type", "input_text").Text("text", p.Text)
		}
		w.End()
	}
	return w.EndArray()
}
