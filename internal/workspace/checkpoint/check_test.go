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
