package chat

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// Chat has no standard for reasoning. Its text is "reasoning_content" or
// "reasoning"; signatures are OpenRouter's "reasoning_details", or Gemini's
// "extra_content" on a call.

func readReasoning(message rawjson.Node) llm.Text {
	text, other := message.Get("reasoning_content").Text(), message.Get("reasoning")
	if text == "" && other.IsString() {
		return other.Text()
	}
	return text
}

func readThought(call rawjson.Node) llm.Seal {
	return llm.ParseSeal(call.Get("extra_content").Get("google").Get("thought_signature").Text(), llm.Thought)
}

func writeThought(w *rawjson.Writer, seal llm.Seal) {
	if seal.Kind == llm.Thought {
		w.Object("extra_content").Object("google").Text("thought_signature", seal.Data).End().End()
	}
}

// readDetails reads the seals in a client's reasoning_details: other protocols'
// seals that writeDetails put there, or else the provider's own array.
func readDetails(details rawjson.Node) (seals []llm.Seal) {
	for entry := range details.Items() {
		if seal := llm.ParseSeal(entry.Get("data").Text(), 0); seal.Kind != 0 {
			seals = append(seals, seal)
		}
	}
	if len(seals) == 0 && details.Len() > 0 {
		return []llm.Seal{detailsSeal([]byte(details.Value()))}
	}
	return seals
}

// writeDetails writes the seals of the reasoning parts as one array, if there are any.
func writeDetails(w *rawjson.Writer, parts []llm.Part) {
	sealed := func(p llm.Part) bool { return p.Kind == llm.ReasoningPart && p.Seal.Kind != 0 }
	if !slices.ContainsFunc(parts, sealed) {
		return
	}
	w.Array("reasoning_details")
	for _, p := range parts {
		if !sealed(p) {
			continue
		}
		if p.Seal.Kind != llm.Details {
			w.Object("").Text("type", "reasoning.encrypted").Text("data", p.Seal.Token(llm.Details)).End()
		} else if doc, err := rawjson.Parse(p.Seal.Data.Plain()); err == nil {
			for entry := range doc.Root().Items() {
				w.Value("", entry.Value())
			}
			doc.Release()
		}
	}
	w.EndArray()
}

// details gathers streamed reasoning_details. A signature covers a whole text,
// so the fragments of one entry are joined again.
type details struct{ entries []detail }

type detail struct {
	kind   llm.Text
	index  rawjson.Value
	field  string // "text" or "summary"; empty for an entry that comes whole
	pieces []llm.Text
	fields []rawjson.Field
	signed bool
}

// add takes in the entries of one chunk, and returns their text.
func (d *details) add(entries rawjson.Node) (text llm.Text) {
	for n := range entries.Items() {
		next := detail{kind: n.Peek("type").Text(), index: n.Peek("index").Value()}
		switch next.kind {
		case "reasoning.text":
			next.field = "text"
		case "reasoning.summary":
			next.field = "summary"
		}
		if last := len(d.entries) - 1; last < 0 || next.field == "" || d.entries[last].signed ||
			d.entries[last].kind != next.kind || d.entries[last].index != next.index {
			d.entries = append(d.entries, next)
		}
		entry := &d.entries[len(d.entries)-1]
		if entry.field != "" {
			piece := n.Get(entry.field).Text()
			entry.pieces, text = append(entry.pieces, piece), text+piece
		}
		entry.signed = n.Peek("signature").Text() != ""
		entry.fields = wire.Latest(entry.fields, n.Rest(nil, ""))
	}
	return text
}

// take returns what has been gathered, as a seal, and starts afresh.
func (d *details) take() llm.Seal {
	var w rawjson.Writer
	w.Array("")
	for _, entry := range d.entries {
		w.Object("").Fields(entry.fields, "")
		if entry.field != "" {
			w.Text(entry.field, entry.pieces...)
		}
		w.End()
	}
	d.entries = nil
	return detailsSeal(w.EndArray().Bytes)
}

// detailsSeal spells an array in one way only, so that its issuer is still known
// after a client has parsed it and written it again.
func detailsSeal(array jsontext.Value) llm.Seal {
	_ = array.Canonicalize() // on failure it is unchanged, and as good a seal
	return llm.Seal{Kind: llm.Details, Data: rawjson.Quote(string(array))}
}
