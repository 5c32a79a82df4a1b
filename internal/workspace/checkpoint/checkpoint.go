package checkpoint

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"outrigger/internal/workspace/tree"
)

// A Cause is why a checkpoint was made.
type Cause string

// The causes.
const (
	Asked    Cause = "asked"   // by a person or an agent
	Start    Cause = "start"   // a conversation began
	Turn     Cause = "turn"    // before a turn's first change; its id is the turn's
	Risk     Cause = "risk"    // before a risky command, or the first write to an ignored file
	Restored Cause = "restore" // before changes were taken back
)

// A Checkpoint is a project's files at one time.
type Checkpoint struct {
	ID           string    `json:"id"`
	Time         time.Time `json:"time"`
	Cause        Cause     `json:"cause"`
	Label        string    `json:"label"`
	Scope        string    `json:"scope"` // the folder that it was made for, as a path from the root
	Host         string    `json:"host,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	Pinned       bool      `json:"pinned"`
	Undone       bool      `json:"undone,omitzero"` // of a turn

	seq, at int64
	tree    id
}

// newID returns eight letters and digits.
func newID() string { return strings.ToLower(rand.Text()[:8]) }

// Create saves the project. Of c, it takes the label, the pin and who asks.
func (p *Project) Create(ctx context.Context, c Checkpoint) (Checkpoint, error) {
	present, err := p.observe(ctx, false)
	if err != nil {
		return Checkpoint{}, err
	}
	c.ID, c.Cause, c.Scope = newID(), Asked, p.Scope
	return p.add(c, present)
}

func (p *Project) add(c Checkpoint, saved id) (Checkpoint, error) {
	c.Time, c.Label, c.tree = time.Now().Truncate(time.Second), excerpt(c.Label), saved
	err := p.row(`
		INSERT INTO checkpoints (id, tree, at, cause, label, scope, host, conversation, pinned)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq`,
		c.ID, saved, c.Time.Unix(), c.Cause, c.Label, c.Scope, c.Host, c.Conversation, c.Pinned).Scan(&c.seq)
	return c, err
}

// addIfNew adds nothing if the newest checkpoint holds the same.
func (p *Project) addIfNew(c Checkpoint, saved id) error {
	newest, err := p.List(1)
	if err == nil && (len(newest) == 0 || newest[0].tree != saved || newest[0].Scope != c.Scope) {
		c.ID = newID()
		_, err = p.add(c, saved)
	}
	return err
}

// List returns so many of the newest checkpoints, newest first. Zero means all.
func (p *Project) List(most int) ([]Checkpoint, error) {
	return p.checkpoints(`ORDER BY seq DESC LIMIT iif(?1 > 0, ?1, -1)`, most)
}

func (p *Project) checkpoints(clause string, args ...any) ([]Checkpoint, error) {
	found, err := all(p, func(c *Checkpoint) []any {
		return []any{&c.seq, &c.ID, &c.tree, &c.at, &c.Cause, &c.Label, &c.Scope, &c.Host, &c.Conversation, &c.Pinned, &c.Undone}
	}, `SELECT seq, id, tree, at, cause, label, scope, host, conversation, pinned, undone > 0 FROM checkpoints `+clause, args...)
	for i := range found {
		found[i].Time = time.Unix(found[i].at, 0)
	}
	return found, err
}

// Find returns the checkpoint with that id, or the only one whose id starts so.
func (p *Project) Find(name string) (Checkpoint, error) {
	found, err := p.checkpoints(`WHERE ?1 != '' AND substr(id, 1, length(?1)) = ?1`, strings.ToLower(strings.TrimSpace(name)))
	switch {
	case err != nil:
		return Checkpoint{}, err
	case len(found) == 0:
		return Checkpoint{}, fmt.Errorf("%s has no checkpoint %q: `outrigger checkpoint list` shows them", p.Root, name)
	case len(found) > 1:
		return Checkpoint{}, fmt.Errorf("%d checkpoints start with %q: give more of the id", len(found), name)
	}
	return found[0], nil
}

// Pin keeps a checkpoint for good, or lets it go with the others again.
func (p *Project) Pin(name string, pinned bool) (Checkpoint, error) {
	c, err := p.Find(name)
	if err != nil {
		return Checkpoint{}, err
	}
	c.Pinned = pinned
	return c, p.exec(`UPDATE checkpoints SET pinned = ? WHERE seq = ?`, pinned, c.seq)
}

// Skipped returns what a checkpoint left out although no rule ignores it.
func (p *Project) Skipped(c Checkpoint) (skips []tree.Skip, err error) {
	var descend func(at string, e entry) error
	descend = func(at string, e entry) error {
		if e.kind != folder {
			skips = append(skips, tree.Skip{Path: at, Reason: "it is " + e.kind.String()})
		}
		l, err := p.list(e)
		for name, child := range l {
			if err == nil && child.skips() {
				err = descend(path.Join(at, name), child)
			}
		}
		return err
	}
	err = descend("", entry{kind: folder, id: c.tree})
	slices.SortFunc(skips, func(a, b tree.Skip) int { return strings.Compare(a.Path, b.Path) })
	return skips, err
}
