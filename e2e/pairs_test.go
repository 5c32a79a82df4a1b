package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// A pair is one SDK method in front of the gateway, and one provider behind it.
type pair struct {
	*sdk
	manner
	method   string
	upstream dialect.Protocol
	provider *scripted.Provider
}

// exchange sends a conversation, with more fields, and has the provider answer as scripted.
func (p pair) exchange(t *testing.T, script scripted.Reply, fields object, history ...any) (reply, scripted.Request) {
	t.Helper()
	p.provider.Queue(script)
	params := p.request("up/m", history...)
	maps.Copy(params, fields)
	got := p.read(p.call(t, p.method, params))
	sent := lastRequest(t, p.provider)
	if sent.Protocol != p.upstream || sent.Model != "m" {
		t.Fatalf("the provider was asked for %s in %s", sent.Model, sent.Protocol)
	}
	return got, sent
}

func TestSDKsOnAllNinePairs(t *testing.T) {
	t.Parallel()
	for _, upstream := range dialect.Protocols() {
		t.Run("to-"+string(upstream), func(t *testing.T) {
			provider, table := startProvider(t, "up", upstream)
			s := newWorld(t, table).sdk()
			eachMethod(t, func(t *testing.T, method string, m manner) {
				p := pair{s, m, method, upstream, provider}
				t.Run("text and usage", p.textAndUsage)
				t.Run("output limit", p.outputLimit)
				t.Run("parallel tools", p.parallelTools)
				t.Run("structured output", p.structuredOutput)
				t.Run("image", p.picture)
				t.Run("reasoning", p.reasoning)
				t.Run("errors", p.errors)
			})
		})
	}
}

func (p pair) textAndUsage(t *testing.T) {
	script := scripted.Reply{Text: "Line one\n\"two\" \\ 你好 🛶 <b>", Usage: &scripted.Usage{Input: 120, Cached: 100, Output: 9}}
	got, sent := p.exchange(t, script, nil, user("Ahoy there"))
	if got.Text != script.Text || got.Stop != "end" || got.Usage != *script.Usage {
		t.Errorf("got %+v", got)
	}
	wantAll(t, "the request", string(sent.Body), "Ahoy there")
}

func (p pair) outputLimit(t *testing.T) {
	if got, _ := p.exchange(t, scripted.Reply{Text: "Once upon", Stop: "length"}, nil, user("A story")); got.Text != "Once upon" || got.Stop != "length" {
		t.Errorf("got %+v", got)
	}
}

func citySchema() object {
	return object{"type": "object", "properties": object{"city": object{"type": "string"}}, "required": []string{"city"}, "additionalProperties": false}
}

func (p pair) tools() object {
	return object{"tools": []object{p.tool("weather", citySchema()), p.tool("clock", citySchema())}}
}

func (p pair) parallelTools(t *testing.T) {
	calls := []scripted.Call{
		{ID: "call_weather", Name: "weather", Arguments: `{"city":"Nukuʻalofa \"TO\""}`},
		{ID: "call_clock", Name: "clock", Arguments: `{"city":"Apia"}`},
	}
	question := user("Weather and time?")
	got, sent := p.exchange(t, scripted.Reply{Text: "Looking.", Calls: calls}, p.tools(), question)
	same := func(a, b scripted.Call) bool { return a.Name == b.Name && a.Arguments == b.Arguments }
	if got.Text != "Looking." || got.Stop != "tools" || !slices.EqualFunc(got.Calls, calls, same) {
		t.Fatalf("got %+v", got)
	}
	wantAll(t, "the tools", encode(sent.JSON["tools"]), `"weather"`, `"clock"`, encode(citySchema()))

	history := slices.Concat([]any{question}, got.history, []any{p.result(got.Calls[0].ID, "sunny"), p.result(got.Calls[1].ID, "noon")})
	got, sent = p.exchange(t, scripted.Reply{Text: "Sunny, at noon."}, p.tools(), history...)
	if got.Text != "Sunny, at noon." || got.Stop != "end" {
		t.Errorf("got %+v", got)
	}
	if results := toolResults(sent.JSON); !maps.Equal(results, map[string]string{"call_weather": "sunny", "call_clock": "noon"}) {
		t.Errorf("the provider got the results %v in %s", results, sent.Body)
	}
	if n := strings.Count(string(sent.Body), `"call_clock"`); n != 2 {
		t.Errorf("the call's id is there %d times, want it in the call and the result: %s", n, sent.Body)
	}
}

// toolResults finds the results in a request of any protocol, by their calls' ids.
func toolResults(request object) map[string]string {
	results := map[string]string{}
	for _, message := range slices.Concat(list(request["messages"]), list(request["input"])) {
		for _, item := range append(list(at(message, "content")), message) {
			for id, field := range map[string]string{"tool_call_id": "content", "tool_use_id": "content", "call_id": "output"} {
				if at(item, id) != nil && at(item, field) != nil {
					results[text(at(item, id))] = text(at(item, field)) + text(at(item, field, 0, "text"))
				}
			}
		}
	}
	return results
}

func (p pair) structuredOutput(t *testing.T) {
	got, sent := p.exchange(t, scripted.Reply{Text: `{"city":"Suva"}`}, p.format(citySchema()), user("A capital?"))
	schema := at(sent.JSON, map[dialect.Protocol][]any{
		dialect.Chat:      {"response_format", "json_schema", "schema"},
		dialect.Responses: {"text", "format", "schema"},
		dialect.Messages:  {"output_config", "format", "schema"},
	}[p.upstream]...)
	if got.Text != `{"city":"Suva"}` || encode(schema) != encode(citySchema()) {
		t.Errorf("got %+v for %s", got, sent.Body)
	}
}

func (p pair) picture(t *testing.T) {
	const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
	_, sent := p.exchange(t, scripted.Reply{Text: "Red."}, nil, p.image("What colour?", png))
	path := map[dialect.Protocol][]any{
		dialect.Chat:      {"messages", 0, "content", 1, "image_url", "url"},
		dialect.Responses: {"input", 0, "content", 1, "image_url"},
		dialect.Messages:  {"messages", 0, "content", 1, "source", "data"},
	}[p.upstream]
	wantAll(t, "the image part", text(at(sent.JSON, path...)), png)
	wantAll(t, "the request", string(sent.Body), "What colour?", "image/png")
}

func (p pair) reasoning(t *testing.T) {
	script := scripted.Reply{
		Reasoning: "The clock tool will know.", Signature: "c2lnbmF0dXJl+/==",
		Calls: []scripted.Call{{Name: "clock", Arguments: `{"city":"Apia"}`}},
	}
	fields := p.tools()
	maps.Copy(fields, p.think)
	question := user("The time, by " + p.method + "?")
	got, _ := p.exchange(t, script, fields, question)
	if got.Reasoning != script.Reasoning || len(got.Calls) != 1 {
		t.Fatalf("got %+v", got)
	}
	_, sent := p.exchange(t, scripted.Reply{Text: "Noon."}, fields, slices.Concat([]any{question}, got.history, []any{p.result(got.Calls[0].ID, "noon")})...)
	wantAll(t, "the second turn", string(sent.Body), script.Reasoning)
	if p.upstream != dialect.Chat {
		wantAll(t, "the second turn", string(sent.Body), `"`+script.Signature+`"`)
	}
}

func (p pair) errors(t *testing.T) {
	throws := func(class string, s *sdk, model string) {
		t.Helper()
		if got := s.try(t, p.method, p.request(model, user("Hello"))); got.Class != class {
			t.Errorf("got %+v, want a %s", got, class)
		}
	}
	stranger := *p.sdk
	stranger.Token = "wrong"
	throws("AuthenticationError", &stranger, "up/m")
	throws("NotFoundError", p.sdk, "nobody/m")
	p.provider.Queue(scripted.Reply{Status: http.StatusBadRequest})
	throws("BadRequestError", p.sdk, "up/m")
}

// A failure cools its route, so each case has a server of its own.
func TestSDKsSeeFailuresAsFailures(t *testing.T) {
	t.Parallel()
	for _, upstream := range dialect.Protocols() {
		t.Run("to-"+string(upstream), func(t *testing.T) {
			eachMethod(t, func(t *testing.T, method string, m manner) {
				limited, limitedTable := startProvider(t, "limited", upstream)
				limited.Queue(rateLimited(time.Hour))
				broken, brokenTable := startProvider(t, "broken", upstream)
				broken.Answer = func(scripted.Request) scripted.Reply {
					return scripted.Reply{Text: "Half of an answer", Fault: scripted.EOF}
				}
				s := newWorld(t, limitedTable, brokenTable).sdk()

				if got := s.try(t, method, m.request("limited/m", user("Hello"))); got.Class != "RateLimitError" {
					t.Errorf("a rate limit gave %+v", got)
				}
				if got := s.try(t, method, m.request("broken/m", user("Hello"))); got.Class == "" && got.Result["status"] != "failed" {
					t.Errorf("a reply that was cut short gave %+v", got)
				}
			})
		})
	}
}

func TestSDKsListModelsAndCountTokens(t *testing.T) {
	t.Parallel()
	_, table := startProvider(t, "up", dialect.Chat)
	s := newWorld(t, table).sdk()
	for _, method := range []string{"openai models", "anthropic models"} {
		wantAll(t, method, encode(s.call(t, method, nil)), `"id":"auto"`, `"id":"up/m"`)
	}
	thousandWords := user(strings.Repeat("the quick brown fox jumps ", 200))
	counted := s.call(t, "count_tokens", object{"model": "up/m", "messages": []any{thousandWords}})
	if n := number(counted["input_tokens"]); n < 800 || n > 2000 {
		t.Errorf("a thousand short words counted as %v", counted)
	}
}
