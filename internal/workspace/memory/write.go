package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Save adds a record to the memory of the project around a folder. The user's own is approved,
// and any other is a draft. If the text is there already, that record is returned, and known is true.
func (l Library) Save(ctx context.Context, folder string, r Record) (saved Record, known bool, err error) {
	if r.ID, r.State = "", Draft; r.Source == User {
		r.State = Approved
	}
	if err := r.admit(); err != nil {
		_ = l.With(folder, func(p *Project) error { // a refusal is no reason to begin a store
			p.Count("save", map[string]any{"outcome": "refused"})
			return nil
		})
		return saved, false, fmt.Errorf("nothing was saved, as %w", err)
	}
	err = l.Create(folder, func(p *Project) (err error) {
		if r.Anchors, err = p.anchor(ctx, r.Text); err != nil {
			return err
		}
		if err = p.update(ctx, func(c *change) (err error) { known, err = c.save(&r); return err }); err == nil {
			p.Count("save", map[string]any{"source": r.Source, "outcome": map[bool]string{true: "known", false: "saved"}[known]})
		}
		return err
	})
	return r, known, err
}

func (c *change) save(r *Record) (known bool, err error) {
	same, err := records(c.ctx, c, `hash = ?`, r.Hash)
	if err != nil {
		return false, err
	}
	if known = len(same) > 0; known {
		old := same[0]
		if r.Source != User && !old.Expired() {
			*r = old
			return true, nil
		}
		r.ID, r.Pinned = old.ID, r.Pinned || old.Pinned
		if r.Topic == General {
			r.Topic = old.Topic
		}
		if err := c.remove(old); err != nil {
			return true, err
		}
	}
	var drafts int
	if err := c.QueryRow(`SELECT count(*) FROM records WHERE state = 'draft'`).Scan(&drafts); err != nil {
		return known, err
	} else if r.State == Draft && drafts >= MostDrafts {
		return known, fmt.Errorf("nothing was saved, as %d drafts wait already: the user can go through them with `outrigger memory review`", drafts)
	}
	for {
		if added, err := c.insert(r); added || err != nil {
			return known, err
		}
		r.ID = newID()
	}
}

// A Revision is what the user changes in a record. What is nil or empty stays.
type Revision struct {
	State   State
	Text    *string
	Topic   *string
	Pinned  *bool
	Expires *time.Time // zero is never
}

// Apply changes a record that is in hand, and not the store.
func (rev Revision) Apply(r *Record) {
	set(&r.Text, rev.Text)
	set(&r.Topic, rev.Topic)
	set(&r.Pinned, rev.Pinned)
	set(&r.Expires, rev.Expires)
	if rev.State != "" {
		r.State = rev.State
	}
}

// Revise changes some records, all or none, and returns them. Approving or rewording one
// vouches for it as the files now are, so it is no longer stale.
func (p *Project) Revise(ctx context.Context, rev Revision, ids ...string) ([]Record, error) {
	var before, after []Record
	for _, id := range ids {
		found, err := one(ctx, p.db, id, "1", "memory")
		if err != nil {
			return nil, err
		}
		r := found[0]
		if slices.ContainsFunc(before, func(other Record) bool { return other.ID == r.ID }) {
			continue
		}
		if err := p.revised(ctx, rev, &r); err != nil {
			return nil, fmt.Errorf("%s was not changed, as %w", r.ID, err)
		}
		before, after = append(before, found[0]), append(after, r)
	}
	err := p.update(ctx, func(c *change) error {
		for i, old := range before {
			now, err := records(ctx, c, `id = ? AND number = ? AND hash = ? AND state = ?`, old.ID, old.number, old.Hash, old.State)
			if err != nil {
				return err
			} else if len(now) == 0 {
				return fmt.Errorf("%s has just been changed elsewhere: look at it again", old.ID)
			}
			if err := c.remove(now[0]); err != nil {
				return err
			}
			if added, err := c.insert(&after[i]); err != nil {
				return err
			} else if !added {
				return fmt.Errorf("%s was not changed, as another memory has those very words", old.ID)
			}
			c.erased = c.erased || old.Hash != after[i].Hash
		}
		return nil
	})
	if err == nil && rev.State != "" {
		p.Count("review", map[string]any{"outcome": rev.State, "records": len(after)})
	}
	return p.checked(after, err)
}

func (p *Project) revised(ctx context.Context, rev Revision, r *Record) error {
	// A draft that names what this work tree lacks stays tied to it: it may be on a branch.
	keeps := r.State == Draft
	rev.Apply(r)
	if err := r.admit(); err != nil || rev.State != Approved && rev.Text == nil {
		return err
	}
	anchors, err := p.anchor(ctx, r.Text)
	for _, old := range r.Anchors {
		if keeps && !slices.ContainsFunc(anchors, func(a Anchor) bool { return a.name() == old.name() }) {
			anchors = append(anchors, old)
		}
	}
	r.Anchors = anchors
	return err
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// Forget erases the one record whose text is exactly these bytes. Their hash must come with
// them. There is no way back, so nothing is ever chosen by a pattern or by relevance.
func (p *Project) Forget(ctx context.Context, text, hash string) (Record, error) {
	switch {
	case text == "" || hash == "":
		return Record{}, errors.New("nothing was forgotten: that needs a memory's exact text and its SHA-256")
	case Hash(text) != hash:
		return Record{}, errors.New("nothing was forgotten: the SHA-256 is not that of the text")
	}
	erased, err := p.erase(ctx, "forget", nil, `hash = ? AND text = ?`, hash, text)
	if err != nil {
		return Record{}, err
	} else if len(erased) == 0 {
		return Record{}, errors.New("nothing was forgotten: no memory has exactly that text now")
	}
	return erased[0], nil
}

// Purge erases the rejected records, or with everything all records and observations.
func (p *Project) Purge(ctx context.Context, everything bool) (int, error) {
	erased, err := p.erase(ctx, "purge", func(c *change) error {
		_, err := c.exec(`DELETE FROM observations WHERE ?`, everything)
		return err
	}, `state = 'rejected' OR ?`, everything)
	return len(erased), err
}

// Sweep erases the records that have expired, and observations that have waited a month.
func (p *Project) Sweep(ctx context.Context) (int, error) {
	erased, err := p.erase(ctx, "sweep", (*change).expireObservations, `expires != 0 AND expires <= unixepoch()`)
	return len(erased), err
}

// erase deletes the records that meet a condition, and leaves no trace in our files.
func (p *Project) erase(ctx context.Context, why string, also func(*change) error, where string, args ...any) (erased []Record, err error) {
	err = p.update(ctx, func(c *change) error {
		if erased, err = records(ctx, c, where, args...); err != nil {
			return err
		}
		for _, r := range erased {
			if err := c.remove(r); err != nil {
				return err
			}
		}
		if c.erased = true; also != nil {
			return also(c)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p.Count("erase", map[string]any{"outcome": why, "records": len(erased)})
	return erased, nil
}
