package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"outrigger/internal/base/store"
)

// A Grouping is what totals are summed by.
type Grouping string

// The groupings.
const (
	ByDay          Grouping = "day"          // oldest first
	ByModel        Grouping = "model"        // the route that was tried; dearest first, then busiest
	ByProvider     Grouping = "provider"     // likewise
	ByAsked        Grouping = "asked"        // the name in the request, such as a group; dearest first
	ByConversation Grouping = "conversation" // latest first
	ByPerson       Grouping = "person"       // of a shared gateway; dearest first
)

// OfPerson returns the name under which a person's conversation is recorded. No other has a space.
func OfPerson(person, conversation string) string { return person + " " + conversation }

// A Total sums the attempts of one day, model or conversation.
type Total struct {
	Name          string    `json:"name"`
	Attempts      int64     `json:"attempts"`
	Answered      int64     `json:"answered"`
	Failed        int64     `json:"failed"`    // the rest were cancelled by the client
	Estimated     int64     `json:"estimated"` // attempts whose tokens are our estimate
	Unpriced      int64     `json:"unpriced"`  // attempts missing from Cost
	Input         int64     `json:"input"`     // including CacheRead and CacheWrite
	CacheRead     int64     `json:"cache_read"`
	CacheWrite    int64     `json:"cache_write"`
	Output        int64     `json:"output"`
	Cost          float64   `json:"cost"`            // US dollars
	FirstOutputMS int64     `json:"first_output_ms"` // the mean over answered attempts
	Last          time.Time `json:"last"`
}

const totals = `, sum(attempts), sum(answered), sum(failed), sum(estimated), sum(unpriced),
	sum(input), sum(cache_read), sum(cache_write), sum(output), sum(cost),
	sum(first_output_ms) / max(sum(answered), 1), max(last) `

func (g Grouping) query() string {
	const since = ` WHERE day >= ? GROUP BY 1 ORDER BY `
	switch g {
	case ByDay:
		return `SELECT day` + totals + `FROM route_totals` + since + `1`
	case ByModel:
		return `SELECT route` + totals + `FROM route_totals` + since + `sum(cost) DESC, sum(attempts) DESC, 1`
	case ByProvider:
		return `SELECT substr(route, 1, instr(route, '/') - 1)` + totals + `FROM route_totals` + since + `sum(cost) DESC, sum(attempts) DESC, 1`
	case ByAsked:
		return `SELECT asked` + totals + `FROM route_totals` + since + `sum(cost) DESC, 1`
	case ByPerson:
		return `SELECT substr(conversation, 1, instr(conversation, ' ') - 1)` + totals + `FROM conversation_totals WHERE day >= ? AND instr(conversation, ' ') GROUP BY 1 ORDER BY sum(cost) DESC, 1`
	case ByConversation:
		return `SELECT conversation` + totals + `FROM conversation_totals` + since + `max(last) DESC, 1`
	}
	return ""
}

// Totals sums the attempts from the start of since's local day onwards.
func (l *Ledger) Totals(ctx context.Context, by Grouping, since time.Time) ([]Total, error) {
	query := by.query()
	if query == "" {
		return nil, fmt.Errorf("the ledger cannot be summed by %q", by)
	}
	return read(ctx, l, scanTotal, query, day(since))
}

// LatestConversations is the first n totals [ByConversation]. Its cost does not
// grow with the number of conversations.
func (l *Ledger) LatestConversations(ctx context.Context, since time.Time, n int) ([]Total, error) {
	const query = `SELECT conversation` + totals + `FROM conversation_totals WHERE day >= ? AND conversation IN
		(SELECT DISTINCT conversation FROM conversation_totals INDEXED BY latest_conversations ORDER BY last DESC LIMIT ?)
		GROUP BY 1 ORDER BY max(last) DESC, 1`
	return read(ctx, l, scanTotal, query, day(since), n)
}

func scanTotal(rows *sql.Rows) (t Total, err error) {
	var last int64
	err = rows.Scan(&t.Name, &t.Attempts, &t.Answered, &t.Failed, &t.Estimated, &t.Unpriced,
		&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Cost, &t.FirstOutputMS, &last)
	t.Last = time.UnixMilli(last)
	return t, err
}

// Sum adds totals up, but for their names and times.
func Sum(totals []Total) (sum Total) {
	for _, t := range totals {
		sum.Attempts, sum.Answered, sum.Failed = sum.Attempts+t.Attempts, sum.Answered+t.Answered, sum.Failed+t.Failed
		sum.Estimated, sum.Unpriced, sum.Cost = sum.Estimated+t.Estimated, sum.Unpriced+t.Unpriced, sum.Cost+t.Cost
		sum.Input, sum.Output = sum.Input+t.Input, sum.Output+t.Output
		sum.CacheRead, sum.CacheWrite = sum.CacheRead+t.CacheRead, sum.CacheWrite+t.CacheWrite
	}
	return sum
}

// A MissTotal sums the misses that had one cause.
type MissTotal struct {
	Miss     `json:",inline"`
	Requests int `json:"requests"`
}

// Misses sums them from the start of since's local day onwards, the dearest first.
func (l *Ledger) Misses(ctx context.Context, since time.Time) ([]MissTotal, error) {
	return read(ctx, l, func(rows *sql.Rows) (t MissTotal, err error) {
		err = rows.Scan(&t.Cause, &t.Requests, &t.Tokens, &t.Cost)
		return t, err
	}, `SELECT cause, sum(requests), sum(tokens), sum(cost) FROM miss_totals WHERE day >= ? GROUP BY 1 ORDER BY 4 DESC, 3 DESC, 1`, day(since))
}

// Recent returns the last n attempts to end, in the order that they ended.
func (l *Ledger) Recent(ctx context.Context, n int) ([]Attempt, error) {
	return read(ctx, l, scanAttempt, `SELECT * FROM attempts WHERE rowid > (SELECT max(rowid) FROM attempts) - ? ORDER BY rowid`, n)
}

// A Selection picks the latest requests.
type Selection struct {
	Most         int
	Before       int64  // only those with a lower id, unless zero
	Conversation string // only that conversation's
	Troubled     bool   // only those with a failed attempt; ignored for a conversation
}

// Requests returns the attempts of each selected request, the latest request first.
func (l *Ledger) Requests(ctx context.Context, s Selection) (requests [][]Attempt, err error) {
	where, args := "", []any{cmp.Or(s.Before, math.MaxInt64), s.Most}
	if s.Conversation != "" {
		where, args = " AND conversation = ?3", append(args, s.Conversation)
	} else if s.Troubled {
		where = " AND " + failed
	}
	attempts, err := read(ctx, l, scanAttempt, `SELECT * FROM attempts WHERE request IN
		(SELECT DISTINCT request FROM attempts WHERE request < ?1`+where+` ORDER BY request DESC LIMIT ?2)
		ORDER BY request DESC, rowid`, args...)
	for i, a := range attempts {
		if i == 0 || a.Request != attempts[i-1].Request {
			requests = append(requests, nil)
		}
		requests[len(requests)-1] = append(requests[len(requests)-1], a)
	}
	return requests, err
}

func scanAttempt(rows *sql.Rows) (a Attempt, err error) {
	var at, firstOutput, duration int64
	var cost sql.NullFloat64
	u := &a.Usage
	err = rows.Scan(&at, &a.Request, &a.Asked, &a.Route, &a.Key, &a.Why, &a.Conversation,
		&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output, &u.Reasoning, &u.Estimated,
		&cost, &firstOutput, &duration, &a.Outcome, &a.Status, &a.Miss.Cause, &a.Miss.Tokens, &a.Miss.Cost)
	a.Time, u.Cost, a.Unpriced = time.UnixMilli(at), cost.Float64, !cost.Valid
	a.FirstOutput, a.Duration = time.Duration(firstOutput)*time.Millisecond, time.Duration(duration)*time.Millisecond
	return a, err
}

// read runs a query over everything recorded so far, queued attempts included.
func read[T any](ctx context.Context, l *Ledger, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	if err := l.Flush(); err != nil {
		return nil, err
	}
	all, err := store.Rows(ctx, l.db, scan, query, args...)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	return all, nil
}
