package team

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"outrigger/internal/agent/persona"
)

func overridden(text string) ([]persona.Persona, error) {
	bundled, _ := persona.List(nil)
	return Roles(bundled, fstest.MapFS{ForeignRoles: {Data: []byte(text)}})
}

func TestAProjectChangesRolesWithinTheirBounds(t *testing.T) {
	for text, want := range map[string]string{
		`[{"id":"x","purpose":"p","capabilities":["read","write"],"max_turns":3}]`:                               "x write [] 3",
		"\uFEFF{\r\n\"Roles\": {\" Planner \": {\"allow\": [\"write\"]}}}\r\n":                                   "planner read [write] 0",
		`{"x":{"purpose":"p","capabilities":["write"],"sandbox":"read-only","tools":{"allow":["read"]}}}`:        "x read [read] 0",
		`{"version":1,"roles":[{"name":"x","purpose":"p","capabilities":["read"],"sandbox":"workspace-write"}]}`: "x read [] 0",
		`{"explorer":{"capabilities":["write"]}}`:                                                                "explorer read [] 0",
		`{"verifier":{"sandbox":"workspace-write","notResponsibleFor":["fixes"],"maxTurns":9}}`:                  "verifier check [] 9",
		`{"implementer":{"purpose":"Go only","reportContract":"a diff","deny":["shell"]}}`:                       "implementer write [] 0",
	} {
		roles, err := overridden(text)
		name, _, _ := strings.Cut(want, " ")
		if p, _ := persona.Find(roles, name); err != nil || fmt.Sprint(p.Name, " ", p.Reach, " ", p.Allow, " ", p.MaxCalls) != want {
			t.Errorf("%s gives %+v, %v", text, p, err)
		}
	}
}

func TestAMistakeInTheRolesIsPointedOut(t *testing.T) {
	for text, want := range map[string]string{
		`[{"id":"implementor","deny":["shell"]}]`:                 "did you mean implementer?",
		`{"reviewers":{"purpose":"Go only"}}`:                     "did you mean reviewer?",
		`[{"id":"scribe","capabilities":["write"]}]`:              `choose from explorer, implementer, planner, reviewer, verifier. A new role needs a "purpose"`,
		`[{"id":"planner","sandbox":"none"}]`:                     `"none" is none of`,
		`[{"id":"planner"},{}]`:                                   "role number 2 has no id",
		"{\"roles\": [\n{\"id\": \"planner\",\n \"denny\": []}]}": `team-roles.json:3:2: there is no key "denny"`,
		"{\"planner\":\r\n{\"maxTurns\": \"9\"}}":                 "team-roles.json:2:14: the value /planner/maxTurns must be a whole number",
		"[\n{},\n]": "team-roles.json:2:3: invalid character",
	} {
		if _, err := overridden(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func FuzzRoles(f *testing.F) {
	f.Add(`{"roles":[{"id":"explorer","capabilities":["write"],"sandbox":""}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		roles, err := overridden(text)
		if p, _ := persona.Find(roles, "explorer"); err == nil && p.Reach != "read" {
			t.Errorf("the explorer may %q", p.Reach)
		}
	})
}
