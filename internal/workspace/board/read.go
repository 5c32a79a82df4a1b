package board

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"outrigger/internal/base/store"
)

// ids reads what group_concat makes of a column of them, which costs far less than a row for each.
type ids []int

func (list *ids) Scan(value any) error {
	text, _ := value.(string) // with no rows it is null
	return json.Unmarshal([]byte("["+text+"]"), (*[]int)(list))
}

func tasks(ctx context.Context, q store.Querier, clauses string, args ...any) ([]Task, error) {
	return store.Rows(ctx, q, func(rows *sql.Rows) (t Task, err error) {
		var since int64
		err = rows.Scan(&t.ID, &t.Title, &t.Detail, &t.For, &t.State, &t.Owner, &t.Attempts, &t.Revision, &since, &t.Note, &t.WaitsOn, &t.Commit, &t.Conversation, (*ids)(&t.Needs))
		t.Since = time.UnixMilli(since)
		return t, err
	}, `SELECT id, title, detail, kept_for, iif(state = 'open' AND unmet > 0, 'waiting', state), owner, attempts, revision, since, note, waits_on, work, conversation,
		(SELECT group_concat(need) FROM needs WHERE task = id) FROM tasks `+clauses, args...)
}

func get(ctx context.Context, q store.Querier, id int) (Task, error) {
	found, err := tasks(ctx, q, `WHERE id = ?`, id)
	if err != nil {
		return Task{}, err
	} else if len(found) == 0 {
		return Task{}, fmt.Errorf("there is no task %d", id)
	}
	return found[0], nil
}

// Get returns one task.
func (b *Board) Get(ctx context.Context, id int) (t Task, err error) {
	err = b.snapshot(ctx, func(tx *sql.Tx) error {
		if t, err = get(ctx, tx, id); err != nil || t.State != Waiting {
			return err
		}
		stuck, err := blocked(tx)
		if stuck[id] {
			t.State = Blocked
		}
		return err
	})
	return t, err
}

// Held returns the tasks that have an owner now.
func (b *Board) Held(ctx context.Context) ([]Task, error) {
	return tasks(ctx, b.db, `WHERE state IN ('claimed', 'needs-review') ORDER BY id`)
}

// dependants returns the tasks that need any of some others, however indirectly. SQLite's own
// recursion takes several times as long on a chain.
func dependants(tx *sql.Tx, of ...int) (map[int]bool, error) {
	if len(of) == 0 {
		return nil, nil
	}
	var needing, needed ids
	if err := tx.QueryRow(`SELECT group_concat(task), group_concat(need) FROM needs`).Scan(&needing, &needed); err != nil {
		return nil, err
	}
	next, found := make([][]int, 1+slices.Max(slices.Concat(of, needing, needed))), make(map[int]bool, len(needing)) // ids are dense
	for i, need := range needed {
		next[need] = append(next[need], needing[i])
	}
	for queue := slices.Clone(of); len(queue) > 0; queue = queue[1:] {
		for _, task := range next[queue[0]] {
			if !found[task] {
				found[task], queue = true, append(queue, task)
			}
		}
	}
	return found, nil
}

// blocked returns the open tasks that wait, however indirectly, for one that has failed or was cancelled.
func blocked(tx *sql.Tx) (map[int]bool, error) {
	var ended ids
	if err := tx.QueryRow(`SELECT group_concat(id) FROM tasks WHERE state IN ('failed', 'cancelled')`).Scan(&ended); err != nil {
		return nil, err
	}
	found, err := dependants(tx, ended...)
	for _, id := range ended { // no other dependant can have left the state of open
		delete(found, id)
	}
	return found, err
}

// Revision returns a number that every change raises.
func (b *Board) Revision(ctx context.Context) (n int, err error) {
	err = b.db.QueryRowContext(ctx, revisionQuery).Scan(&n)
	return n, err
}

const revisionQuery = `SELECT coalesce(max(revision), 0) FROM ledger`

// Expects reports whether a task that is kept for any of the names is open, and not blocked.
func (b *Board) Expects(ctx context.Context, names ...string) (expects bool, err error) {
	err = b.snapshot(ctx, func(tx *sql.Tx) error {
		stuck, err := blocked(tx)
		for i := 0; i < len(names) && err == nil && !expects; i++ {
			var open ids
			err = tx.QueryRow(`SELECT group_concat(id) FROM tasks WHERE state = 'open' AND kept_for = ?`, names[i]).Scan(&open)
			expects = slices.ContainsFunc(open, func(id int) bool { return !stuck[id] })
		}
		return err
	})
	return expects, err
}

func (b *Board) snapshot(ctx context.Context, read func(*sql.Tx) error) error {
	tx, err := b.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	return read(tx)
}

// A View is the board at one revision.
type View struct {
	Revision int           `json:"revision"`
	Counts   map[State]int `json:"counts"`
	Tasks    []Task        `json:"tasks"`
	More     int           `json:"more"` // that are not listed
}

// States lists them in the order in which they need attention.
func States() []State {
	return []State{NeedsReview, Failed, Claimed, Open, Waiting, Blocked, Done, Cancelled}
}

// View counts every task, and lists so many of them: those that need attention first.
func (b *Board) View(ctx context.Context, most int) (v View, err error) {
	v.Counts, v.Tasks = map[State]int{}, []Task{}
	err = b.snapshot(ctx, func(tx *sql.Tx) error {
		stuck, err := blocked(tx)
		if err != nil {
			return err
		}
		for _, state := range slices.DeleteFunc(States(), func(s State) bool { return s == Blocked }) {
			where := map[State]string{Open: `WHERE state = 'open' AND (unmet > 0) = 0`, Waiting: `WHERE state = 'open' AND (unmet > 0) = 1`}[state]
			if where == "" {
				where = `WHERE state = '` + string(state) + `'`
			}
			var n int
			if err := tx.QueryRow(`SELECT count(*) FROM tasks ` + where).Scan(&n); err != nil {
				return err
			}
			v.Counts[state], v.More = n, v.More+n
			listed, err := tasks(ctx, tx, `WHERE id IN (SELECT id FROM tasks `+where+` ORDER BY id LIMIT ?)`, most-len(v.Tasks))
			if v.Tasks = append(v.Tasks, listed...); err != nil {
				return err
			}
		}
		for i, t := range v.Tasks {
			if stuck[t.ID] {
				v.Tasks[i].State = Blocked
			}
		}
		v.Counts[Waiting], v.Counts[Blocked], v.More = v.Counts[Waiting]-len(stuck), len(stuck), v.More-len(v.Tasks)
		return tx.QueryRow(revisionQuery).Scan(&v.Revision)
	})
	return v, err
}
