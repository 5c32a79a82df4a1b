package checkpoint

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"outrigger/internal/base/store"
	"outrigger/internal/workspace/tree"
)

// The journal is a line of steps, one each time that the project is found changed,
// and the calls that were running during them. Recording is only that. Whose work
// a change was is worked out when someone asks, once it is known which calls
// really ran: a call that the user refused begins too, and never reports an end.

// running is the last step of a call that has not ended.
const running = math.MaxInt64

// longestCall is when a call that has reported nothing is given up for dead.
const longestCall = time.Hour

// A Call is one call of an agent's that may change files.
type Call struct {
	Turn         Checkpoint // its id, label, scope, host and conversation
	Conversation string     // which for a subagent is not the turn's
	ID, Tool     string
	Paths        []string // what it is known to write, absolute
	Exact        bool     // it writes nothing else
	Risk         string   // if it deserves a checkpoint of its own, the label
}

// observe captures the project, and adds a step if it has changed. Given paths, it
// looks only there: the tree then serves the journal, but is no state to go back to.
func (p *Project) observe(ctx context.Context, byUser bool, only ...string) (id, error) {
	present, err := p.capture(ctx, tree.Options{Only: only})
	var head id
	if err == nil {
		err = p.row(`SELECT head FROM project`).Scan(&head)
	}
	if err != nil || head == present {
		return present, err
	}
	return present, p.atomically(func() error {
		return p.exec(`
			INSERT INTO steps (before, after, by_user) SELECT ?1, ?2, ?3 WHERE EXISTS (SELECT 1 FROM calls);
			UPDATE project SET head = ?2`, head, present, byUser)
	})
}

const lastStep = `(SELECT coalesce(max(seq), 0) FROM steps)`

// Begin saves the project before a call, and returns the number to end it by.
func (p *Project) Begin(ctx context.Context, c Call) (number int64, err error) {
	now := time.Now().Unix()
	paths, err := p.name(ctx, c, now)
	if err != nil {
		return 0, err
	}
	turn, err := p.checkpoints(`WHERE id = ?`, c.Turn.ID)
	if err != nil {
		return 0, err
	}
	// A write that needs no checkpoint of its own answers only for what it names.
	var only []string
	if c.Exact && c.Risk == "" && len(turn) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
		e, err := p.lookup(turn[0].tree, path)
		return err != nil || e.kind == ignored
	}) {
		only = paths
	}
	present, err := p.observe(ctx, false, only...)
	if err != nil {
		return 0, err
	}
	err = p.atomically(func() (err error) {
		switch own := c.Turn; {
		case len(turn) == 0:
			own.Cause = Turn
			_, err = p.add(own, present)
		case c.Risk != "":
			own.Cause, own.Label = Risk, c.Risk
			err = p.addIfNew(own, present)
		case only == nil:
			err = p.saveHidden(own, turn[0], paths, present)
		}
		if err == nil {
			err = p.exec(`
				UPDATE calls SET ended = `+lastStep+` WHERE ended = ?1 AND (at < ?2 OR conversation = ?3 AND id = ?4);
				UPDATE checkpoints SET undone = 0 WHERE id = ?5 AND undone > 0`,
				running, now-int64(longestCall.Seconds()), c.Conversation, c.ID, c.Turn.ID)
		}
		if err != nil {
			return err
		}
		return p.row(`
			INSERT INTO calls (turn, conversation, id, tool, paths, exact, at, began, ended)
			VALUES (?, ?, ?, ?, ?, ?, ?, `+lastStep+`, ?) RETURNING seq`,
			c.Turn.ID, c.Conversation, c.ID, c.Tool, strings.Join(paths, "\x00"), c.Exact, now, running).Scan(&number)
	})
	return number, err
}

// saveHidden adds a checkpoint if a call is the first to write a file that the
// turn's own checkpoint left out as ignored.
func (p *Project) saveHidden(c, turn Checkpoint, paths []string, present id) error {
	newest, err := p.List(1)
	if err != nil {
		return err
	}
	for _, path := range paths {
		var kinds [3]kind
		for i, top := range []id{turn.tree, newest[0].tree, present} {
			e, err := p.lookup(top, path)
			if kinds[i] = e.kind; err != nil {
				return err
			}
		}
		if kinds == [3]kind{ignored, ignored, file} {
			c.Cause, c.Label = Risk, "before writing the ignored "+path
			return p.addIfNew(c, present)
		}
	}
	return nil
}

// End records what changed while a call ran.
func (p *Project) End(ctx context.Context, number int64, failed bool) error {
	var named string
	if err := p.row(`SELECT paths FROM calls WHERE seq = ? AND exact`, number).Scan(&named); store.OrNone(err) != nil {
		return err
	}
	if _, err := p.observe(ctx, false, strings.FieldsFunc(named, func(r rune) bool { return r == 0 })...); err != nil {
		return err
	}
	return p.atomically(func() error {
		return p.exec(`
			UPDATE calls SET ended = `+lastStep+`, reported = 1, failed = ?2 WHERE seq = ?1;
			DELETE FROM calls WHERE seq = ?1 AND began = ended AND paths = ''`, number, failed)
	})
}

// Abandon ends a conversation's calls that reported no end of their own.
func (p *Project) Abandon(ctx context.Context, conversation string) error {
	if _, err := p.observe(ctx, false); err != nil {
		return err
	}
	return p.exec(`UPDATE calls SET ended = `+lastStep+` WHERE ended = ? AND conversation = ?`, running, conversation)
}
