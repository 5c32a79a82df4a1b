package route

import (
	"slices"
	"time"
	_ "time/tzdata" // providers' zones must be known on machines that have no zone files

	"outrigger/internal/base/config"
)

// An allowance is one declared limit, as it applies to one model.
type allowance struct {
	measure
	most     int
	zone     *time.Location // nil for a rolling window
	owner    *record        // the model's if each model has its own count, else the provider's
	freeOnly bool
}

// A measure is what an allowance counts, and over what period.
type measure struct {
	Tokens  bool   `json:"tokens,omitzero"` // else requests
	Seconds int64  `json:"seconds"`
	Zone    string `json:"zone,omitzero"`
}

func (m measure) period() time.Duration { return time.Duration(m.Seconds) * time.Second }

func (m measure) amount(tokens int) int {
	if m.Tokens {
		return tokens
	}
	return 1
}

// addLimit gives c the allowances that a limit declares, if it applies to c.
func (c *candidate) addLimit(l config.Limit, zone *time.Location) {
	if l.FreeOnly && c.tier != freeTier {
		return
	}
	add := func(most int, tokens bool) {
		if most <= 0 {
			return
		}
		a := allowance{measure{tokens, int64(max(l.Per.Seconds(), 1)), l.Zone}, most, zone, c.account, l.FreeOnly}
		if l.PerModel {
			a.owner = c.record
		}
		same := slices.IndexFunc(c.allowances, func(b allowance) bool {
			return b.measure == a.measure && b.owner == a.owner && b.freeOnly == a.freeOnly
		})
		if same >= 0 { // they share a meter, which must count each request once
			c.allowances[same].most = min(c.allowances[same].most, most)
			return
		}
		c.allowances = append(c.allowances, a)
	}
	add(l.Requests, false)
	add(l.Tokens, true)
}

// expiry returns when what is used now stops counting.
func (a *allowance) expiry(now time.Time) time.Time {
	period := a.period()
	// The provider's clock and ours differ, and a request reaches it later than we count it.
	slack := min(period/20, time.Second)
	if a.zone != nil {
		return nextReset(now, period, a.zone).Add(slack)
	}
	// Rounding up keeps a meter to about this many buckets.
	const buckets = 120
	step := period / buckets
	return now.Add(period + slack + step).Truncate(step)
}

// nextReset returns the end of the calendar period that holds now. Four weeks or
// more mean a month; weeks begin on Monday; shorter periods count from midnight.
func nextReset(now time.Time, period time.Duration, zone *time.Location) time.Time {
	y, m, d := now.In(zone).Date()
	midnight := func(days int) time.Time { return time.Date(y, m, d+days, 0, 0, 0, 0, zone) }
	switch {
	case period >= 28*day:
		return time.Date(y, m+1, 1, 0, 0, 0, 0, zone)
	case period >= day:
		const epochToMonday = 4
		length := int(period / day)
		today := int(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix()/int64(day/time.Second)) - epochToMonday
		return midnight(length - today%length)
	}
	next := midnight(0).Add((now.Sub(midnight(0))/period + 1) * period)
	if next.After(midnight(1)) {
		return midnight(1)
	}
	return next
}

// meter returns the allowance's count for a key, or nil if there is none yet.
func (a *allowance) meter(key string) *meter {
	s := a.scope(key)
	for _, m := range a.owner.Meters {
		if m.measure == a.measure && m.scope == s {
			return m
		}
	}
	return nil
}

func (a *allowance) scope(key string) scope {
	if a.freeOnly {
		return scope{key, freeTier}
	}
	return scope{Key: key}
}

// opens returns when the allowance has room for a request, or the zero time if it
// has room now.
func (a *allowance) opens(key string, tokens int, now time.Time) time.Time {
	var at time.Time
	m := a.meter(key)
	if m == nil {
		return at
	}
	excess := m.used(now) + min(a.amount(tokens), a.most) - a.most
	for i := 0; excess > 0 && i < len(m.Buckets); i++ {
		at, excess = m.Buckets[i].Expires, excess-m.Buckets[i].Count
	}
	return at
}

// count adds n, which may be negative, to the use made at a given time.
func (a *allowance) count(key string, n int, at, now time.Time) {
	m := a.meter(key)
	if m == nil {
		m = &meter{measure: a.measure, scope: a.scope(key)}
		a.owner.Meters = append(a.owner.Meters, m)
	}
	if expires := a.expiry(at); expires.After(now) {
		m.add(expires, n)
	}
}

// A meter counts the use of an allowance. Rolling and calendar windows differ only
// in when its buckets expire.
type meter struct {
	measure
	scope
	Total   int      `json:"total"`   // of Buckets
	Buckets []bucket `json:"buckets"` // soonest first
}

type bucket struct {
	Expires time.Time `json:"expires"`
	Count   int       `json:"count"`
}

// most returns what the limits in force allow of a model's or a provider's meter. It is zero
// if the limit that the meter counted for is gone.
func (m *meter) most(limits []config.Limit, owner *record) int {
	c := candidate{tier: freeTier, account: owner}
	if owner.id.model != "" {
		c.account, c.record = nil, owner
	}
	for _, l := range limits {
		c.addLimit(l, nil)
	}
	for _, a := range c.allowances {
		if a.owner == owner && a.meter(m.Key) == m {
			return a.most
		}
	}
	return 0
}

func (m *meter) used(now time.Time) int {
	for len(m.Buckets) > 0 && !now.Before(m.Buckets[0].Expires) {
		m.Total -= m.Buckets[0].Count
		m.Buckets = m.Buckets[1:]
	}
	return m.Total
}

func (m *meter) add(expires time.Time, n int) {
	i, found := slices.BinarySearchFunc(m.Buckets, expires, func(b bucket, t time.Time) int { return b.Expires.Compare(t) })
	if !found {
		m.Buckets = slices.Insert(m.Buckets, i, bucket{Expires: expires})
	}
	n = max(n, -m.Buckets[i].Count)
	m.Buckets[i].Count += n
	m.Total += n
}
