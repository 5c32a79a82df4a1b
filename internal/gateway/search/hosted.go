package search

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/gateway/wire"
)

// Claude Code searches by a request of its own, in which the model has Anthropic's hosted
// tool and nothing else. Any other vendor's model would lose the tool and make results up.
const preamble = "Perform a web search for the query:"

// Asked returns the query of a request that is only a search, if it is ours to answer.
func (s Searcher) Asked(ctx context.Context, req *llm.Request) (q Query, asked bool) {
	if len(req.Tools) != 1 || req.Origin != dialect.Messages || req.Tools[0].Style != llm.Hosted || !strings.HasPrefix(req.Tools[0].Name, "web_search") {
		return q, false
	}
	for _, m := range req.Messages {
		for _, text := range llm.Texts(m.Parts, llm.TextPart) {
			if rest, found := strings.CutPrefix(text.Plain(), preamble); found && m.Role == llm.User {
				q.Text, asked = rest, true
			}
		}
	}
	if strings.HasPrefix(req.Model, "anthropic/") && Unavailable(s.Catalog.Snapshot(ctx).Settings) != nil {
		return q, false
	}
	domains := func(name string) (all []string) {
		for _, domain := range gjson.Get(string(req.RawTools), "0."+name).Array() {
			all = append(all, domain.String())
		}
		return all
	}
	q.Only, q.Without, q.Conversation, q.Person = domains("allowed_domains"), domains("blocked_domains"), req.Conversation, req.Person
	return q, asked
}

// Reply searches, and answers as the hosted tool would.
func (s Searcher) Reply(ctx context.Context, q Query, emit llm.Emit) error {
	found, err := s.Find(ctx, q)
	if err != nil {
		return err
	}
	id := wire.NewID("srvtoolu_")
	var use, result rawjson.Writer
	use.Object("").Text("type", "server_tool_use").Text("id", id).Text("name", "web_search").Object("input").Plain("query", strings.TrimSpace(q.Text)).End().End()
	result.Object("").Text("type", "web_search_tool_result").Text("tool_use_id", id).Array("content")
	for _, source := range found.Sources {
		result.Object("").Text("type", "web_search_result").Plain("url", source.URL).Plain("title", source.Title).Text("encrypted_content", "").End()
	}
	result.EndArray().End()
	for _, e := range []llm.Event{
		{Kind: llm.Start, Name: found.Route, Usage: new(llm.Usage)},
		{Kind: llm.Opaque, Raw: rawjson.Value(use.Bytes)},
		{Kind: llm.Opaque, Raw: rawjson.Value(result.Bytes)},
		{Kind: llm.TextDelta, Text: rawjson.Quote(found.Text())},
		{Kind: llm.Finish, Usage: new(llm.Usage)},
	} {
		if err := emit(e); err != nil {
			return err
		}
	}
	return nil
}
