package route

import (
	"slices"
	"time"
)

const (
	// A provider's word on when to come back is believed up to these lengths.
	// Past them it is asked again now and then, in case the figure was absurd.
	longestPause     = time.Hour
	longestAllowance = day + time.Hour

	// trialTime is how long the first request after a pause has the route to
	// itself, so that a crowd of waiters does not meet the same refusal.
	trialTime = 2 * time.Second

	// streakLimit is how many of a provider's models may fail in a row before
	// other providers go first.
	streakLimit = 3
)

// A cooldown keeps requests away after a failure. It outlasts Until, to count
// repeats, and ends at the next success.
type cooldown struct {
	scope
	Cause   cause     `json:"cause"`
	Strikes int       `json:"strikes"`
	Since   time.Time `json:"since"` // the latest failure
	Until   time.Time `json:"until"`

	tick  uint64    // attempts up to this one were sent before the failure was known
	trial time.Time // when the first request after Until was sent
}

func (cd *cooldown) forgotten(now time.Time) bool {
	return now.After(cd.Until) && now.Sub(cd.Until) > cd.Cause.policy().most
}

// holds returns until when the cooldown keeps requests back; zero if it does not.
func (cd *cooldown) holds(now time.Time) time.Time {
	if now.Before(cd.Until) {
		return cd.Until
	}
	if end := cd.trial.Add(trialTime); now.Before(end) {
		return end
	}
	return time.Time{}
}

// A streak counts a provider's failures on one model after another.
type streak struct {
	length int
	last   *record
}

// strike counts a failure against the cooldown of that scope and cause. Attempts
// that were under way together count as one.
func (r *Router) strike(rec *record, s scope, c cause, a *attempt, now time.Time) *cooldown {
	i := slices.IndexFunc(rec.Cooldowns, func(cd *cooldown) bool { return cd.scope == s && cd.Cause == c })
	if i < 0 {
		i = len(rec.Cooldowns)
		rec.Cooldowns = append(rec.Cooldowns, &cooldown{scope: s, Cause: c})
	}
	cd := rec.Cooldowns[i]
	if cd.forgotten(now) {
		cd.Strikes = 0
	}
	if a.tick > cd.tick || cd.Strikes == 0 {
		cd.Strikes++
	}
	cd.tick, cd.Since, cd.trial = r.tick, now, time.Time{}
	r.touch(rec)
	return cd
}

// coolDown applies a failure's policy to whatever it reaches.
func (r *Router) coolDown(a *attempt, f *failure, now time.Time) {
	p := f.cause.policy()
	if p.reach == nothing {
		return
	}
	var rec *record
	if p.decision == cool {
		rec = r.pause(a, f, now)
	} else {
		var s scope
		rec, s = a.within(p.reach)
		cd := r.strike(rec, s, f.cause, a, now)
		cd.Until = now.Add(p.backoff(cd.Strikes))
	}
	if p.decision == retry {
		a.record.Health.failed(now)
		r.touch(a.record)
	}
	// A provider's directory may list many models that it does not serve, so a
	// missing one says nothing of the rest.
	if s := &a.account.streak; rec == a.record && s.last != rec && p.decision != fail && f.cause != unknownModel {
		s.length, s.last = s.length+1, rec
		if s.length >= streakLimit {
			cd := r.strike(a.account, scope{}, serverError, a, now)
			cd.Until = now.Add(serverError.policy().backoff(cd.Strikes))
		}
	}
}

func (a *attempt) within(extent reach) (*record, scope) {
	switch extent {
	case theModel:
		return a.record, scope{}
	case modelOnKey:
		return a.record, scope{Key: a.key.ID}
	case tierOnKey:
		return a.account, scope{a.key.ID, a.tier}
	case theKey:
		return a.account, scope{Key: a.key.ID}
	default:
		return a.account, scope{}
	}
}

// pause cools whatever shares the limit that was met, and returns its record. A
// passing rate limit holds one key; a spent free allowance holds them all.
func (r *Router) pause(a *attempt, f *failure, now time.Time) *record {
	limit := a.limitMet(f)
	rec, s := a.within(modelOnKey)
	if f.cause == spent || limit != nil || f.comeBack.Sub(now) > time.Minute {
		s = a.allowanceScope(a.key.ID)
	}
	if limit != nil {
		rec = limit.owner
	} else if f.cause == spent && !f.ofModel {
		rec = a.account
	}
	cd := r.strike(rec, s, f.cause, a, now)

	p, believed := f.cause.policy(), longestPause
	if f.cause == spent {
		believed = longestAllowance
	}
	until := now.Add(p.backoff(cd.Strikes))
	switch {
	case f.zone != "":
		until = nextReset(now, day, r.zone(f.zone))
	case !f.comeBack.IsZero():
		until = f.comeBack
	case limit != nil:
		until = limit.expiry(now)
	case f.per == time.Minute:
		until = now.Add(f.per)
	}
	if until.Sub(now) > believed {
		until = now.Add(spent.policy().backoff(cd.Strikes))
	}
	// However soon the provider says to come back, repeats slow down.
	cd.Until = later(cd.Until, later(until, now.Add(rateLimited.policy().backoff(cd.Strikes)/8)))
	return rec
}

// limitMet returns the declared allowance that best explains a refusal: the one
// of the period that it names, else the shortest of the right order.
func (a *attempt) limitMet(f *failure) *allowance {
	var best *allowance
	for i := range a.allowances {
		l := &a.allowances[i]
		matches := (l.period() > time.Minute) == (f.cause == spent)
		if f.per != 0 {
			matches = l.period() == f.per
		}
		if matches && (best == nil || l.period() < best.period()) {
			best = l
		}
	}
	return best
}

// reprieve ends the cooldowns that a success disproves: those set before it was sent.
func (r *Router) reprieve(a *attempt) {
	a.account.streak = streak{}
	for _, rec := range a.records() {
		before := len(rec.Cooldowns)
		rec.Cooldowns = slices.DeleteFunc(rec.Cooldowns, func(cd *cooldown) bool {
			return cd.tick < a.tick && cd.covers(a.tier, a.key.ID)
		})
		if len(rec.Cooldowns) < before {
			r.touch(rec)
			r.relief.Add(1)
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
