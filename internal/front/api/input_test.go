package api_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"outrigger/internal/base/dialect"
	"outrigger/internal/gateway/wire"
)

const hello = `{"model":"a/m","input":"hi","messages":[{"role":"user","content":"hi"}]}`

func TestBadRequestsAreRefusedInTheClientsShape(t *testing.T) {
	with := func(member string) string { return hello[:len(hello)-1] + "," + member + "}" }
	forEach(t, func(t *testing.T, p dialect.Protocol) {
		run(t, setup{}, func(r *rig) {
			for _, c := range []struct {
				body   string
				status int
				says   string
			}{
				{"", 400, "not usable JSON"},
				{hello[:30], 400, "not usable JSON"},
				{hello + "x", 400, "after the JSON value"},
				{"[]", 400, "must be a JSON object"},
				{`{"input":"hi","messages":[{}]}`, 400, `needs "model"`},
				{with(`"stream":"yes"`), 400, "stream must be true or false"},
				{with(`"messages":[],"input":[]`), 400, "empty"},
				{with(`"messages":[null],"input":[null]`), 400, "[0]"},
				{with(`"messages":[{"role":"robot","content":""}],"input":[{"role":"robot","content":""}]`), 400, "[0].role must be"},
				{with(`"messages":[{"role":"user","content":7}],"input":[{"role":"user","content":7}]`), 400, "[0].content must be a string or an array"},
				{with(`"max_tokens":-1,"max_output_tokens":-1`), 400, "must not be negative"},
				{with(`"x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300)), 400, "256 levels"},
				{with(`"model":"nowhere/m"`), 404, "nowhere"},
				{strings.Repeat(" ", wire.MaxBody+1), 413, "64 MiB"},
			} {
				a := r.post(p, c.body)
				body := decode(r.T, a.Body.String())
				r.want([]any{c.says, a.Code, text(body, "type") == "error"}, []any{c.says, c.status, p == messages})
				r.wantIn(text(body, "error.message"), c.says)
			}
			r.want(len(r.a.Requests()), 0)
		})
	})
}

func TestStoredConversationsAreRefused(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.wantIn(r.post(responses, `{"model":"a/m","input":"hi","previous_response_id":"resp_1"}`).Error, "send the whole history")
	})
}

func TestTextIsPassedAsItWasSent(t *testing.T) {
	forPairs(t, setup{}, func(r *rig, client, _ dialect.Protocol) {
		const cut = `caf\u00e9 \ud83d` // as JavaScript cuts a string
		r.want(r.post(client, "\uFEFF"+strings.ReplaceAll(hello, `"hi"`, "\r\n\""+cut+`"`)).Text, "ok")
		r.wantIn(string(r.a.Requests()[0].Body), cut)
	})
}

func TestCompressedRequests(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write([]byte(hello))
	_ = z.Close()
	run(t, setup{}, func(r *rig) {
		for _, c := range []struct {
			encoding, body string
			status         int
		}{
			{"zstd", string(encoder.EncodeAll([]byte(hello), nil)), 200},
			{"GZIP", zipped.String(), 200},
			{"zstd", string(encoder.EncodeAll(make([]byte, wire.MaxBody+1), nil)), 413},
			{"zstd", hello, 400},
			{"gzip", hello, 400},
			{"br", hello, 415},
		} {
			r.header.Set("Content-Encoding", c.encoding)
			r.want([]any{c.encoding, r.post(responses, c.body).Code}, []any{c.encoding, c.status})
		}
	})
}

func TestTokensAreCountedLocally(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		w := r.do(http.MethodPost, "/v1/messages/count_tokens?beta=true", `{"model":"any","messages":[{"role":"user","content":"`+strings.Repeat("word", 500)+`"}]}`)
		r.want([]int{number(decode(r.T, w.Body.String()), "input_tokens") / 10, len(r.a.Requests())}, []int{50, 0})
	})
}

func TestTheModelList(t *testing.T) {
	run(t, setup{forA: "[providers.a.models.m]\nwindow = 64000"}, func(r *rig) {
		ids := func() (ids []string) {
			for _, row := range list(decode(r.T, r.do(http.MethodGet, "/v1/models", "").Body.String()), "data") {
				ids = append(ids, text(row, "id"))
			}
			return ids
		}
		r.want(ids(), []string{"auto", "auto-fast", "both", "a/m", "b/m"})
		r.want(number(decode(r.T, r.do(http.MethodGet, "/v1/models/a/m", "").Body.String()), "context_window"), 64000)
		r.header.Set("User-Agent", "claude-cli/2")
		r.want(ids()[3], "claude-outrigger/a/m")
	})
}
