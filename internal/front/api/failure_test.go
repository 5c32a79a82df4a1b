package api_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/front/api"
	"outrigger/internal/scripted"
)

var overflow = scripted.Reply{Status: 400, Body: `{"error":{"code":"context_length_exceeded","message":"too long"}}`}

func limited(seconds string) scripted.Reply {
	return scripted.Reply{Status: 429, Header: http.Header{"Retry-After": {seconds}}}
}

func TestNoiseInAStreamIsIgnored(t *testing.T) {
	run(t, setup{a: messages}, func(r *rig) {
		for _, client := range dialect.Protocols() {
			reply := sse("", ": wait", `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"hi"}}`, `{"type":"ping"}`, `{"type":"message_stop"}`, "[DONE]")
			reply.Body = ": wait\n\n" + reply.Body
			r.a.Queue(reply)
			a := r.talk(client, "a/m", "go").ok()
			r.want(a.Text, "hi")
			r.wantNotIn(a.Body.String(), "wait")
		}
	})
}

func TestAMislabelledReplyIsConverted(t *testing.T) {
	const whole = `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`
	run(t, setup{}, func(r *rig) {
		for _, reply := range []scripted.Reply{chunks("stop", `{"content":"hi"}`), {Body: whole}, {Body: `{"success":true,"data":` + whole + `}`}} {
			reply.Header = http.Header{"Content-Type": {"text/plain"}}
			for _, client := range dialect.Protocols() {
				for stream, label := range map[bool]string{true: "text/event-stream", false: "application/json"} {
					r.a.Queue(reply)
					a := r.talk(client, "a/m", "go").with("stream", stream).ok()
					r.want([]string{a.Text, a.Header().Get("Content-Type")}, []string{"hi", label})
				}
			}
		}
	})
}

func TestAFailureBeforeOutputIsNeverSeen(t *testing.T) {
	for name, reply := range map[string]scripted.Reply{
		"429": limited("200000"), "500": {Status: 500}, "stall": {Fault: scripted.Stall}, "error first": {Text: "x", Fault: scripted.ErrorFirst},
		"no events": {Body: ": hello\n\n"}, "no output": {Usage: &scripted.Usage{Input: 5}}, "error with status 200": {Body: `{"error":{"message":"quota"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			forPairs(t, setup{}, func(r *rig, client, _ dialect.Protocol) {
				r.a.Answer = func(scripted.Request) scripted.Reply { return reply }
				a := r.talk(client, "both", "go").ok()
				r.want([]string{a.Text, a.Header().Get(api.RouteHeader)}, []string{"ok", "b/m"})
			})
		})
	}
}

func TestAFailureAfterOutputEndsInAnError(t *testing.T) {
	for name, fault := range map[string]scripted.Fault{"stall": scripted.StallMid, "cut": scripted.Cut, "end": scripted.EOF, "error": scripted.ErrorMid} {
		t.Run(name, func(t *testing.T) {
			forPairs(t, setup{}, func(r *rig, client, _ dialect.Protocol) {
				r.a.Queue(scripted.Reply{Calls: []scripted.Call{{Name: "ls", Arguments: `{"path":"a/long/path/in/pieces"}`}}, Fault: fault})
				a := r.talk(client, "both", "go").ask()
				r.want([]any{a.Code, a.Stop, a.Error != "", len(r.b.Requests())}, []any{200, "", true, 0})
				r.wantNotIn(a.Body.String(), "[DONE]", "content_block_stop", "output_item.done")
				if client == responses {
					r.want([]string{text(decode(r.T, a.Error), "type"), text(decode(r.T, a.Error), "response.error.code")}, []string{"response.failed", "server_error"})
				}
			})
		})
	}
}

func TestHalfACallIsNeverComplete(t *testing.T) {
	half := func() scripted.Reply {
		return chunks("tool_calls", `{"tool_calls":[{"id":"x","function":{"name":"ls","arguments":"{\"pa"}}]}`)
	}
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		run(t, setup{}, func(r *rig) {
			r.a.Queue(half(), half())
			a := r.talk(client, "a/m", "go").ask()
			r.want(a.Stop, "")
			r.wantIn(a.Error, "not a JSON object")
			time.Sleep(time.Hour)
			// A client that does not stream has seen nothing, so another route can answer.
			r.want(r.talk(client, "both", "go").with("stream", false).ok().Text, "ok")
		})
	})
}

func TestTheOutputLimitIsReported(t *testing.T) {
	forPairs(t, setup{}, func(r *rig, client, _ dialect.Protocol) {
		for _, stream := range []bool{true, false} {
			r.a.Queue(scripted.Reply{Text: "cut", Stop: "length", Usage: &scripted.Usage{Input: 3, Output: 9}})
			a := r.talk(client, "a/m", "go").with("stream", stream).ok()
			r.want([]any{a.Stop, a.Output}, []any{map[dialect.Protocol]string{chat: "length", responses: "incomplete", messages: "max_tokens"}[client], 9})
		}
	})
}

var heartbeats = map[dialect.Protocol]string{chat: ": waiting", responses: "event: response.in_progress", messages: "event: ping"}

func TestSilentReasoningIsBridgedByHeartbeats(t *testing.T) {
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		run(t, setup{a: responses}, func(r *rig) {
			r.pace = func(_ context.Context, w io.Writer) {
				for _, event := range []string{
					`{"type":"response.output_text.delta","item_id":"m","delta":"hi"}`,
					`{"type":"response.output_item.added","item":{"type":"reasoning","id":"r"}}`,
					`{"type":"response.completed","response":{}}`,
				} {
					if strings.Contains(event, "completed") {
						time.Sleep(4*time.Minute + time.Second)
					}
					_, _ = io.WriteString(w, sse(event).Body)
				}
			}
			a := r.talk(client, "a/m", "go").ok()
			_, silence, _ := strings.Cut(a.Body.String(), `"hi"`)
			r.want([]any{a.Text, strings.Count(silence, heartbeats[client])}, []any{"hi", 23})
		})
	})
}

func TestStallsAreTimedByTheSettings(t *testing.T) {
	thinking := `{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}`
	said := `{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"a"}}`
	for name, c := range map[string]struct {
		first string
		pings bool
		want  time.Duration
	}{
		"pings are no first output":  {`{"type":"ping"}`, true, 7 * time.Second},
		"silence after output":       {said, false, 5 * time.Second},
		"pings after output":         {said, true, time.Minute},
		"reasoning that is not seen": {thinking, false, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, setup{a: messages, at: "[timeouts]\nfirst_output = '7s'\nstall = '5s'\nreasoning = '1m'"}, func(r *rig) {
				r.pace = func(ctx context.Context, w io.Writer) {
					for data := c.first; ; data = `{"type":"ping"}` {
						_, _ = w.Write([]byte("data: " + data + "\n\n"))
						select {
						case <-ctx.Done():
							return
						case <-time.After(map[bool]time.Duration{true: 3 * time.Second, false: time.Hour}[c.pings]):
						}
					}
				}
				began := time.Now()
				r.wantIn(r.talk(chat, "a/m", "go").ask().Error, "silent")
				r.want(time.Since(began), c.want)
			})
		})
	}
}

func TestAClientThatLeavesCancelsTheProvider(t *testing.T) {
	for _, fault := range []scripted.Fault{scripted.Stall, scripted.StallMid} {
		run(t, setup{}, func(r *rig) {
			r.a.Queue(scripted.Reply{Text: "some words", Fault: fault})
			ctx, cancel := context.WithTimeout(r.ctx, time.Second)
			defer cancel()
			r.ctx = ctx
			r.talk(chat, "both", "go").ask()
			synctest.Wait()
			r.want([]int{r.a.Open(), len(r.b.Requests())}, []int{0, 0})
			spent := r.spent()
			r.want([]bool{spent.Input > 0, spent.Output > 0}, []bool{true, fault == scripted.StallMid})
		})
	}
}

func TestALongLimitComesBackAsA429(t *testing.T) {
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		run(t, setup{}, func(r *rig) {
			r.a.Queue(limited("200000"))
			r.b.Queue(limited("600"))
			began := time.Now()
			a := r.talk(client, "both", "go").ask()
			r.want([]any{a.Code, a.Header().Get("Retry-After"), time.Since(began)}, []any{429, "600", time.Duration(0)})
			r.wantIn(a.Error, "rate_limit", "a/m", "b/m")
		})
	})
}

func TestAnAgentWaitsForTheFirstRouteToReturn(t *testing.T) {
	for client, header := range map[dialect.Protocol]string{chat: "X-Opencode-Session-Id", responses: "X-Codex-Turn-Metadata", messages: "X-Claude-Code-Session-Id"} {
		run(t, setup{}, func(r *rig) {
			r.header.Set(header, "s")
			r.a.Queue(limited("600"))
			a := r.talk(client, "a/m", "go").ok()
			r.want([]any{a.Text, strings.Count(a.Body.String(), heartbeats[client]) > 10}, []any{"ok", true})

			// Once heartbeats have spent the status, an error must make the client ask again.
			r.a.Queue(limited("600"), overflow)
			r.wantNotIn(r.talk(client, "a/m", "go").ask().Error, "invalid_request_error")
		})
	}
}

func TestClaudeCodeIsNeverToldToWaitOverAMinute(t *testing.T) {
	run(t, setup{at: "[timeouts]\nwait = '1s'"}, func(r *rig) {
		r.header.Set("X-Claude-Code-Session-Id", "s")
		r.a.Queue(limited("3600"))
		r.want(r.talk(messages, "a/m", "go").ask().Header().Get("Retry-After"), "60")
	})
}

func TestUsageIsAlwaysReported(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		for _, client := range dialect.Protocols() {
			r.a.Queue(sse(`{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`, `{"choices":[],"usage":{"prompt_tokens":50,"completion_tokens":3,"prompt_cache_hit_tokens":20}}`))
			a := r.talk(client, "a/m", "go").ok()
			r.want([]any{a.Input, a.Cached, a.Output, r.sent(r.a, "stream_options.include_usage")}, []any{50, 20, 3, true})

			r.a.Queue(chunks("stop", `{"content":"`+strings.Repeat("word", 10)+`"}`))
			a = r.talk(client, "a/m", strings.Repeat("word", 1000)).ok()
			r.want([]int{a.Input / 100, a.Output}, []int{10, 10})
		}
	})
}

func TestOverflowIsInTheClientsOwnWords(t *testing.T) {
	forEach(t, func(t *testing.T, client dialect.Protocol) {
		run(t, setup{}, func(r *rig) {
			r.a.Queue(overflow)
			a := r.talk(client, "a/m", "go").ask()
			r.want([]any{a.Code, a.Header().Get("X-Should-Retry"), len(r.a.Requests())}, []any{400, "false", 1})
			r.wantIn(a.Error, map[bool]string{true: `"prompt is too long: `, false: `"code":"context_length_exceeded"`}[client == messages])
		})
	})
}

func TestAProvidersKeyReachesNoClient(t *testing.T) {
	run(t, setup{forA: `key_env = "A_KEY"`}, func(r *rig) {
		r.a.Queue(scripted.Reply{Status: 401, Body: `{"error":{"message":"bad key key-of-provider-a"}}`})
		r.header.Set("Authorization", "Bearer our-own-token")
		a := r.talk(chat, "a/m", "go").ask()
		r.want([]any{a.Code, r.a.Requests()[0].Header.Get("Authorization")}, []any{403, "Bearer key-of-provider-a"})
		r.wantNotIn(a.Error, "key-of-provider-a")
	})
}

func TestAFastStreamIsFlushedOnceAFrame(t *testing.T) {
	for gap, want := range map[time.Duration]time.Duration{20 * time.Millisecond: 0, 2 * time.Millisecond: time.Second / 30} {
		run(t, setup{}, func(r *rig) {
			var delay time.Duration // the longest that the gateway left an event unread
			r.pace = func(_ context.Context, w io.Writer) {
				for i := range 100 {
					time.Sleep(gap)
					began := time.Now()
					_, _ = io.WriteString(w, sse(`{"choices":[{"delta":{"content":"a"}}]}`).Body)
					if delay = max(delay, time.Since(began)); i < 40 && delay > 0 {
						r.Error("the start of a reply was delayed")
					}
				}
				_, _ = io.WriteString(w, chunks("stop").Body)
			}
			r.want(len(r.talk(chat, "a/m", "go").ok().Text), 100)
			if delay > want || delay < want/2 {
				r.Errorf("events %v apart were left for up to %v", gap, delay)
			}
		})
	}
}

func TestAReplyThatOnlySeemsFinishedIsAFailure(t *testing.T) {
	for _, reply := range []scripted.Reply{
		chunks("tool_calls", `{"content":"I will look"}`),
		{Body: `{"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":9}}`},
		sse(`{"choices":[{"delta":{"content":"half"},"finish_reason":"null"}]}`),
	} {
		run(t, setup{}, func(r *rig) {
			r.a.Queue(reply)
			r.want(r.talk(messages, "both", "go").with("stream", false).ok().Header().Get(api.RouteHeader), "b/m")
		})
	}
}

func TestAFreeRouteThatChargesIsUsedNoMore(t *testing.T) {
	for forA, requests := range map[string]int{"": 1, "[providers.a.models.m]\ninput_price = 0\noutput_price = 0": 2} {
		run(t, setup{forA: forA}, func(r *rig) {
			r.a.Queue(sse(`{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":5,"cost":0.75}}`))
			r.talk(chat, "both", "go").with("models", []string{"paid/model"}).ok()
			r.want(r.sent(r.a, "models"), nil)
			time.Sleep(48 * time.Hour)
			r.talk(chat, "both", "go").ok()
			r.want(len(r.a.Requests()), requests)
			if requests == 1 {
				r.wantIn(r.talk(chat, "a/m", "go").ask().Error, "reported a charge")
			}
		})
	}
}
