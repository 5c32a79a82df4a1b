package council_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"outrigger/internal/agent/council"
	"outrigger/internal/workspace/verify"
)

// A model says in the plainest way where a council must be. It keeps no digests or times,
// only what has happened since each binding was made.
type model struct {
	state                   council.State
	files, reviewed, marked int // versions of the workspace
	repoliced, tampered     bool
	age                     int // hours since the report, or the approval
	approvals               int
}

const validHours = 3

// step moves from one of some states to another, and says whether that is allowed.
func (m *model) step(to council.State, from ...council.State) bool {
	allowed := slices.Contains(from, m.state)
	if allowed {
		m.state = to
	}
	return allowed
}

func (m *model) bound(to council.State, from ...council.State) bool {
	if m.repoliced || m.tampered || m.age >= validHours || m.state == council.AwaitingApproval && m.files != m.reviewed {
		m.step(council.Stale, from...)
		return false
	}
	return m.step(to, from...)
}

func TestLifecycleFollowsItsModel(t *testing.T) {
	s, err := council.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ctx, clock, councils, reached := t.Context(), time.Unix(1e9, 0), 0, map[council.State]bool{}
	rapid.Check(t, func(t *rapid.T) {
		var m model
		var id string
		release := func() {}
		defer func() { release() }()
		now := func() council.Present {
			return council.Present{At: clock, Workspace: fmt.Sprint(m.files), Policy: fmt.Sprint(m.repoliced), ValidFor: validHours * time.Hour, Changed: func(string) []string { return nil }}
		}
		take := func(allowed bool, step func(*council.Council) error) {
			if _, err := s.Change(ctx, id, step); (err == nil) != allowed {
				t.Fatalf("allowed: %t, but the step says %v", allowed, err)
			}
		}
		hold := func() {
			release()
			if release, err = s.Hold(ctx, id); err != nil {
				t.Fatal(err)
			}
		}
		actions := map[string]func(){
			"new": func() {
				councils++
				m, id = model{state: council.Queued}, fmt.Sprint("council-", councils)
				c := council.New("/project", council.Motion{Objective: "Row", Plan: "Add an oar"}, now())
				c.ID, c.Quorum = id, 2
				hold()
				if err := s.Add(ctx, c); err != nil {
					t.Fatal(err)
				}
			},
			"begin": func() {
				take(m.step(council.Running, council.Queued), func(c *council.Council) error { return c.Begin(clock) })
			},
			"conclude": func() {
				members, heard, to := make([]council.Member, 3), rapid.SampledFrom([]int{2, 3, 2, 1}).Draw(t, "heard"), council.AwaitingApproval
				for i := range heard {
					members[i] = council.Member{Status: council.Heard, Opinion: &council.Opinion{Verdict: "approve"}}
				}
				if heard < 2 {
					to = council.Failed
				}
				allowed := m.step(to, council.Running)
				if take(allowed, func(c *council.Council) error { return c.Conclude(members, clock, validHours*time.Hour) }); allowed {
					m.age = 0
				}
			},
			"approve": func() {
				allowed := m.bound(council.Implementing, council.AwaitingApproval)
				if take(allowed, func(c *council.Council) error { return c.Approve(now()) }); allowed {
					m.age, m.approvals = 0, m.approvals+1
				}
			},
			"implement": func() {
				allowed := m.bound(council.Implemented, council.Implementing, council.Implemented)
				if take(allowed, func(c *council.Council) error { return c.Implement(now(), "Done") }); allowed {
					m.marked = m.files
				}
			},
			"verify": func() {
				hold()
				allowed := m.bound(council.Implemented, council.Implemented) && m.files == m.marked && m.step(council.Verifying, council.Implemented)
				take(allowed, func(c *council.Council) error { return c.BeginVerifying(now()) })
			},
			"verdict": func() {
				r := &verify.Report{Verdict: rapid.SampledFrom([]verify.Verdict{verify.Verified, verify.Unverified, verify.Failed}).Draw(t, "verdict"), Fingerprint: fmt.Sprint(m.files)}
				to := council.Implemented
				if r.Verdict == verify.Verified && m.files == m.marked {
					to = council.Completed
				}
				take(m.bound(to, council.Verifying), func(c *council.Council) error { return c.EndVerifying(now(), r) })
			},
			"reject": func() {
				take(m.step(council.Rejected, council.AwaitingApproval), func(c *council.Council) error { return c.Reject(clock, "No") })
			},
			"cancel": func() {
				allowed := m.step(council.Cancelled, council.Queued, council.Running, council.AwaitingApproval, council.Implementing, council.Implemented)
				take(allowed, func(c *council.Council) error { return c.Cancel(clock) })
			},
			"crash":    func() { release(); m.step(council.Stale, council.Queued, council.Running, council.Verifying) },
			"edit":     func() { m.files = rapid.IntRange(0, 2).Draw(t, "files") },
			"wait":     func() { clock, m.age = clock.Add(2*time.Hour), m.age+2 },
			"repolice": func() { m.repoliced = !m.repoliced },
			"tamper":   func() { m.tampered = true; take(true, func(c *council.Council) error { c.Plan += "!"; return nil }) },
		}
		// Half of the steps go forward, or few walks would reach the later states.
		forward := map[council.State]string{
			council.Queued: "begin", council.Running: "conclude", council.AwaitingApproval: "approve",
			council.Implementing: "implement", council.Implemented: "verify", council.Verifying: "verdict",
		}
		names := slices.Sorted(maps.Keys(actions))
		actions["new"]()
		t.Repeat(map[string]func(*rapid.T){
			"forward": func(*rapid.T) { actions[cmp.Or(forward[m.state], "new")]() },
			"any":     func(t *rapid.T) { actions[rapid.SampledFrom(names).Draw(t, "step")]() },
			"": func(t *rapid.T) {
				c, err := s.Find(ctx, council.Filter{ID: id})
				if err != nil || c.State != m.state || c.Events[len(c.Events)-1].State != m.state || (c.Approval != nil) != (m.approvals == 1) {
					t.Fatalf("the model is %+v, and the council %+v (%v)", m, c, err)
				}
				reached[c.State] = true
			},
		})
	})
	if len(reached) != 11 {
		t.Errorf("the walks reached only %v", reached)
	}
}
