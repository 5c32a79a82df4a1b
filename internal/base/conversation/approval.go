package conversation

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/base/store"
)

// approvalLife is how long a call waits for the user, and then for the agent.
const approvalLife = time.Hour

// An Approval is one call, or a plan, that needs the user's yes.
type Approval struct {
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	Folder  string    `json:"folder"`
	Call    string    `json:"call"` // for the user to read
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires,omitzero"`
	Granted bool      `json:"granted"`
	Plan    bool      `json:"plan"` // Call is a plan, which waits for as long as it takes
}

// Request asks for approval of the call with that digest. If the user has granted
// it, the grant is used up and returned. Otherwise the call waits, under one id
// however often it is made.
func (s *Store) Request(ctx context.Context, digest string, a Approval) (Approval, error) {
	err := store.Update(ctx, s.db, func(tx *sql.Tx) error {
		now := time.Now()
		if _, err := tx.ExecContext(ctx, `DELETE FROM approvals WHERE expires <= ?`, now.Unix()); err != nil {
			return err
		}
		err := tx.QueryRowContext(ctx, `
			INSERT INTO approvals (id, digest, host, folder, call, reason, expires) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
			ON CONFLICT (digest) DO UPDATE SET expires = ?7 RETURNING id, granted`,
			strings.ToLower(rand.Text()[:8]), digest, a.Host, a.Folder, a.Call, a.Reason, now.Add(approvalLife).Unix(),
		).Scan(&a.ID, &a.Granted)
		if err == nil && a.Granted {
			_, err = tx.ExecContext(ctx, `DELETE FROM approvals WHERE id = ?`, a.ID)
		}
		return err
	})
	return a, err
}

// Withdraw forgets the call with that digest, which the user has answered elsewhere.
func (s *Store) Withdraw(ctx context.Context, digest string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM approvals WHERE digest = ?`, digest)
	return err
}

// Approvals lists the calls that wait, or have been granted and not yet made.
func (s *Store) Approvals(ctx context.Context) ([]Approval, error) {
	return store.Rows(ctx, s.db, func(rows *sql.Rows) (a Approval, err error) {
		var expires int64
		err = rows.Scan(&a.ID, &a.Host, &a.Folder, &a.Call, &a.Reason, &expires, &a.Granted)
		a.Expires = time.Unix(expires, 0)
		return a, err
	}, `SELECT id, host, folder, call, reason, expires, granted FROM approvals WHERE expires > ? ORDER BY expires`, time.Now().Unix())
}

// Grant permits the call with that id once, until the time that it returns.
func (s *Store) Grant(ctx context.Context, id string) (time.Time, error) {
	now := time.Now().Truncate(time.Second)
	err := s.db.QueryRowContext(ctx, `UPDATE approvals SET granted = 1, expires = ? WHERE id = ? AND expires > ? RETURNING id`,
		now.Add(approvalLife).Unix(), id, now.Unix()).Scan(&id)
	if err != nil && store.OrNone(err) == nil {
		err = fmt.Errorf("no call waits under the id %q: it may have expired, and `outrigger approve` lists those that do", id)
	}
	return now.Add(approvalLife), err
}
