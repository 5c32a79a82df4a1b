package route

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/gateway/wire"
)

const (
	noMessage  = "(no message)"
	maxMessage = 4096 // how much of a message is interpreted
	maxCodes   = 32
)

// A wording is what a refusal says, in whichever envelope it came.
type wording struct {
	status   int
	codes    []string // in lower case
	messages []string
	lower    string // the messages together, in lower case
	reset    string // a hint of when to come back, if a field held one
	tokens   int    // the size of the prompt, if a field held it
	window   int    // likewise
}

func readRefusal(r *wire.Refusal) *wording {
	w := &wording{status: r.Status}
	body := strings.TrimSpace(r.Body)
	var value any
	switch err := json.Unmarshal([]byte(body), &value, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); {
	case err == nil:
		w.collect("message", value)
	case strings.HasPrefix(body, "<"): // a proxy's page, which says no more than its status
		w.collect("message", http.StatusText(r.Status))
	default:
		w.collect("message", body)
	}
	text := cmp.Or(strings.Join(w.messages, " "), noMessage)
	w.lower = strings.ToLower(text[:min(len(text), maxMessage)])
	return w
}

// collect gathers from the members that errors are known to use. It leaves the
// others alone, as they may repeat the request.
func (w *wording) collect(name string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range []string{
			"message", "msg", "detail", "title", "code", "type", "status", "reason",
			"error", "errors", "response", "choices", "x_groq", "data", "details", "metadata", "raw",
			"violations", "quotaId", "retryDelay", "headers", "X-RateLimit-Reset", "n_ctx", "n_prompt_tokens",
		} {
			w.collect(name, v[name])
		}
	case []any:
		for _, item := range v[:min(len(v), maxCodes)] {
			w.collect(name, item)
		}
	case float64:
		w.note(name, strconv.FormatFloat(v, 'f', -1, 64))
	case string:
		w.note(name, strings.TrimSpace(v))
	}
}

func (w *wording) note(name, text string) {
	if text == "" || len(w.codes)+len(w.messages) >= maxCodes {
		return
	}
	number := count(text)
	switch name {
	case "code", "type", "status", "reason":
		w.codes = append(w.codes, strings.ToLower(text))
		if w.status == 0 && number >= 400 && number < 600 {
			w.status = number
		}
	case "error", "errors":
		w.codes = append(w.codes, strings.ToLower(text))
		fallthrough
	case "message", "msg", "detail", "title", "raw", "quotaId":
		if !slices.Contains(w.messages, text) {
			w.messages = append(w.messages, text)
		}
	case "retryDelay", "X-RateLimit-Reset":
		w.reset = text
	case "n_ctx":
		w.window = number
	case "n_prompt_tokens":
		w.tokens = number
	}
}

// count reads a number of tokens or requests. Nonsense is zero.
func count(text string) int {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 32)
	if err != nil || n < 0 {
		return 0
	}
	return int(n)
}

// The figures in messages. In each pattern, the group that matched holds the figure.
var figures = sync.OnceValue(func() (p struct{ window, prompt, total, output, delay, date *regexp.Regexp }) {
	anyOf := func(forms ...string) *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(strings.Join(forms, "|"), "#", `(\d+(?:,\d{3})*)`))
	}
	p.window = anyOf(`maximum context length is #`, `\d(?: tokens)? > #`, `tokens allowed \(#`, `model with # maximum`,
		`token limit:? #`, `context (?:window|size|length)(?: of(?: only)?| is|:)? \(?#`, `\): limit #`)
	p.prompt = anyOf(`# tokens > \d`, `# \+ \d+ > \d`, `resulted in # tokens`, `input token count \(#`,
		`prompt contains #`, `request \(# tokens`, `request has # input`)
	p.total = anyOf(`you requested (?:about )?# tokens`)
	p.output = anyOf(`# in the (?:completion|output)`)
	p.delay = regexp.MustCompile(`(?:try again|retry|resets?) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s)[a-z]* ?)+)`)
	p.date = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
	return p
})

// sizes returns the prompt's size and the window, as far as an overflow gives them.
func (w *wording) sizes() (tokens, window int) {
	find := func(p *regexp.Regexp) int {
		if m := p.FindStringSubmatch(w.lower); m != nil {
			return count(cmp.Or(m[1:]...))
		}
		return 0
	}
	p := figures()
	tokens = cmp.Or(w.tokens, find(p.prompt), max(find(p.total)-find(p.output), 0))
	return tokens, cmp.Or(w.window, find(p.window))
}

// comeBack returns when the provider says to try again, or the zero time.
func (w *wording) comeBack(h http.Header, now time.Time) time.Time {
	hints := []string{"", h.Get("Retry-After"), w.reset}
	if ms := h.Get("Retry-After-Ms"); ms != "" {
		hints[0] = ms + "ms"
	}
	if m := figures().delay.FindStringSubmatch(w.lower); m != nil {
		units := strings.NewReplacer(" ", "", "milliseconds", "ms", "seconds", "s", "second", "s",
			"minutes", "m", "minute", "m", "hours", "h", "hour", "h")
		hints = append(hints, units.Replace(m[1]))
	}
	if date := figures().date.FindString(w.lower); date != "" && (w.says("reset") || w.says("重置")) {
		hints = append(hints, strings.Replace(date, " ", "T", 1)+"+08:00") // Z.AI gives Beijing time, unmarked
	}
	for _, hint := range hints {
		if t := moment(hint, now); !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

// moment reads a time in any form that providers use: seconds from now, a
// duration, Unix seconds or milliseconds, RFC 3339 or an HTTP date. It returns
// the zero time for anything else, and for what is past.
func moment(text string, now time.Time) time.Time {
	const epochSeconds, epochMillis, tooLate = 1e9, 1e12, 1e13
	var t time.Time
	if text == "" {
		return t
	}
	if d, err := time.ParseDuration(text); err == nil {
		t = now.Add(d)
	} else if n, err := strconv.ParseFloat(text, 64); err == nil {
		switch {
		case n >= 0 && n < epochSeconds/2:
			t = now.Add(time.Duration(n * float64(time.Second)))
		case n >= 0 && n < epochMillis/2:
			t = time.Unix(int64(n), 0)
		case n >= 0 && n < tooLate:
			t = time.UnixMilli(int64(n))
		}
	} else if t, err = time.Parse(time.RFC3339, text); err != nil {
		t, _ = http.ParseTime(text) // zero on error
	}
	if t.Before(now) {
		return time.Time{}
	}
	return t
}
