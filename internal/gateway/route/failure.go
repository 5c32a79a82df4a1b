package route

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"outrigger/internal/base/llm"
	"outrigger/internal/gateway/provider"
	"outrigger/internal/gateway/wire"
)

// A failure is a failed attempt, classified.
type failure struct {
	rule
	status   int
	words    string     // the provider's own, scrubbed; for the client, and never stored
	ours     *llm.Error // set if the gateway itself could not put the request to this route
	unsent   bool       // nothing reached the provider, so no allowance was used
	comeBack time.Time  // zero if the provider did not say
	ofModel  bool       // the wording ties a limit to the model

	tokens, window int // of an overflow, where stated
}

// classify interprets the error of an attempt that the client did not cancel.
func classify(providerName string, res *Result, now time.Time, scrub func(string) string) *failure {
	f := &failure{words: res.Err.Error()}
	var refusal *wire.Refusal
	switch err := res.Err; {
	case errors.As(err, &refusal):
		w := readRefusal(refusal)
		f.rule, f.status, f.words = lookUp(providerName, w), refusal.Status, strings.Join(w.messages, ": ")
		f.comeBack, f.ofModel = w.comeBack(res.Header, now), w.says("for model") || w.says("permodel")
		if f.status == http.StatusBadRequest && res.Header == nil { // the pipeline's own
			f.rule, f.status, f.unsent = rule{cause: invalid}, 0, true
		}
		if f.cause == overflow {
			f.tokens, f.window = w.sizes()
		}
	case errors.Is(err, wire.ErrStalled):
		f.cause, f.words = stalled, ""
	case errors.As(err, &f.ours):
		f.cause, f.unsent = invalid, res.Header == nil
	case errors.Is(err, provider.ErrNoKey):
		f.cause, f.unsent = badKey, true
	case provider.Undialled(err):
		f.cause, f.unsent = unreachable, true
	case errors.Is(err, context.DeadlineExceeded):
		f.cause = stalled
	case res.Header != nil, errors.Is(err, wire.ErrTruncated), errors.Is(err, wire.ErrEmpty), errors.Is(err, wire.ErrMalformed):
		f.cause = brokenReply
	default:
		f.cause = unreachable
	}
	if res.Adapted {
		f.rule = rule{cause: adapted}
	}
	f.words = oneLine(scrub(f.words)) // scrubbed whole: a key that was cut short would not be recognised
	return f
}

// oneLine makes a provider's text safe for a terminal and short enough to read.
func oneLine(text string) string {
	const most = 500
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(word)
		if b.Len() > most {
			return strings.ToValidUTF8(b.String()[:most], "") + "…"
		}
	}
	return b.String()
}

// detail returns the status and the provider's words, to follow a summary.
func (f *failure) detail() string {
	switch {
	case f.status != 0 && f.words != "":
		return " (" + strconv.Itoa(f.status) + ": " + f.words + ")"
	case f.status != 0:
		return " (" + strconv.Itoa(f.status) + ")"
	case f.words != "":
		return " (" + f.words + ")"
	}
	return ""
}
