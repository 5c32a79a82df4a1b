package shape

import (
	"slices"
	"strings"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// A history puts messages into the order that the strictest provider wants: one
// system message at the front, and each assistant turn as one message that is
// followed at once by a result for each of its calls.
type history struct {
	*job
	out   []llm.Message
	slots []slot
	open  map[string]int // by the client's call id: one more than an index of slots
}

// A slot is where the result of one call belongs.
type slot struct {
	message, part int
	next          int // an earlier or later call that has the same id
}

func (j *job) history() []llm.Message {
	in := j.in.Messages
	h := history{job: j, out: make([]llm.Message, 0, len(in)+1), open: map[string]int{}}
	for i := 0; i < len(in); i++ {
		m := &in[i]
		switch m.Role {
		case llm.System:
			h.system(m)
		case llm.User:
			h.user(m)
		case llm.Assistant:
			parts := slices.Clip(m.Parts)
			for ; i+1 < len(in) && in[i+1].Role == llm.Assistant; i++ {
				parts = append(parts, in[i+1].Parts...)
			}
			h.assistant(parts, m.Extra)
		}
	}
	return h.out
}

func (h *history) system(m *llm.Message) {
	parts := h.said(h.content(nil, m.Parts))
	switch leading := len(h.out) == 0 || len(h.out) == 1 && h.out[0].Role == llm.System; {
	case len(parts) == 0:
	case leading:
		h.add(llm.System, parts, m.Extra, true)
	case h.has(dialect.SystemInPlace) && (h.native || h.Protocol != dialect.Messages),
		llm.Contains(parts, llm.OpaquePart) && h.Protocol == dialect.Responses:
		h.add(llm.System, parts, m.Extra, false)
	default:
		// Moving it to the front would rewrite the cached prefix on every turn.
		for i := range parts {
			if parts[i].Kind == llm.TextPart {
				parts[i].Text = `<system-message>\n` + parts[i].Text + `\n</system-message>`
			}
		}
		h.add(llm.User, parts, nil, true)
	}
}

func (h *history) user(m *llm.Message) {
	var parts []llm.Part
	answers := false
	for i := range m.Parts {
		switch p := &m.Parts[i]; {
		case p.Kind != llm.ResultPart:
			parts = h.content(parts, m.Parts[i:i+1])
		case h.answer(p):
			answers = true
		default: // its call was compacted away, and a result cannot stand alone
			parts = append(parts, llm.Part{Text: "Result of an earlier tool call:"})
			parts = h.content(parts, p.Parts)
		}
	}
	if parts = h.said(parts); len(parts) > 0 {
		// Chat templates often insist that roles alternate.
		h.add(llm.User, parts, m.Extra, answers || !h.native)
	}
}

// said drops text that is only white space where the protocol refuses it.
func (h *history) said(parts []llm.Part) []llm.Part {
	if h.Protocol != dialect.Messages {
		return parts
	}
	return slices.DeleteFunc(parts, func(p llm.Part) bool {
		return p.Kind == llm.TextPart && strings.Trim(string(p.Text), ` \nrt`) == "" && strings.TrimSpace(p.Text.Plain()) == ""
	})
}

func (h *history) add(role llm.Role, parts []llm.Part, extra []rawjson.Field, merge bool) {
	if last := len(h.out) - 1; merge && last >= 0 && h.out[last].Role == role {
		h.out[last].Parts = append(h.out[last].Parts, parts...)
		return
	}
	h.out = append(h.out, llm.Message{Role: role, Parts: parts, Extra: h.fields(extra)})
}

func (h *history) assistant(in []llm.Part, extra []rawjson.Field) {
	parts := h.reasoning(h.said(h.content(make([]llm.Part, 0, len(in)), in)))
	calls := 0
	for i := range parts {
		if parts[i].Kind == llm.CallPart {
			calls++
		} else if calls > 0 && parts[i].Kind == llm.TextPart && !h.native {
			slices.SortStableFunc(parts, func(a, b llm.Part) int { return rank(&a) - rank(&b) })
			calls = len(parts) - slices.IndexFunc(parts, func(p llm.Part) bool { return p.Kind == llm.CallPart })
			break
		}
	}
	if !slices.ContainsFunc(parts, func(p llm.Part) bool { return p.Kind != llm.ReasoningPart }) {
		return
	}
	h.add(llm.Assistant, parts, extra, true)
	if calls == 0 {
		return
	}
	merged := h.out[len(h.out)-1].Parts
	parts = merged[len(merged)-len(parts):]
	results := make([]llm.Part, calls)
	for i := len(parts) - 1; i >= 0; i-- { // backwards, so that equal ids are answered in order
		if call := &parts[i]; call.Kind == llm.CallPart {
			calls--
			h.slots = append(h.slots, slot{message: len(h.out), part: calls, next: h.open[call.ID]})
			h.open[call.ID] = len(h.slots)
			call.ID = h.ids.outgoing(call.ID)
			results[calls] = llm.Part{Kind: llm.ResultPart, Style: call.Style, ID: call.ID, Parts: noResult}
		}
	}
	h.add(llm.User, results, nil, false)
}

var noResult = []llm.Part{{Text: "[This call was interrupted, and has no result.]"}}

func rank(p *llm.Part) int {
	if p.Kind == llm.CallPart {
		return 1
	}
	return 0
}

// answer puts a result into the slot of the latest call that waits for it.
func (h *history) answer(p *llm.Part) bool {
	at := h.open[p.ID]
	if at == 0 {
		return false
	}
	s := h.slots[at-1]
	if h.open[p.ID] = s.next; s.next == 0 {
		delete(h.open, p.ID)
	}
	result := &h.out[s.message].Parts[s.part]
	result.Parts, result.Failed = h.content(nil, p.Parts), p.Failed
	result.Cache, result.Extra, result.Raw = h.cacheMark(p.Cache), h.fields(p.Extra), h.maskJSON(p.Raw)
	return true
}

// content appends copies of parts, in the forms that the route takes.
func (j *job) content(out, parts []llm.Part) []llm.Part {
	for _, p := range parts {
		switch p.Kind {
		case llm.ImagePart, llm.FilePart:
			if j.has(dialect.TextOnly) {
				j.note("attachments")
				p = llm.Part{Text: "[An attachment was left out: this model reads only text.]", Cache: p.Cache}
			}
		case llm.OpaquePart:
			if j.native && !j.tools.lowered {
				p.Raw = j.maskJSON(p.Raw)
			} else {
				p = llm.Part{Text: j.mask(p.Text, inString)}
			}
		case llm.CallPart:
			j.tools.lowerCall(&p)
			p.Text = j.mask(j.arguments(p.Text), inArguments)
		case llm.TextPart:
			p.Text = j.mask(p.Text, inString)
		case llm.ResultPart: // out of place
			out = j.content(out, p.Parts)
			continue
		case llm.ReasoningPart: // masked with its seal
		}
		if p.Kind != llm.TextPart || p.Text != "" {
			p.Cache, p.Extra = j.cacheMark(p.Cache), j.fields(p.Extra)
			out = append(out, p)
		}
	}
	return out
}

// arguments replaces arguments that were cut short, which servers that render
// the history through a template cannot parse.
func (j *job) arguments(text llm.Text) llm.Text {
	if strings.HasSuffix(string(text), "}") || wellFormed(text) {
		return text
	}
	return "{}"
}

func wellFormed(arguments llm.Text) bool { return rawjson.Value(arguments.Plain()).IsObject() }

func (j *job) cacheMark(mark rawjson.Value) rawjson.Value {
	if mark == "" || j.takesCacheMarks() {
		return mark
	}
	if j.native {
		j.note("cache_control")
	}
	return ""
}

func (j *job) takesCacheMarks() bool {
	return j.Protocol == dialect.Messages || j.Protocol == dialect.Chat && j.has(dialect.CacheMarks)
}
