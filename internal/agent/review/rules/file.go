package rules

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"outrigger/internal/base/jsonfile"
	"outrigger/internal/base/syntax"
)

const longestRule = 512 << 10

// A layer is one rule file.
type layer struct {
	Include []string `json:"include"`
	Exclude []string `json:"exclude"`
	Rules   []entry  `json:"rules"`

	name, file string
}

type entry struct {
	Path  string `json:"path"`
	Rule  string `json:"rule"`
	Merge bool   `json:"merge_system_rule"`
}

func (l *layer) parse(data []byte, from Sources) (warnings []string, err error) {
	data = syntax.Text(data)
	if err := jsonfile.Decode(l.file, data, l); err != nil { // which reads mergeSystemRule too
		return nil, err
	}
	for name, globs := range map[string][]string{"include": l.Include, "exclude": l.Exclude} {
		for i := range globs {
			if err := tidy(&globs[i]); err != nil {
				return nil, fmt.Errorf("%s: %s[%d]: %w", l.file, name, i, err)
			}
		}
	}
	for i := range l.Rules {
		e := &l.Rules[i]
		if err := tidy(&e.Path); err != nil {
			return nil, fmt.Errorf("%s: rules[%d].path: %w", l.file, i, err)
		}
		if e.Rule, err = l.text(strings.TrimSpace(e.Rule), from); err != nil {
			return nil, fmt.Errorf("%s: rules[%d].rule: %w", l.file, i, err)
		}
	}
	l.Rules = slices.DeleteFunc(l.Rules, func(e entry) bool { return e.Rule == "" && !e.Merge })
	return l.unknownKeys(data), nil
}

// unknownKeys are no error, since other programs read these files too.
func (l *layer) unknownKeys(data []byte) (warnings []string) {
	var top map[string]jsontext.Value
	var nested struct {
		Rules []map[string]jsontext.Value `json:"rules"`
	}
	_, _ = json.Unmarshal(data, &top), json.Unmarshal(data, &nested) // it has been read once
	check := func(object map[string]jsontext.Value, where string, known ...string) {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if !slices.Contains(known, strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))) {
				warnings = append(warnings, fmt.Sprintf("%s: the key %q%s means nothing here, and was passed over", l.file, key, where))
			}
		}
	}
	check(top, "", "include", "exclude", "rules", "$schema")
	for i, e := range nested.Rules {
		check(e, fmt.Sprintf(" of rules[%d]", i), "path", "rule", "mergesystemrule")
	}
	return warnings
}

// tidy also reads "/docs/" as people mean it, where it would otherwise match nothing.
func tidy(glob *string) error {
	if *glob = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(*glob), "./"), "/"); strings.HasSuffix(*glob, "/") {
		*glob += "**"
	}
	if *glob == "" || !doublestar.ValidatePattern(*glob) {
		return fmt.Errorf(`%q is not a glob, such as "src/**/*.go"`, *glob)
	}
	return nil
}

// text returns a rule's words, which may be in a file that it names.
func (l *layer) text(rule string, from Sources) (string, error) {
	if strings.ContainsAny(rule, " \n") || !slices.Contains([]string{".md", ".txt", ".markdown"}, strings.ToLower(path.Ext(rule))) {
		return rule, nil
	}
	file := rule
	switch {
	case filepath.IsAbs(l.file) && !filepath.IsAbs(rule):
		file = filepath.Join(filepath.Dir(l.file), rule)
	case filepath.IsAbs(l.file):
		file = filepath.Clean(rule)
	case l.name == Custom && !filepath.IsAbs(rule):
		file = path.Join(path.Dir(l.file), rule)
		fallthrough
	default:
		if file = path.Clean(file); !filepath.IsLocal(file) {
			return "", fmt.Errorf("%s is outside the repository, where a project's rules may not reach", rule)
		}
	}
	if l.name != Global && from.Shielded(filepath.ToSlash(file)) { // an agent may write a rule file, and give it with --rule
		return "", fmt.Errorf("%s holds credentials", rule)
	}
	data, err := from.read(file)
	if err == nil && len(data) > longestRule {
		err = fmt.Errorf("%s is larger than %d KiB", rule, longestRule>>10)
	}
	return strings.TrimSpace(strings.ReplaceAll(string(syntax.Text(data)), "\r\n", "\n")), err
}
