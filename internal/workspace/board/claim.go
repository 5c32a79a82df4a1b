package board

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/store"
)

// ErrNothingReady means that no task can be claimed now.
var ErrNothingReady = errors.New("no task is ready to be claimed")

// A Claim is a task, and the token that its owner finishes it with.
type Claim struct {
	Task
	Token string `json:"token"`
}

// Claim gives owner a task. With the id zero, that is the first that is ready among those kept
// for any of the names, where "" stands for a task that is kept for nobody.
func (b *Board) Claim(ctx context.Context, owner string, id int, names ...string) (c Claim, err error) {
	c.Token = strings.ToLower(rand.Text())
	err = store.Update(ctx, b.db, func(tx *sql.Tx) error {
		if id == 0 {
			if id, err = firstReady(tx, names); err != nil {
				return err
			}
		}
		if c.Task, err = get(ctx, tx, id); err != nil {
			return err
		} else if c.State != Open {
			return c.refusal("claimed")
		}
		_, err := tx.Exec(`UPDATE tasks SET state = 'claimed', owner = ?, token = ?, attempts = attempts + 1, conversation = '' WHERE id = ?`, owner, c.Token, id)
		if err = cmp.Or(err, record(tx, id, owner, "claimed", "")); err == nil {
			c.Task, err = get(ctx, tx, id)
		}
		return err
	})
	return c, err
}

func firstReady(tx *sql.Tx, names []string) (first int, _ error) {
	for _, name := range names {
		var id int
		err := tx.QueryRow(`SELECT id FROM tasks WHERE state = 'open' AND (unmet > 0) = 0 AND kept_for = ? ORDER BY id LIMIT 1`, fold(name)).Scan(&id)
		if store.OrNone(err) != nil {
			return 0, err
		} else if err == nil && (first == 0 || id < first) {
			first = id
		}
	}
	if first == 0 {
		return 0, ErrNothingReady
	}
	return first, nil
}

// Renew gives the owner of a task a new token, in place of one that went with a process. It is
// for whoever can vouch that the owner is the same.
func (b *Board) Renew(ctx context.Context, owner string, id int) (c Claim, err error) {
	c.Token = strings.ToLower(rand.Text())
	c.Task, err = b.change(ctx, id, func(tx *sql.Tx, t Task) error {
		if t.Owner != owner || !t.held() {
			return t.refusal("taken up again")
		}
		_, err := tx.Exec(`UPDATE tasks SET token = ? WHERE id = ?`, c.Token, id)
		return cmp.Or(err, record(tx, id, owner, "took it up again", ""))
	})
	return c, err
}

func (t Task) held() bool { return t.State == Claimed || t.State == NeedsReview }

// refusal says why something cannot be done with t, naming who holds it or what it waits for.
func (t Task) refusal(done string) error {
	why := "it is " + string(t.State)
	switch t.State {
	case Claimed:
		why = t.Owner + " holds it"
	case NeedsReview:
		why = t.Owner + " holds it, and it waits on " + t.WaitsOn
	case Waiting:
		why = "it waits for " + strings.Trim(fmt.Sprint(t.Needs), "[]") + " to be done"
	}
	return fmt.Errorf("task %d cannot be %s: %s", t.ID, done, why)
}

// change applies apply to a task, and returns it as it then is.
func (b *Board) change(ctx context.Context, id int, apply func(*sql.Tx, Task) error) (t Task, err error) {
	err = store.Update(ctx, b.db, func(tx *sql.Tx) error {
		if t, err = get(ctx, tx, id); err == nil {
			err = apply(tx, t)
		}
		if err == nil {
			t, err = get(ctx, tx, id)
		}
		return err
	})
	return t, err
}

// A Report is what an owner says of its task.
type Report struct {
	ID    int
	Token string
	State State // Done, Failed, NeedsReview, Open to give it back, or Claimed to go on
	Note  string

	WaitsOn, Commit, Conversation string
}

// Report records it. Only the present claim can.
func (b *Board) Report(ctx context.Context, r Report) (Task, error) {
	did, known := map[State]string{Done: "finished", Failed: "failed", NeedsReview: "asked", Open: "gave it back", Claimed: "began"}[r.State]
	if !known {
		return Task{}, fmt.Errorf("an owner cannot make a task %q", r.State)
	} else if r.State == NeedsReview {
		r.WaitsOn = cmp.Or(r.WaitsOn, "the user")
	}
	return b.change(ctx, r.ID, func(tx *sql.Tx, t Task) error {
		var token string
		switch err := tx.QueryRow(`SELECT token FROM tasks WHERE id = ?`, r.ID).Scan(&token); {
		case err != nil:
			return err
		case t.State != Claimed:
			return t.refusal("reported on")
		case token != r.Token:
			return fmt.Errorf("%w, and that is not the token of the present claim", t.refusal("reported on"))
		}
		_, err := tx.Exec(`
			UPDATE tasks SET state = ?2, note = iif(?2 = 'claimed', note, ?3), waits_on = iif(?2 = 'needs-review', ?4, ''), work = ?5,
				conversation = coalesce(nullif(?6, ''), conversation), owner = iif(?2 = 'open', '', owner) WHERE id = ?1;
			UPDATE tasks SET unmet = unmet - 1 WHERE ?2 = 'done' AND id IN (SELECT task FROM needs WHERE need = ?1)`,
			r.ID, r.State, r.Note, r.WaitsOn, r.Commit, r.Conversation)
		return cmp.Or(err, record(tx, r.ID, t.Owner, did, r.Note))
	})
}

// An Order is what whoever leads the team can do to a task, with no token.
type Order string

// The orders.
const (
	Rerun   Order = "rerun"   // reopens one that failed or was cancelled
	Cancel  Order = "cancel"  // ends one that is unfinished
	Release Order = "release" // takes one from its owner, and reopens it
	Answer  Order = "answer"  // gives one that needs review back to its owner
)

// Direct carries out an order. Unless revision is zero, the task must not have changed since it.
func (b *Board) Direct(ctx context.Context, who string, order Order, id, revision int, note string) (Task, error) {
	rule, known := map[Order]struct {
		from []State
		to   State
		done string
	}{
		Rerun:   {[]State{Failed, Cancelled}, Open, "reopened"},
		Cancel:  {[]State{Open, Waiting, Claimed, NeedsReview}, Cancelled, "cancelled"},
		Release: {[]State{Claimed, NeedsReview}, Open, "released"},
		Answer:  {[]State{NeedsReview}, Claimed, "answered"},
	}[order]
	if !known {
		return Task{}, fmt.Errorf("there is no order %q", order)
	} else if order == Answer && strings.TrimSpace(note) == "" {
		return Task{}, errors.New("give the answer")
	}
	return b.change(ctx, id, func(tx *sql.Tx, t Task) error {
		if revision != 0 && revision != t.Revision {
			return fmt.Errorf("task %d has changed since then, and is now %s: look at it again", id, t.State)
		} else if !slices.Contains(rule.from, t.State) {
			return t.refusal(rule.done)
		}
		_, err := tx.Exec(`UPDATE tasks SET state = ?2, waits_on = '', note = coalesce(nullif(?3, ''), note), owner = iif(?2 = 'claimed', owner, '') WHERE id = ?1`,
			id, rule.to, note)
		return cmp.Or(err, record(tx, id, who, rule.done, note))
	})
}
