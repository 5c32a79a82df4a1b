package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/llm"
)

// maxReasons is how many routes an error tells of.
const maxReasons = 5

// askTheKeeper opens a shared gateway's advice to a person, who cannot follow it alone.
// The person's own Outrigger knows the refusal by these words.
const askTheKeeper = "ask whoever runs this gateway"

// A reason is why one option did not answer.
type reason struct {
	option
	obstacle
	failure *failure // if it was tried in this request, and that is what stops it
}

// explain says why a request cannot be answered, in the kind of error that makes
// its client do the right thing.
func (q *request) explain(hope prospect, now time.Time) *llm.Error {
	reasons := q.reasons(now)
	if len(reasons) == 0 {
		return llm.Errorf(llm.Denied, "%q has no key to use: add one with `outrigger provider add`", q.lineup.name)
	}
	first := reasons[0]
	if first.failure != nil && first.failure.ours != nil {
		return new(*first.failure.ours)
	}
	err := &llm.Error{Kind: first.cause.policy().kind}
	next := first.advice(first.cause)
	switch {
	case err.Kind == llm.Overflow:
		err.Tokens, err.Window = q.sizes(reasons, now)
	case first.state == paused && err.Kind != llm.Limited:
		err.Kind, err.RetryAfter = llm.Unavailable, max(q.retryAt(now).Sub(now), time.Second)
	case first.state == paused, first.state == held:
		err.Kind, err.RetryAfter = llm.Limited, max(hope.returns.Sub(now), time.Second)
	}
	if err.Kind == llm.Denied && q.need.Person != "" && next != "" {
		next = askTheKeeper + " to " + next
	} else if err.RetryAfter > 0 {
		next = strings.TrimSuffix("try again "+when(now.Add(err.RetryAfter), now)+"; "+next, "; ")
	}
	err.Message = q.story(reasons, now)
	if next != "" {
		err.Message += ". " + strings.ToUpper(next[:1]) + next[1:] + "."
	}
	return err
}

// offer adds a way on to a refusal that neither a short wait nor another request would lift.
// It may be slow, so it runs without the lock.
func (r *Router) offer(ctx context.Context, n Need, refusal *llm.Error) {
	spent := refusal.Kind == llm.Denied || refusal.RetryAfter >= time.Minute
	if !spent || r.elsewhere == nil || n.Conversation == "" || n.Person != "" {
		return
	}
	if way := r.elsewhere(ctx, n.Conversation); way != "" {
		refusal.Message = strings.TrimSuffix(refusal.Message, ".") + ". " + way
	}
}

// reasons returns one reason for each option, the most telling first.
func (q *request) reasons(now time.Time) []reason {
	q.lenient = q.lenient && len(q.tried) > 0
	var all []reason
	for _, c := range q.lineup.candidates {
		for _, key := range c.provider.Keys {
			r := reason{option: option{candidate: c, key: key}}
			r.obstacle = q.assess(&r.option, now)
			if p := q.pastOf(&r.option); p != nil && p.cause == r.cause {
				r.failure = p.failure
			}
			if r.state > shaky {
				all = append(all, r)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b reason) int {
		return cmp.Or(a.priority()-b.priority(), a.until.Compare(b.until), b.room(now)-a.room(now))
	})
	return all
}

// room is the window of a route that is too small, so that the largest is told of.
func (r reason) room(now time.Time) int {
	if r.cause != overflow {
		return 0
	}
	return r.window(now)
}

// priority puts first what the client or the user can best act on.
func (r reason) priority() int {
	tried := r.failure != nil
	kind := r.cause.policy().kind
	return slices.Index([]bool{
		tried && kind == llm.Overflow,
		tried && kind == llm.Invalid && !r.failure.unsent,
		tried && r.state == paused,
		r.state == paused,
		r.state == held,
		tried && kind == llm.Unavailable,
		kind == llm.Overflow,
		tried,
		kind == llm.Denied,
		true,
	}, true)
}

// sizes returns the figures for an overflow. Clients cut a conversation by the
// difference, so the prompt is always given as the larger.
func (q *request) sizes(reasons []reason, now time.Time) (tokens, window int) {
	for _, r := range reasons {
		window = max(window, r.room(now))
	}
	if window > 0 && q.tokens <= window {
		if q.overflows > 0 {
			return window + 1, window
		}
		window -= q.headroom(window)
	}
	return q.tokens, window
}

// story tells what stopped each route, sparing the reader a provider's many
// models that stand behind the same obstacle.
func (q *request) story(reasons []reason, now time.Time) string {
	type kin struct {
		account *record
		cause   cause
	}
	told := map[kin]bool{}
	var lines []string
	for _, r := range reasons {
		k := kin{r.account, r.cause}
		if len(lines) < maxReasons && (!told[k] || r.failure != nil) {
			told[k] = true
			lines = append(lines, q.line(r, now))
		}
	}
	lines = slices.Compact(lines)
	if q.lineup.kind == KindRoute {
		return strings.Join(lines, "; ")
	}
	text := fmt.Sprintf("No route of %q could answer: %s", q.lineup.name, strings.Join(append(lines, q.lineup.absent...), "; "))
	if len(reasons) > len(lines) {
		text += fmt.Sprintf("; and %d more", len(reasons)-len(lines))
	}
	return text
}

func (q *request) line(r reason, now time.Time) string {
	text := oneLine(r.name)
	if p := r.cause.policy(); len(r.provider.Keys) > 1 && p.reach != nothing && (p.decision == fail || r.tier == paidTier) {
		text += " with key " + r.key.ID + " (" + r.key.Label + ")"
	}
	text += " " + r.cause.policy().summary
	switch {
	case r.failure != nil:
		text += r.failure.detail()
	case r.room(now) > 0:
		text += fmt.Sprintf(" (about %d tokens; it takes %d, reply included", q.tokens, r.window(now))
		if r.stated() != r.model.Window {
			text += ", because of its token allowance"
		}
		text += ")"
	case r.fund != fund{}:
		text += r.fund.shortfall(r.reserve)
	}
	if r.state == held && q.lineup.kind != KindRoute {
		text += " and returns " + when(r.until, now)
	}
	return text
}

func (c *candidate) advice(why cause) string {
	return strings.ReplaceAll(why.policy().advice, "PROVIDER", c.provider.Name)
}

// when describes a time to come: "in 40s", or "at 15:04 (in 35m)".
func when(t, now time.Time) string {
	left := (t.Sub(now) + time.Second - 1).Truncate(time.Second)
	if left < 2*time.Minute {
		return fmt.Sprintf("in %ds", left/time.Second)
	}
	return fmt.Sprintf("at %s (in %s)", t.Local().Format("15:04"), brief(left.Round(time.Minute)))
}

// interruption is the error for a reply that failed after it had begun. The client
// should send the request again, unless that cannot work.
func (f *failure) interruption(c *candidate) *llm.Error {
	p := f.cause.policy()
	err := llm.Errorf(llm.Unavailable, "The reply is incomplete: %s %s%s. Send the request again.", oneLine(c.name), p.summary, f.detail())
	if p.kind == llm.Overflow || p.kind == llm.Limited {
		err.Kind, err.Tokens, err.Window = p.kind, f.tokens, f.window
	}
	if p.kind == llm.Limited {
		err.RetryAfter = time.Second // another route may be ready; if none is, the next reply says how long to wait
	}
	return err
}
