package ledger

import (
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"outrigger/internal/base/llm"
)

func open(t testing.TB, path string) *Ledger {
	t.Helper()
	l, err := Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func scratch(t testing.TB) string { return filepath.Join(t.TempDir(), "ledger.db") }

func totalsOf(t testing.TB, l *Ledger, by Grouping, since time.Time) []Total {
	t.Helper()
	all, err := l.Totals(t.Context(), by, since)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func sample(at time.Time) Attempt {
	return Attempt{
		Time: at, Request: 7, Asked: "auto", Route: "a/big", Key: "k1", Why: "ranked", Conversation: "c1",
		Usage:       llm.Usage{Input: 100, CacheRead: 60, CacheWrite: 10, Output: 20, Reasoning: 5, Cost: 0.25},
		FirstOutput: 400 * time.Millisecond, Duration: 2 * time.Second, Outcome: OK,
	}
}

func TestAttemptsAndTotalsSurviveReopening(t *testing.T) {
	path, midnight := scratch(t), time.Date(2027, 3, 1, 0, 0, 0, 0, time.Local)
	eve, next, last := midnight.Add(-time.Millisecond), midnight.Add(time.Hour), midnight.Add(2*time.Hour)
	attempts := []Attempt{sample(eve), sample(midnight), sample(next), sample(last)}
	attempts[1].FirstOutput = 200 * time.Millisecond
	attempts[2].Outcome, attempts[2].Status, attempts[2].Usage = "rate-limited", 429, llm.Usage{}
	attempts[3].Outcome, attempts[3].Route, attempts[3].Conversation = Cancelled, "b/'; DROP--", "c2"
	attempts[3].Unpriced, attempts[3].Usage = true, llm.Usage{Input: 9, Estimated: true}
	for _, a := range attempts { // one batch each, so that totals are added to
		l := open(t, path)
		l.Record(a)
		if err := l.Close(); err != nil {
			t.Fatal(err)
		}
	}

	l := open(t, path)
	got, err := l.Recent(t.Context(), 3)
	if diff := cmp.Diff(attempts[1:], got); diff != "" || err != nil {
		t.Errorf("Recent: %v %s", err, diff)
	}
	big := Total{"a/big", 3, 2, 1, 0, 0, 200, 120, 20, 40, 0.5, 300, next}
	small := Total{"b/'; DROP--", 1, 0, 0, 1, 1, 9, 0, 0, 0, 0, 0, last}
	if diff := cmp.Diff([]Total{big, small}, totalsOf(t, l, ByModel, time.Time{})); diff != "" {
		t.Errorf("by model: %s", diff)
	}
	big.Name, small.Name = "c1", "c2"
	if diff := cmp.Diff([]Total{small, big}, totalsOf(t, l, ByConversation, time.Time{})); diff != "" {
		t.Errorf("by conversation: %s", diff)
	}
	want := []Total{{"2027-03-01", 3, 1, 1, 1, 1, 109, 60, 10, 20, 0.25, 200, last}}
	if diff := cmp.Diff(want, totalsOf(t, l, ByDay, last)); diff != "" {
		t.Errorf("by day, since the second: %s", diff)
	}
}

func TestAnotherProcessSeesAnAttemptWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := scratch(t)
		server, command := open(t, path), open(t, path)
		server.Record(sample(time.Now()))
		synctest.Wait()
		if got := totalsOf(t, command, ByDay, time.Time{}); len(got) != 0 {
			t.Fatalf("it was written on the request's path: %v", got)
		}
		time.Sleep(flushDelay)
		synctest.Wait()
		if got := totalsOf(t, command, ByDay, time.Time{}); len(got) != 1 {
			t.Fatalf("got %v", got)
		}
	})
}

func TestAFailedWriteLosesNothingAndCountsNothingTwice(t *testing.T) {
	l := open(t, scratch(t))
	exec := func(query string) {
		if _, err := l.db.Exec(query); err != nil {
			t.Fatal(err)
		}
	}
	exec(`CREATE TRIGGER full BEFORE INSERT ON conversation_totals BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	l.Record(sample(time.Now()))
	if l.Flush() == nil {
		t.Fatal("the write did not fail")
	}
	l.Record(sample(time.Now()))
	exec(`DROP TRIGGER full`)
	if got := totalsOf(t, l, ByModel, time.Time{}); len(got) != 1 || got[0].Attempts != 2 {
		t.Errorf("got %+v", got)
	}
}

// fill records n attempts at 3,000 a day, over 30 routes, in conversations of 50.
func fill(b *testing.B, l *Ledger, n, batch int) {
	a := sample(time.Now())
	for i := range n {
		a.Time = a.Time.Add(24 * time.Hour / 3000)
		if i%50 == 0 {
			a.Conversation, a.Route = fmt.Sprintf("%036d", i), fmt.Sprint("provider/model-", i/50%30)
		}
		l.Record(a)
		if i%batch == batch-1 || i == n-1 {
			if err := l.Flush(); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// BenchmarkRecord includes the writing, in batches of a second's load.
func BenchmarkRecord(b *testing.B) {
	l := open(b, scratch(b))
	b.ResetTimer()
	fill(b, l, b.N, 2000)
}

func BenchmarkTotalsOfAMillionAttempts(b *testing.B) {
	l := open(b, scratch(b))
	fill(b, l, 1_000_000, 10_000)
	for _, by := range []Grouping{ByDay, ByModel, ByConversation} {
		b.Run(string(by), func(b *testing.B) {
			for b.Loop() {
				totalsOf(b, l, by, time.Time{})
			}
		})
	}
}

func TestRequestsComeWholeAndLatestFirst(t *testing.T) {
	l, now := open(t, scratch(t)), time.Now()
	for i, r := range []struct {
		request               int64
		conversation, outcome string
	}{{1, "a", OK}, {2, "b", "stalled"}, {3, "a", Cancelled}, {4, "c", OK}, {2, "b", OK}} {
		a := sample(now.Add(time.Duration(i) * time.Millisecond))
		a.Request, a.Conversation, a.Outcome = r.request, r.conversation, r.outcome
		l.Record(a)
	}
	for s, want := range map[Selection]string{
		{Most: 2}:                    "4 ok|3 cancelled|",
		{Most: 1, Before: 3}:         "2 stalled2 ok|",
		{Most: 9, Troubled: true}:    "2 stalled2 ok|",
		{Most: 9, Conversation: "a"}: "3 cancelled|1 ok|",
	} {
		requests, err := l.Requests(t.Context(), s)
		got := ""
		for _, attempts := range requests {
			for _, a := range attempts {
				got += fmt.Sprint(a.Request, " ", a.Outcome)
			}
			got += "|"
		}
		if got != want || err != nil {
			t.Errorf("%+v: got %q and %v, want %q", s, got, err, want)
		}
	}
	latest, err := l.LatestConversations(t.Context(), now, 2)
	if diff := cmp.Diff(totalsOf(t, l, ByConversation, now)[:2], latest); diff != "" || err != nil {
		t.Error(err, diff)
	}
}
