package condense

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"outrigger/internal/base/rawjson"
)

// document finds the lines that opens and closes accept, inside the few that a host
// puts around them.
func (t *Text) document(opens, closes func(text string) bool) (from, to int, text string) {
	const frame = 8
	for from = 0; from < len(t.lines) && !opens(strings.TrimSpace(t.lines[from].body)); from++ {
		if from == frame {
			return 0, 0, ""
		}
	}
	for to = len(t.lines); to > from && !closes(strings.TrimSpace(t.lines[to-1].body)); to-- {
		if len(t.lines)-to == frame {
			return 0, 0, ""
		}
	}
	var b strings.Builder
	for _, l := range t.lines[from:to] {
		if l.quotes { // a diff or a listing of a document would lose its signs or numbers
			return 0, 0, ""
		}
		b.WriteString(l.body + "\n")
	}
	return from, to, b.String()
}

func (t *Text) replace(from, to int, text string) {
	for i := from; i < to; i++ {
		t.lines[i].quotes, t.lines[i].tidied = false, new("")
	}
	t.lines[from].tidy(text)
}

// json takes out the indentation, and the middle of a long list.
func (t *Text) json() bool {
	from, to, text := t.document(
		func(text string) bool { return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") },
		func(text string) bool { return strings.HasSuffix(text, "}") || strings.HasSuffix(text, "]") })
	compact := jsontext.Value(text)
	if compact.Compact() != nil {
		return false
	}
	doc, err := rawjson.Parse(string(compact))
	if err != nil {
		return false
	}
	defer doc.Release()
	var b strings.Builder
	thin(&b, doc.Root())
	t.replace(from, to, b.String())
	return true
}

func thin(b *strings.Builder, n rawjson.Node) {
	const longest, head, tail = 8 << 10, 20, 5
	separator := ""
	switch {
	case len(n.Value()) > longest && n.IsObject():
		b.WriteString("{")
		for name, value := range n.Members() {
			b.WriteString(separator + string(name.Value()) + ":")
			thin(b, value)
			separator = ","
		}
		b.WriteString("}")
	case len(n.Value()) > longest && n.IsArray():
		b.WriteString("[")
		i, count, skipped := 0, n.Len(), 0
		for item := range n.Items() {
			if i++; count > 2*(head+tail) && i > head && i <= count-tail && !(&line{body: string(item.Value())}).vital() {
				skipped++
				continue
			} else if skipped > 0 {
				b.WriteString(`,"` + marker(fmt.Sprint(skipped, " items hidden"), pending) + `"`)
			}
			b.WriteString(separator)
			thin(b, item)
			separator, skipped = ",", 0
		}
		b.WriteString("]")
	default:
		b.WriteString(string(n.Value()))
	}
}

// html empties a page's scripts, styles and drawings, unless they tell of a failure.
// The markup stays, since whoever fetched a page may be working on it.
func (t *Text) html() bool {
	const longestInline = 400
	from, to, text := t.document(
		func(text string) bool {
			return strings.HasPrefix(strings.ToLower(text), "<!doctype html") || strings.HasPrefix(text, "<html")
		},
		func(text string) bool { return strings.HasSuffix(strings.ToLower(text), "</html>") })
	if text == "" {
		return false
	}
	var b strings.Builder
	inside, read := "", 0
	for tokens := html.NewTokenizer(strings.NewReader(text)); ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			break
		}
		raw := text[read : read+len(tokens.Raw())]
		read += len(raw)
		name, _ := tokens.TagName()
		switch {
		case kind == html.TextToken && strings.TrimSpace(raw) == "" && inside != "pre":
			raw = raw[:1]
		case len(raw) > longestInline && (kind == html.CommentToken || string(name) == "path" || kind == html.TextToken && (inside == "script" || inside == "style")):
			if !alarming(raw) || len(raw) > 10*longestInline && !strings.Contains(strings.TrimSpace(raw), "\n") { // minified code names errors, and reports none
				raw = marker(fmt.Sprint(len(raw), " bytes hidden"), pending)
			}
		}
		if inside = ""; kind == html.StartTagToken {
			inside = string(name)
		}
		b.WriteString(raw)
	}
	t.replace(from, to, strings.TrimSuffix(b.String()+text[read:], "\n"))
	return true
}
