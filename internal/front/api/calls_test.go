package api_test

import (
	"regexp"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

func callsOf(a *answer) (calls []string) {
	for _, c := range a.Calls {
		calls = append(calls, c.Name+c.Arguments)
	}
	return calls
}

func TestStreamedCallsArriveWholeAndInOrder(t *testing.T) {
	want := []string{`ls{"path":"a"}`, `cat{"path":"b"}`}
	const a1, a2, b1, b2 = `"arguments":"{\"path\":"`, `"arguments":"\"a\"}"`, `"arguments":"{\"pa"`, `"arguments":"th\":\"b\"}"`
	for name, fragments := range map[string][]string{
		"without an index":          {`"id":"x","function":{"name":"ls",` + a1, `"function":{` + a2, `"id":"y","function":{"name":"cat",` + b1, `"function":{` + b2},
		"without an id":             {`"index":0,"function":{"name":"ls",` + a1, `"index":0,"function":{` + a2, `"index":1,"function":{"name":"cat",` + b1, `"index":1,"function":{` + b2},
		"without either":            {`"function":{"name":"ls",` + a1, `"function":{` + a2, `"function":{"name":"cat",` + b1, `"function":{` + b2},
		"all at index zero":         {`"index":0,"id":"x","function":{"name":"ls",` + a1, `"index":0,"function":{` + a2, `"index":0,"id":"y","function":{"name":"cat",` + b1, `"index":0,"function":{` + b2},
		"at index zero without ids": {`"index":0,"function":{"name":"ls",` + a1, `"index":0,"function":{` + a2, `"index":0,"function":{"name":"cat",` + b1, `"index":0,"function":{` + b2},
		"interleaved":               {`"index":0,"id":"x","function":{"name":"ls",` + a1, `"index":1,"id":"y","function":{"name":"cat",` + b1, `"index":0,"function":{` + a2, `"index":1,"function":{` + b2},
		"with blanks and repeats":   {`"index":0,"id":"x","function":{"name":"ls",` + a1, `"index":0,"id":"","function":{"name":"",` + a2, `"index":1,"id":"y","function":{"name":"cat",` + b1, `"index":1,"id":"y","function":{"name":"cat",` + b2},
		"with a name that is late":  {`"index":0,"id":"x","function":{` + a1, `"index":0,"function":{"name":"ls",` + a2, `"index":1,"id":"x","function":{"name":"cat",` + b1, `"index":1,"function":{` + b2},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, setup{}, func(r *rig) {
				for _, client := range dialect.Protocols() {
					var deltas []string
					for _, f := range fragments {
						deltas = append(deltas, `{"tool_calls":[{`+f+`}}]}`)
					}
					r.a.Queue(chunks("stop", deltas...)) // a complete call means tool use, whatever the finish says
					a := r.talk(client, "a/m", "go", "ls", "cat").ok()
					r.want(callsOf(a), want)
					r.want(a.Stop, toolUse[client])
					if a.Calls[0].ID == "" || a.Calls[0].ID == a.Calls[1].ID {
						r.Errorf("ids %v", a.Calls)
					}
				}
			})
		})
	}
}

func TestACallWithoutArgumentsGetsAnEmptyObject(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		for _, client := range dialect.Protocols() {
			r.a.Queue(chunks("tool_calls", `{"tool_calls":[{"index":0,"id":"x","function":{"name":"ls"}},{"index":1,"id":"y","function":{"name":"ls","arguments":""}}]}`, `{"content":"done"}`))
			a := r.talk(client, "a/m", "go").ok()
			r.want(append(callsOf(a), a.Text), []string{"ls{}", "ls{}", "done"})
		}
	})
}

func TestCallIDsAreUniqueSafeAndRestored(t *testing.T) {
	for _, id := range []string{"functions.ls:0", "call_0"} {
		forEach(t, func(t *testing.T, client dialect.Protocol) {
			run(t, setup{b: messages}, func(r *rig) {
				c := r.talk(client, "a/m", "go")
				r.a.Queue(scripted.Reply{Calls: []scripted.Call{{ID: id, Name: "ls", Arguments: `{"depth":1}`}}}, scripted.Reply{Calls: []scripted.Call{{ID: id, Name: "ls", Arguments: `{"depth":2}`}}})
				first, second := c.ok().Calls[0].ID, c.ok().Calls[0].ID
				if safe := regexp.MustCompile(`^[\w-]{1,64}$`); first == second || !safe.MatchString(first) || !safe.MatchString(second) {
					r.Errorf("the client saw %q and %q", first, second)
				}
				c.ok()
				r.want([]any{r.sent(r.a, "messages.3.tool_calls.0.id"), r.sent(r.a, "messages.4.tool_call_id"), r.sent(r.a, "messages.4.content")}, []any{id, id, `result of {"depth":2}`})
				c.with("model", "b/m").ok()
				r.want([]any{r.sent(r.b, "messages.1.content.0.id"), r.sent(r.b, "messages.4.content.0.tool_use_id")}, []any{first, second})
			})
		})
	}
}

func TestShortCallIDs(t *testing.T) {
	run(t, setup{forB: `quirks = ["short-call-ids"]`}, func(r *rig) {
		r.a.Queue(scripted.Reply{Calls: []scripted.Call{{ID: "toolu_0123456789", Name: "ls"}}})
		c := r.talk(messages, "a/m", "go")
		c.ok()
		c.with("model", "b/m").ok()
		id := r.sent(r.b, "messages.1.tool_calls.0.id").(string)
		r.want([]any{regexp.MustCompile(`^[a-zA-Z0-9]{9}$`).MatchString(id), r.sent(r.b, "messages.2.tool_call_id")}, []any{true, id})
	})
}

func inPieces(text string, size int) (deltas []string) {
	for rest := []rune(text); len(rest) > 0; rest = rest[min(size, len(rest)):] {
		deltas = append(deltas, strings.ReplaceAll(encode(object{"content": string(rest[:min(size, len(rest))])}), "<", `\u003c`))
	}
	return deltas
}

func TestCallsAreRecoveredFromMarkup(t *testing.T) {
	for name, markup := range map[string]string{
		"Hermes":  "<tool_call>\n{\"name\":\"ls\",\"arguments\":{\"depth\":2,\"path\":\"7\"}}\n</tool_call>",
		"Qwen":    "<tool_call>\n<function=ls>\n<parameter=depth>\n2\n</parameter>\n<parameter=path>\n7\n</parameter>\n</function>\n</tool_call>",
		"GLM":     "<tool_call>ls\n<arg_key>depth</arg_key><arg_value>2</arg_value>\n<arg_key>path</arg_key><arg_value>7</arg_value></tool_call>",
		"DSML":    `<｜DSML｜function_calls><｜DSML｜invoke name="ls"><｜DSML｜parameter name="depth" string="false">2</｜DSML｜parameter><｜DSML｜parameter name="path" string="true">7</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>`,
		"MiniMax": `<minimax:tool_call><invoke name="ls"><parameter name="depth">2</parameter><parameter name="path">7</parameter></invoke></minimax:tool_call>`,
		"Kimi":    `<|tool_calls_section_begin|><|tool_call_begin|>functions.ls:0<|tool_call_argument_begin|>{"depth":2,"path":"7"}<|tool_call_end|><|tool_calls_section_end|>`,
	} {
		t.Run(name, func(t *testing.T) {
			run(t, setup{forA: `quirks = ["tool-markup"]`}, func(r *rig) {
				for _, size := range []int{1, 5, 1000} {
					r.a.Queue(chunks("stop", inPieces("a < b. "+markup, size)...))
					a := r.talk(chat, "a/m", "go").ok()
					r.want(append(callsOf(a), a.Text, a.Stop), []string{`ls{"depth":2,"path":"7"}`, "a < b. ", "tool_calls"})
				}
			})
		})
	}
}

func TestMarkupThatIsNoCallStaysText(t *testing.T) {
	const markup = `<tool_call>{"name":"ls","arguments":{}}</tool_call>`
	run(t, setup{forA: `quirks = ["tool-markup"]`}, func(r *rig) {
		for _, said := range []string{strings.Replace(markup, "ls", "rm", 1), "```\n" + markup + "\n```", markup[:30], "<tool_call>{]</tool_call> and <tool"} {
			r.a.Queue(chunks("stop", inPieces(said, 3)...))
			a := r.talk(messages, "a/m", "go").ok()
			r.want(append(callsOf(a), a.Text), []string{said})
		}
		r.b.Queue(scripted.Reply{Text: markup})
		r.want(r.talk(messages, "b/m", "go").ok().Text, markup)

		r.a.Queue(scripted.Reply{Text: markup, Calls: []scripted.Call{{Name: "ls"}}})
		a := r.talk(messages, "a/m", "go").ok()
		r.want(append(callsOf(a), a.Text), []string{"ls{}", ""})
	})
}

func TestLongToolNamesAreShortenedAndMappedBack(t *testing.T) {
	long := "mcp__" + strings.Repeat("x", 65)
	forPairs(t, setup{}, func(r *rig, client, _ dialect.Protocol) {
		r.a.Answer = func(req scripted.Request) scripted.Reply {
			return scripted.Reply{Calls: []scripted.Call{{Name: text(req.JSON, "tools.1.name") + text(req.JSON, "tools.1.function.name")}}}
		}
		c := r.talk(client, "a/m", "go", long+"1", long+"2")
		r.want(c.ok().Calls[0].Name, long+"2")
		c.ok()
		names := regexp.MustCompile(`mcp__\w+`).FindAllString(r.sentText(r.a), -1) // the call, then the tools
		if len(names) != 3 || len(names[0]) != 64 || names[0] != names[2] || names[1] == names[2] {
			r.Errorf("names %q", names)
		}
	})
}

func TestSchemasAreCleanedForTheRoute(t *testing.T) {
	const request = `{"model":"%/m","messages":[{"role":"user","content":"go"}],"tools":[{"name":"t","input_schema":{
		"$schema":"x","$comment":"c","type":"object","additionalProperties":false,"required":["$comment","gone"],
		"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}},
		"properties":{
			"$comment":{"type":["string","null"],"const":"k"},
			"propertyNames":{"type":"object","propertyNames":{"pattern":"a"}},
			"tree":{"$ref":"#/$defs/node","description":"d"},
			"pair":{"type":"array","items":[{"type":"string","anyOf":[{"minLength":1}]}]}}}}]}`
	run(t, setup{forA: `quirks = ["subset-schemas"]`, forB: `quirks = ["branch-schemas"]`}, func(r *rig) {
		r.post(messages, strings.Replace(request, "%", "a", 1))
		r.wantJSON(r.sent(r.a, "tools.0.function.parameters"), `{"type":"object","required":["$comment"],"properties":{
			"$comment":{"type":"string","nullable":true,"enum":["k"]},
			"propertyNames":{"type":"object"},
			"tree":{"type":"object","description":"d","properties":{"next":{}}},
			"pair":{"type":"array","items":{"type":"string","anyOf":[{"minLength":1}]}}}}`)
		r.post(messages, strings.Replace(request, "%", "b", 1))
		r.wantJSON(r.sent(r.b, "tools.0.function.parameters.properties.pair"), `{"type":"array","prefixItems":[{"anyOf":[{"type":"string","minLength":1}]}]}`)
	})
}

func TestResultsFollowTheirCallsDirectly(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.post(responses, `{"model":"a/m","input":[
			{"type":"function_call_output","call_id":"orphan","output":"old"},
			{"type":"function_call","call_id":"A","name":"ls","arguments":"{}"},
			{"type":"function_call","call_id":"B","name":"ls","arguments":"{\"cut"},
			{"type":"function_call","call_id":"C","name":"ls","arguments":"{}"},
			{"role":"assistant","content":"said"},
			{"role":"user","content":"meanwhile"},
			{"type":"function_call_output","call_id":"B","output":[{"type":"input_text","text":"b"}]},
			{"type":"function_call_output","call_id":"A","output":"a"}]}`)
		call := func(id string) string {
			return `{"id":"` + id + `","type":"function","function":{"name":"ls","arguments":"{}"}}`
		}
		r.wantJSON(r.sent(r.a, "messages"), `[
			{"role":"user","content":"Result of an earlier tool call:\n\nold"},
			{"role":"assistant","content":"said","tool_calls":[`+call("A")+`,`+call("B")+`,`+call("C")+`]},
			{"role":"tool","tool_call_id":"A","content":"a"},
			{"role":"tool","tool_call_id":"B","content":"b"},
			{"role":"tool","tool_call_id":"C","content":"[This call was interrupted, and has no result.]"},
			{"role":"user","content":"meanwhile"}]`)
	})
}

const screenshot = `{"model":"a/m","messages":[{"role":"user","content":"go"},
	{"role":"assistant","content":[{"type":"tool_use","id":"A","name":"shot","input":{}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"A","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"PIXELS"}}]}]}]}`

func TestAnImageInAResultStaysAnImage(t *testing.T) {
	forEach(t, func(t *testing.T, upstream dialect.Protocol) {
		run(t, setup{a: upstream}, func(r *rig) {
			r.post(messages, screenshot)
			path := map[dialect.Protocol]string{chat: "messages.3.content.1.image_url.url", responses: "input.2.output.0.image_url", messages: "messages.2.content.0.content.0.source.data"}[upstream]
			r.wantIn(text(r.sent(r.a, ""), path), "PIXELS")
			r.want(strings.Count(r.sentText(r.a), "PIXELS"), 1)
		})
	})
}
