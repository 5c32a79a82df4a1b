package team

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"outrigger/internal/agent/persona"
	"outrigger/internal/base/hook"
)

// Where a project overrides roles. The first that exists counts.
const (
	OwnRoles     = ".outrigger/team-roles.json"
	ForeignRoles = ".freecodego/team-roles.json"
)

// A role is a project's changes to a persona, or a new one.
type role struct {
	ID, Name     string
	Purpose      string
	Capabilities []string
	Allow, Deny  []string
	Tools        struct{ Allow, Deny []string }
	Model        string
	MaxTurns     int
	Sandbox      string
	Report       string `json:"reportContract"`
	Not          any    `json:"notResponsibleFor"`
}

// Roles returns the personas as a team has them, under the overrides of a trusted project, if any.
func Roles(personas []persona.Persona, project fs.FS) ([]persona.Persona, error) {
	roles := slices.Clone(personas)
	for _, name := range []string{OwnRoles, ForeignRoles} {
		if project == nil {
			break
		}
		data, err := fs.ReadFile(project, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil {
			roles, err = override(roles, name, persona.Rename(data))
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		break
	}
	for i, p := range roles { // these two only look, whatever is said of them
		if most := map[string]hook.Reach{"explorer": hook.Reading, "verifier": hook.Checking}[p.Name]; !hook.Reach(p.Reach).Within(most) {
			roles[i].Reach = string(most)
		}
	}
	return roles, nil
}

func override(roles []persona.Persona, source string, data []byte) ([]persona.Persona, error) {
	all, err := parse(data)
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		name := strings.ToLower(strings.TrimSpace(cmp.Or(r.ID, r.Name)))
		i := slices.IndexFunc(roles, func(p persona.Persona) bool { return p.Name == name })
		if name == "" {
			return nil, errors.New("a role has no name")
		} else if i < 0 { // a new role may do only what it says
			i, roles = len(roles), append(roles, persona.Persona{Name: name})
			roles[i].Reach = string(hook.Reading)
		}
		if roles[i].Source, err = source, r.apply(&roles[i]); err != nil {
			return nil, fmt.Errorf("the role %s: %w", name, err)
		}
	}
	return roles, nil
}

// parse takes a list of roles or an object of them by name, bare or under "roles".
func parse(data []byte) (list []role, err error) {
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, err
	}
	options := json.JoinOptions(json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true))
	var outer struct{ Roles jsontext.Value }
	if json.Unmarshal(data, &outer, json.MatchCaseInsensitiveNames(true)) == nil && outer.Roles != nil {
		data = outer.Roles
	}
	if jsontext.Value(data).Kind() == '[' {
		return list, json.Unmarshal(data, &list, options)
	}
	var named map[string]role
	err = json.Unmarshal(data, &named, options)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		r := named[name]
		r.ID = name
		list = append(list, r)
	}
	return list, err
}

// apply lets capabilities and the sandbox say the reach, where the narrower wins. The lists only narrow it.
func (r role) apply(p *persona.Persona) error {
	words := map[string]hook.Reach{
		"read": hook.Reading, "search": hook.Reading, "read-only": hook.Reading, "check": hook.Checking, "shell": hook.Checking, "execute": hook.Checking,
		"write": hook.Writing, "workspace-write": hook.Writing,
	}
	var reach hook.Reach
	for i, word := range append(r.Capabilities, r.Sandbox) {
		said, known := words[strings.ToLower(strings.TrimSpace(word))]
		switch sandbox := i == len(r.Capabilities); {
		case word == "" && sandbox:
		case !known:
			return fmt.Errorf("%q is none of %s", word, strings.Join(slices.Sorted(maps.Keys(words)), ", "))
		case reach == "", sandbox && said.Within(reach), !sandbox && reach.Within(said):
			reach = said
		}
	}
	p.Reach, p.Description, p.Model, p.MaxCalls = cmp.Or(string(reach), p.Reach), cmp.Or(r.Purpose, p.Description), cmp.Or(r.Model, p.Model), cmp.Or(r.MaxTurns, p.MaxCalls)
	if allow := slices.Concat(r.Allow, r.Tools.Allow); len(allow) > 0 {
		p.Allow = allow
	}
	p.Deny = slices.Concat(p.Deny, r.Deny, r.Tools.Deny)
	if r.Purpose != "" {
		p.Instructions = r.Purpose
	}
	if r.Not != nil {
		p.Instructions += fmt.Sprint("\nYou are not responsible for: ", r.Not)
	}
	if r.Report != "" {
		p.Instructions, p.Outputs = p.Instructions+"\nYour report: "+r.Report, nil
	}
	return nil
}
