package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"outrigger/internal/base/store"
)

// The bounds of consolidation.
const (
	longestObservation = 2000     // bytes
	mostObservations   = 2000     // beyond which the oldest go
	snapshotBytes      = 48 << 10 // what one pass reads; the rest waits for the next
	passEvery          = 20       // observations
)

// An Observation is something that was said in a conversation. No agent ever recalls it.
type Observation struct {
	Speaker Source `json:"speaker"`
	Text    string `json:"text"`
}

// Observe keeps an observation, unless it holds a credential.
func (p *Project) Observe(ctx context.Context, o Observation) error {
	return p.update(ctx, func(c *change) error { return errors.Join(c.observe(o), c.expireObservations()) })
}

func (c *change) observe(o Observation) error {
	text, refused := screen(o.Text[:min(len(o.Text), 16*longestObservation)]) // before it is cut, which could halve a key
	if refused != nil || text == "" || o.Speaker != User && o.Speaker != Agent {
		return nil
	}
	text = strings.ToValidUTF8(text[:min(len(text), longestObservation)], "")
	_, err := c.exec(`INSERT INTO observations VALUES (NULL, ?, ?, unixepoch())`, o.Speaker, text)
	return err
}

func (c *change) expireObservations() error {
	_, err := c.exec(`DELETE FROM observations WHERE created < unixepoch('now', '-30 days') OR number <= (SELECT max(number) FROM observations) - ?`, mostObservations)
	return err
}

// Due reports whether enough has been said for another pass. It says so only once, so a pass
// that fails or saves nothing is not paid for again at every turn.
func (p *Project) Due(ctx context.Context) (bool, error) {
	result, err := p.db.ExecContext(ctx, `UPDATE lease SET attempted = newest FROM (SELECT max(number) AS newest FROM observations) WHERE newest >= attempted + ?`, passEvery)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// The refusals of a pass.
var (
	ErrLeaseHeld = errors.New("another consolidation of this project holds the lease")
	ErrLeaseLost = errors.New("the consolidation outlasted its lease, or what it read has been erased, so nothing was saved")
)

// A Pass is the sole right to consolidate for a while, and the observations as they were then.
type Pass struct {
	Observations []Observation

	p           *Project
	holder      string
	first, last int64 // the snapshot's rows
}

// BeginPass takes the lease, which runs out by itself if its holder dies.
func (p *Project) BeginPass(ctx context.Context, lasts time.Duration) (*Pass, error) {
	pass := &Pass{p: p, holder: newID()}
	err := p.update(ctx, func(c *change) error {
		var until int64
		if err := c.QueryRow(`SELECT expires FROM lease`).Scan(&until); err != nil {
			return err
		} else if expires := time.UnixMilli(until); expires.After(time.Now()) {
			return fmt.Errorf("%w, until %s at the latest", ErrLeaseHeld, expires.Format(time.TimeOnly))
		}
		if _, err := c.exec(`UPDATE lease SET holder = ?, expires = ?`, pass.holder, time.Now().Add(lasts).UnixMilli()); err != nil {
			return err
		}
		return store.Each(ctx, c, func(rows *sql.Rows) error {
			var o Observation
			err := rows.Scan(&pass.last, &o.Speaker, &o.Text)
			if pass.Observations = append(pass.Observations, o); pass.first == 0 {
				pass.first = pass.last
			}
			return err
		}, `SELECT number, speaker, text FROM (SELECT *, sum(octet_length(text)) OVER (ORDER BY number) AS size FROM observations) WHERE size <= ?`, snapshotBytes)
	})
	return pass, err
}

// Screen returns the proposals that may be kept, as drafts, and how many may not.
func Screen(proposals []Record) (drafts []Record, refused int) {
	for _, r := range proposals {
		if r = (Record{Text: r.Text, Topic: r.Topic, State: Draft, Source: Consolidation}); r.admit() == nil {
			drafts = append(drafts, r)
		}
	}
	return drafts, len(proposals) - len(drafts)
}

// Commit saves proposals as drafts and uses up the snapshot, in one step. It returns those that are new.
func (pass *Pass) Commit(ctx context.Context, proposals []Record) (saved []Record, err error) {
	drafts, _ := Screen(proposals)
	for i := range drafts {
		if drafts[i].Anchors, err = pass.p.anchor(ctx, drafts[i].Text); err != nil {
			return nil, err
		}
	}
	err = pass.p.update(ctx, func(c *change) error {
		var held bool
		err := c.QueryRow(`SELECT holder = ? AND EXISTS (SELECT 1 FROM observations WHERE number BETWEEN ? AND ?) FROM lease`, pass.holder, pass.first, pass.last).Scan(&held)
		if err != nil {
			return err
		} else if !held {
			return ErrLeaseLost
		}
		for _, r := range drafts {
			if known, err := c.save(&r); err != nil {
				return err
			} else if !known {
				saved = append(saved, r)
			}
		}
		_, err = c.exec(`DELETE FROM observations WHERE number <= ?`, pass.last)
		return err
	})
	if err != nil {
		return nil, err
	}
	return saved, nil
}

// End gives the lease back, unless another has taken it since.
func (pass *Pass) End() error {
	_, err := pass.p.db.Exec(`UPDATE lease SET holder = '', expires = 0 WHERE holder = ?`, pass.holder)
	return err
}
