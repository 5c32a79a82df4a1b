package api_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

const dshHello = `"sessionId":"s1","messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}]`

// dsh posts a request of dsh's with these further members, and returns the reply
// and its last chunk.
func (r *rig) dsh(members string) (reply string, finish any) {
	r.Helper()
	w := r.do(http.MethodPost, "/v1/dsh/stream", "{"+members+"}")
	r.want([]any{w.Code, w.Header().Get("Content-Type")}, []any{http.StatusOK, "application/x-ndjson"})
	lines := strings.Split(strings.TrimSpace(w.Body.String()), "\n")
	return w.Body.String(), decode(r.T, lines[len(lines)-1])
}

func TestDshIsAnsweredByEveryProtocol(t *testing.T) {
	forEach(t, func(t *testing.T, p dialect.Protocol) {
		run(t, setup{a: p, b: p}, func(r *rig) {
			r.a.Queue(limited("600"))
			r.b.Queue(scripted.Reply{Reasoning: "hm", Text: "so", Calls: []scripted.Call{{Name: "read", Arguments: `{"a":1}`}}})
			reply, finish := r.dsh(dshHello + `,"model":"both","tools":[{"name":"read","parameters":{"type":"object"}}]`)
			r.wantIn(reply, `{"type":"reasoning","text":"hm"}`, `{"type":"text","text":"so"}`, `"name":"read","arguments":"{\"a\":1}"`)
			r.want(text(finish, "reason.kind"), "tool-calls")
		})
	})
}

func TestDshReadsFailuresFromChunks(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.a.Queue(overflow)
		r.b.Queue(scripted.Reply{Text: "cut short", Fault: scripted.Cut})
		for members, code := range map[string]string{
			dshHello:                    "INVALID_REQUEST",
			dshHello + `,"model":"c/m"`: "UNKNOWN_MODEL",
			dshHello + `,"model":"a/m"`: "CONTEXT_WINDOW_EXCEEDED",
			dshHello + `,"model":"b/m"`: "SERVER",
		} {
			_, finish := r.dsh(members)
			r.want(text(finish, "reason.failure.code"), code)
		}
	})
}

func TestDshCountsDownALongWaitItself(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.a.Queue(limited("2"))
		_, finish := r.dsh(dshHello + `,"model":"a/m"`)
		r.want(text(finish, "reason.kind"), "stop")

		r.a.Queue(limited("90"))
		began := time.Now()
		_, finish = r.dsh(dshHello + `,"model":"a/m"`)
		wait := time.Duration(number(finish, "reason.failure.providerRetryAfterMs")) * time.Millisecond
		r.want([]any{text(finish, "reason.failure.code"), time.Since(began) < time.Second, wait > 89*time.Second}, []any{"RATE_LIMIT", true, true})

		// dsh would not try a compaction again, so that is held instead.
		_, finish = r.dsh(dshHello + `,"model":"a/m","purpose":"compaction"`)
		r.want([]any{text(finish, "reason.kind"), time.Since(began) >= 90*time.Second}, []any{"stop", true})
	})
}

func TestAWaitingTitleDoesNotInterruptTheStep(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.a.Queue(scripted.Reply{Text: "slow", Gap: 3 * time.Second})
		r.b.Queue(limited("20"))
		var title sync.WaitGroup
		title.Go(func() { r.dsh(dshHello + `,"model":"a/m","purpose":"session-title","smallModel":"b/m"`) })
		_, finish := r.dsh(dshHello + `,"model":"a/m"`)
		title.Wait()
		r.want([]any{text(finish, "reason.kind"), len(r.b.Requests())}, []any{"stop", 2})
	})
}

func TestDshTitlesGoToASmallModelIfThereIsOne(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.dsh(dshHello + `,"model":"a/large","purpose":"session-title"`)
		r.want(append(r.a.Requests(), r.b.Requests()...)[0].Model, "m")
		r.dsh(dshHello + `,"model":"a/large","purpose":"session-title","smallModel":"gone/m"`)
		r.want(r.sent(r.a, "model"), "large")
	})
}

const paidModel = "[providers.c]\nbase_url = 'http://127.0.0.1:2/v1'\nprice = 'paid'\n"

func TestDshPickerIsGroupedAndLabelled(t *testing.T) {
	run(t, setup{
		at:   "models.show = ['c/m']\n[groups.empty]\nroutes = ['groq/m']\n" + paidModel,
		forA: "[providers.a.models.m]\nwindow = 50000\nimages = false\nreasoning = false",
	}, func(r *rig) {
		r.b.Queue(limited("600"))
		r.dsh(dshHello + `,"model":"b/m"`)
		picker := decode(r.T, r.do(http.MethodGet, "/v1/dsh/picker", "").Body.String())
		var rows []string
		for _, group := range list(picker, "groups") {
			for _, m := range list(group, "models") {
				rows = append(rows, text(group, "name")+" | "+text(m, "name"))
				r.want(text(m, "provider"), text(group, "id"))
			}
		}
		r.want(rows, []string{
			"Outrigger | [free] auto", "Outrigger | [free] auto-fast", "Outrigger | [group] both",
			"Outrigger: a | [free] m", "Outrigger: b | [free, cooling] m", "Outrigger: c | [metered] m",
		})
		r.wantJSON(dig(picker, "groups.1.models.0"),
			`{"provider":"outrigger-a","id":"a/m","name":"[free] m","context":{"contextWindow":50000},"inputModalities":["text"]}`)
		r.want(len(list(picker, "groups.0.models.0.reasoning.efforts")), 4)
	})
}

func TestDshPickerLabelsAFailingModelUntilItRecovers(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		label := func() string {
			return text(decode(r.T, r.do(http.MethodGet, "/v1/dsh/picker", "").Body.String()), "groups.1.models.0.name")
		}
		r.want(label(), "[free] m")
		for range 3 {
			r.a.Queue(scripted.Reply{Text: "cut short", Fault: scripted.Cut})
			r.dsh(dshHello + `,"model":"a/m"`)
		}
		time.Sleep(5 * time.Minute) // past any cooldown
		r.want(label(), "[free, degraded] m")
		for range 5 {
			r.dsh(dshHello + `,"model":"a/m"`)
		}
		r.want(label(), "[free] m")
	})
}

func TestAnAgentMayNotChooseToSpend(t *testing.T) {
	run(t, setup{at: "[groups.mine]\nroutes = ['c/named']\n" + paidModel}, func(r *rig) {
		for query, status := range map[string]int{
			"id=c/m&chooser=user": 200, "id=c/m&chooser=agent": 403, "id=c/named&chooser=agent": 200, "id=a/m&chooser=agent": 200, "id=gone/m": 404,
		} {
			r.want([]any{query, r.do(http.MethodGet, "/v1/dsh/model?"+query, "").Code}, []any{query, status})
		}
	})
}

func TestSubagentModelsCanBeSwitchedOff(t *testing.T) {
	run(t, setup{at: "features.subagent_models = false"}, func(r *rig) {
		r.dsh(dshHello + `,"model":"a/m","tools":[{"name":"subagent","parameters":{"type":"object"}}]`)
		r.wantNotIn(r.sentText(r.a), "outrigger_model")
		r.want(r.do(http.MethodGet, "/v1/dsh/model?id=a/m&chooser=agent", "").Code, http.StatusForbidden)
	})
}
