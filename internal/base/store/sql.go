package store

import (
	"context"
	"database/sql"
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Update makes all of a change, or none of it.
func Update(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // it only goes back to the pool
	tx, err := begin(ctx, conn)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// begin waits for as long as others are committing. SQLite keeps no queue, so in a crowd of
// writers one may lose every race for longer than it would wait for a lock that is stuck.
func begin(ctx context.Context, conn *sql.Conn) (*sql.Tx, error) {
	for last := -1; ; {
		tx, err := conn.BeginTx(ctx, nil)
		if failure, is := errors.AsType[*sqlite.Error](err); !is || failure.Code() != sqlite3.SQLITE_BUSY {
			return tx, err
		}
		var version int
		if conn.QueryRowContext(ctx, "PRAGMA data_version").Scan(&version) != nil || version == last {
			return nil, err
		}
		last = version
	}
}

// A Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Each calls read for each row of a query.
func Each(ctx context.Context, q Querier, read func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Rows returns what scan makes of each row of a query. With no error, it is never nil.
func Rows[T any](ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(ctx, q, func(rows *sql.Rows) error {
		value, err := scan(rows)
		all = append(all, value)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// OrNone returns nil for the error of a query that found no row.
func OrNone(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}
