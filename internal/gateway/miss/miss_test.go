package miss

import (
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/llm"
)

func request(texts ...llm.Text) *llm.Request {
	req := &llm.Request{Tools: []llm.Tool{{Name: "read", Schema: "{}"}, {Name: "edit"}}, Messages: []llm.Message{{Role: llm.System, Parts: []llm.Part{{Text: "rules"}}}}}
	for _, text := range texts {
		req.Messages = append(req.Messages, llm.Message{Parts: []llm.Part{{Kind: llm.ResultPart, Parts: []llm.Part{{Text: text}}}}})
	}
	return req
}

func TestAMissIsBlamedOnWhatChanged(t *testing.T) {
	type next struct {
		*llm.Request
		route, rewrite string
		cached         int
	}
	for want, change := range map[string]func(*next){
		"":                func(n *next) { n.cached = 9000 - granularity },
		"provider":        func(n *next) { n.Messages[2].Parts[0].Cache = "{}" },
		"model":           func(n *next) { n.route = "b/m" },
		"betas":           func(n *next) { n.Betas = "x" },
		"tools: read":     func(n *next) { n.Tools[0].Schema = `{"a":1}` },
		"tools: edit":     func(n *next) { n.Tools = n.Tools[:1] },
		"tools":           func(n *next) { n.Tools[0], n.Tools[1] = n.Tools[1], n.Tools[0] },
		"system":          func(n *next) { n.Messages[0].Parts[0].Text = "rules, at 10:01" },
		"history":         func(n *next) { n.Request = request("summary") },
		"trimmed: priced": func(n *next) { n.Request, n.rewrite = request("less", "b", "c"), "priced" },
		"expired":         func(*next) { time.Sleep(6 * time.Minute) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var tracker Tracker
			first := ShapeOf(request("a", "b"))
			first.Route = "a/m"
			tracker.Answered("c", first, time.Now(), llm.Usage{Input: 9000, CacheWrite: 9000})
			n := next{Request: request("a", "b", "c"), route: "a/m", cached: 1000}
			change(&n)
			second := ShapeOf(n.Request)
			second.Route, second.Rewrite = n.route, n.rewrite
			tokens, cause := tracker.Answered("c", second, time.Now(), llm.Usage{Input: 9500, CacheRead: n.cached})
			if cause != want || tokens != 8000 && want != "" {
				t.Errorf("got %d tokens for %q, want %q", tokens, cause, want)
			}
		})
	}
}

func TestARouteThatReportsNoCacheWastesNothing(t *testing.T) {
	var tracker Tracker
	tracker.Answered("c", Shape{}, time.Now(), llm.Usage{Input: 9000})
	if tokens, cause := tracker.Answered("c", Shape{}, time.Now(), llm.Usage{Input: 9000}); tokens != 0 || cause != Unreported {
		t.Error(tokens, cause)
	}
}

func TestABetaStaysOnUntilARefusal(t *testing.T) {
	var tracker Tracker
	tracker.Answered("c", Shape{Route: "a/m", betas: "x,y"}, time.Now(), llm.Usage{})
	same, other := tracker.Betas("c", "a/m", "z,x"), tracker.Betas("c", "b/m", "x")
	tracker.Refused("c")
	if shed := tracker.Betas("c", "a/m", "x"); same != "x,y,z" || other != "x" || shed != "x" {
		t.Error(same, other, shed)
	}
}
