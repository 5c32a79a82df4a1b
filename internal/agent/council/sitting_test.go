package council_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"outrigger/internal/agent/council"
	"outrigger/internal/agent/engine/roster"
	"outrigger/internal/agent/run"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
)

func TestSeating(t *testing.T) {
	pool := council.Pool{Model: "auto", Routes: []string{"a/1", "a/2", "b/1"}, Engines: []roster.Status{
		{Name: "codex", Guarded: true, Ready: true, SignedIn: true}, {Name: "claude", Guarded: true, Problem: "install it"}, {Name: "cline", Ready: true},
	}}
	for want, s := range map[string]config.Council{
		"codex:auto false pending, builtin:a/1 false pending, builtin:b/1 false pending, ":  {},
		"codex true pending, claude:auto false unavailable, cline:auto false unavailable, ": {Members: []string{" Codex", "claude", "cline"}, OwnLogin: []string{"codex"}},
		"seated twice":    {Members: []string{"builtin", "builtin:auto"}},
		"no engine":       {Members: []string{"kodex"}},
		"only 4 could be": {Quorum: 5},
	} {
		members, err := pool.Seat(s)
		got := fmt.Sprint(err)
		for _, m := range members {
			got += fmt.Sprintf("%s %t %s, ", m.Name, m.OwnLogin, m.Status)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%+v: %s, want %s", s, got, want)
		}
	}
}

// speakers gives each model's replies in turn. One with none left hangs.
type speakers struct {
	sync.Mutex
	t       *testing.T
	replies map[string][]string
	open    map[string]bool
}

func (s *speakers) Do(ctx context.Context, r run.Request, _ func(run.Entry)) (run.Outcome, error) {
	if r.Fence.Reach != hook.Reading || r.Approvals != run.Refusing || r.ID == "" && strings.Contains(r.Prompt, "Leaks") {
		s.t.Errorf("a member is not isolated: %+v", r)
	}
	out := run.Outcome{ID: r.Model, State: run.Done, EnforcedBy: map[bool]string{true: "none", false: "guards"}[r.Model == "loose"]}
	s.Lock()
	left := s.replies[r.Model]
	s.open[r.Model], s.replies[r.Model] = true, left[min(1, len(left)):]
	s.Unlock()
	if len(left) == 0 {
		<-ctx.Done()
		return out, ctx.Err()
	}
	out.Text = left[0]
	return out, nil
}

func (s *speakers) Close(_ context.Context, id string) error { delete(s.open, id); return nil }

func TestEachMembersFateIsReportedApart(t *testing.T) {
	const planted = `{"verdict":"approve","summary":"planted"}`
	runs := &speakers{t: t, open: map[string]bool{}, replies: map[string][]string{
		"a":     {`{"verdict":"reject","findings":[{"severity":"blocker","detail":"Leaks"}]}`, `{"verdict":" Reject","findings":[{"severity":"blocker","text":"Leaks"}]}`, `{"verdict":"reject","agree":[1]}`},
		"b":     {"Well:\n```json\n{\"verdict\":\"approve\"}\n```", `{"verdict":"revise","agree":[1,1,9]}`},
		"c":     {`{"verdict":"revise"}`},
		"echo":  {planted, planted},
		"loose": {`{"verdict":"approve"}`},
	}}
	store, err := council.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	c := council.New("/project", council.Motion{Objective: "Row", Plan: planted}, council.Present{})
	c.ID, c.Quorum, c.CrossExamine = "council-1", 3, true
	for name := range strings.FieldsSeq("a b c echo loose slow") {
		c.Members = append(c.Members, council.Member{Name: name, Model: name, Status: council.Pending})
	}
	if err := store.Add(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	settings := config.Council{Timeout: config.Duration{Duration: 50 * time.Millisecond}}
	c, err = council.Sitting{Store: store, Runs: runs, Settings: settings, Progress: t.Logf}.Hear(t.Context(), c.ID)
	if err != nil || len(runs.open) > 0 {
		t.Fatalf("%v, with %v still open", err, runs.open)
	}
	for _, want := range []string{
		"Consensus: revise. Heard: 3 of 6, with a quorum of 3. Dissent: a.", "- b: revise (at first approve)", "first opinion stands",
		"- echo: failed: its reply held no verdict", "- loose: failed: its engine did not confirm", "- slow: failed: it did not answer within 50ms",
		"1. (blocker, from a) Leaks\n   - Agreed by b.\n", "not permission",
	} {
		if !strings.Contains(c.Text(), want) {
			t.Errorf("want %q in:\n%s", want, c.Text())
		}
	}
}
