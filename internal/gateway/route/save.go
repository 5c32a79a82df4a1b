package route

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/store"
)

const schema = `
CREATE TABLE records (
	provider TEXT NOT NULL, model TEXT NOT NULL, state TEXT NOT NULL, -- JSON
	PRIMARY KEY (provider, model)
) WITHOUT ROWID;`

// saveDelay is the most that a killed server forgets.
const saveDelay = time.Second

func (r *Router) load(now time.Time) error {
	records, err := store.Rows(r.life, r.db, func(rows *sql.Rows) (*record, error) {
		rec := &record{}
		var state []byte
		if err := rows.Scan(&rec.id.provider, &rec.id.model, &state); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(state, rec); err != nil {
			return nil, fmt.Errorf("the entry for %s: %w", rec.id, err)
		}
		return rec, nil
	}, `SELECT provider, model, state FROM records`)
	for _, rec := range records {
		rec.prune(now)
		r.records[rec.id] = rec
	}
	return err
}

// touch notes that rec has changed. The caller holds mu.
func (r *Router) touch(rec *record) {
	r.share(rec)
	r.keep(rec)
}

// keep notes that rec must be saved.
func (r *Router) keep(rec *record) {
	if rec.unsaved {
		return
	}
	rec.unsaved = true
	r.unsaved = append(r.unsaved, rec)
	if r.saver != nil || r.life.Err() != nil {
		return
	}
	r.saver = time.AfterFunc(saveDelay, func() {
		if err := r.save(); err != nil {
			r.log.Error("the routing state could not be saved, and will be tried again", "error", err)
		}
	})
}

// save writes the records that have changed.
func (r *Router) save() error {
	r.saving.Lock()
	defer r.saving.Unlock()
	states, err := r.takeUnsaved()
	if err == nil && len(states) > 0 {
		err = r.write(states)
	}
	if err == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for rec := range states {
		r.keep(rec)
	}
	return fmt.Errorf("saving the routing state: %w", err)
}

// takeUnsaved encodes the changed records. A blank one maps to nil.
func (r *Router) takeUnsaved() (map[*record][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.saver != nil {
		r.saver.Stop()
	}
	changed, now := r.unsaved, clock()
	r.saver, r.unsaved = nil, nil
	states := make(map[*record][]byte, len(changed))
	for _, rec := range changed {
		rec.unsaved, states[rec] = false, nil
		rec.prune(now)
	}
	for _, rec := range changed {
		if rec.blank() {
			continue
		}
		state, err := json.Marshal(rec, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return states, err
		}
		states[rec] = state
	}
	return states, nil
}

func (r *Router) write(states map[*record][]byte) error {
	ctx := context.Background() // the last save comes after life has ended
	return store.Update(ctx, r.db, func(tx *sql.Tx) (err error) {
		for rec, state := range states {
			if state == nil {
				_, err = tx.ExecContext(ctx, `DELETE FROM records WHERE provider = ? AND model = ?`, rec.id.provider, rec.id.model)
			} else {
				_, err = tx.ExecContext(ctx, `REPLACE INTO records VALUES (?, ?, ?)`, rec.id.provider, rec.id.model, string(state))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
