package checkpoint

import (
	"context"
	"strings"
	"testing"
)

func TestCheckFindsDamageThatTheDatabaseCannotSee(t *testing.T) {
	r := newRig(t, "a", "1")
	r.create("")
	if projects, problems := r.store().Check(t.Context()); projects != 1 || problems != nil {
		t.Errorf("a sound store: %d projects, %v", projects, problems)
	}
	r.must(r.in("", func(_ context.Context, p *Project) error { return p.exec(`DELETE FROM objects`) }))
	if _, problems := r.store().Check(t.Context()); len(problems) != 1 || !strings.Contains(problems[0].Error(), r.root) {
		t.Errorf("a damaged store: %v", problems)
	}
}

func TestAStoreThatWasLeftOpenLosesNothing(t *testing.T) {
	r := newRig(t, "a", "1")
	r.create("")
	brief := r.store()
	brief.Brief = true
	var saved Checkpoint
	r.write("a", "2").must(brief.With(t.Context(), r.root, func(p *Project) (err error) {
		t.Cleanup(func() { r.must(p.db.Close()) })
		saved, err = p.Create(t.Context(), Checkpoint{})
		return err
	}))
	r.write("a", "3").restore(saved.ID)
	r.want("a", "2")
}
