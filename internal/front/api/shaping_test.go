package api_test

import (
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

var oneCall = []scripted.Call{{Name: "ls"}}

func TestReasoningReturnsWithToolResults(t *testing.T) {
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		run(t, setup{}, func(r *rig) {
			r.a.Queue(scripted.Reply{Reasoning: "my plan", Calls: oneCall})
			c := r.talk(client, "a/m", "go")
			c.ok()
			// This client drops reasoning, as most do.
			c.history = decode(r.T, strings.ReplaceAll(encode(c.history), "my plan", "")).([]any)
			c.ok()
			r.want(r.sent(r.a, "messages.1.reasoning_content"), "my plan")
		})
	})
}

func TestReasoningIsSpelledAsTheRouteWants(t *testing.T) {
	for quirk, want := range map[string]string{"reasoning-field": `["plan",null]`, "no-reasoning-replay": `[null,null]`, "reasoning-required": `[null,"plan"]`} {
		run(t, setup{forB: `quirks = ["` + quirk + `"]`}, func(r *rig) {
			r.a.Queue(scripted.Reply{Reasoning: "plan", Calls: oneCall})
			c := r.talk(messages, "a/m", "go")
			c.ok()
			c.with("model", "b/m").ok()
			r.wantJSON([]any{r.sent(r.b, "messages.1.reasoning"), r.sent(r.b, "messages.1.reasoning_content")}, want)
		})
	}
}

func TestChatSignaturesAreReplayed(t *testing.T) {
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		for _, restart := range []bool{false, true} {
			run(t, setup{forB: `quirks = ["thought-signatures"]`}, func(r *rig) {
				r.a.Queue(chunks("tool_calls",
					`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`,
					`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"S"}]}`,
					`{"tool_calls":[{"id":"x","function":{"name":"ls","arguments":"{}"},"extra_content":{"google":{"thought_signature":"G"}}}]}`))
				c := r.talk(client, "a/m", "go")
				r.want(c.ok().Reasoning, "ab")
				if restart { // only what the client carries is left
					r.header.Set("X-Session-Id", "another")
				}
				c.ok()
				r.want(r.sent(r.a, "messages.1.tool_calls.0.extra_content.google.thought_signature"), "G")
				r.wantJSON(r.sent(r.a, "messages.1.reasoning_details"), `[{"type":"reasoning.text","index":0,"text":"ab","signature":"S"}]`)

				c.with("model", "b/m").ok()
				r.want(r.sent(r.b, "messages.1.tool_calls.0.extra_content.google.thought_signature"), "skip_thought_signature_validator")
				r.want(r.sent(r.b, "messages.1.reasoning_details"), nil)
			})
		}
	})
}

func TestASignatureGoesOnlyToItsIssuer(t *testing.T) {
	forPairs(t, setup{}, func(r *rig, client, upstream dialect.Protocol) {
		r.a.Queue(scripted.Reply{Reasoning: "plan", Signature: "SIGNED", Calls: oneCall})
		c := r.talk(client, "a/m", "go")
		c.ok()
		c.with("model", "b/m").ok()
		r.wantNotIn(r.sentText(r.b), "SIGNED", "otr1")
		c.with("model", "a/m").ok()
		r.want(strings.Contains(r.sentText(r.a), `"SIGNED"`), upstream != chat)
	})
}

func TestARefusedSignatureIsDroppedOnce(t *testing.T) {
	const request = `{"model":"a/m","max_tokens":9000,"thinking":{"type":"enabled","budget_tokens":2000},"messages":[{"role":"user","content":"go"},
		{"role":"assistant","content":[{"type":"thinking","thinking":"t","signature":"FOREIGN"},{"type":"tool_use","id":"A","name":"ls","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"A"}]}]}`
	run(t, setup{a: messages}, func(r *rig) {
		r.a.Answer = func(req scripted.Request) scripted.Reply {
			if strings.Contains(string(req.Body), "FOREIGN") {
				return scripted.Reply{Status: 400, Body: `{"type":"error","error":{"type":"invalid_request_error","message":"messages.1.content.0: Invalid signature in thinking block"}}`}
			}
			return scripted.Reply{Text: "fine"}
		}
		r.want([]string{r.post(messages, request).Text, r.post(messages, request).Text}, []string{"fine", "fine"})
		r.want(len(r.a.Requests()), 3)
		r.want(r.sent(r.a, "thinking"), nil) // it cannot start in the middle of a turn
	})
}

func TestThinkTagsBecomeReasoning(t *testing.T) {
	run(t, setup{forA: `quirks = ["think-tags"]`}, func(r *rig) {
		for said, want := range map[string][]string{
			"<think>plan</think>ok":                {"plan", "ok"},
			"\n<think>a < b</think>\n\nok <think>": {"a < b", "ok <think>"},
			"<think>cut off</thi":                  {"cut off</thi", ""},
			"<thin":                                {"", "<thin"},
			"use <think>x</think>":                 {"", "use <think>x</think>"},
		} {
			for _, size := range []int{1, 4, 100} {
				r.a.Queue(chunks("stop", inPieces(said, size)...))
				a := r.talk(messages, "a/m", "go").ok()
				r.want([]string{a.Reasoning, a.Text}, want)
			}
		}
		r.b.Queue(scripted.Reply{Text: "<think>literal</think>"})
		r.want(r.talk(messages, "b/m", "go").ok().Text, "<think>literal</think>")
	})
}

func TestSystemMessagesStandOnlyAtTheFront(t *testing.T) {
	const want = `[{"role":"system","content":"one\n\ntwo"},{"role":"user","content":"go\n\n<system-message>\nlate\n</system-message>"}]`
	run(t, setup{forB: `quirks = ["system-in-place"]`}, func(r *rig) {
		r.post(responses, `{"model":"a/m","instructions":"one","input":[{"role":"developer","content":"two"},{"role":"user","content":"go"},{"role":"developer","content":"late"}]}`)
		r.wantJSON(r.sent(r.a, "messages"), want)
		const claude = `/m","system":"one","messages":[{"role":"system","content":"two"},{"role":"user","content":"go"},{"role":"system","content":"late"}]}`
		r.post(messages, `{"model":"a`+claude)
		r.wantJSON(r.sent(r.a, "messages"), want)
		r.post(messages, `{"model":"b`+claude)
		r.wantJSON(r.sent(r.b, "messages.2"), `{"role":"system","content":"late"}`)
	})
}

func TestFieldsThatARouteRefusesAreLeftOut(t *testing.T) {
	const request = `{"model":"a/m","stream":true,"temperature":0,"seed":1,"max_tokens":9,"reasoning_effort":"high","tool_choice":"required","parallel_tool_calls":true,
		"response_format":{"type":"json_schema","json_schema":{"schema":{}}},"tools":[{"type":"function","function":{"name":"ls"}}],
		"messages":[{"role":"user","content":[{"type":"text","text":"go","cache_control":{"type":"ephemeral"}}]}]}`
	for field, c := range map[string]struct{ quirk, refusal string }{
		`"tool_choice"`:             {"no-forced-tool", "this model does not support this tool_choice"},
		`"temperature"`:             {"no-sampling", "Unsupported parameter: 'temperature'"},
		`"seed"`:                    {"known-fields-only", "Extra inputs are not permitted: seed"},
		`"max_tokens"`:              {"completion-tokens", "'max_tokens' is not supported. Use 'max_completion_tokens'"},
		`"reasoning_effort"`:        {"no-effort", "Unrecognized request argument supplied: reasoning_effort"},
		`"reasoning_effort":"high"`: {"no-effort", "Reasoning is mandatory for this endpoint and cannot be disabled."},
		`"stream_options"`:          {"no-stream-options", "unknown field stream_options"},
		`"parallel_tool_calls"`:     {"no-parallel-field", "parallel_tool_calls is unsupported"},
		`"json_schema"`:             {"json-object-only", "This response_format type is unavailable now"},
	} {
		for forA, attempts := range map[string]int{`quirks = ["` + c.quirk + `"]`: 2, "": 3} { // known, or learned once
			run(t, setup{forA: forA}, func(r *rig) {
				r.a.Answer = func(req scripted.Request) scripted.Reply {
					if body := string(req.Body); strings.Contains(body, field) || strings.Contains(body, "cache_control") {
						return scripted.Reply{Status: 400, Body: `{"error":{"message":"` + c.refusal + `"}}`}
					}
					return scripted.Reply{Text: "fine"}
				}
				r.want([]any{field, r.post(chat, request).Text, r.post(chat, request).Text, len(r.a.Requests())}, []any{field, "fine", "fine", attempts})
			})
		}
	}
}

func TestEffortIsSpelledAsTheRouteWants(t *testing.T) {
	for quirk, want := range map[string]string{
		"plain-content": `"reasoning_effort":"high"`, "effort-object": `"reasoning":{"effort":"high"}`,
		"effort-switch": `"thinking":{"type":"enabled"}`, "effort-flag": `"enable_thinking":true`,
	} {
		run(t, setup{forA: `quirks = ["` + quirk + `"]`, b: messages}, func(r *rig) {
			c := r.talk(responses, "a/m", "go").with("reasoning", object{"effort": "xhigh"}).with("temperature", 0.5)
			c.ok()
			r.wantIn(r.sentText(r.a), want)
			c.history = c.history[:1]
			c.with("model", "b/m").ok()
			r.wantJSON([]any{r.sent(r.b, "thinking"), r.sent(r.b, "max_tokens"), r.sent(r.b, "temperature")}, `[{"type":"enabled","budget_tokens":4096},8192,null]`)
		})
	}
}

func TestTheOutputLimitIsClampedToTheModel(t *testing.T) {
	run(t, setup{forA: "[providers.a.models.m]\nmax_output = 8000"}, func(r *rig) {
		r.talk(messages, "a/m", "go").with("max_tokens", 64000).ok()
		r.wantJSON(r.sent(r.a, "max_tokens"), "8000")
	})
}

func TestATextOnlyModelGetsANoteForAnImage(t *testing.T) {
	for _, forA := range []string{"[providers.a.models.m]\nimages = false", ""} {
		run(t, setup{forA: forA}, func(r *rig) {
			if forA == "" {
				r.a.Queue(scripted.Reply{Status: 400, Body: `{"error":{"message":"unknown variant image_url, expected text"}}`})
			}
			r.want(r.post(messages, screenshot).Text, "ok")
			r.wantNotIn(r.sentText(r.a), "PIXELS")
			r.wantIn(r.sentText(r.a), "left out")
		})
	}
}

func TestClaudeCodesPrefixStaysTheSame(t *testing.T) {
	forEach(t, func(t *testing.T, upstream dialect.Protocol) {
		run(t, setup{a: upstream, forA: `quirks = ["cache-key"]`}, func(r *rig) {
			r.header.Set("X-Claude-Code-Session-Id", "s")
			r.header.Set("Anthropic-Beta", "claude-code-20250219, interleaved-thinking")
			r.post(messages, `{"model":"claude-outrigger/a/m","system":[{"type":"text","text":"x-anthropic-billing-header: n=1;"},{"type":"text","text":"s"}],"messages":[{"role":"user","content":[{"type":"text","text":"u"}]}]}`)
			r.post(messages, `{"model":"a/m","system":[{"type":"text","text":"x-anthropic-billing-header: n=2;"},{"type":"text","text":"s"}],"messages":[{"role":"user","content":"u"}]}`)
			first, second := r.a.Requests()[0], r.a.Requests()[1]
			r.want(string(first.Body), string(second.Body))
			r.wantNotIn(string(first.Body), "billing")
			r.want(first.Header.Get("Anthropic-Beta"), map[dialect.Protocol]string{messages: "interleaved-thinking"}[upstream])
		})
	})
}

func TestClaudeCodesToolSearchWorksAnywhere(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.post(messages, `{"model":"a/m","tools":[{"name":"ToolSearch"},{"name":"DeferredToolPlaceholder","defer_loading":true},{"name":"Found","defer_loading":true}],
			"messages":[{"role":"user","content":"go"},{"role":"assistant","content":[{"type":"tool_use","id":"A","name":"ToolSearch","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"A","content":[{"type":"tool_reference","tool_name":"Found"}]}]}]}`)
		r.want([]any{r.sent(r.a, "tools.1.function.name"), r.sent(r.a, "messages.2.content")}, []any{"Found", "The tool Found is now available."})
		r.wantNotIn(r.sentText(r.a), "Placeholder", "defer_loading")
	})
}

func TestAHostedToolAloneIsRefusedWhereItCannotRun(t *testing.T) {
	const search = `/m","tools":[{"type":"web_search_20250305","name":"web_search"}],"messages":[{"role":"user","content":"news"}]}`
	run(t, setup{b: messages}, func(r *rig) {
		a := r.post(messages, `{"model":"a`+search)
		r.want([]int{a.Code, len(r.a.Requests())}, []int{400, 0})
		r.wantIn(a.Error, "web_search_20250305")
		r.post(messages, `{"model":"b`+search)
		r.want(r.sent(r.b, "tools.0.type"), "web_search_20250305")
	})
}

func TestStopSequencesWorkWhereTheProtocolHasNone(t *testing.T) {
	run(t, setup{a: responses}, func(r *rig) {
		for said, want := range map[string][]string{"one STOP two": {"one ", "stop_sequence"}, "one STO": {"one STO", "end_turn"}} {
			var events []string
			for _, letter := range said {
				events = append(events, `{"type":"response.output_text.delta","delta":"`+string(letter)+`"}`)
			}
			r.a.Queue(sse(append(events, `{"type":"response.completed","response":{}}`)...))
			a := r.talk(messages, "a/m", "go").with("stop_sequences", []string{"STOP"}).ok()
			r.want([]string{a.Text, a.Stop}, want)
		}
	})
}

func TestMessagesGetsNothingThatItRefuses(t *testing.T) {
	run(t, setup{a: messages}, func(r *rig) {
		r.post(chat, `{"model":"a/m","tools":[{"function":{"name":"ls","parameters":{}}},{"function":{"name":"cat","parameters":{"properties":{}}}}],
			"messages":[{"role":"user","content":"go"},{"role":"assistant","content":"n"},{"role":"user","content":""},
			{"role":"assistant","content":"\n\n","tool_calls":[{"id":"functions.ls:0","function":{"name":"ls"}}]},
			{"role":"tool","tool_call_id":"functions.ls:0","content":" "}]}`)
		r.want([]any{r.sent(r.a, "tools.0.input_schema.type"), r.sent(r.a, "tools.1.input_schema.type"), r.sent(r.a, "messages.1.content.0.text"), r.sent(r.a, "messages.2.content.0.content")},
			[]any{"object", "object", "n", " "})
		r.want(r.sent(r.a, "messages.1.content.1.id"), r.sent(r.a, "messages.2.content.0.tool_use_id"))
		r.wantIn(r.post(chat, `{"model":"a/m","messages":[{"role":"user","content":""}]}`).Error, "every message is empty")
	})
}
