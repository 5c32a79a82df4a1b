package console

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"outrigger/internal/gateway/ledger"
	"outrigger/internal/gateway/route"
)

const requestsPerPage = 40

func (c *Console) requestsPage() *page {
	return &page{
		path: "requests", en: "Requests", zh: "请求", icon: "M3 12h4l3-7 4 14 3-7h4",
		view: c.requestsView,
		parts: map[string]view{"bodies": func(r *http.Request) (templ.Component, error) {
			request, _ := strconv.ParseInt(field(r, "request"), 10, 64) // what is no id has no bodies
			return bodiesView(c.app.Gateway.Captures.Of(request)), nil
		}},
	}
}

func (c *Console) requestsView(r *http.Request) (templ.Component, error) {
	s := ledger.Selection{Most: requestsPerPage, Conversation: r.FormValue("conversation"), Troubled: field(r, "show") == "trouble"}
	s.Before, _ = strconv.ParseInt(field(r, "before"), 10, 64) // what is no id starts from the latest
	status := c.app.Router.Status()
	wanted := func(conversation string) bool { return s.Conversation == "" || conversation == s.Conversation }
	status.Sending = only(status.Sending, func(f route.Flight) bool { return wanted(f.Conversation) })
	status.Waiting = only(status.Waiting, func(w route.Waiter) bool { return wanted(w.Conversation) })
	status.Refusals = only(status.Refusals, func(r route.Refusal) bool { return wanted(r.Conversation) })
	requests, err := c.app.Ledger.Requests(r.Context(), s)
	return requestsView(s, status, requests, c.app.Gateway.Captures.Requests()), err
}

// failures counts the attempts of a request that failed.
func failures(attempts []ledger.Attempt) int {
	return len(only(attempts, func(a ledger.Attempt) bool { return a.Outcome != ledger.OK && a.Outcome != ledger.Cancelled }))
}

// indented lays JSON out for reading, and leaves any other text as it is.
func indented(text string) string {
	var laid bytes.Buffer
	if json.Indent(&laid, []byte(text), "", "  ") != nil {
		return text
	}
	return laid.String()
}

// facts lists what was measured of an attempt.
func facts(ctx context.Context, a ledger.Attempt) string {
	all := []string{a.Time.Format(time.DateTime), t(ctx, "took %s", "用时 %s", lapse(a.Duration))}
	for _, fact := range []struct {
		text  string
		holds bool
	}{
		{"HTTP " + strconv.Itoa(a.Status), a.Status != 0},
		{t(ctx, "first output in %s", "首次输出 %s", lapse(a.FirstOutput)), a.FirstOutput > 0},
		{tokens(ctx, a.Usage), a.Usage.Input > 0},
		{t(ctx, "%s cached", "缓存命中 %s", percent(int64(a.Usage.CacheRead), int64(a.Usage.Input))), a.Usage.CacheRead > 0},
		{t(ctx, "%s missed the cache: %s", "%s 未命中缓存：%s", count(a.Miss.Tokens), missText(ctx, a.Miss.Cause)), a.Miss.Tokens > 0},
		{money(a.Usage.Cost), a.Usage.Cost > 0},
		{t(ctx, "price unknown", "价格未知"), a.Unpriced},
		{t(ctx, "key %s", "密钥 %s", a.Key), a.Key != "none"},
	} {
		if fact.holds {
			all = append(all, fact.text)
		}
	}
	return strings.Join(all, " · ")
}
