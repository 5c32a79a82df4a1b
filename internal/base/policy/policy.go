// Package policy decides about shell commands by rules, and says the most that a
// command line may do to files.
//
// The strictest part of a line decides. For one command:
//
//   - Among the user's rules, or a project's, the longest pattern wins, and then the earlier.
//   - A built-in rule yields only to a rule of the user's that names all that it
//     objects to. Allowing "git push" does not allow "git push --force".
//   - A project's rule counts only where it is stricter than all the others.
package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/prose"
	"outrigger/internal/base/shell"
)

// Where a rule comes from.
const (
	FromBuiltIn = "built-in"
	FromUser    = "user"
	FromProject = "project"
)

// A Policy is the built-in rules, and what settings add to them.
type Policy struct {
	User     []Rule
	Projects [][]Rule
	ReadOnly []string // patterns of more commands that only look
	// Executables pins a program's name to paths. Nothing else of that name is
	// allowed by a rule, or taken to be read-only.
	Executables map[string][]string
	LookPath    func(name string) (string, error) // needed if there are Executables
}

// A Finding is a decision and its cause. Without a rule, it is [Allow].
type Finding struct {
	Decision string `json:"decision"`
	Rule     string `json:"rule"`
	Source   string `json:"source,omitempty"`
	Why      string `json:"why"`
	Part     string `json:"part,omitempty"` // the command that it is about
}

// Tighten replaces f with other if that is stricter, or is the first to name a rule.
func (f *Finding) Tighten(other Finding) {
	if Stricter(other.Decision, f.Decision) || f.Rule == "" && other.Decision == f.Decision {
		*f = other
	}
}

// About returns f as said of c. A guess at a broken line is only asked about.
func (f Finding) About(c *shell.Command) Finding {
	const longest = 200
	if f.Part = strings.ReplaceAll(prose.Clip(c.String(), longest), shell.Unknown, "…"); c.Guessed && f.Decision == Forbidden {
		f.Decision, f.Why = Prompt, "This command could not be understood. "+f.Why
	}
	return f
}

// A Judge applies a policy in one place. It is for one goroutine.
type Judge struct {
	*Policy
	place *Place
	// What is about each program, since a long line repeats them.
	rules map[string][]*Rule
	forms map[string][]form
}

// At returns a judge of commands that run in place.
func (p *Policy) At(place *Place) *Judge {
	return &Judge{p, place, map[string][]*Rule{}, map[string][]form{}}
}

// Decide returns the strictest finding about any part of a line.
func (j *Judge) Decide(line shell.Line) Finding {
	worst, diverted, place := Finding{Decision: Allow}, diverts(line), j.place
	for _, c := range parts(line) {
		rules, seen := j.rules[c.Name]
		if !seen {
			rules = builtInFor(c.Name)
			j.rules[c.Name] = rules
		}
		note := func(f fit, source string) {
			worst.Tighten(Finding{Decision: f.Decision, Rule: f.Pattern, Source: source, Why: f.Justification}.About(c))
		}
		genuine := func() bool { return !diverted && j.genuine(c) }
		users, found := longest(j.User, c, place, genuine)
		if found {
			note(users, FromUser)
		}
		for _, rule := range rules {
			if f, fits := rule.fit(c, place); fits && (!found || !users.covers(f)) {
				note(f, FromBuiltIn)
			}
		}
		for _, rules := range j.Projects {
			if f, fits := longest(rules, c, place, genuine); fits && f.Decision != Allow {
				note(f, FromProject)
			}
		}
	}
	return worst
}

func longest(rules []Rule, c *shell.Command, place *Place, genuine func() bool) (best fit, found bool) {
	for i := range rules {
		f, fits := rules[i].fit(c, place)
		if fits && (!found || f.length() > best.length()) && (f.Decision != Allow || rules[i].namesPath(c) || genuine()) {
			best, found = f, true
		}
	}
	return best, found
}

// namesPath reports whether the rule spells out the path by which c was started.
func (r *Rule) namesPath(c *shell.Command) bool {
	first, _, _ := strings.Cut(r.Pattern, " ")
	return strings.Contains(c.Words[0], "/") && slices.Contains(strings.Split(first, "|"), c.Words[0])
}

// genuine reports whether c is the program that its name suggests, and not one
// planted under that name.
func (p *Policy) genuine(c *shell.Command) bool {
	file := c.Words[0]
	bare := !strings.ContainsAny(file, `/\`)
	pinned, isPinned := p.Executables[c.Name]
	if !isPinned {
		return bare || shell.Among(path.Dir(file), "/bin /usr/bin /sbin /usr/sbin /usr/local/bin /opt/homebrew/bin")
	}
	if bare {
		file, _ = p.LookPath(file) // one that is not found is not among those pinned
	}
	return slices.ContainsFunc(pinned, func(pin string) bool { return filepath.ToSlash(pin) == filepath.ToSlash(file) })
}

// diverts reports whether a line sets a variable that makes programs run others.
func diverts(line shell.Line) bool {
	const variables = "PATH LD_PRELOAD LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES BASH_ENV ENV PAGER GIT_PAGER GIT_EXTERNAL_DIFF GIT_SSH_COMMAND " +
		"GIT_EXEC_PATH GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS GIT_CONFIG_GLOBAL RIPGREP_CONFIG_PATH LESSOPEN"
	return slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		return slices.ContainsFunc(c.Env, func(pair string) bool {
			name, value, _ := strings.Cut(pair, "=")
			appended := name == "PATH" && strings.HasPrefix(value, shell.Unknown+":")
			return shell.Among(name, variables) && value != "" && value != "cat" && !appended && (name != "ENV" || strings.Contains(value, "/"))
		})
	})
}
