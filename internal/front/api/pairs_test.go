package api_test

import (
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/front/api"
	"outrigger/internal/scripted"
)

var toolUse = map[dialect.Protocol]string{chat: "tool_calls", responses: "completed", messages: "tool_use"}

func TestNinePairsCarryAToolLoop(t *testing.T) {
	forPairs(t, setup{}, func(r *rig, client, upstream dialect.Protocol) {
		for _, stream := range []bool{true, false} {
			calls := []scripted.Call{{ID: "call_a", Name: "ls", Arguments: `{"path":"é\"\n"}`}, {ID: "call_b", Name: "ls", Arguments: `{"depth":2}`}}
			r.a.Queue(scripted.Reply{Reasoning: "hm", Signature: "signed", Text: "looking 👀", Calls: calls, Usage: &scripted.Usage{Input: 100, Cached: 60, Output: 7}})
			c := r.talk(client, "a/m", "list it").with("stream", stream)
			a := c.ok()
			r.want([]string{a.Reasoning, a.Text, a.Stop}, []string{"hm", "looking 👀", toolUse[client]})
			r.want(a.Calls, []call{{"call_a", "ls", calls[0].Arguments}, {"call_b", "ls", calls[1].Arguments}})
			r.want([]int{a.Input, a.Cached, a.Output}, []int{100, 60, 7})
			r.want([]string{a.Header().Get(api.RouteHeader), text(a.whole, "model")}, []string{"a/m", "a/m"})

			r.want(c.ok().Text, "ok")
			r.want(r.sent(r.a, "model"), "m")
			r.wantIn(r.sentText(r.a), "list it", `"hm"`, "looking 👀", `result of {\"depth\":2}`)
			r.want(strings.Count(r.sentText(r.a), "call_b"), 2)
			if upstream != chat {
				r.wantIn(r.sentText(r.a), `"signed"`)
			}
		}
	})
}

func TestControlsCrossEveryPair(t *testing.T) {
	const schema = `{"type":"object"}`
	asked := map[dialect.Protocol]string{
		chat: `{"model":"a/m","max_completion_tokens":30000,"reasoning_effort":"low","parallel_tool_calls":false,"tool_choice":"auto",
			"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":` + schema + `}},"tools":[{"type":"function","function":{"name":"ls"}}],
			"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]}]}`,
		responses: `{"model":"a/m","max_output_tokens":30000,"reasoning":{"effort":"low"},"parallel_tool_calls":false,"tool_choice":"auto",
			"text":{"format":{"type":"json_schema","name":"answer","schema":` + schema + `}},"tools":[{"type":"function","name":"ls"}],
			"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,AAAA"}]}]}`,
		messages: `{"model":"a/m","max_tokens":30000,"thinking":{"type":"adaptive"},"tool_choice":{"type":"auto","disable_parallel_tool_use":true},
			"output_config":{"effort":"low","format":{"type":"json_schema","schema":` + schema + `}},"tools":[{"name":"ls"}],
			"messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}]}]}`,
	}
	paths := map[dialect.Protocol][]string{
		chat:      {"reasoning_effort", "parallel_tool_calls", "tool_choice", "response_format.json_schema.schema", "messages.0.content.0.image_url"},
		responses: {"max_output_tokens", "reasoning.effort", "parallel_tool_calls", "tool_choice", "text.format.schema", "input.0.content.0"},
		messages:  {"max_tokens", "thinking", "tool_choice", "output_config", "messages.0.content.0.source"},
	}
	forPairs(t, setup{forA: `quirks = ["adaptive-thinking"]`}, func(r *rig, client, upstream dialect.Protocol) {
		r.want(r.post(client, asked[client]).Text, "ok")
		for _, path := range paths[upstream] {
			r.wantJSON(r.sent(r.a, path), encode(dig(decode(r.T, asked[upstream]), path)))
		}
	})
}

func TestANamedToolChoiceCrossesEveryPair(t *testing.T) {
	named := map[dialect.Protocol]string{
		chat: `{"type":"function","function":{"name":"ls"}}`, responses: `{"type":"function","name":"ls"}`, messages: `{"type":"tool","name":"ls"}`,
	}
	forPairs(t, setup{}, func(r *rig, client, upstream dialect.Protocol) {
		r.talk(client, "a/m", "go").with("tool_choice", decode(r.T, named[client])).ok()
		r.wantJSON(r.sent(r.a, "tool_choice"), named[upstream])
	})
}

func TestUnknownFieldsSurviveOnlyWithinAProtocol(t *testing.T) {
	forPairs(t, setup{}, func(r *rig, client, upstream dialect.Protocol) {
		c := r.talk(client, "a/m", "go").with("novel", object{"a": 1})
		c.history[0].(object)["novel_too"] = true
		c.body["tools"].([]any)[0].(object)["novel_three"] = true
		c.ok()
		r.want(strings.Count(r.sentText(r.a), `"novel`), map[bool]int{true: 3}[client == upstream])
	})
}

func TestUnknownOutputSurvivesWithinAProtocol(t *testing.T) {
	replies := map[dialect.Protocol][]scripted.Reply{
		chat: {
			{Body: `{"novel1":1,"choices":[{"novel2":2,"message":{"content":"a","novel3":[3]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"novel4":4}}`},
			sse(`{"novel1":1,"choices":[{"novel2":2,"delta":{"content":"a","novel3":[3]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"novel4":4}}`),
		},
		messages: {
			{Body: `{"novel1":1,"content":[{"type":"novel2"},{"type":"text","text":"a","novel3":3}],"stop_reason":"end_turn","usage":{"novel4":4}}`},
			sse(`{"type":"content_block_start","index":0,"content_block":{"type":"novel2"}}`, `{"type":"content_block_stop","index":0}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"a"}}`,
				`{"type":"content_block_delta","index":1,"delta":{"type":"citations_delta","novel3":"3"}}`,
				`{"type":"message_delta","novel1":1,"delta":{"stop_reason":"end_turn"},"usage":{"novel4":4}}`),
		},
		responses: {
			{Body: "{\"novel1\":{\n\"indented\": 1\n},\n" + `"output":[{"type":"novel2"},{"type":"message","novel3":3,"content":[{"text":"a","annotations":["novel4"]}]}]}`},
		},
	}
	forEach(t, func(t *testing.T, p dialect.Protocol) {
		run(t, setup{a: p}, func(r *rig) {
			for _, reply := range replies[p] {
				r.a.Queue(reply)
				r.wantIn(r.talk(p, "a/m", "go").ok().Body.String(), "novel1", "novel2", "novel3", "novel4")
			}
			r.a.Queue(replies[p][0])
			r.wantIn(r.talk(p, "a/m", "go").with("stream", false).ok().Body.String(), "novel1", "novel2", "novel3", "novel4")
		})
	})
}

func TestSecretsAreMaskedAndRestored(t *testing.T) {
	token := "ghp_" + "Zq3vR8tY1uI6oP0aS4dF7gH2jK5lX9cVbN3m"
	forPairs(t, setup{forA: "trains = true\nallowed = true"}, func(r *rig, client, _ dialect.Protocol) {
		r.a.Answer = func(req scripted.Request) scripted.Reply {
			_, rest, _ := strings.Cut(string(req.Body), "begin ")
			placeholder, _, _ := strings.Cut(rest, " end")
			return scripted.Reply{Text: "use " + placeholder, Calls: []scripted.Call{{Name: "ls", Arguments: `{"path":"` + placeholder + `"}`}}}
		}
		c := r.talk(client, "a/m", "begin "+token+" end").with("novel", object{"note": token})
		a := c.ok()
		r.want([]string{a.Text, a.Calls[0].Arguments}, []string{"use " + token, `{"path":"` + token + `"}`})
		c.ok()
		for _, req := range r.a.Requests() {
			r.wantNotIn(string(req.Body), token)
		}
		r.talk(client, "b/m", token).ok()
		r.wantIn(r.sentText(r.b), token)
	})
}

func TestCacheMarks(t *testing.T) {
	const marked = `{"model":"a/m","system":[{"type":"text","text":"s","cache_control":{"type":"ephemeral","ttl":"1h"}}],"messages":[{"role":"user","content":"u"}]}`
	t.Run("reach a Messages route", func(t *testing.T) {
		run(t, setup{a: messages}, func(r *rig) {
			r.post(messages, marked)
			r.want(r.sent(r.a, "system.0.cache_control.ttl"), "1h")
		})
	})
	t.Run("reach a Chat route that takes them", func(t *testing.T) {
		run(t, setup{forA: `quirks = ["cache-marks"]`}, func(r *rig) {
			r.post(messages, marked)
			r.want(r.sent(r.a, "messages.0.content.0.cache_control.ttl"), "1h")
		})
	})
	t.Run("are added for an agent whose protocol has none", func(t *testing.T) {
		run(t, setup{a: messages}, func(r *rig) {
			r.talk(responses, "a/m", "u").with("instructions", "s").ok()
			r.want([]any{r.sent(r.a, "system.0.cache_control.type"), r.sent(r.a, "messages.0.content.0.cache_control.type")}, []any{"ephemeral", "ephemeral"})
		})
	})
}
