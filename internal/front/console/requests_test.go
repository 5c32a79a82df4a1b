package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"outrigger/internal/scripted"
)

func TestARequestShowsItsAttemptsAndWhy(t *testing.T) {
	first, forFirst := free(t, "a", "m")
	second, forSecond := free(t, "b", "m")
	b := open(t, forFirst, forSecond, "[groups.g]\nroutes = ['a/m', 'b/m']")
	first.Queue(scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"600"}}})
	release, done := make(chan struct{}), make(chan struct{})
	second.Answer = func(scripted.Request) scripted.Reply {
		<-release
		return scripted.Reply{Text: "ok", Usage: &scripted.Usage{Input: 1000, Cached: 750, Output: 5}}
	}
	agent := *b
	go func() {
		defer close(done)
		agent.ask("g", "troubled", "hi")
	}()
	b.eventually("requests", says("Running now b/m The best that was left"))
	close(release)
	<-done
	b.ask("b/m", "calm", "hi")
	b.ask("nowhere/m", "lost", "hi")

	b.eventually("requests?show=trouble", func(text string) bool { return !strings.Contains(text, "Running now") }).want(http.StatusOK,
		"No route answered for nowhere/m", "b/m OK after 1 failed", "Asked for g", "a/m Rate limited Why: The best route that was ready", "HTTP 429",
		"b/m OK Why: The best that was left after a failure", "75% cached").lacks("calm")
	b.get("requests?conversation=calm").want(http.StatusOK, "named this route").lacks("troubled", "nowhere")
	b.get("").want(http.StatusOK, "Recent trouble", "Rate limited a/m back in 10 min")
	b.get("usage?by=provider").want(http.StatusOK, "Answers 2", "Failed attempts: 1", "Cache hit rate 75%", "b 2 0 2.01K 75%", "a 0 1")
	b.get("usage?by=conversation").want(http.StatusOK, "Cached Cost", "troubled 1 1")
	b.get("usage?by=day&days=7").want(http.StatusOK, time.Now().Format(time.DateOnly)+" 2 1")
}

func TestBodiesAreKeptOnlyIfAskedAndOnlyForAWhile(t *testing.T) {
	_, table := free(t, "a", "m")
	b := open(t, table)
	capture := func() string {
		b.ask("a/m", "c", "the prompt")
		return b.eventually("requests", func(string) bool { return bodiesOf.MatchString(b.get("requests").body) }).body
	}
	b.ask("a/m", "c", "the prompt")
	b.get("requests").lacks("requests/bodies")

	for _, forget := range [][2]string{{"console.capture", "false"}, {"console.capture_for", "1ms"}} {
		b.post("settings/set", "key", "console.capture", "value", "true")
		request := bodiesOf.FindStringSubmatch(capture())[1]
		b.post("requests/bodies", "request", request).want(http.StatusOK, "Sent to a/m", "the prompt", "Received from a/m ok")
		b.post("settings/set", "key", forget[0], "value", forget[1]).want(http.StatusOK)
		b.eventually("requests", func(string) bool {
			return strings.Contains(b.post("requests/bodies", "request", request).text(), "expired")
		})
	}
}
