package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// A Target names a change. Its zero value is all that has not been committed.
type Target struct {
	From   string `json:"from,omitempty"` // a range starts where To left this
	To     string `json:"to,omitempty"`   // HEAD if it is empty
	Commit string `json:"commit,omitempty"`
}

// Check refuses a target that names two things, or half of one.
func (t Target) Check() error {
	switch {
	case t.Commit != "" && t.From+t.To != "":
		return errors.New("give either a commit or a range, not both")
	case t.To != "" && t.From == "":
		return errors.New("a range needs its start: give from as well as to")
	}
	return nil
}

// A Span is a target in commit ids.
type Span struct {
	Base string // empty before a first commit
	Head string // empty for the work tree
	// Onto is the commit that the change is meant to join: a range's From, or else Base.
	Onto string
}

// Resolve finds the two ends of a change. A commit is compared with its first parent.
func (r *Repository) Resolve(ctx context.Context, t Target) (s Span, err error) {
	switch err = t.Check(); {
	case err != nil:
	case t.From != "":
		return r.resolveRange(ctx, t)
	case t.Commit != "":
		if s.Head, err = r.commit(ctx, t.Commit); err == nil {
			s.Base, err = r.parent(ctx, s.Head)
		}
	default:
		if s.Base, err = r.commit(ctx, "HEAD"); errors.Is(err, errNoCommit) {
			err = nil
		}
	}
	s.Onto = s.Base
	return s, err
}

const deepen = "fetch the history with `git fetch --unshallow`, or in CI check out with a depth of 0"

func (r *Repository) resolveRange(ctx context.Context, t Target) (s Span, err error) {
	if s.Onto, err = r.commit(ctx, t.From); err != nil {
		return s, err
	}
	if s.Head, err = r.commit(ctx, cmp.Or(t.To, "HEAD")); err != nil {
		return s, err
	}
	out, err := r.Run(ctx, "merge-base", s.Onto, s.Head)
	if saysNo(err) {
		err = fmt.Errorf("%s and %s have no commit in common here. If this is a shallow clone, %s", t.From, cmp.Or(t.To, "HEAD"), deepen)
	}
	s.Base = string(bytes.TrimSpace(out))
	return s, err
}

var errNoCommit = errors.New("names no commit here")

func (r *Repository) commit(ctx context.Context, name string) (string, error) {
	out, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if saysNo(err) || err == nil && bytes.HasPrefix(out, []byte("^")) {
		return "", fmt.Errorf("%q %w: check its spelling, or fetch it", name, errNoCommit)
	}
	return string(bytes.TrimSpace(out)), err
}

// parent reads the commit itself, since at the edge of a shallow clone git pretends that
// there is none, and the change would be the whole project.
func (r *Repository) parent(ctx context.Context, commit string) (string, error) {
	out, err := r.Run(ctx, "cat-file", "commit", commit)
	_, rest, _ := strings.Cut(string(out), "\n")
	second, _, _ := strings.Cut(rest, "\n")
	parent, has := strings.CutPrefix(second, "parent ")
	if err != nil || !has {
		return "", err
	}
	if _, err = r.commit(ctx, parent); errors.Is(err, errNoCommit) {
		err = fmt.Errorf("this shallow clone lacks the parent of %.12s: %s", commit, deepen)
	}
	return parent, err
}

func saysNo(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == 1
}
