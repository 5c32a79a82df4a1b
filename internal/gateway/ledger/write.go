package ledger

import (
	"context"
	"database/sql"
	"time"

	"outrigger/internal/base/store"
)

// Sums are read from the tables of totals, and never from the attempts. Times
// are Unix milliseconds, and a day is a date on the local calendar.
const schema = `
CREATE TABLE attempts (
	time INTEGER NOT NULL, request INTEGER NOT NULL,
	asked TEXT NOT NULL, route TEXT NOT NULL, key TEXT NOT NULL, why TEXT NOT NULL, conversation TEXT NOT NULL,
	input INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
	output INTEGER NOT NULL, reasoning INTEGER NOT NULL, estimated INTEGER NOT NULL,
	cost REAL, -- NULL if the price is unknown
	first_output_ms INTEGER NOT NULL, duration_ms INTEGER NOT NULL, outcome TEXT NOT NULL, status INTEGER NOT NULL,
	miss_cause TEXT NOT NULL, miss_tokens INTEGER NOT NULL, miss_cost REAL NOT NULL
);
CREATE TABLE miss_totals (
	day TEXT NOT NULL, cause TEXT NOT NULL, requests INTEGER NOT NULL, tokens INTEGER NOT NULL, cost REAL NOT NULL,
	PRIMARY KEY (day, cause)
) WITHOUT ROWID;
CREATE INDEX attempts_by_request ON attempts (request);
CREATE INDEX attempts_by_conversation ON attempts (conversation, request);
CREATE INDEX failed_attempts ON attempts (request) WHERE ` + failed + `;
CREATE TABLE route_totals (
	day TEXT NOT NULL, route TEXT NOT NULL, asked TEXT NOT NULL,` + totalsSchema + `,
	PRIMARY KEY (day, route, asked)
) WITHOUT ROWID;
CREATE TABLE conversation_totals (
	day TEXT NOT NULL, conversation TEXT NOT NULL,` + totalsSchema + `,
	PRIMARY KEY (conversation, day)
) WITHOUT ROWID;
CREATE INDEX latest_conversations ON conversation_totals (last);`

const failed = `outcome NOT IN ('` + OK + `', '` + Cancelled + `')`

const totalsSchema = `
	attempts INTEGER NOT NULL, answered INTEGER NOT NULL, failed INTEGER NOT NULL,
	estimated INTEGER NOT NULL, unpriced INTEGER NOT NULL,
	input INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, output INTEGER NOT NULL,
	cost REAL NOT NULL, first_output_ms INTEGER NOT NULL, last INTEGER NOT NULL`

const (
	insertAttempt = `INSERT INTO attempts VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`
	addToMisses   = `INSERT INTO miss_totals VALUES (?,?,?,?,?) ON CONFLICT DO UPDATE SET
	requests = requests + excluded.requests, tokens = tokens + excluded.tokens, cost = cost + excluded.cost`

	addToRoute        = `INSERT INTO route_totals VALUES (?,?,?,` + addTotals
	addToConversation = `INSERT INTO conversation_totals VALUES (?,?,` + addTotals
	addTotals         = `?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET
	attempts = attempts + excluded.attempts, answered = answered + excluded.answered,
	failed = failed + excluded.failed, estimated = estimated + excluded.estimated,
	unpriced = unpriced + excluded.unpriced, input = input + excluded.input,
	cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
	output = output + excluded.output, cost = cost + excluded.cost,
	first_output_ms = first_output_ms + excluded.first_output_ms, last = max(last, excluded.last)`
)

// write stores a batch and its share of the totals, or nothing.
func (l *Ledger) write(batch []Attempt) error {
	ctx := context.Background() // a batch outlives the requests in it
	routes, conversations := sums{}, sums{}
	for i := range batch {
		a := &batch[i]
		date := day(a.Time)
		routes.add([3]string{date, a.Route, a.Asked}, a)
		conversations.add([3]string{date, a.Conversation}, a)
	}
	return store.Update(ctx, l.db, func(tx *sql.Tx) error {
		if err := insert(ctx, tx, batch); err != nil {
			return err
		}
		if err := addMisses(ctx, tx, batch); err != nil {
			return err
		}
		if err := routes.write(ctx, tx, addToRoute, 3); err != nil {
			return err
		}
		return conversations.write(ctx, tx, addToConversation, 2)
	})
}

func insert(ctx context.Context, tx *sql.Tx, batch []Attempt) error {
	stmt, err := tx.PrepareContext(ctx, insertAttempt)
	if err != nil {
		return err
	}
	defer stmt.Close()
	for i := range batch {
		a, u := &batch[i], &batch[i].Usage
		var cost any
		if !a.Unpriced {
			cost = u.Cost
		}
		_, err := stmt.ExecContext(ctx, a.Time.UnixMilli(), a.Request, a.Asked, a.Route, a.Key, a.Why, a.Conversation,
			int64(u.Input), int64(u.CacheRead), int64(u.CacheWrite), int64(u.Output), int64(u.Reasoning), u.Estimated,
			cost, a.FirstOutput.Milliseconds(), a.Duration.Milliseconds(), a.Outcome, int64(a.Status),
			a.Miss.Cause, int64(a.Miss.Tokens), a.Miss.Cost)
		if err != nil {
			return err
		}
	}
	return nil
}

func addMisses(ctx context.Context, tx *sql.Tx, batch []Attempt) error {
	totals := map[[2]string]MissTotal{}
	for i := range batch {
		if m := batch[i].Miss; m.Cause != "" {
			key := [2]string{day(batch[i].Time), m.Cause}
			t := totals[key]
			totals[key] = MissTotal{Miss{m.Cause, t.Tokens + m.Tokens, t.Cost + m.Cost}, t.Requests + 1}
		}
	}
	for key, t := range totals {
		if _, err := tx.ExecContext(ctx, addToMisses, key[0], key[1], t.Requests, t.Tokens, t.Cost); err != nil {
			return err
		}
	}
	return nil
}

// sums are one batch's additions to a table of totals, by primary key.
type sums map[[3]string]*sum

type sum struct {
	Total
	firstOutputMS int64 // over the answered attempts
}

func (s sums) add(key [3]string, a *Attempt) {
	t := s[key]
	if t == nil {
		t = &sum{}
		s[key] = t
	}
	t.Attempts++
	switch a.Outcome {
	case OK:
		t.Answered++
		t.firstOutputMS += a.FirstOutput.Milliseconds()
	case Cancelled:
	default:
		t.Failed++
	}
	if a.Usage.Estimated {
		t.Estimated++
	}
	if a.Unpriced {
		t.Unpriced++
	}
	t.Input += int64(a.Usage.Input)
	t.CacheRead += int64(a.Usage.CacheRead)
	t.CacheWrite += int64(a.Usage.CacheWrite)
	t.Output += int64(a.Usage.Output)
	t.Cost += a.Usage.Cost
	if a.Time.After(t.Last) {
		t.Last = a.Time
	}
}

// write runs query for each sum, with the first keyColumns parts of its key.
func (s sums) write(ctx context.Context, tx *sql.Tx, query string, keyColumns int) error {
	stmt, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	var args []any
	for key, t := range s {
		args = args[:0]
		for _, part := range key[:keyColumns] {
			args = append(args, part)
		}
		args = append(args, t.Attempts, t.Answered, t.Failed, t.Estimated, t.Unpriced,
			t.Input, t.CacheRead, t.CacheWrite, t.Output, t.Cost, t.firstOutputMS, t.Last.UnixMilli())
		if _, err := stmt.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func day(t time.Time) string { return t.Local().Format(time.DateOnly) }
