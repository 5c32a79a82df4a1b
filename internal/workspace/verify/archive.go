package verify

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/fingerprint"
)

var migrations = []string{`
	CREATE TABLE reports (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, root TEXT NOT NULL, report TEXT NOT NULL);
	CREATE INDEX reports_by_project ON reports (root, n);
`}

// An Archive keeps reports. It gives none back without checking it against the present files.
type Archive struct{ db *sql.DB }

// OpenArchive opens that of a home.
func OpenArchive(home string) (*Archive, error) {
	db, err := store.Open(filepath.Join(home, "verifications.db"), migrations)
	return &Archive{db}, err
}

// Close closes it.
func (a *Archive) Close() error { return a.db.Close() }

// Save keeps a report as it was recorded.
func (a *Archive) Save(ctx context.Context, r Report) error {
	if r.Stale {
		r.Verdict, r.Reasons, r.Stale, r.Recorded, r.Changed = r.Recorded, r.Reasons[1:], false, "", nil
	}
	data, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = a.db.ExecContext(ctx, `INSERT INTO reports (id, root, report) VALUES (?, ?, ?)`, r.ID, r.Root, string(data))
	}
	return err
}

func (a *Archive) recorded(ctx context.Context, root, id string, most int) ([]Report, error) {
	return store.Rows(ctx, a.db, func(rows *sql.Rows) (r Report, err error) {
		var data []byte
		if err = rows.Scan(&data); err == nil {
			err = json.Unmarshal(data, &r)
		}
		return r, err
	}, `SELECT report FROM reports WHERE root = ? AND ? IN ('', id) ORDER BY n DESC LIMIT coalesce(nullif(?, 0), -1)`, root, id, most)
}

// List returns a project's latest reports, as they stand now.
func (a *Archive) List(ctx context.Context, p fingerprint.Project, most int) ([]Report, error) {
	all, err := a.recorded(ctx, p.Root, "", most)
	if err != nil || len(all) == 0 {
		return all, err
	}
	now, err := p.Now(ctx)
	if err != nil {
		return nil, err
	}
	for i := range all {
		all[i] = all[i].Against(p, now)
	}
	return all, nil
}

// At returns one report, by default the latest, as it stands for a state of its project.
func (a *Archive) At(ctx context.Context, p fingerprint.Project, now fingerprint.Print, id string) (*Report, error) {
	all, err := a.recorded(ctx, p.Root, id, 1)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, errors.New("this project has no such verification: `outrigger verify list` shows those that it has")
	}
	return new(all[0].Against(p, now)), nil
}
