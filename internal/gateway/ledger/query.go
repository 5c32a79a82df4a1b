package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// A Grouping is what totals are summed by.
type Grouping string

// The groupings.
const (
	ByDay          Grouping = "day"          // oldest first
	ByModel        Grouping = "model"        // the route that was tried; dearest first, then busiest
	ByAsked        Grouping = "asked"        // the name in the request, such as a group; dearest first
	ByConversation Grouping = "conversation" // latest first
)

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
	case ByAsked:
		return `SELECT asked` + totals + `FROM route_totals` + since + `sum(cost) DESC, 1`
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
	return read(ctx, l, query, day(since), func(rows *sql.Rows) (t Total, err error) {
		var last int64
		err = rows.Scan(&t.Name, &t.Attempts, &t.Answered, &t.Failed, &t.Estimated, &t.Unpriced,
			&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Cost, &t.FirstOutputMS, &last)
		t.Last = time.UnixMilli(last)
		return t, err
	})
}

// Recent returns the last n attempts to end, in the order that they ended.
func (l *Ledger) Recent(ctx context.Context, n int) ([]Attempt, error) {
	const query = `SELECT * FROM attempts WHERE rowid > (SELECT max(rowid) FROM attempts) - ? ORDER BY rowid`
	return read(ctx, l, query, n, func(rows *sql.Rows) (a Attempt, err error) {
		var at, firstOutput, duration int64
		var cost sql.NullFloat64
		u := &a.Usage
		err = rows.Scan(&at, &a.Request, &a.Asked, &a.Route, &a.Key, &a.Why, &a.Conversation,
			&u.Input, &u.CacheRead, &u.CacheWrite, &u.Output, &u.Reasoning, &u.Estimated,
			&cost, &firstOutput, &duration, &a.Outcome, &a.Status)
		a.Time, u.Cost, a.Unpriced = time.UnixMilli(at), cost.Float64, !cost.Valid
		a.FirstOutput, a.Duration = time.Duration(firstOutput)*time.Millisecond, time.Duration(duration)*time.Millisecond
		return a, err
	})
}

// read runs a query over everything recorded so far, queued attempts included.
func read[T any](ctx context.Context, l *Ledger, query string, arg any, scan func(*sql.Rows) (T, error)) ([]T, error) {
	if err := l.Flush(); err != nil {
		return nil, err
	}
	rows, err := l.db.QueryContext(ctx, query, arg)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, fmt.Errorf("reading the ledger: %w", err)
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	return all, nil
}
