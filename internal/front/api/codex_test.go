package api_test

import (
	"net/http"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func TestAFreeformToolWorksOnAnyRoute(t *testing.T) {
	const patch = "*** Begin Patch\n+\"é\"\\\n*** End Patch"
	forEach(t, func(t *testing.T, upstream dialect.Protocol) {
		run(t, setup{a: upstream, forA: `quirks = ["plain-tools"]`}, func(r *rig) {
			r.a.Queue(scripted.Reply{Calls: []scripted.Call{{Name: "apply_patch", Arguments: encode(object{"input": patch})}}})
			c := r.talk(responses, "a/m", "go").with("tools", decode(r.T, `[{"type":"custom","name":"apply_patch","format":{"type":"grammar","definition":"start: patch"}},{"type":"web_search"}]`))
			item := dig(c.ok().whole, "output.0")
			r.want([]string{text(item, "type"), text(item, "name"), text(item, "input")}, []string{"custom_tool_call", "apply_patch", patch})
			r.wantIn(r.sentText(r.a), `"required":["input"]`, "start: patch")
			c.history[2].(object)["type"] = "custom_tool_call_output"
			c.ok()
			r.wantIn(r.sentText(r.a), "Begin Patch", "result of")
			r.wantNotIn(r.sentText(r.a), "custom", "web_search")
		})
	})
}

func TestAFreeformToolStaysFreeformWithinResponses(t *testing.T) {
	run(t, setup{a: responses}, func(r *rig) {
		r.a.Queue(sse(`{"type":"response.output_item.done","item":{"type":"custom_tool_call","call_id":"c","name":"exec","input":"1+\"1\""}}`, `{"type":"response.completed","response":{}}`))
		c := r.talk(responses, "a/gpt-5", "go").with("tools", decode(r.T, `[{"type":"custom","name":"exec"}]`))
		c.ok()
		c.ok()
		r.wantJSON([]any{r.sent(r.a, "tools.0.type"), r.sent(r.a, "input.1"), r.sent(r.a, "input.2.type")},
			`["custom",{"type":"custom_tool_call","call_id":"c","name":"exec","input":"1+\"1\""},"custom_tool_call_output"]`)
	})
}

func TestNamespacesAreFlattenedAndRestored(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.a.Answer = func(req scripted.Request) scripted.Reply {
			return scripted.Reply{Calls: []scripted.Call{{Name: text(req.JSON, "tools.0.function.name")}, {Name: text(req.JSON, "tools.1.function.name")}, {Name: "find"}}}
		}
		c := r.talk(responses, "a/m", "go").with("tools", decode(r.T, `[{"type":"function","name":"mcp__db__query"},
			{"type":"namespace","name":"mcp__db","tools":[{"type":"function","name":"query"},{"type":"function","name":"find"}]}]`))
		var got []string
		for _, item := range list(c.ok().whole, "output") {
			got = append(got, text(item, "namespace")+" "+text(item, "name"))
		}
		r.want(got, []string{" mcp__db__query", "mcp__db query", "mcp__db find"})
		c.ok()
		r.want(r.sent(r.a, "messages.1.tool_calls.1.function.name"), r.sent(r.a, "tools.1.function.name"))
		r.want(r.sent(r.a, "messages.1.tool_calls.2.function.name"), "mcp__db__find")
	})
}

func TestToolsAreCollectedFromInputItems(t *testing.T) {
	const input = `/gpt-5","input":[{"type":"additional_tools","role":"developer","tools":[{"type":"custom","name":"exec"},{"type":"tool_search","execution":"client","parameters":{}}]},
		{"role":"user","content":"go"},{"type":"tool_search_call","call_id":"s","execution":"client","arguments":{"query":"q"}},
		{"type":"tool_search_output","call_id":"s","tools":[{"type":"function","name":"found"}]}]}`
	run(t, setup{b: responses}, func(r *rig) {
		r.a.Queue(scripted.Reply{Calls: []scripted.Call{{Name: "tool_search", Arguments: `{"query":"more"}`}}})
		item := dig(r.post(responses, `{"model":"a`+input).whole, "output.0")
		r.want([]string{text(item, "type"), text(item, "execution"), text(item, "arguments.query")}, []string{"tool_search_call", "client", "more"})
		r.want([]any{r.sent(r.a, "tools.0.function.name"), r.sent(r.a, "tools.2.function.name"), r.sent(r.a, "messages.2.content")}, []any{"exec", "found", "Tools now available: found."})
		r.post(responses, `{"model":"b`+input)
		r.want([]any{r.sent(r.b, "input.0.type"), r.sent(r.b, "input.3.tools.0.name")}, []any{"additional_tools", "found"})
	})
}

func TestResponsesStreamsWithEventsMissing(t *testing.T) {
	const message, function = `{"type":"message","id":"m","content":[{"type":"output_text","text":"hi"}]}`, `{"type":"function_call","id":"f","call_id":"c","name":"ls","arguments":"{}"}`
	const empty, full = `{"type":"response.completed","response":{"output":[]}}`, `{"type":"response.completed","response":{"output":[` + message + `,` + function + `]}}`
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	const delta = `{"type":"response.output_text.delta","item_id":"m","delta":"hi"}`
	run(t, setup{a: responses}, func(r *rig) {
		for _, reply := range []scripted.Reply{sse(done(message), done(function), empty), sse(full), sse(delta, full), sse(delta, done(message), done(function), full)} {
			for _, client := range dialect.Protocols() {
				for _, stream := range []bool{true, false} {
					r.a.Queue(reply)
					a := r.talk(client, "a/m", "go").with("stream", stream).ok()
					r.want(append(callsOf(a), a.Text), []string{"ls{}", "hi"})
				}
			}
		}
	})
}

func TestCompactionReturnsOneItemThatAnyRouteCanRead(t *testing.T) {
	run(t, setup{b: messages}, func(r *rig) {
		r.a.Answer = func(scripted.Request) scripted.Reply { return scripted.Reply{Reasoning: "hm", Text: `the "gist"`} }
		streamed := r.post(responses, `{"model":"a/m","stream":true,"input":[{"role":"user","content":"long"},{"type":"compaction_trigger"}]}`).whole
		whole := decode(r.T, r.do(http.MethodPost, "/v1/responses/compact", `{"model":"a/m","input":"long"}`).Body.String())
		for _, response := range []any{streamed, whole} {
			r.want([]any{len(list(response, "output")), text(response, "output.0.type")}, []any{1, "compaction"})
			r.post(responses, encode(object{"model": "b/m", "input": list(response, "output")}))
			r.wantIn(text(r.sent(r.b, ""), "messages.0.content.0.text"), `the "gist"`)
		}
		r.a.Queue(scripted.Reply{Text: "half", Stop: "length"})
		a := r.post(responses, `{"model":"a/m","stream":true,"input":[{"type":"compaction_trigger"}]}`)
		r.want([]any{a.Stop, len(list(a.whole, "output"))}, []any{"incomplete", 0})
	})
}

func TestCodexIsAskedToCompactOnceOnOverflow(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.header.Set("X-Codex-Turn-Metadata", `{"request_kind":"turn"}`)
		r.header.Set("Thread-Id", "t")
		r.a.Queue(scripted.Reply{Calls: oneCall})
		r.a.Answer = func(scripted.Request) scripted.Reply { return overflow }
		c := r.talk(responses, "a/m", "go")
		c.ok()
		a := c.ok()
		r.want([]any{dig(a.whole, "end_turn"), a.Input > 1_000_000, a.Text}, []any{false, true, ""})
		r.wantIn(c.ask().Error, "context_length_exceeded")
	})
}

func TestAWebSocketUpgradeIsDeclined(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.header.Set("Upgrade", "websocket")
		r.want(r.do(http.MethodGet, "/v1/responses", "").Code, http.StatusUpgradeRequired)
	})
}
