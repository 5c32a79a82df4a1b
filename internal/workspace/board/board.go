// Package board is a project's list of tasks, which any number of processes may work from.
//
// Tasks are handed out in order, once what they need is done. A claim comes with a token,
// without which nobody can finish the task. Every change raises the board's revision and is
// written in the task's ledger, in the same transaction.
package board

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"time"

	"outrigger/internal/base/store"
)

// A State is where a task stands.
type State string

// The states. Waiting and Blocked are never stored: they are how an open task is shown when
// what it needs is unfinished, or has failed.
const (
	Open        State = "open"
	Waiting     State = "waiting"
	Blocked     State = "blocked"
	Claimed     State = "claimed"
	NeedsReview State = "needs-review"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
)

// A Task is one piece of work.
type Task struct {
	ID       int       `json:"id"`
	Title    string    `json:"title"`
	Detail   string    `json:"detail,omitempty"`
	For      string    `json:"for,omitempty"` // the role or member that it is kept for
	Needs    []int     `json:"needs"`
	State    State     `json:"state"`
	Owner    string    `json:"owner,omitempty"`
	Attempts int       `json:"attempts"` // how often it has been claimed, which numbers the present claim
	Revision int       `json:"revision"` // the board's, at its last change
	Since    time.Time `json:"since"`
	// Note is what was last said of it: a report, a reason, a question or its answer.
	Note         string `json:"note,omitempty"`
	WaitsOn      string `json:"waits_on,omitempty"` // the person, while it needs review
	Commit       string `json:"commit,omitempty"`   // that holds its work, once it is done
	Conversation string `json:"conversation,omitempty"`
}

var migrations = []string{`
	CREATE TABLE tasks (
		id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, detail TEXT NOT NULL, kept_for TEXT NOT NULL,
		state TEXT NOT NULL DEFAULT 'open', unmet INTEGER NOT NULL DEFAULT 0, owner TEXT NOT NULL DEFAULT '', token TEXT NOT NULL DEFAULT '',
		attempts INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0, since INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT '',
		waits_on TEXT NOT NULL DEFAULT '', work TEXT NOT NULL DEFAULT '', conversation TEXT NOT NULL DEFAULT ''
	);
	CREATE INDEX tasks_by_state ON tasks (state, unmet > 0, kept_for);
	CREATE TABLE needs (task INTEGER NOT NULL REFERENCES tasks, need INTEGER NOT NULL REFERENCES tasks, PRIMARY KEY (task, need)) WITHOUT ROWID;
	CREATE INDEX needs_by_need ON needs (need);
	CREATE TABLE ledger (
		revision INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, at INTEGER NOT NULL, who TEXT NOT NULL, did TEXT NOT NULL, note TEXT NOT NULL
	);
	CREATE INDEX ledger_by_task ON ledger (task);
	CREATE TABLE members (name TEXT PRIMARY KEY, role TEXT NOT NULL, engine TEXT NOT NULL, model TEXT NOT NULL, own_login INTEGER NOT NULL, stopped INTEGER NOT NULL);
`}

// A Board is safe for concurrent use.
type Board struct{ db *sql.DB }

// Path returns where the board of the project at root is kept.
func Path(home, root string) string {
	return filepath.Join(home, "teams", fmt.Sprintf("%.12x.db", sha256.Sum256([]byte(root))))
}

// At opens the board at a path.
func At(path string) (*Board, error) {
	db, err := store.Open(path, migrations)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // its writers then queue here, and do not poll for the lock
	return &Board{db}, nil
}

// Close closes the board.
func (b *Board) Close() error { return b.db.Close() }

// An Entry is one line of a task's ledger.
type Entry struct {
	Revision int       `json:"revision"`
	At       time.Time `json:"at"`
	Who      string    `json:"who"`
	Did      string    `json:"did"`
	Note     string    `json:"note,omitempty"`
}

// Ledger returns all that has happened to a task, in order.
func (b *Board) Ledger(ctx context.Context, id int) ([]Entry, error) {
	return store.Rows(ctx, b.db, func(rows *sql.Rows) (e Entry, err error) {
		var at int64
		err = rows.Scan(&e.Revision, &at, &e.Who, &e.Did, &e.Note)
		e.At = time.UnixMilli(at)
		return e, err
	}, `SELECT revision, at, who, did, note FROM ledger WHERE task = ? ORDER BY revision`, id)
}

// record is part of every change.
func record(tx *sql.Tx, id int, who, did, note string) error {
	if len(note) > longestText {
		return fmt.Errorf("a note may have at most %d KiB", longestText>>10)
	}
	_, err := tx.Exec(`
		INSERT INTO ledger (task, at, who, did, note) VALUES (?1, ?2, ?3, ?4, ?5);
		UPDATE tasks SET revision = last_insert_rowid(), since = ?2 WHERE id = ?1`, id, time.Now().UnixMilli(), who, did, note)
	return err
}

// A Member is an agent of the team. Whether it is running is never stored.
type Member struct {
	Name     string `json:"name"`
	Role     string `json:"role"`
	Engine   string `json:"engine"`
	Model    string `json:"model,omitempty"`
	OwnLogin bool   `json:"own_login,omitzero"`
	Stopped  bool   `json:"stopped"` // on purpose, so that a recovery leaves it
}

// Enrol adds a member, or changes one.
func (b *Board) Enrol(ctx context.Context, m Member) error {
	_, err := b.db.ExecContext(ctx, `INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?)`, m.Name, m.Role, m.Engine, m.Model, m.OwnLogin, m.Stopped)
	return err
}

// Dismiss removes a member.
func (b *Board) Dismiss(ctx context.Context, name string) error {
	_, err := b.db.ExecContext(ctx, `DELETE FROM members WHERE name = ?`, name)
	return err
}

// Members returns them by name.
func (b *Board) Members(ctx context.Context) ([]Member, error) {
	return store.Rows(ctx, b.db, func(rows *sql.Rows) (m Member, err error) {
		err = rows.Scan(&m.Name, &m.Role, &m.Engine, &m.Model, &m.OwnLogin, &m.Stopped)
		return m, err
	}, `SELECT name, role, engine, model, own_login, stopped FROM members ORDER BY name`)
}
