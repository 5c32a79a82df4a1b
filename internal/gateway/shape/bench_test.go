package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"outrigger/internal/base/dialect"
	"outrigger/internal/base/rawjson"
	"outrigger/internal/base/secret"
	"outrigger/internal/gateway/shape"
	"outrigger/internal/gateway/wire"
)

func numbered(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

// BenchmarkTranslate gives the throughput on requests of unusual proportions, at
// two sizes. Cost is linear if the two agree.
func BenchmarkTranslate(b *testing.B) {
	const use, result = `{"type":"tool_use","id":"a:#","name":"t","input":{"text":"%s"}}`, `{"type":"tool_result","tool_use_id":"a:#","content":"ok"}`
	turn := func(uses, results string) string {
		return `{"role":"assistant","content":[` + uses + `]},{"role":"user","content":[` + results + `]}`
	}
	code := strings.Repeat(`\tif err != nil { return \"x\" }\n`, 100)
	for name, members := range map[string]func(n int) string{
		"edits": func(n int) string { return `"messages":[` + numbered(turn(fmt.Sprintf(use, code), result), n/10) + `]` },
		"calls": func(n int) string {
			return `"messages":[` + turn(numbered(fmt.Sprintf(use, ""), n), numbered(result, n)) + `]`
		},
		"same ids": func(n int) string {
			return `"messages":[` + strings.ReplaceAll(numbered(turn(fmt.Sprintf(use, ""), result), n), `"a:`, `"x","y":"`) + `]`
		},
		"assistants": func(n int) string {
			return `"messages":[` + numbered(`{"role":"assistant","content":"#"},{"role":"system","content":""}`, n) + `]`
		},
		"tools": func(n int) string {
			return `"messages":[{"role":"user","content":"u"}],"tools":[` + numbered(`{"name":"t.#","input_schema":{}}`, n) + `]`
		},
		"references": func(n int) string {
			return `"messages":[{"role":"user","content":"u"}],"tools":[{"name":"t","input_schema":{"$defs":{` + numbered(`"d#":{}`, n) +
				`},"properties":{` + numbered(`"p#":{"$ref":"%/$defs/d#"}`, n) + `}}}]`
		},
	} {
		for _, protocol := range []dialect.Protocol{dialect.Chat, dialect.Messages} {
			for _, n := range []int{2000, 20_000} {
				body := strings.ReplaceAll(`{"model":"m",`+members(n)+`}`, "%", "#")
				b.Run(fmt.Sprintf("%s/%s/%d", name, protocol, n), func(b *testing.B) { translate(b, body, protocol) })
			}
		}
	}
}

func translate(b *testing.B, body string, protocol dialect.Protocol) {
	masker := secret.NewMasker([]byte("key"))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		req, _, err := wire.Decode(codecs[dialect.Messages], body)
		if err != nil {
			b.Fatal(err)
		}
		route := shape.Route{Protocol: protocol, Quirks: dialect.SubsetSchemas, Secrets: masker.Begin(nil)}
		shaped, err := new(shape.Shaper).Shape(req, route, nil)
		if err != nil {
			b.Fatal(err)
		}
		codecs[protocol].WriteRequest(&rawjson.Writer{Borrow: true}, shaped.Request, route.Quirks)
	}
}
