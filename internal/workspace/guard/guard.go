// Package guard judges an agent's actions before they happen. It joins the command
// policy and the credential shield to what is really on the disk, and keeps an agent
// from the switches of its own guards: Outrigger's home, a project's Outrigger
// settings, the hosts' hook settings, and the commands that are a person's alone.
//
// It guards against mistakes. It is not a sandbox: a script can do what its name hides.
package guard

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/tree"
)

// A Guard knows what to protect.
type Guard struct {
	Home     string // Outrigger's
	UserHome string
	// Settings are files and folders that can switch hooks off. One that is not
	// absolute counts under any folder.
	Settings []string
	// Environment is the agent's, as NAME=value. Its shell is taken to have the same.
	Environment []string

	Policy     policy.Policy
	NoRules    bool                   // the policy says only what a command's effect is
	Credential func(path string) bool // nil if there is no shield; safe for concurrent use
	Tools      func() tool.Table      // ours, which a command can call
	InRun      bool                   // the agent is on an engine of ours, whose fence such a command would escape
}

// A Judgement is a decision about an action, and what the action may do.
type Judgement struct {
	policy.Finding
	Effect policy.Effect `json:"effect"`

	Cause   string   `json:"-"` // the part of a command line that has that effect
	Changes []string `json:"-"` // files that a command line is known to write or remove

	Repositories []string `json:"-"` // the folders in which it has git change something
}

// Answer returns the judgement as a hook's decision.
func (j Judgement) Answer() hook.Decision {
	reason := j.Why
	if j.Source != "" {
		reason = "`" + j.Part + "` meets the " + j.Source + " rule `" + j.Rule + "`. " + j.Why
	}
	switch j.Decision {
	case policy.Forbidden:
		return hook.Decision{Verdict: hook.Deny, Reason: reason}
	case policy.Prompt:
		return hook.Decision{Verdict: hook.Ask, Reason: reason}
	}
	return hook.Decision{}
}

// Impact returns what later steps need to know of the effect.
func (j Judgement) Impact() hook.Impact {
	switch {
	case j.Effect == policy.Destroys || j.Effect == policy.Changes && j.Decision != policy.Allow:
		return hook.Risky
	case j.Effect == policy.Looks:
		return hook.OnlyLooks
	case j.Effect == policy.Checks:
		return hook.OnlyChecks
	}
	return hook.MayChange
}

// A trial is the judging of one action. The strictest part decides.
type trial struct {
	*Guard
	Judgement
	disk
	home, settings []string        // their forms, once they are needed
	judged         map[judged]bool // since a long command repeats its words
}

// Judge decides about one action, taken in folder.
func (g *Guard) Judge(folder string, a hook.Action) Judgement {
	t := trial{Guard: g, disk: newDisk(), judged: map[judged]bool{}}
	u, e := writes, changed
	switch t.Decision = policy.Allow; a.Verb {
	case hook.Shell:
		t.line(folder, a)
		if a.Dir != "" {
			folder = t.absolute(folder, a.Dir)
		}
	case hook.Read:
		if u, e = searches, shown; a.NamesOnly { // given a folder, a tool that reads may read all of it
			e = named
		}
	case hook.Write:
		t.Effect = policy.Changes
	case hook.Other:
	default:
		t.Effect, u, e = policy.Changes, mayWrite, shown
	}
	for _, path := range a.Paths {
		t.Tighten(t.path(folder, path, u, e))
		if a.Filter != "" {
			t.Tighten(t.filter(a.Filter, e))
		}
		if a.Pattern != "" && !a.Discreet && t.Credential != nil {
			t.Tighten(t.sweep(t.absolute(folder, path), "*", toolSearch(a)))
		}
	}
	return t.Judgement
}

// line judges a command line.
func (t *trial) line(folder string, a hook.Action) {
	if len(a.Command) > shell.Longest {
		t.Effect = policy.Changes
		t.Tighten(forbid(unreadable, "The command is longer than 1 MiB, which is too long to check. Write it to a file in parts."))
		return
	}
	project := sync.OnceValue(func() string {
		if root, err := tree.Root(folder); err == nil {
			return root
		}
		return folder
	})
	outputs := map[string]string{"outrigger config path": filepath.ToSlash(t.Home) + "/config.toml"}
	if strings.Contains(a.Command, "--show-toplevel") {
		outputs["git rev-parse --show-toplevel"] = filepath.ToSlash(project())
	}
	variables := map[string]string{"HOME": filepath.ToSlash(t.UserHome), "OUTRIGGER_HOME": filepath.ToSlash(t.Home)}
	mentioned := t.secretVariables(func(name string) bool { return strings.Contains(a.Command, name) })
	for _, pair := range mentioned {
		variables[nameOf(pair)] = standIn(nameOf(pair))
	}
	line := shell.Parse(a.Command, shell.Start{PowerShell: a.PowerShell, Dir: filepath.ToSlash(t.absolute(folder, a.Dir)), Outputs: outputs, Variables: variables})
	judge := t.Policy.At(&policy.Place{Home: t.UserHome, Temporary: os.TempDir(), Locate: t.locate, Project: project})
	for i := range line.Commands {
		c := &line.Commands[i]
		effect := judge.Effect(c)
		if c.Name == "outrigger" {
			effect = t.ours(c)
		}
		t.command(c, effect)
		t.printsVariables(line.Commands[i:], mentioned)
		if len(c.Writes) > 0 && effect < policy.Changes {
			effect, c = policy.Changes, &shell.Command{Words: []string{">", c.Writes[0]}}
		}
		if effect > t.Effect {
			t.Effect, t.Cause = effect, policy.Finding{}.About(c).Part
		}
	}
	if !t.NoRules {
		t.Tighten(judge.Decide(line))
	}
	if !policy.Plain(line) {
		t.Effect = max(t.Effect, policy.Changes)
	}
	switch {
	case line.Excess:
		t.Tighten(ask(unreadable, "This command nests or expands too far to be checked."))
	case line.Broken && t.mentionsSwitches(a.Command):
		t.Tighten(ask(unreadable, "This command could not be understood, and it mentions Outrigger or an agent's settings."))
	}
}

// The names of the rules that are not about a command's words.
const (
	ownFolder     = "own-folder"
	guardSettings = "guard-settings"
	personOnly    = "person-only"
	ownWorktree   = "worktree"
	credential    = "credential"
	unreadable    = "unreadable"
)

func ask(rule, why string) policy.Finding {
	return policy.Finding{Decision: policy.Prompt, Rule: rule, Why: strings.ReplaceAll(why, shell.Unknown, "*")}
}

func forbid(rule, why string) policy.Finding {
	f := ask(rule, why)
	f.Decision = policy.Forbidden
	return f
}

func (g *Guard) absolute(folder, path string) string {
	switch {
	case path == "":
		return folder
	case path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`):
		return g.UserHome + path[1:]
	}
	return shell.Join(folder, path)
}
