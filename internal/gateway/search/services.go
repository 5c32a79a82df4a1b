package search

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/errand"
	"outrigger/internal/gateway/wire"
)

const longestSummary = 2048 // tokens

type object = errand.Object

// ask puts a query to one route.
func ask(ctx context.Context, c *errand.Call, q Query) (Found, error) {
	query, most := c.Mask(q.phrase()), q.Most
	var reference string
	var body any
	results := "results"
	switch c.Contract {
	case "searxng":
		reference = "search?format=json&q=" + url.QueryEscape(query)
	case "tavily": // which takes domains apart from the query
		domains := func(all []string) []string { return strings.Fields(c.Mask(strings.Join(all, " "))) }
		reference, body = "search", object{"query": c.Mask(q.Text), "max_results": most, "include_domains": domains(q.Only), "exclude_domains": domains(q.Without)}
	case "brave":
		reference, results = "web/search?count="+strconv.Itoa(most)+"&q="+url.QueryEscape(query), "web.results"
	default:
		return askModel(ctx, c, "Search the web, and answer briefly from what you find: "+query)
	}
	c.Header.Set("Accept", "application/json")
	answer, err := c.JSON(ctx, reference, body)
	if refusal, is := errors.AsType[*wire.Refusal](err); is && refusal.Status == http.StatusForbidden && c.Contract == "searxng" {
		err = llm.Errorf(llm.Denied, "%s refuses to answer in JSON: list json under search.formats in its settings.yml, or use another instance", c.Name)
	} else if err == nil && !answer.Get(results).IsArray() && answer.Get("type").String() != "search" { // Brave leaves out an empty list
		err = errand.Lacking(answer, "results")
	}
	return Found{Sources: sources(answer, results)}, err
}

// askModel offers a model its vendor's own search.
func askModel(ctx context.Context, c *errand.Call, prompt string) (Found, error) {
	var reference, texts, cited string
	messages := []object{{"role": "user", "content": prompt}}
	body := object{"model": c.Model.ID}
	switch {
	case c.Contract == "gemini":
		reference, texts, cited = c.Gemini("generateContent"), "candidates.0.content.parts.#.text", "candidates.0.groundingMetadata.groundingChunks.#.web"
		body = object{"contents": []object{{"parts": []object{{"text": prompt}}}}, "tools": []object{{"google_search": object{}}}}
	case c.Model.Protocol == dialect.Messages || c.Preset.Name == "deepseek":
		reference, texts, cited = "messages", "content.#.text", `content.#(type=="web_search_tool_result")#.content`
		if c.Model.Protocol != dialect.Messages {
			reference = "/anthropic/v1/messages"
		}
		body["messages"], body["max_tokens"] = messages, longestSummary
		body["tools"] = []object{{"type": "web_search_20250305", "name": "web_search", "max_uses": 3}}
		c.Header.Set("Anthropic-Version", "2023-06-01")
		c.Sign = func(h http.Header, key string) { h.Set("X-Api-Key", key) }
	case c.Model.Protocol == dialect.Responses || c.Contract == "xai":
		reference, texts, cited = "responses", `output.#(type=="message")#.content.#.text`, "output.#.content.#.annotations"
		body["input"], body["tools"], body["store"], body["max_output_tokens"] = prompt, []object{{"type": "web_search"}}, false, longestSummary
	default:
		reference, texts, cited = "chat/completions", "choices.#.message.content", "[search_results,choices.0.message.annotations.#.url_citation]"
		body["messages"], body["max_tokens"] = messages, longestSummary
		if c.Preset.Name == "openrouter" {
			body["plugins"] = []object{{"id": "web"}}
		}
	}
	answer, err := c.JSON(ctx, reference, body)
	count := func(paths ...string) int { return int(gjson.Parse(errand.First(answer, paths...)).Int()) }
	c.Usage = llm.Usage{
		Input:  count("usage.input_tokens", "usage.prompt_tokens", "usageMetadata.promptTokenCount"),
		Output: count("usage.output_tokens", "usage.completion_tokens", "usageMetadata.candidatesTokenCount"),
		Cost:   answer.Get("usage.cost").Float(),
	}
	found := Found{Sources: sources(answer, cited)}
	if err != nil || len(found.Sources) == 0 {
		return Found{}, cmp.Or(err, errand.Trouble(answer), errand.Refusal(http.StatusBadRequest, "",
			"it answered without sources, so it may not have searched: set search.service to a service or a model that can"))
	}
	for _, text := range flat(answer, texts) {
		found.Answer += text.String()
	}
	return found, nil
}

func sources(answer gjson.Result, path string) (all []Source) {
	for _, s := range flat(answer, path) {
		if address := errand.First(s, "url", "uri"); address != "" {
			all = append(all, Source{address, errand.First(s, "title"), errand.First(s, "content", "description", "snippet")})
		}
	}
	return all
}

func flat(answer gjson.Result, path string) []gjson.Result {
	return answer.Get(path).Get(`@flatten:{"deep":true}`).Array()
}
