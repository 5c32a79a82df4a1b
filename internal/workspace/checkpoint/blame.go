package checkpoint

import (
	"path"
	"strings"
)

// A step is one change of the project, as the journal has it.
type step struct {
	seq           int64
	before, after id
	byUser        bool
}

func (p *Project) steps(clause string, args ...any) ([]step, error) {
	return all(p, func(s *step) []any { return []any{&s.seq, &s.before, &s.after, &s.byUser} },
		`SELECT seq, before, after, by_user FROM steps `+clause, args...)
}

// A caller is a call that was running during a step.
type caller struct {
	turn, conversation, id, tool, scope string
	paths                               string
	at, ended                           int64
	exact, reported, failed             bool

	named map[string]bool // paths, and with a slash the folders above them
}

// names reports whether c named the path or a folder around it, or else, if the
// path is a folder, something in it. A file system may ignore letter case.
func (c *caller) names(d difference) bool {
	if c.named == nil {
		c.named = map[string]bool{}
		for at := range strings.SplitSeq(strings.ToLower(c.paths), "\x00") {
			for c.named[at] = true; at != path.Dir(at); at = path.Dir(at) {
				c.named[path.Dir(at)+"/"] = true
			}
		}
	}
	at := strings.ToLower(d.path)
	found := (d.from.kind == folder || d.to.kind == folder) && c.named[at+"/"]
	for ; !found && at != "."; at = path.Dir(at) {
		found = c.named[at]
	}
	return found
}

// claim returns how good c's claim to a difference is: zero if it has none, and
// otherwise a bit for each reason, the weightiest first.
func (c *caller) claim(d difference) (strength int) {
	named := c.names(d)
	if !named && c.exact {
		return 0
	}
	for _, reason := range []bool{true, c.reported, named, named || under(c.scope, d.path)} {
		if strength *= 2; reason {
			strength++
		}
	}
	return strength
}

// An edit is a difference in one step, with whose work it was.
type edit struct {
	difference
	by    *caller // nil if no call's
	doubt string  // why it may be someone else's after all
	note  string  // a lesser doubt, which only calls for a look
}

// edits returns a step's differences. Where several calls have as good a claim
// to one, that of the turn given comes first, and then the one that ended first.
func (p *Project) edits(s step, turn string) ([]edit, error) {
	found, err := p.compare(s.before, s.after)
	if err != nil {
		return nil, err
	}
	callers, err := all(p, func(c *caller) []any {
		return []any{&c.turn, &c.conversation, &c.id, &c.tool, &c.scope, &c.paths, &c.at, &c.ended, &c.exact, &c.reported, &c.failed}
	}, `SELECT turn, calls.conversation, calls.id, tool, scope, paths, calls.at, ended, exact, reported, failed
		FROM calls JOIN checkpoints ON checkpoints.id = turn
		WHERE began < ?1 AND ended >= ?1 AND NOT ?2 ORDER BY turn != ?3, ended, calls.seq DESC`, s.seq, s.byUser, turn)
	edits := make([]edit, len(found))
	for i, d := range found {
		edits[i] = blame(d, callers)
	}
	return edits, err
}

func blame(d difference, callers []caller) edit {
	e, best := edit{difference: d}, 0
	for i := range callers {
		if claim := callers[i].claim(d); claim > best {
			e.by, best = &callers[i], claim
		}
	}
	rival := func(is func(*caller) bool) bool {
		for i := range callers {
			if callers[i].turn != e.by.turn && is(&callers[i]) {
				return true
			}
		}
		return false
	}
	switch {
	case e.by == nil:
	case !e.by.names(d) && !under(e.by.scope, d.path):
		e.doubt = "it is outside " + e.by.scope + ", where the agent works"
	case !e.by.reported:
		e.doubt = "it changed after a call that never reported its end, so the change may be yours"
	case rival(func(c *caller) bool { return c.claim(d) == best }):
		e.doubt = "another agent was at work when it changed"
	case !e.by.names(d) && rival(func(c *caller) bool {
		return c.ended == running && c.conversation != e.by.conversation && c.claim(d) > 0
	}):
		e.note = "another agent may have been at work"
	}
	return e
}
