package board

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"outrigger/internal/base/store"
)

func tasks(ctx context.Context, q store.Querier, clauses string, args ...any) ([]Task, error) {
	return store.Rows(ctx, q, func(rows *sql.Rows) (t Task, err error) {
		var since int64
		var needs string
		err = rows.Scan(&t.ID, &t.Title, &t.Detail, &t.For, &t.State, &t.Owner, &t.Attempts, &t.Revision, &since, &t.Note, &t.WaitsOn, &t.Commit, &t.Conversation, &needs)
		t.Since, t.Needs = time.UnixMilli(since), []int{}
		for need := range strings.FieldsSeq(needs) {
			id, _ := strconv.Atoi(need) // SQLite wrote it
			t.Needs = append(t.Needs, id)
		}
		return t, err
	}, `SELECT id, title, detail, kept_for, iif(state = 'open' AND unmet > 0, 'waiting', state), owner, attempts, revision, since, note, waits_on, work, conversation,
		coalesce((SELECT group_concat(need, ' ') FROM needs WHERE task = id), '') FROM tasks `+clauses, args...)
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
func (b *Board) Get(ctx context.Context, id int) (Task, error) {
	t, err := get(ctx, b.db, id)
	if err != nil || t.State != Waiting {
		return t, err
	}
	blocked, err := blocked(ctx, b.db)
	if _, is := blocked[id]; is {
		t.State = Blocked
	}
	return t, err
}

// Held returns the tasks that have an owner now.
func (b *Board) Held(ctx context.Context) ([]Task, error) {
	return tasks(ctx, b.db, `WHERE state IN ('claimed', 'needs-review') ORDER BY id`)
}

// blocked returns the open tasks that wait, however indirectly, for one that has failed or was
// cancelled, with whom each is kept for.
func blocked(ctx context.Context, q store.Querier) (map[int]string, error) {
	found := map[int]string{}
	_, err := store.Rows(ctx, q, func(rows *sql.Rows) (none struct{}, err error) {
		var id int
		var keptFor string
		err = rows.Scan(&id, &keptFor)
		found[id] = keptFor
		return none, err
	}, `WITH RECURSIVE above (id) AS (
			SELECT id FROM tasks WHERE state IN ('failed', 'cancelled') UNION SELECT task FROM needs JOIN above ON need = above.id)
		SELECT id, kept_for FROM above CROSS JOIN tasks USING (id) WHERE state = 'open'`)
	return found, err
}

// Revision returns a number that every change raises.
func (b *Board) Revision(ctx context.Context) (n int, err error) {
	err = b.db.QueryRowContext(ctx, revisionQuery).Scan(&n)
	return n, err
}

const revisionQuery = `SELECT coalesce(max(revision), 0) FROM ledger`

// Expects reports whether a task that is kept for any of the names is open, and not blocked.
func (b *Board) Expects(ctx context.Context, names ...string) (bool, error) {
	open := 0
	err := b.snapshot(ctx, func(tx *sql.Tx) error {
		stuck, err := blocked(ctx, tx)
		for _, keptFor := range stuck {
			if slices.Contains(names, keptFor) {
				open--
			}
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			var n int
			if err == nil {
				err = tx.QueryRow(`SELECT count(*) FROM tasks WHERE state = 'open' AND kept_for = ?`, name).Scan(&n)
			}
			open += n
		}
		return err
	})
	return open > 0, err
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
		stuck, err := blocked(ctx, tx)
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
			if _, is := stuck[t.ID]; is {
				v.Tasks[i].State = Blocked
			}
		}
		v.Counts[Waiting], v.Counts[Blocked], v.More = v.Counts[Waiting]-len(stuck), len(stuck), v.More-len(v.Tasks)
		return tx.QueryRow(revisionQuery).Scan(&v.Revision)
	})
	return v, err
}
