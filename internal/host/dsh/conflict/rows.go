package conflict

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mostRows also ends groups that hold themselves through a YAML alias.
const mostRows = 4096

// A patch is an item of a patch file, or a row that it inserts. A zero node is absent.
type patch struct {
	ID, Name                         string
	Insert                           []patch
	Disabled, Group, Isolate, Config yaml.Node
}

// A row is a plugin, or a group of rows.
type row struct {
	Plugin
	disabled        truth
	group, isolated bool
	children        []*row
}

// A tree is rows, as the patches so far have left them.
type tree struct {
	roots []*row
	byID  map[string]*row // the last with each id, which is the one that patches reach
	count int
}

// An entry is a plugin that is not disabled.
type entry struct {
	Plugin
	certain     bool // to be loaded, and to share the others' services
	addressable bool // by a patch
}

func (t *tree) applyFile(path, source string) error {
	data, err := readFile(path, largestPatch)
	if err != nil {
		return err
	}
	if err := t.apply(data, source); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// apply follows dsh, which passes over a patch whose target is missing or misnamed.
func (t *tree) apply(data []byte, source string) (err error) {
	var patches []patch
	if err := yaml.Unmarshal(data, &patches); err != nil {
		return err
	}
	for _, p := range patches {
		switch target := t.byID[p.ID]; {
		case p.Insert != nil && p.ID == "":
			t.roots, err = t.insert(t.roots, p.Insert, source, true)
		case target == nil:
		case p.Insert != nil && target.group:
			target.children, err = t.insert(target.children, p.Insert, source, true)
		case p.Insert == nil && (p.Name == "" || p.Name == target.Module):
			err = t.override(target, p, source, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// insert appends rows. dsh does not index those that replace a group's contents.
func (t *tree) insert(rows []*row, added []patch, source string, indexed bool) ([]*row, error) {
	for _, p := range added {
		if t.count++; t.count > mostRows {
			return nil, fmt.Errorf("the profile has more than %d rows", mostRows)
		}
		r := &row{Plugin: Plugin{ID: p.ID, Module: p.Name, Source: source}}
		if t.byID == nil {
			t.byID = map[string]*row{}
		}
		if p.ID != "" && indexed {
			t.byID[p.ID] = r
		}
		if err := t.override(r, p, source, indexed); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (t *tree) override(r *row, p patch, source string, indexed bool) (err error) {
	if !p.Disabled.IsZero() {
		r.disabled = truthOf(p.Disabled)
	}
	if !p.Group.IsZero() {
		r.group = truthOf(p.Group) != no
	}
	if !p.Isolate.IsZero() {
		r.isolated = truthOf(p.Isolate) != no
	}
	if r.group && !p.Config.IsZero() {
		var children []patch
		if err := p.Config.Decode(&children); err != nil {
			return err
		}
		r.children, err = t.insert(nil, children, source, indexed)
	}
	return err
}

func (t *tree) entries(rows []*row, certain bool) (entries []entry) {
	for _, r := range rows {
		certain := certain && r.disabled == no && !r.isolated
		switch {
		case r.disabled == yes:
		case r.group:
			entries = append(entries, t.entries(r.children, certain)...)
		case r.Module != ownBundle && !strings.HasPrefix(r.Module, "cordis:"):
			entries = append(entries, entry{r.Plugin, certain, t.byID[r.ID] == r})
		}
	}
	return entries
}

// sharedIDs finds what dsh refuses before it loads anything, and no patch can mend.
func sharedIDs(rows []*row) (conflicts []Conflict) {
	for i, r := range rows {
		if first := slices.IndexFunc(rows[:i], func(other *row) bool { return other.ID == r.ID }); first >= 0 && r.ID != "" {
			conflicts = append(conflicts, Conflict{Resource: Resource{RowID, r.ID}, Earlier: rows[first].Plugin, Later: r.Plugin, Outcome: Stuck})
		}
		conflicts = append(conflicts, sharedIDs(r.children)...)
	}
	return conflicts
}

// A truth is what JavaScript would make of a value in a patch.
type truth uint8

const (
	no truth = iota
	yes
	unknown
)

func truthOf(n yaml.Node) truth {
	if n.Alias != nil {
		n = *n.Alias
	}
	var value any
	if n.Tag == "!!js" {
		return evaluate(n.Value)
	} else if n.Kind != yaml.ScalarNode || n.Decode(&value) != nil {
		return unknown // an object may be an expression too
	}
	if value == nil || value == false || value == 0 || value == "" {
		return no
	}
	return yes
}

// evaluate knows the one expression that dsh's own bundles use, a test of the platform.
func evaluate(expression string) truth {
	words := strings.Fields(expression)
	if len(words) != 3 || words[0] != "process.platform" || words[1] != "===" && words[1] != "!==" {
		return unknown
	}
	platform := strings.Trim(words[2], `'"`)
	if len(platform) != len(words[2])-2 || strings.ContainsAny(platform, `'"`) {
		return unknown
	}
	if (platform == strings.Replace(runtime.GOOS, "windows", "win32", 1)) == (words[1] == "===") {
		return yes
	}
	return no
}
