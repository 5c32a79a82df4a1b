package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/store"
)

// A Reader is all that an agent may have of a project's memory: the records that are
// approved and have not expired. Those that may be stale say so.
type Reader struct{ p *Project }

// Reader returns the agents' view of p.
func (p *Project) Reader() Reader { return Reader{p} }

// Search returns up to so many records that share words with a query, the best first.
func (r Reader) Search(ctx context.Context, query string, most int) ([]Record, error) {
	found, err := r.p.search(ctx, query, most)
	if err == nil {
		r.p.Count("search", map[string]any{"records": len(found)})
	}
	return r.p.checked(found, err)
}

func (p *Project) search(ctx context.Context, query string, most int) ([]Record, error) {
	if most < 1 {
		return nil, errors.New("the limit must be 1 or more")
	}
	for wanted := most; ; wanted *= 4 { // more are needed only if some have expired
		ranked, err := rank(ctx, p.db, query, wanted)
		if err != nil {
			return nil, err
		}
		list, err := json.Marshal(ranked)
		if err != nil {
			return nil, err
		}
		// The plus keeps SQLite from preferring the index of states, which would be a scan.
		found, err := records(ctx, p.db, `number IN (SELECT value FROM json_each(?)) AND +`+recallable, string(list))
		if err != nil || len(found) >= most || len(ranked) < wanted {
			places := make(map[int64]int, len(ranked))
			for place, number := range ranked {
				places[number] = place
			}
			slices.SortFunc(found, func(a, b Record) int { return places[a.number] - places[b.number] })
			return found[:min(len(found), most)], err
		}
	}
}

// Get returns a record by its id, or by the start of one.
func (r Reader) Get(ctx context.Context, id string) (Record, error) {
	found, err := one(ctx, r.p.db, id, recallable, "approved memory")
	if err == nil {
		_, err = r.p.checked(found, nil)
		return found[0], err
	}
	return Record{}, err
}

// one returns the only record that meets a condition and whose id begins so.
func one(ctx context.Context, q store.Querier, id, condition, what string) ([]Record, error) {
	const shortest = 4
	if id = strings.ToLower(strings.Trim(id, " []")); len(id) < shortest {
		return nil, fmt.Errorf("%q is no id: give at least its first %d characters", id, shortest)
	}
	found, err := records(ctx, q, `id >= ?1 AND id < ?1 || 'g' AND +`+condition+` LIMIT 2`, id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("no %s has the id %.40q", what, id)
	case len(found) > 1:
		return nil, fmt.Errorf("more than one id begins with %q: give all of it", id)
	}
	return found, nil
}

// Timeline returns a record between up to so many that were saved just before and after it.
func (r Reader) Timeline(ctx context.Context, id string, around int) ([]Record, error) {
	centre, err := one(ctx, r.p.db, id, recallable, "approved memory")
	if err != nil {
		return nil, err
	}
	args := []any{centre[0].Created.Unix(), centre[0].number, around}
	before, err := records(ctx, r.p.db, recallable+` AND (created, number) < (?, ?) ORDER BY created DESC, number DESC LIMIT ?`, args...)
	after, afterErr := records(ctx, r.p.db, recallable+` AND (created, number) > (?, ?) ORDER BY created, number LIMIT ?`, args...)
	slices.Reverse(before)
	return r.p.checked(slices.Concat(before, centre, after), errors.Join(err, afterErr))
}

// Topic returns the newest records of a topic.
func (r Reader) Topic(ctx context.Context, name string, most int) ([]Record, error) {
	return r.p.checked(ofTopic(ctx, r.p.db, TopicOf(name), most))
}

const newestFirst = ` ORDER BY created DESC, number DESC LIMIT ?`

func ofTopic(ctx context.Context, q store.Querier, topic string, most int) ([]Record, error) {
	return records(ctx, q, recallable+` AND topic = ?`+newestFirst, topic, most)
}

// A Topic is a name that approved records share.
type Topic struct {
	Name    string `json:"name"`
	Records int    `json:"records"`
}

// Topics lists them, the largest first.
func (r Reader) Topics(ctx context.Context) ([]Topic, error) { return topics(ctx, r.p.db) }

func topics(ctx context.Context, q store.Querier) (all []Topic, err error) {
	err = store.Each(ctx, q, func(rows *sql.Rows) error {
		var t Topic
		err := rows.Scan(&t.Name, &t.Records)
		all = append(all, t)
		return err
	}, `SELECT topic, count(*) FROM records WHERE state = 'approved' GROUP BY topic ORDER BY 2 DESC, 1`)
	return all, err
}

// List returns up to so many records in a state, the newest first. It is for the user.
func (p *Project) List(ctx context.Context, state State, most int) ([]Record, error) {
	return p.checked(records(ctx, p.db, `state = ?`+newestFirst, state, most))
}

// Find returns a record in any state. It is for the user.
func (p *Project) Find(ctx context.Context, id string) (Record, error) {
	found, err := p.checked(one(ctx, p.db, id, "1", "memory"))
	if err != nil {
		return Record{}, err
	}
	return found[0], nil
}

// A Status says how much a project's memory holds.
type Status struct {
	Folder       string        `json:"folder"`
	Records      map[State]int `json:"records"`
	Observations int           `json:"observations"` // that wait to be consolidated
}

// Status counts what there is.
func (p *Project) Status(ctx context.Context) (Status, error) {
	s := Status{Folder: p.Folder, Records: map[State]int{}}
	var drafts, approved, rejected int
	err := p.db.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM records WHERE state = 'draft'), (SELECT count(*) FROM records WHERE state = 'approved'),
		(SELECT count(*) FROM records WHERE state = 'rejected'), (SELECT count(*) FROM observations)`).Scan(&drafts, &approved, &rejected, &s.Observations)
	s.Records[Draft], s.Records[Approved], s.Records[Rejected] = drafts, approved, rejected
	return s, err
}

// Check reads the whole store, and reports any damage.
func (p *Project) Check(ctx context.Context) error {
	var verdict string
	if err := p.db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	} else if verdict != "ok" {
		return errMalformed
	}
	_, err := records(ctx, p.db, "1")
	return err
}
