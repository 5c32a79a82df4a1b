package messages

import (
	"cmp"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// WriteRequest implements [wire.Codec].
func (Codec) WriteRequest(w *rawjson.Writer, req *llm.Request, _ dialect.Quirk) {
	w.Object("").Fields(req.Extra, "").Plain("model", req.Model).Bool("stream", req.Stream).Int("max_tokens", req.MaxOutput)
	w.Value("temperature", req.Temperature).Value("top_p", req.TopP).Texts("stop_sequences", req.Stop)
	writeControls(w, req)
	writeTools(w, req)
	messages := req.Messages
	if len(messages) > 0 && messages[0].Role == llm.System {
		writeBlocks(w, "system", messages[0].Parts)
		messages = messages[1:]
	}
	w.Array("messages")
	for i := range messages {
		m := &messages[i]
		w.Object("").Fields(m.Extra, "").Text("role", [...]llm.Text{llm.User: "user", llm.Assistant: "assistant", llm.System: "system"}[m.Role])
		writeBlocks(w, "content", m.Parts)
		w.End()
	}
	w.EndArray().End()
}

func writeControls(w *rawjson.Writer, req *llm.Request) {
	effort := req.Effort
	switch {
	case req.Reason && req.Budget > 0:
		w.Object("thinking").Fields(req.Extra, "thinking").Text("type", "enabled").Int("budget_tokens", req.Budget).End()
	case req.Reason:
		w.Object("thinking").Fields(req.Extra, "thinking").Text("type", "adaptive").End()
	case effort == llm.NoEffort:
		w.Value("thinking", `{"type":"disabled"}`)
		effort = ""
	}
	if effort == "" && req.Format.Schema == "" && !rawjson.Within(req.Extra, "output_config") {
		return
	}
	w.Object("output_config").Fields(req.Extra, "output_config").OptionalPlain("effort", string(effort))
	if req.Format.Schema != "" {
		w.Object("format").Text("type", "json_schema").Value("schema", req.Format.Schema).End()
	}
	w.End()
}

func writeTools(w *rawjson.Writer, req *llm.Request) {
	if len(req.Tools) == 0 {
		return
	}
	if mode := req.Choice.Mode; mode != "" || req.Parallel == "false" {
		w.Object("tool_choice")
		switch mode {
		case llm.ChooseAny:
			w.Text("type", "any")
		case llm.ChooseNamed:
			w.Text("type", "tool").Plain("name", req.Choice.Name)
		default:
			w.Plain("type", string(cmp.Or(mode, llm.ChooseAuto)))
		}
		if req.Parallel == "false" && mode != llm.ChooseNone {
			w.Bool("disable_parallel_tool_use", true)
		}
		w.End()
	}
	if req.RawTools != "" {
		w.Value("tools", req.RawTools)
		return
	}
	w.Array("tools")
	for i := range req.Tools {
		t := &req.Tools[i]
		w.Object("").Plain("name", t.Name).OptionalText("description", t.Description).Value("input_schema", t.Schema)
		if t.Strict == "true" {
			w.Bool("strict", true)
		}
		w.Value("cache_control", t.Cache).End()
	}
	w.EndArray()
}

func writeBlocks(w *rawjson.Writer, name string, parts []llm.Part) {
	w.Array(name)
	for i := range parts {
		writeBlock(w, "", &parts[i])
	}
	w.EndArray()
}

// writeBlock serves requests, whole replies and the starts of streamed blocks.
func writeBlock(w *rawjson.Writer, name string, p *llm.Part) {
	if p.Kind == llm.OpaquePart {
		w.Value(name, p.Raw)
		return
	}
	w.Object(name).Fields(p.Extra, "")
	switch p.Kind {
	case llm.ImagePart:
		writeSource(w.Text("type", "image"), p)
	case llm.FilePart:
		writeSource(w.Text("type", "document"), p)
	case llm.ReasoningPart:
		if p.Seal.Kind == llm.Redacted {
			w.Text("type", "redacted_thinking").Text("data", p.Seal.Data)
		} else {
			w.Text("type", "thinking").Text("thinking", p.Text).Text("signature", p.Seal.Token(llm.Signature))
		}
	case llm.CallPart:
		w.Text("type", "tool_use").Plain("id", p.ID).Plain("name", p.Name).Value("input", wire.ArgumentsObject(p.Text))
	case llm.ResultPart:
		w.Text("type", "tool_result").Plain("tool_use_id", p.ID)
		if p.Failed {
			w.Bool("is_error", true)
		}
		if len(p.Parts) == 1 && p.Parts[0].Kind == llm.TextPart && p.Parts[0].Cache == "" && p.Parts[0].Extra == nil {
			w.Text("content", p.Parts[0].Text)
		} else if len(p.Parts) > 0 {
			writeBlocks(w, "content", p.Parts)
		}
	default:
		w.Text("type", "text").Text("text", p.Text)
	}
	w.Value("cache_control", p.Cache).End()
}

func writeSource(w *rawjson.Writer, p *llm.Part) {
	if w.Object("source"); p.Media == "" {
		w.Text("type", "url").Text("url", p.Text)
	} else {
		w.Text("type", "base64").Plain("media_type", p.Media).Text("data", p.Text)
	}
	w.End()
}
