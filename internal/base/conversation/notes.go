package conversation

import (
	"context"
	"database/sql"

	"outrigger/internal/base/store"
)

// Note remembers a text of some kind for a conversation, and only the latest so many of that kind.
func (s *Store) Note(ctx context.Context, c Info, kind, text string, most int) error {
	return store.Update(ctx, s.db, func(tx *sql.Tx) error {
		if err := touch(ctx, tx, c); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO notes VALUES (?1, ?2, ?3);
			DELETE FROM notes WHERE rowid IN (SELECT rowid FROM notes WHERE conversation = ?1 AND kind = ?2 ORDER BY rowid DESC LIMIT -1 OFFSET ?4)`,
			c.ID, kind, text, most)
		return err
	})
}

// Notes returns a conversation's notes by kind, the oldest first.
func (s *Store) Notes(ctx context.Context, id string) (map[string][]string, error) {
	notes := map[string][]string{}
	err := store.Each(ctx, s.db, func(rows *sql.Rows) error {
		var kind, text string
		err := rows.Scan(&kind, &text)
		notes[kind] = append(notes[kind], text)
		return err
	}, `SELECT kind, text FROM notes WHERE conversation = ? ORDER BY rowid`, id)
	return notes, err
}
