package route

import (
	"cmp"
	"context"
	"errors"
	"time"

	"outrigger/internal/gateway/ledger"
)

// An attempt is an option that has been counted, paid for in advance and sent.
type attempt struct {
	option
	start         time.Time
	tick          uint64
	tokens        int // as counted against allowances
	window        int
	estimatedRoom int // the option's room, in the tokens of our estimates
	unsealed      bool
	outlays       [3]*outlay
}

// A past is what came of an option earlier in the same request.
type past struct {
	*failure // the latest
	route    *candidate
	key      string
	round    int
	failures int
	final    bool // it is not to be tried again
	unsealed bool
}

func (q *request) pastOf(o *option) *past {
	for _, p := range q.tried {
		// What is wrong with the request itself is wrong with every key.
		if p.route.record == o.record && (p.key == o.key.ID || p.final && p.anyKey(q.need)) {
			return p
		}
	}
	return nil
}

func (p *past) anyKey(n Need) bool {
	return p.cause.policy().reach == nothing || p.cause == stalled && !n.Unattended
}

// begin draws on everything that an option may use, before it is sent.
func (q *request) begin(o option, now time.Time) *attempt {
	q.tick++
	q.busy = true
	if o.why == whyProbe {
		q.probes++
	}
	a := &attempt{option: o, start: now, tick: q.tick, tokens: cmp.Or(o.room, q.tokens), window: o.window(now)}
	a.estimatedRoom = int(float64(o.room) / cmp.Or(q.memory.scale, 1))
	q.sending[a] = q
	// A refused signature stays in the history until that is compacted.
	a.unsealed = q.memory.unsealed && q.memory.record == o.record && q.need.Tokens >= q.memory.estimate
	if p := q.pastOf(&o); p != nil && p.unsealed {
		a.unsealed = true
	}
	q.count(a, 1, a.tokens, now)
	for _, rec := range o.records() {
		for _, g := range rec.Gauges {
			if g.covers(o.tier, o.key.ID) {
				g.Left -= g.amount(a.tokens)
			}
		}
		for _, cd := range rec.Cooldowns {
			if cd.trial.IsZero() && now.Sub(cd.Until) < time.Minute && cd.covers(o.tier, o.key.ID) && cd.Cause.policy().decision == cool {
				cd.trial = now
			}
		}
	}
	a.outlays = q.outlays()
	q.book(a, a.reserve, 0)
	return a
}

// count adds requests and tokens, which may be negative, to an attempt's allowances.
func (r *Router) count(a *attempt, requests, tokens int, now time.Time) {
	for i := range a.allowances {
		l, n := &a.allowances[i], requests
		if l.Tokens {
			n = tokens
		}
		if n != 0 {
			l.count(a.meterKey(a.key.ID), n, a.start, now)
			r.touch(l.owner)
		}
	}
}

// run makes an attempt, and reports whether the request is over. It is called
// without the lock.
func (q *request) run(ctx context.Context, a *attempt, try Try) (done bool, err error) {
	res := Result{Err: context.Canceled}
	var f *failure
	defer func() { q.settle(a, &res, f) }() // also if try panics, or its reservation would be held for ever

	res = try(ctx, Target{
		Request: q.id, Provider: a.provider, Model: a.model, Key: a.key, MaxOutput: a.maxOutput, Window: a.window, Room: a.estimatedRoom,
		Unsealed: a.unsealed, Masked: a.trains() || q.snapshot.Settings.Mask == "all",
	})
	switch {
	case res.Err == nil:
		return true, nil
	case ctx.Err() != nil || errors.Is(res.Err, context.Canceled):
		return true, cmp.Or(ctx.Err(), res.Err)
	}
	f = classify(a.provider.Name, &res, clock(), q.providers.Scrub)
	q.log.Warn("a route failed", "route", a.name, "key", a.key.ID, "cause", f.cause, "status", f.status, "request", q.id)
	if res.Started {
		return true, f.interruption(a.candidate)
	}
	return false, nil
}

// settle learns from an attempt and records it. One with an error and no failure
// was cancelled, which says nothing about the route. It takes the lock.
func (q *request) settle(a *attempt, res *Result, f *failure) {
	now := clock()
	entry := ledger.Attempt{
		Time: now, Request: q.id, Asked: q.lineup.name, Route: a.name, Key: a.key.ID, Why: a.why,
		Conversation: q.memory.conversation, Usage: res.Usage, Miss: res.Miss, FirstOutput: res.FirstOutput,
		Duration: max(now.Sub(a.start), 0), Outcome: ledger.Cancelled,
	}
	entry.Usage.Cost, entry.Unpriced = a.cost(q.need, res)
	if q.need.Person != "" {
		entry.Conversation = ledger.OfPerson(q.need.Person, entry.Conversation)
	}
	q.eventually(func() { q.account(a, res, f, entry) })
}

func (q *request) account(a *attempt, res *Result, f *failure, entry ledger.Attempt) {
	now := entry.Time
	delete(q.sending, a)
	if used := res.Usage.Input + res.Usage.Output; f != nil && f.unsent {
		q.count(a, -1, -a.tokens, now)
	} else if used > 0 || f != nil && f.status != 0 {
		q.count(a, 0, used-a.tokens, now)
	}
	q.spending.advance(now)
	if a.purse != nil {
		q.book(a, -a.reserve, entry.Usage.Cost)
	} else if entry.Usage.Cost > 0 { // a route thought free reported a charge
		a.purse = &purse{}
		q.book(a, 0, entry.Usage.Cost)
		if a.provider.Settings.Models[a.model.ID].InputPrice == nil { // or the user knows better
			q.strike(a.record, scope{Tier: freeTier}, charged, a, now).Until = now.Add(forever)
		}
	}
	if person := a.outlays[2]; person != nil {
		if person.tokens += int64(res.Usage.Input + res.Usage.Output); res.Err == nil {
			person.requests++
		}
		q.share(person)
	}
	q.readGauges(a, res.Header, a.start.Add(res.FirstOutput))
	switch {
	case res.Err == nil:
		entry.Outcome = ledger.OK
		q.answered(a, res, now)
	case f != nil:
		entry.Outcome, entry.Status = string(f.cause), f.status
		q.coolDown(a, f, now)
		q.failed(a, f, now)
	}
	q.ledger.Record(entry)
}

// cost returns what an attempt was charged: the provider's figure, else the catalog's.
func (a *attempt) cost(n Need, res *Result) (dollars float64, unknown bool) {
	switch u := res.Usage; {
	case u.Cost > 0:
		return u.Cost, false
	case a.tier == paidTier && n.byPiece(a.model) && (res.Err == nil || res.Started):
		return a.reserve, a.model.UnitPrice == nil
	case a.tier == freeTier || u.Input+u.Output == 0:
		return 0, false
	case a.model.Price == nil:
		return 0, true
	default:
		return max(a.model.Price.Of(u), 0), false
	}
}

func (q *request) answered(a *attempt, res *Result, now time.Time) {
	q.reprieve(a)
	a.record.Health.answered(res.FirstOutput, now)
	q.touch(a.record)
	if l := a.record.lesson; l.ceiling > 0 && a.tokens >= l.ceiling || l.window > 0 && res.Usage.Input > l.window {
		a.record.lesson = lesson{}
	}
	m := q.memory
	m.record, m.key, m.at, m.estimate, m.unsealed = a.record, a.key.ID, now, q.need.Tokens, a.unsealed
	if m.conversation != "" {
		q.share(m)
	}
	if !res.Usage.Estimated {
		m.calibrate(cmp.Or(res.Tokens, q.need.Tokens), res.Usage.Input)
	}
}

// failed decides what a failure means for the rest of this request.
func (q *request) failed(a *attempt, f *failure, now time.Time) {
	p := q.pastOf(&a.option)
	if p == nil {
		p = &past{route: a.candidate, key: a.key.ID}
		q.tried = append(q.tried, p)
	}
	decision := f.cause.policy().decision
	p.failure, p.round, p.failures, p.final = f, q.round, p.failures+1, decision == fail
	again := false
	switch f.cause {
	case badSignature:
		if again = q.need.Sealed && !a.unsealed; again {
			p.unsealed = true
			break
		}
		fallthrough
	case invalid:
		if !f.unsent {
			q.refusals++
		}
	case adapted:
		again = true
	case overflow:
		again = q.overflowed(a, f, now)
	case stalled:
		p.final = !q.need.Unattended
	case unknownModel:
		p.final = p.failures > 1
	case serverError, brokenReply:
		// One stray is no reason to give up a warm cache.
		again = a.why == whyWarm && f.comeBack.IsZero()
	default:
	}
	if decision == retry && f.comeBack.Sub(now) <= time.Minute {
		q.notBefore = later(q.notBefore, f.comeBack)
	}
	if again {
		q.again, p.final, p.round = a.option, false, -1
	}
}

// overflowed learns from an overflow, and reports whether the same route will do
// with a lower output limit. Otherwise only larger routes are left.
func (q *request) overflowed(a *attempt, f *failure, now time.Time) bool {
	const lapse, smallest = time.Hour, 128
	q.overflows++
	q.lenient = false
	if f.tokens > 0 {
		q.tokens = f.tokens
	}
	if f.window >= smallest {
		a.record.lesson = lesson{window: f.window, lapses: now.Add(lapse)}
	} else if !q.need.Images { // with a picture, it may be the bytes that were too many
		a.record.lesson = lesson{ceiling: q.tokens, lapses: now.Add(lapse)}
	}
	if q.overflows < maxRefusals && q.fits(a.candidate, now) && q.output(a.candidate, now) < a.maxOutput {
		return true
	}
	q.outgrown = max(q.outgrown, cmp.Or(a.candidate.window(now), q.tokens))
	return false
}
