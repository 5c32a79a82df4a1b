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

	"outrigger/internal/agent/persona"
	"outrigger/internal/base/config"
	"outrigger/internal/base/hook"
	"outrigger/internal/base/jsonfile"
	"outrigger/internal/base/syntax"
	"outrigger/internal/workspace/board"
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
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		} else if roles, err = override(roles, name, persona.Rename(syntax.Text(data))); err != nil {
			return nil, err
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

func override(roles []persona.Persona, source string, text []byte) ([]persona.Persona, error) {
	all, err := parse(source, text)
	if err != nil {
		return nil, err
	}
	names := namesOf(roles)
	for n, r := range all {
		name := strings.ToLower(strings.TrimSpace(cmp.Or(r.ID, r.Name)))
		i := slices.Index(names, name)
		switch {
		case name == "":
			return nil, fmt.Errorf("%s: role number %d has no id", source, n+1)
		case i < 0 && (r.Purpose == "" || len(r.Capabilities) == 0 && r.Sandbox == ""): // it is more likely a slip than meant
			return nil, fmt.Errorf(`%s: there is no role %q to change: %s A new role needs a "purpose" and "capabilities"`, source, name, choices(name, names))
		case i < 0:
			i, roles, names = len(roles), append(roles, persona.Persona{Name: name}), append(names, name)
		}
		if roles[i].Source, err = source, r.apply(&roles[i]); err != nil {
			return nil, fmt.Errorf("%s: the role %s: %w", source, name, err)
		}
	}
	return roles, nil
}

func choices(name string, names []string) string {
	if meant := config.Suggest(name, names); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "choose from " + strings.Join(names, ", ") + "."
}

// Strangers returns a sentence for each name that tasks are kept for, and no role or member has.
func Strangers(drafts []board.Draft, roles []persona.Persona, members []board.Member) (notices []string) {
	names, told := namesOf(roles), map[string]bool{"": true}
	for _, m := range members {
		names = append(names, m.Name)
	}
	for _, d := range drafts {
		if name := strings.ToLower(strings.TrimSpace(d.For)); !told[name] && !slices.Contains(names, name) {
			notice := fmt.Sprintf("No member or role is named %q yet, so its tasks wait for one.", name)
			if meant := config.Suggest(name, names); meant != "" {
				notice += " Did you mean " + meant + "?"
			}
			told[name], notices = true, append(notices, notice)
		}
	}
	return notices
}

func namesOf(roles []persona.Persona) (names []string) {
	for _, p := range roles {
		names = append(names, p.Name)
	}
	return names
}

// parse takes the roles bare, or under "roles".
func parse(source string, text []byte) (roleList, error) {
	var file struct{ Roles roleList }
	if jsontext.Value(text).Kind() == '{' {
		if err := jsonfile.Decode(source, text, &file); err != nil || file.Roles != nil {
			return file.Roles, err
		}
	}
	err := jsonfile.Decode(source, text, &file.Roles)
	return file.Roles, err
}

// A roleList is written as a list, or as an object of roles by name.
type roleList []role

func (l *roleList) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	if from.PeekKind() != '{' {
		return json.UnmarshalDecode(from, (*[]role)(l), json.RejectUnknownMembers(true))
	}
	var named map[string]role
	err := json.UnmarshalDecode(from, &named, json.RejectUnknownMembers(true))
	*l = roleList{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		r := named[name]
		r.ID = name
		*l = append(*l, r)
	}
	return err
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
