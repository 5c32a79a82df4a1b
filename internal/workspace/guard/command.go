package guard

import (
	"slices"
	"strings"

	"outrigger/internal/base/hook"
)

// Lists of programs.
const (
	shells    = "sh bash zsh dash ksh fish pwsh powershell cmd"
	wrappers  = "sudo doas env command builtin exec nohup time timeout nice setsid stdbuf xargs watch npx"
	readers   = "cat head tail less ls stat wc grep rg ag jq diff test [ file echo printf cd du tree mkdir"
	displaces = "rm rmdir mv cp ln rsync chmod chown"
)

func program(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func hasOneOf(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") && isOneOf(word, list) })
}

// command judges one simple command, and whatever that runs in turn.
func (j *shellJudge) command(words []string) {
	if len(words) == 0 {
		return
	}
	j.depth++
	defer func() { j.depth-- }()
	switch name, args := program(words[0]), words[1:]; {
	case j.depth > deepestShell:
		j.note(ask("This command nests others too deeply to be checked."))
	case isOneOf(name, wrappers) && (name != "command" || !hasOneOf(args, "-v -V")):
		j.command(wrapped(args))
		return
	case name == "go" && len(args) > 0 && args[0] == "run":
		j.command(wrapped(args[1:]))
		return
	case name == "outrigger":
		j.note(judgeOurs(args))
	case name == "eval":
		j.script(strings.Join(args, " "))
	case isOneOf(name, shells):
		for _, arg := range args {
			j.script(arg)
		}
	case name == "find":
		if i := slices.IndexFunc(args, func(arg string) bool { return isOneOf(arg, "-exec -execdir -ok") }); i >= 0 {
			j.command(args[i+1:])
		}
	}
	j.operands(words)
}

// wrapped returns the command that a wrapper runs, given the wrapper's arguments.
func wrapped(args []string) []string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case isOneOf(arg, "-u -g -n -I -C -s -k -P -L"):
			i++ // and its value
		case arg != "" && !strings.ContainsAny(arg[:1], "-0123456789") && !strings.Contains(arg, "="):
			return args[i:]
		}
	}
	return nil
}

// operands judges every argument as a path, since any may be one.
func (j *shellJudge) operands(words []string) {
	name, args, use := program(words[0]), words[1:], mayWrite
	switch {
	case isOneOf(name, displaces):
		use = mayMove
	case isOneOf(name, readers), name == "git" && len(args) > 0 && isOneOf(args[0], "add diff log show status blame"),
		name == "find" && !hasOneOf(args, "-delete -exec -execdir -ok"),
		name == "sed" && !slices.ContainsFunc(args, func(arg string) bool { return hasLetter(arg, "i") || strings.HasPrefix(arg, "--in") }):
		use = reads
	}
	for _, arg := range args {
		if _, value, assigns := strings.Cut(arg, "="); assigns { // --output=FILE, of=FILE
			j.path(value, use)
		}
		j.path(arg, use)
	}
	if isOneOf(name, "rg ag") || name == "grep" && slices.ContainsFunc(args, func(arg string) bool { return hasLetter(arg, "rR") || arg == "--recursive" }) {
		places := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
		if places = places[min(len(places), 1):]; len(places) == 0 { // the first is the pattern
			places = []string{"."}
		}
		for _, place := range places {
			j.path(place, searches)
		}
	}
	if name == "cd" && len(args) == 1 && len(j.folder) < longestPath {
		j.folder = j.absolute(j.folder, args[0])
	}
}

// hasLetter reports whether arg is a run of short options with one of letters in it.
func hasLetter(arg, letters string) bool {
	return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
}

// judgeOurs lets an agent run those of our commands that only look. Any other,
// including one added later, is the user's until it is listed here.
func judgeOurs(args []string) hook.Decision {
	harmless := []string{
		"status", "usage", "doctor", "help", "completion", "tool", "env", "models",
		"provider list", "conflicts", "config path", "config check", "config get", "config show",
	}
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	line := strings.Join(words, " ") + " "
	changes := strings.HasPrefix(line, "models ") && slices.ContainsFunc(words, func(w string) bool { return isOneOf(w, "hide show") || strings.Contains(w, unknown) })
	asksOnly := len(args) > 0 && len(args) == len(words)+1 && isOneOf(args[len(args)-1], "--help -h --version")
	if asksOnly || len(args) > 0 && !strings.HasPrefix(args[0], "-") && !changes && slices.ContainsFunc(harmless, func(h string) bool { return strings.HasPrefix(line, h+" ") }) {
		return hook.Decision{}
	}
	return deny("Only the user may run this outrigger command, since it can change settings, keys or approvals. Ask them to run it in their own terminal.")
}
