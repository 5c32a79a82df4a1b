package checkpoint

import (
	"context"
	"database/sql"

	"outrigger/internal/base/store"
)

// Statements are short and the database is ours alone, so none takes a context.
// The loops around them do.

func (p *Project) exec(query string, args ...any) error {
	_, err := p.conn.ExecContext(context.Background(), query, args...)
	return err
}

func (p *Project) row(query string, args ...any) *sql.Row {
	return p.conn.QueryRowContext(context.Background(), query, args...)
}

// all returns every row of a query. fields says where a row's columns go.
func all[T any](p *Project, fields func(*T) []any, query string, args ...any) ([]T, error) {
	return store.Rows(context.Background(), p.conn, func(rows *sql.Rows) (v T, err error) {
		err = rows.Scan(fields(&v)...)
		return v, err
	}, query, args...)
}

// column is for a query of one column.
func column[T any](v *T) []any { return []any{v} }

// atomically makes all of a change or none. Calls do not nest.
func (p *Project) atomically(change func() error) error {
	if err := p.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	err := change()
	if err == nil {
		err = p.exec(`COMMIT`)
	}
	if err != nil {
		_ = p.exec(`ROLLBACK`) // after some failures, SQLite has done so itself
	}
	return err
}
