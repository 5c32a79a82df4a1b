package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
	"outrigger/internal/base/tool"
	"outrigger/internal/workspace/worktree"
)

// A use is what is done with a path.
type use uint8

const (
	reads    use = iota
	searches     // and reads all that is under it
	mayWrite
	mayMove // or remove, with all that is under it
	writes
)

type judged struct {
	folder, path string
	use          use
	exposure     exposure
}

// path is the one judgement of a path, whichever tool or command names it.
func (t *trial) path(folder, path string, u use, e exposure) policy.Finding {
	key := judged{folder, path, u, e}
	if path == "" || t.judged[key] {
		return policy.Finding{}
	}
	t.judged[key] = true
	written := t.absolute(folder, path)
	resolved, info := t.inspect(written)
	f := t.switches(path, written, resolved, u)
	if t.Credential != nil && e != named {
		f.Tighten(t.shield(path, written, resolved, info, e))
	}
	return f
}

// switches keeps an agent from what could switch its guards off.
func (t *trial) switches(path, written, resolved string, u use) policy.Finding {
	if t.home == nil {
		t.home = t.forms(t.Home)
	}
	places := []string{form(written), form(resolved)}
	within := func(protected ...string) bool {
		return slices.ContainsFunc(protected, func(p string) bool { return under(places[0], p) || under(places[1], p) })
	}
	switch {
	case within(t.home...) && t.offered(places) && u != writes:
		if u <= searches {
			return policy.Finding{}
		}
		return ask(ownFolder, "This command may change "+path+", which is part of a skill. Copy it into the project first.")
	case within(t.home...) && t.offered(places):
		return forbid(ownFolder, path+" is part of a skill, which only the user may change.")
	case within(t.home...):
		return forbid(ownFolder, path+" is in Outrigger's own folder, which holds keys and settings that only the user may read or change.")
	case u == searches && under(t.home[1], places[1]):
		return ask(ownFolder, "A search of "+path+" would read Outrigger's own folder, which holds keys. A narrower one would not.")
	case u <= searches:
		return policy.Finding{}
	case t.settings == nil:
		t.settings = t.forms(t.Settings...)
	}
	for i, place := range places { // a worktree is a project like any other
		if before, after, found := strings.Cut(place, "/"+worktree.Folder+"/"); found {
			places[i] = before + "/" + after
		}
	}
	inside := within(t.settings...) || within("*/.outrigger/") && !within("*/.outrigger/media/")
	switch {
	case inside && u == writes:
		return forbid(guardSettings, path+" holds settings that can switch the guards off, so only the user may change it. Tell them the change that you need.")
	case inside, u == mayMove && slices.ContainsFunc(t.Settings, func(s string) bool { return holds(written, s) }):
		return ask(guardSettings, "This command may change "+path+", which holds settings that can switch the guards off.")
	}
	return policy.Finding{}
}

// forms returns the form of each path, as written and then as resolved.
func (t *trial) forms(paths ...string) (all []string) {
	for _, path := range paths {
		resolved, _ := t.inspect(path)
		all = append(all, form(path), form(resolved))
	}
	return all
}

// holds reports whether path is the hidden folder that a settings file is in.
// Moving that away removes the file just as well.
func holds(path, settings string) bool {
	folder := filepath.Dir(settings)
	return folder != "." && strings.HasPrefix(filepath.Base(folder), ".") && strings.EqualFold(filepath.Base(path), filepath.Base(folder)) && under(form(path), form(folder))
}

func (t *trial) mentionsSwitches(text string) bool {
	lower := strings.ToLower(strings.ReplaceAll(text, `\`, "/"))
	return strings.Contains(lower, "outrigger") || slices.ContainsFunc(t.Settings, func(s string) bool { return strings.Contains(lower, strings.ToLower(filepath.ToSlash(s))) })
}

// forAgents are those of our commands that an agent may run. Any other, including
// one added later, is the user's until it is listed here.
var forAgents = []string{
	"status", "usage", "doctor", "help", "completion", "tool", "env", "models", "provider list", "conflicts",
	"config path", "config check", "config get", "config show", "guard check", "guard rules",
	"checkpoint create", "checkpoint list", "checkpoint diff", "hunk list", "graph", "map",
	"review", "memory search", "memory show", "engine list", "persona", "jobs list", "jobs output",
	"advisor status", "advisor notes", "advisor ask", "inspect",
	"team board", "team show", "team roles", "worktree list", "worktree status", "council list", "council show",
	"server list", "skill list", "skill show", "skill map", "skill audit", "document", "schedule", "chain list", "chain log",
	"media models", "search",
}

// ours judges one of our own commands, and returns its effect.
func (t *trial) ours(c *shell.Command) policy.Effect {
	args := c.Words[1:]
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	lead := args[:min(len(args), 2)]
	if len(lead) == 2 && strings.HasPrefix(lead[1], "-") { // a flag's value could pass for a subcommand
		lead = lead[:1]
	}
	line := strings.Join(lead, " ") + " "
	changes := strings.HasPrefix(line, "models ") && slices.ContainsFunc(words, func(w string) bool { return shell.Among(w, "hide show") || strings.Contains(w, shell.Unknown) })
	asksOnly := len(args) > 0 && len(args) == len(words)+1 && shell.Among(args[len(args)-1], "--help -h --version")
	listed := len(args) > 0 && !strings.HasPrefix(args[0], "-") && slices.ContainsFunc(forAgents, func(command string) bool { return strings.HasPrefix(line, command+" ") })
	switch {
	case asksOnly:
	case !listed || changes:
		t.Tighten(forbid(personOnly, "Only the user may run this outrigger command, since it can change settings, keys or approvals. Ask them to run it in their own terminal.").About(c))
		return policy.Changes
	case line == "tool call " || line == "tool " && slices.Contains(words, "call"):
		if t.InRun {
			t.Tighten(forbid(personOnly, "A command is not held to this conversation's limits. Call the tool itself.").About(c))
		} else if slices.ContainsFunc(words, func(w string) bool { return strings.HasSuffix(w, tool.CallName) }) { // it would skip the question about its target
			t.Tighten(ask(personOnly, "This can call an MCP server's tool with the user's credentials. Call "+tool.Prefix+tool.CallName+" as a tool instead.").About(c))
		}
		if len(args) < 3 || line == "tool " || t.Tools == nil {
			return policy.Changes
		}
		if called, err := t.Tools().Find(args[2]); err != nil || !Harmless(called.Effect) {
			return policy.Changes
		}
	case c.Has("-o --output --out --fix --cache"):
		return policy.Changes
	}
	return policy.Looks
}

// Harmless reports whether a tool of ours with that effect leaves the user's files alone.
func Harmless(effect tool.Effect) bool { return effect == tool.Reads || effect == tool.Records }
