package scripted_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"outrigger/internal/base/dialect"
	"outrigger/internal/scripted"
)

// ask returns as much of a streamed reply as arrives within a minute.
func ask(t *testing.T, transport http.RoundTripper, url string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"model":"m","stream":true}`))
	if err != nil {
		t.Fatal(err)
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestFaultsStrikeWhereTheySay(t *testing.T) {
	endings := map[dialect.Protocol]string{
		dialect.Chat: "[DONE]", dialect.Responses: "response.completed", dialect.Messages: "message_stop",
	}
	type outcome struct {
		output, errorEvent, ending bool
		err                        error
	}
	for protocol, ending := range endings {
		for fault, want := range map[scripted.Fault]outcome{
			0:                   {output: true, ending: true},
			scripted.Stall:      {err: context.DeadlineExceeded},
			scripted.StallMid:   {output: true, err: context.DeadlineExceeded},
			scripted.Cut:        {output: true, err: io.ErrUnexpectedEOF},
			scripted.EOF:        {output: true},
			scripted.ErrorFirst: {errorEvent: true},
			scripted.ErrorMid:   {output: true, errorEvent: true},
		} {
			t.Run(fmt.Sprint(protocol, fault), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					p := new(scripted.Provider)
					p.Queue(scripted.Reply{Text: "hello there", Fault: fault, Gap: time.Second})
					body, err := ask(t, p, "http://scripted.invalid/v1"+protocol.Path())
					got := outcome{strings.Contains(body, "hello"), strings.Contains(body, "overloaded"), strings.Contains(body, ending), err}
					if got != want {
						t.Errorf("got %+v, want %+v in\n%s", got, want, body)
					}
					if synctest.Wait(); p.Open() != 0 {
						t.Error("the request outlived its caller")
					}
				})
			})
		}
	}
}

func TestQueueComesBeforeAnswer(t *testing.T) {
	p := scripted.Start(t, "m")
	p.Answer = func(r scripted.Request) scripted.Reply { return scripted.Reply{Text: "hi " + r.Model} }
	p.Queue(scripted.Reply{Status: http.StatusTooManyRequests}, scripted.Reply{Text: "broken", Fault: scripted.Cut})
	for _, want := range []struct {
		text string
		err  error
	}{{"rate_limit_error", nil}, {"broken", io.ErrUnexpectedEOF}, {"hi m", nil}} {
		body, err := ask(t, http.DefaultTransport, p.URL+"/messages")
		if !strings.Contains(body, want.text) || !errors.Is(err, want.err) {
			t.Errorf("got %q, %v; want %+v", body, err, want)
		}
	}
	if got := p.Requests(); len(got) != 3 || got[0].Protocol != dialect.Messages || !got[0].Stream {
		t.Errorf("recorded %+v", got)
	}
}
