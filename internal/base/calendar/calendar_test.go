package calendar_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"outrigger/internal/base/calendar"
)

func TestPlan(t *testing.T) {
	for _, c := range []struct{ rule, zone, after, want string }{
		{"Every Weekday at 09:00.", "America/New_York", "2027-03-12", "03-12 09:00-05, 03-15 09:00-04"},
		{"daily at 2:30am", "America/New_York", "2027-03-13", "03-13 02:30-05, 03-14 03:30-04, 03-15 02:30-04"},
		{"daily at 1:30 am", "America/New_York", "2027-11-07", "11-07 01:30-04, 11-08 01:30-05"},
		{"daily at 02:30", "Europe/Berlin", "2027-10-31", "10-31 02:30+02, 11-01 02:30+01"},
		{"at 02:00 and 03:00", "Europe/Berlin", "2027-03-28", "03-28 03:00+02, 03-29 02:00+02"},
		{"the first of the month", "Asia/Shanghai", "2027-01-31T16:00:00Z", "03-01 00:00+08"},
		{"the 31st at noon", "UTC", "2028-01-31 13:00", "02-29 12:00+00, 03-31 12:00+00, 04-30 12:00+00"},
		{"the 1st, 15th and last day of each month at 8", "UTC", "2027-02-02", "02-15 08:00+00, 02-28 08:00+00, 03-01 08:00+00"},
		{"1st, 15th, last day of the month", "UTC", "2027-02-02", "02-15 00:00+00, 02-28 00:00+00, 03-01 00:00+00"},
		{"every 2 months on day 15", "UTC", "2027-01-01", "01-15 00:00+00, 03-15 00:00+00, 05-15 00:00+00"},
		{"monday, every 2 weeks", "UTC", "2027-01-01", "01-04 00:00+00, 01-18 00:00+00"},
		{"last friday of the month at 5pm", "UTC", "2027-01-01", "01-29 17:00+00, 02-26 17:00+00"},
		{"second to last business day of the month", "UTC", "2027-01-01", "01-28 00:00+00, 02-25 00:00+00"},
		{"the fifth monday", "UTC", "2027-01-01", "03-29 00:00+00, 05-31 00:00+00"},
		{"first and third tuesday of the month", "UTC", "2027-01-01", "01-05 00:00+00, 01-19 00:00+00"},
		{"every other monday", "UTC", "2027-01-05", "01-11 00:00+00, 01-25 00:00+00"},
		{"every 2 weeks on mon, thurs from 2026-12-28", "UTC", "2027-01-01", "01-11 00:00+00, 01-14 00:00+00, 01-25 00:00+00"},
		{"fri-sun at 9 and 17:30", "UTC", "2027-01-03 10:00", "01-03 17:30+00, 01-08 09:00+00"},
		{"last day of the quarter", "UTC", "2027-01-01", "03-31 00:00+00, 06-30 00:00+00"},
		{"every year on february 29", "UTC", "2027-01-01", "02-28 00:00+00, 02-29 00:00+00"},
	} {
		found, err := calendar.Query{Rule: c.rule, Zone: c.zone, After: c.after, Count: strings.Count(c.want, ",") + 1}.Plan(time.Now())
		var got []string
		for _, o := range found {
			got = append(got, o.At.Format("01-02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, %v; want %s", c.rule, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for q, want := range map[calendar.Query]string{
		{Rule: ""}:                           "no day or time",
		{Rule: "every day except sunday"}:    `"except" is not understood`,
		{Rule: "every second monday"}:        "two things",
		{Rule: "every 15 minutes"}:           "every 15 minutes",
		{Rule: "daily at 25:00"}:             `"25:00"`,
		{Rule: "daily at 25"}:                `"25"`,
		{Rule: "march 1 and june 5"}:         "a rule of each date",
		{Rule: "friday the 13th"}:            "not both",
		{Rule: "mon at 9 and fri at 17:00"}:  "a rule of each",
		{Rule: "the 9th monday"}:             "never falls",
		{Rule: "daily", Zone: "Mars/Ares"}:   "no time zone",
		{Rule: "daily", After: "2027-02-30"}: "no date",
		{Rule: "daily", Count: 101}:          "from 1 to 100",
	} {
		if found, err := q.Plan(time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, %v; want %s", q, found, err, want)
		}
	}
}

func TestAnAmountIsNotTakenForADate(t *testing.T) {
	for _, rule := range []string{"in 3 days", "last 3 days of the month", "first three mondays of the month", "daily 9", "every day 9", "every other friday of the month"} {
		if found, err := (calendar.Query{Rule: rule}).Plan(time.Now()); err == nil {
			t.Errorf("%s falls on %v", rule, found)
		}
	}
}

func TestADailyRuleFallsOnceADay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"America/Santiago", "Australia/Lord_Howe", "Europe/London", "Africa/Cairo", "Asia/Kathmandu"}).Draw(t, "zone")
		clock := time.Unix(1800*rapid.Int64Range(0, 47).Draw(t, "clock"), 0).UTC().Format("15:04")
		last := time.Unix(rapid.Int64Range(1.7e9, 2e9).Draw(t, "now"), 0)
		found, err := calendar.Query{Rule: "daily at " + clock, Zone: zone, Count: calendar.Most}.Plan(last)
		if err != nil {
			t.Fatal(err)
		}
		for i, o := range found {
			if gap := o.At.Sub(last); gap > 25*time.Hour || gap <= 0 || i > 0 && gap < 23*time.Hour || o.At.Format("15:04") != clock && o.Note == "" {
				t.Fatalf("%v follows %v", o, last)
			}
			last = o.At
		}
	})
}

func FuzzRule(f *testing.F) {
	f.Add("every 2 weeks on mon to fri at 9 am from 2027-01-01")
	f.Add("second last weekday of march every other year")
	f.Fuzz(func(t *testing.T, rule string) {
		if found, err := (calendar.Query{Rule: rule, Zone: "UTC", Count: 1}).Plan(time.Unix(1.8e9, 0)); err == nil && found[0].In <= 0 {
			t.Errorf("%v is not to come", found)
		}
	})
}
