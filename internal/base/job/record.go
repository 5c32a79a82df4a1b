package job

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"outrigger/internal/base/store"
)

// What the trail keeps.
const (
	kept        = 90 * 24 * time.Hour
	mostLines   = 10_000 // of one job: the latest
	longestLine = 4096
)

var migrations = []string{`
	CREATE TABLE jobs (
		id TEXT PRIMARY KEY, kind TEXT NOT NULL, title TEXT NOT NULL, folder TEXT NOT NULL, conversation TEXT NOT NULL,
		state TEXT NOT NULL, started INTEGER NOT NULL, ended INTEGER NOT NULL DEFAULT 0,
		result TEXT NOT NULL DEFAULT '', problem TEXT NOT NULL DEFAULT '', ticket TEXT NOT NULL DEFAULT ''
	);
	CREATE INDEX jobs_by_age ON jobs (started);
	CREATE TABLE lines (
		job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, n INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (job, n)
	) WITHOUT ROWID;
`}

func open(path string) (*sql.DB, error) {
	db, err := store.Open(path, migrations)
	if err == nil {
		db.SetMaxOpenConns(1) // its writers then queue here, and do not poll for the lock
	}
	return db, err
}

func (r *Registry) insert(j Job) error {
	_, err := r.db.Exec(`
		INSERT INTO jobs (id, kind, title, folder, conversation, state, started) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7);
		DELETE FROM jobs WHERE started < ?8 AND state != ?6`,
		j.ID, j.Kind, j.Title, j.Folder, j.Conversation, j.State, j.Started.UnixMilli(), j.Started.Add(-kept).UnixMilli())
	return err
}

func (r *Registry) finish(j Job) error {
	j.Ended, j.Result, j.Problem = time.Now(), r.Scrub(j.Result), r.Scrub(j.Problem)
	_, err := r.db.Exec(`UPDATE jobs SET state = ?, ended = ?, result = ?, problem = ?, ticket = '' WHERE id = ?`,
		j.State, j.Ended.UnixMilli(), j.Result, j.Problem, j.ID)
	return err
}

func (r *Registry) append(id, line string) error {
	_, err := r.db.Exec(`
		INSERT INTO lines SELECT ?1, coalesce(max(n), 0) + 1, substr(?2, 1, ?3) FROM lines WHERE job = ?1;
		DELETE FROM lines WHERE job = ?1 AND n <= (SELECT max(n) FROM lines WHERE job = ?1) - ?4`, id, line, longestLine, mostLines)
	return err
}

func (r *Registry) lines(ctx context.Context, c Cursor) (lines []string, next int64, err error) {
	next = c.After
	lines, err = store.Rows(ctx, r.db, func(rows *sql.Rows) (line string, err error) {
		err = rows.Scan(&next, &line)
		return line, err
	}, `SELECT n, text FROM lines WHERE job = ? AND n > ? ORDER BY n`, c.ID, c.After)
	return lines, next, err
}

// Get returns one job.
func (r *Registry) Get(ctx context.Context, id string) (Job, error) {
	jobs, err := r.query(ctx, `WHERE id = ?`, id)
	if err != nil {
		return Job{}, err
	} else if len(jobs) == 0 {
		return Job{}, fmt.Errorf("no job has the id %q: `outrigger jobs` lists them", id)
	}
	return jobs[0], nil
}

// A Filter picks jobs. An empty field picks any.
type Filter struct {
	Kind, Folder, Conversation string
	Most                       int
}

// List returns jobs, those that run first and then the latest.
func (r *Registry) List(ctx context.Context, f Filter) ([]Job, error) {
	return r.query(ctx, `WHERE ?1 IN ('', kind) AND ?2 IN ('', folder) AND ?3 IN ('', conversation)
		ORDER BY state = ?4 DESC, started DESC, rowid DESC LIMIT coalesce(nullif(?5, 0), -1)`, f.Kind, f.Folder, f.Conversation, Running, f.Most)
}

func (r *Registry) query(ctx context.Context, clauses string, args ...any) ([]Job, error) {
	return store.Rows(ctx, r.db, func(rows *sql.Rows) (j Job, err error) {
		var started, ended int64
		err = rows.Scan(&j.ID, &j.Kind, &j.Title, &j.Folder, &j.Conversation, &j.State, &started, &ended, &j.Result, &j.Problem, &j.Ticket)
		if j.Started = time.UnixMilli(started); ended != 0 {
			j.Ended = time.UnixMilli(ended)
		}
		return j, err
	}, `SELECT id, kind, title, folder, conversation, state, started, ended, result, problem, ticket FROM jobs `+clauses, args...)
}
