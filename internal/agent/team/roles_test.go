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
		`[{"id":"x","capabilities":["read","write"],"max_turns":3}]`:                            "x write [] 3",
		"\uFEFF{\r\n\"Roles\": {\" X \": {\"allow\": [\"write\"]}}}\r\n":                        "x read [write] 0",
		`{"x":{"capabilities":["write"],"sandbox":"read-only","tools":{"allow":["read"]}}}`:     "x read [read] 0",
		`{"roles":[{"name":"x","capabilities":["read"],"sandbox":"workspace-write"}]}`:          "x read [] 0",
		`{"explorer":{"capabilities":["write"]}}`:                                               "explorer read [] 0",
		`{"verifier":{"sandbox":"workspace-write","notResponsibleFor":["fixes"],"maxTurns":9}}`: "verifier check [] 9",
		`{"implementer":{"purpose":"Go only","reportContract":"a diff","deny":["shell"]}}`:      "implementer write [] 0",
	} {
		roles, err := overridden(text)
		name, _, _ := strings.Cut(want, " ")
		if p, _ := persona.Find(roles, name); err != nil || fmt.Sprint(p.Name, " ", p.Reach, " ", p.Allow, " ", p.MaxCalls) != want {
			t.Errorf("%s gives %+v, %v", text, p, err)
		}
	}
	for text, want := range map[string]string{`[{"id":"x","denny":[]}]`: "denny", `[{"id":"x","sandbox":"none"}]`: `"none" is none of`, `[{},]`: ForeignRoles} {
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
