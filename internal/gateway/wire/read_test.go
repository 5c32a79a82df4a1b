package wire_test

import (
	"errors"
	"strings"
	"testing"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/wire"
	"outrigger/internal/gateway/wire/chat"
)

func TestReadingAStream(t *testing.T) {
	const hello, stop = `{"choices":[{"delta":{"content":"hello"}}]}`, `{"choices":[{"finish_reason":"stop"}]}`
	long := strings.Repeat("x", 100_000)
	for name, c := range map[string]struct {
		body string
		want llm.Text
		err  error
	}{
		"no space after the colon": {body: "data:" + hello + "\n\ndata:" + stop + "\n\n", want: "hello"},
		"data over several lines":  {body: "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"hello\"}}]}\n\ndata: " + stop + "\n\n", want: "hello"},
		"no final blank line":      {body: "data: " + hello + "\n\ndata: " + stop, want: "hello"},
		"other fields":             {body: "id: 1\nretry: 5\nevent: message\ndata: " + hello + "\n\nevent: ping\ndata: alive\n\ndata: " + stop + "\n\n", want: "hello"},
		"a line past the buffer":   {body: "data: " + strings.Replace(hello, "hello", long, 1) + "\n\ndata: " + stop + "\n\n", want: llm.Text(long)},
		"done without a finish":    {body: "data: " + hello + "\n\ndata: [DONE]\n\n", err: wire.ErrTruncated},
		"nothing":                  {body: "\n", err: wire.ErrEmpty},
		"a web page":               {body: "<!doctype html>", err: wire.ErrMalformed},
		"broken JSON":              {body: "data: {]\n\n", err: wire.ErrMalformed},
		"one line past the limit":  {body: "data: " + strings.Repeat("x", wire.MaxEvent+1), err: wire.ErrMalformed},
		"lines past the limit":     {body: strings.Repeat("data: "+long+"\n", wire.MaxEvent/len(long)+1), err: wire.ErrMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := read(chat.Codec{}, strings.NewReader(c.body))
			if !errors.Is(err, c.err) {
				t.Fatalf("err = %v, want %v", err, c.err)
			}
			if err == nil && reply.Parts[0].Text != c.want {
				t.Errorf("text = %.50s", reply.Parts[0].Text)
			}
		})
	}
}
