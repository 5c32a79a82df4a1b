package trim

import (
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/condense"
)

func (th *thread) render(it *item, p *llm.Part) {
	it.level = th.Levels[it.key]
	if it.inner >= 0 {
		it.call = th.answer(p.ID, it.inner == 0)
	}
	switch {
	case it.kind == llm.CallPart:
		th.renderCall(it, p)
	case it.kind != llm.TextPart:
	case it.inner >= 0:
		th.renderResult(it, p.Parts[it.inner].Text)
	case it.level == cleared && !it.said:
		original := p.Text.Plain()
		text := condense.Read(original, true)
		text.Clear()
		it.view = th.rendered(original, text, 0)
	case it.size < 8<<10:
		it.mentions = fileName().FindAllString(p.Text.Plain(), 32)
	}
}

// answer returns the call that a result belongs to. Those that share an id are answered in order.
func (th *thread) answer(id string, begins bool) *call {
	open := th.calls[id]
	if len(open) == 0 {
		return new(call)
	}
	if begins && open[0].answered && len(open) > 1 {
		open = open[1:]
		th.calls[strings.Clone(id)] = open
	}
	open[0].answered = true
	return open[0]
}

// Claude Code puts its own words, and the user's, at the end of a result.
const reminder = "<system-reminder>"

func (th *thread) renderResult(it *item, escaped llm.Text) {
	output, after := escaped, llm.Text("")
	if at := strings.Index(string(escaped), reminder); at >= 0 {
		output, after = escaped[:at], escaped[at:]
	}
	if len(output) >= smallest {
		original := output.Plain()
		text, least := condense.Read(original, it.call.readsFile() && !it.call.runs), 0.0
		switch {
		case it.level == cleared || it.level > fresh && holdsKey(original):
			text.Clear()
		case it.level == limited:
			text.Limit(th.Limits[it.key])
		case it.call.recalls || it.call.guides || holdsKey(original):
		case it.level == outlined || th.style.skeletons && it.call.reads && !it.call.runs && it.call.isCode():
			it.call.outline(text)
			text.Point(&th.shown)
			least = 0.25
		default:
			if !it.call.runs || !it.call.readsFile() { // else there is no telling the file from the rest
				text.Shorten()
			}
			text.Point(&th.shown)
			least = 0.05
		}
		if it.view = th.rendered(original, text, least); it.view != "" {
			it.view += after
		}
		th.shown.Add(text)
	}
	if notice := th.Notices[it.key]; notice != "" {
		if it.view == "" {
			it.view = escaped
		}
		it.view += rawjson.Quote("\n\n" + notice)
	}
}

// rendered returns nothing if the original is to stand.
func (th *thread) rendered(original string, text *condense.Text, least float64) llm.Text {
	short, ok := text.Render(least, func() string {
		id := th.name(original)
		th.originals[id] = original
		return id
	})
	if !ok {
		return ""
	}
	return rawjson.Quote(short)
}

// renderCall hides bulky strings, and leaves the arguments an object of the same shape.
func (th *thread) renderCall(it *item, p *llm.Part) {
	arguments := p.Text.Plain()
	doc, err := rawjson.Parse(arguments)
	it.call = &call{name: strings.Clone(p.Name), turn: it.turn}
	open := th.calls[p.ID]
	if len(open) > 0 && open[0].turn != it.turn {
		open = nil
	}
	th.calls[strings.Clone(p.ID)] = append(open, it.call)
	if err != nil {
		return
	}
	it.call.read(doc.Root())
	if doc.Release(); it.size < smallest {
		return
	}
	replaced, changed := false, false // the string before was the name of text that an edit replaced
	short := rawjson.Value(arguments).MapStrings(func(value llm.Text) llm.Text {
		gone := replaced
		if replaced = strings.HasPrefix(string(value), "old"); len(value) < smallest {
			return value
		}
		original := value.Plain()
		text := condense.Read(original, true)
		defer th.shown.Add(text)
		switch {
		case it.level == fresh || it.level == limited && !gone:
			return value
		case it.level == outlined && !gone && !holdsKey(original):
			it.call.outline(text)
		case it.call.writes || holdsKey(original):
			text.Clear()
		default:
			text.Limit(smallest) // a command's start says what it was for
		}
		if view := th.rendered(original, text, 0); view != "" {
			value, changed = view, true
		}
		return value
	})
	if changed {
		it.view = rawjson.Quote(string(short))
	}
}

// holdsKey tells of a text that is shown whole or not at all: without its first line,
// a private key would escape masking.
func holdsKey(text string) bool { return strings.Contains(text, "PRIVATE KEY") }
