package wire

import (
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
)

// ReadContent appends a message's content, which every protocol writes either as
// one string or as an array of parts.
func ReadContent(parts []llm.Part, content rawjson.Node, read func(rawjson.Node) llm.Part) []llm.Part {
	if content.IsString() {
		return append(parts, llm.Part{Text: content.Text()})
	}
	if content.Exists() && !content.IsArray() {
		content.Reject("must be a string or an array of parts")
	}
	for n := range content.Items() {
		p := read(n)
		if p.Kind != llm.OpaquePart {
			p.Cache = n.Get("cache_control").Object()
			p.Extra = n.Rest(p.Extra, "")
		}
		parts = append(parts, p)
	}
	return parts
}
