package shape

import (
	"bytes"
	"cmp"
	"strings"

	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// A tagReader takes out of the answer what an open model's server failed to:
// reasoning between think tags, and tool calls written as markup.
type tagReader struct {
	emit     llm.Emit
	tools    *toolbox
	markup   bool // look for calls
	mayThink bool // nothing has been said yet, so a think tag could still open the answer

	thinking bool
	trim     bool   // drop the blank lines that follow the reasoning
	closer   string // of the markup being read
	held     []byte // plain text whose meaning is not yet known
	scanned  int    // how much of held has been searched for the closer
	ticks    int    // backticks so far: when odd, the model is quoting code
	found    []markupCall
}

const thinkOpen, thinkClose = "<think>", "</think>"

func (t *tagReader) add(e llm.Event) error {
	if e.Kind != llm.TextDelta || e.Text == "" {
		if e.Kind == llm.Call {
			if err := t.release(); err != nil {
				return err
			}
		}
		return t.emit(e)
	}
	if len(t.held) == 0 && !t.mayThink && !t.trim && !strings.Contains(string(e.Text), "<") && !strings.Contains(string(e.Text), `\u00`) {
		if t.thinking {
			e.Kind = llm.Reasoning
		} else {
			t.ticks += strings.Count(string(e.Text), "`")
		}
		return t.emit(e)
	}
	t.held = append(t.held, e.Text.Plain()...)
	for more := true; more; {
		var err error
		if more, err = t.step(); err != nil {
			return err
		}
	}
	return nil
}

// step decides about the front of the held text, and reports whether to go on.
func (t *tagReader) step() (more bool, err error) {
	if t.closer != "" {
		return t.readMarkup()
	}
	text := t.held
	start := bytes.TrimLeft(text, " \t\r\n")
	switch {
	case t.mayThink && bytes.HasPrefix(start, []byte(thinkOpen)):
		t.mayThink, t.thinking, t.held = false, true, start[len(thinkOpen):]
		return true, nil
	case t.mayThink && bytes.HasPrefix([]byte(thinkOpen), start) && len(text) < 256:
		return false, nil
	case t.thinking:
		at, tag := findTag(text, thinkClose)
		err = t.send(at)
		if tag != "" {
			t.thinking, t.trim, t.held = false, true, t.held[len(tag):]
		}
		return tag != "", err
	case t.trim:
		t.held = bytes.TrimLeft(text, "\r\n")
		t.trim = len(t.held) == 0
		return !t.trim, nil
	}
	t.mayThink = false
	if !t.markup {
		return false, t.send(len(text))
	}
	for {
		at, tag := findTag(text, markupOpeners()...)
		if err = t.send(at); tag == "" || err != nil {
			return false, err
		}
		if t.ticks%2 == 0 {
			t.closer, t.scanned = markupCloser(tag), 0
			return true, nil
		}
		if err = t.send(len(tag)); err != nil {
			return false, err
		}
		text = text[at+len(tag):]
	}
}

// findTag returns where the first of tags stands in text. If text only ends in
// what could become one, tag is empty; if not even that, at is the end.
func findTag(text []byte, tags ...string) (at int, tag string) {
	for ; at < len(text); at++ {
		begun := false
		for _, tag := range tags {
			if n := min(len(tag), len(text)-at); n > 0 && text[at] == tag[0] && string(text[at:at+n]) == tag[:n] {
				if begun = true; n == len(tag) {
					return at, tag
				}
			}
		}
		if begun {
			break
		}
	}
	return at, ""
}

func (t *tagReader) readMarkup() (more bool, err error) {
	from := max(t.scanned-len(t.closer), 0)
	at := bytes.Index(t.held[from:], []byte(t.closer))
	if at < 0 {
		if t.scanned = len(t.held); t.scanned > wire.MaxEvent {
			return false, t.release()
		}
		return false, t.emit(llm.Event{Kind: llm.Reasoning}) // a sign of life
	}
	end := from + at + len(t.closer)
	t.closer = ""
	calls := parseMarkup(string(t.held[:end]), t.tools)
	if calls == nil || len(t.found)+len(calls) > wire.MaxCalls {
		return true, t.send(end)
	}
	t.found, t.held, t.trim = append(t.found, calls...), t.held[end:], true
	return true, nil
}

// send passes on the first n bytes of the held text.
func (t *tagReader) send(n int) error {
	if n == 0 {
		return nil
	}
	text, kind := string(t.held[:n]), llm.Reasoning
	if t.held = t.held[n:]; !t.thinking {
		kind = llm.TextDelta
		t.ticks += strings.Count(text, "`")
	}
	return t.emit(llm.Event{Kind: kind, Text: rawjson.Quote(text)})
}

// release gives up on a tag that never came to its end.
func (t *tagReader) release() error {
	t.closer, t.mayThink = "", false
	return t.send(len(t.held))
}

// finish emits the calls found in markup, except to tools that the model also
// called properly: the markup is then a copy, and nothing may run twice.
func (t *tagReader) finish(proper map[int]*call) error {
	err := t.release()
	called := map[string]bool{}
	for _, c := range proper {
		called[c.Name] = true
	}
	for i, c := range t.found {
		if ref, _ := t.tools.find(c.name); err == nil && !called[c.name] && !called[ref.name] {
			err = cmp.Or(
				t.emit(llm.Event{Kind: llm.Call, Index: -1 - i, ID: c.id, Name: c.name}),
				t.emit(llm.Event{Kind: llm.Arguments, Index: -1 - i, Text: rawjson.Quote(string(c.arguments))}))
		}
	}
	return err
}
