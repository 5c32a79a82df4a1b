package hook

import "testing"

func TestAFenceNeverWidensItsReach(t *testing.T) {
	calls := []Call{
		{Tool: "Read", Action: Action{Verb: Read}, Impact: OnlyLooks},
		{Tool: "Bash", Action: Action{Verb: Shell}, Impact: OnlyLooks},
		{Tool: "Bash", Action: Action{Verb: Shell}, Impact: OnlyChecks},
		{Tool: "Bash", Action: Action{Verb: Shell}},
		{Tool: "Edit", Action: Action{Verb: Write}},
		{Tool: "mcp__db__drop"},
	}
	for _, c := range []struct {
		fence Fence
		want  string // the first letter of each verdict
	}{
		{Fence{}, "nnnnnn"},
		{Fence{AskFirst: true}, "nnaaaa"},
		{Fence{Reach: Reading, Allow: []string{"*"}}, "nddddd"},
		{Fence{Reach: "unheard-of"}, "nddddd"},
		{Fence{Reach: Checking}, "nnnddd"},
		{Fence{Allow: []string{"read", "edit"}}, "ndddnd"},
		{Fence{Deny: []string{"shell", "drop"}}, "ndddnd"},
		{Fence{Reach: Reading}.Narrowed(Fence{Reach: Writing}), "nddddd"},
		{Fence{}.Narrowed(Fence{Reach: Checking}), "nnnddd"},
	} {
		got := ""
		for _, call := range calls {
			got += c.fence.Judge(&call).Verdict.String()[:1]
		}
		if got != c.want {
			t.Errorf("%+v: got %s, want %s", c.fence, got, c.want)
		}
	}
}
