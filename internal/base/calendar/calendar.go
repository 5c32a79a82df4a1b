// Package calendar works out when a rule such as "every weekday at 09:00" next falls. It runs nothing.
package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // zones must be known on machines that have no zone files
)

const (
	// Most is how many occurrences may be asked for.
	Most = 100
	// yearsAhead is one whole cycle of the calendar: what has not come by then never will.
	yearsAhead = 400
)

// A Query asks when a rule falls.
type Query struct {
	Rule  string `json:"rule" jsonschema:"such as: every weekday at 09:00; last friday of the month"`
	Zone  string `json:"zone,omitempty" jsonschema:"IANA name; default local"`
	After string `json:"after,omitempty" jsonschema:"ISO date or time; default now"`
	Count int    `json:"count,omitempty"`
}

// An Occurrence is one moment at which a rule falls.
type Occurrence struct {
	At   time.Time `json:"at"`
	In   int64     `json:"seconds_from_now"`
	Note string    `json:"note,omitempty"` // why it is not quite where the rule says
}

func (o Occurrence) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s, in %d s. %s", o.At.Format("Mon"), o.At.Format(time.RFC3339), o.In, o.Note))
}

// Plan answers a query. A time that the clocks skip falls as much later as they jump, one that
// they repeat falls the first time, and a day that a month lacks falls on its last.
func (q Query) Plan(now time.Time) ([]Occurrence, error) {
	r, err := parse(q.Rule)
	if err != nil {
		return nil, fmt.Errorf(`%w: write a rule such as "every weekday at 09:00", "the 1st and 15th at 8am" or "last friday of the month"`, err)
	}
	zone, err := time.LoadLocation(cmp.Or(strings.TrimSpace(q.Zone), "Local"))
	if err != nil {
		return nil, fmt.Errorf("%q is no time zone: name one as Europe/Berlin, Asia/Shanghai or UTC", q.Zone)
	}
	count := cmp.Or(q.Count, 5)
	if count < 1 || count > Most {
		return nil, fmt.Errorf("the count must be from 1 to %d", Most)
	}
	after, err := moment(strings.ToUpper(strings.TrimSpace(q.After)), now.In(zone))
	if err != nil {
		return nil, err
	}
	found := r.next(after, count)
	if found == nil {
		return nil, fmt.Errorf("%q never falls", q.Rule)
	}
	for i := range found {
		found[i].In = found[i].At.Unix() - now.Unix()
	}
	return found, nil
}

func moment(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return now, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t.In(now.Location()), nil
		}
	}
	return now, fmt.Errorf("%q is no date or time: write it as 2027-03-01 or 2027-03-01T09:00", text)
}

// next walks the days, which are midnights in UTC so that each is as long as the others.
func (r *rule) next(after time.Time, count int) (found []Occurrence) {
	today := time.Date(after.Year(), after.Month(), after.Day(), 0, 0, 0, 0, time.UTC)
	r.complete(cmp.Or(r.from, today))
	origin, begun := 0, false
	if !r.from.IsZero() {
		origin, begun = r.period(r.from), true
	}
	for day, end := today.AddDate(0, 0, -1), today.AddDate(yearsAhead, 0, 0); len(found) <= count && day.Before(end) && day.Year() < 10000; day = day.Add(24 * time.Hour) {
		falls, note := r.fallsOn(day)
		if !falls || day.Before(r.from) || begun && (r.period(day)-origin)%r.every != 0 {
			continue
		}
		for _, clock := range r.times {
			at, moved := onClock(day.Add(clock), after.Location())
			if at.After(after) && !slices.ContainsFunc(found, func(o Occurrence) bool { return o.At.Equal(at) }) {
				found = append(found, Occurrence{At: at, Note: strings.TrimSpace(note + " " + moved)})
			}
		}
		if !begun && found != nil { // with no date to count from, the first occurrence is that
			origin, begun = r.period(day), true
		}
	}
	slices.SortFunc(found, func(a, b Occurrence) int { return a.At.Compare(b.At) })
	return found[:min(count, len(found))]
}

// period numbers the day, week, month or year that a day lies in. A week begins on Monday.
func (r *rule) period(day time.Time) int {
	days := int(day.Unix()/86400) + 719162 // since Monday, 1 January 1
	return [...]int{daily: days, weekly: days / 7, monthly: day.Year()*12 + int(day.Month()), yearly: day.Year()}[r.unit]
}

func (r *rule) fallsOn(day time.Time) (falls bool, note string) {
	length := time.Date(day.Year(), day.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	if r.months != nil && !slices.Contains(r.months, day.Month()) {
		return false, ""
	}
	for _, p := range r.picks {
		among := func(from, to int) (n int) { // how many of those days of the month are among its weekdays
			for d := from; d <= to; d++ {
				n += int(p.weekdays >> ((int(day.Weekday()) + d - day.Day() + 35) % 7) & 1)
			}
			return n
		}
		switch {
		case among(day.Day(), day.Day()) == 0:
		case p.nth == 0, p.nth == among(1, day.Day()), -p.nth == among(day.Day(), length):
			return true, ""
		case p.weekdays == everyDay && p.nth > length && day.Day() == length:
			falls, note = true, fmt.Sprintf("The month has no day %d.", p.nth)
		}
	}
	return falls, note
}

// onClock returns when a zone's clocks show a time. Go leaves that open where they change.
func onClock(wall time.Time, zone *time.Location) (at time.Time, note string) {
	by := func(near time.Duration) (time.Time, bool) {
		_, offset := wall.Add(near).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, then := t.Zone()
		return t, then == offset
	}
	early, earlyFits := by(-24 * time.Hour)
	late, lateFits := by(24 * time.Hour)
	switch {
	case earlyFits && lateFits && !early.Equal(late):
		return early, "The clocks show this time twice; this is the first."
	case earlyFits:
		return early, ""
	case lateFits:
		return late, ""
	}
	return early, "The clocks skip " + wall.Format("15:04") + "."
}
