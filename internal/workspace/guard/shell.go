package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"outrigger/internal/base/hook"
)

const (
	longestCommand = 1 << 20
	deepestShell   = 8
	// unknown stands for a word that only running the command could tell.
	unknown = "\x00"
)

// A shellJudge walks one command line. The strictest part decides.
type shellJudge struct {
	*Guard
	folder   string
	depth    int
	judged   map[string]bool // paths, since a long command repeats its words
	decision hook.Decision
}

func (g *Guard) judgeShell(folder, command string) hook.Decision {
	if len(command) > longestCommand {
		return deny("The command is longer than 1 MiB, which is too long to check. Write it to a file in parts.")
	}
	j := shellJudge{Guard: g, folder: folder, judged: map[string]bool{}}
	j.script(command)
	return j.decision
}

func (j *shellJudge) note(d hook.Decision) { j.decision = stricter(j.decision, d) }

func (j *shellJudge) script(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil { // PowerShell, perhaps
		lower := strings.ToLower(strings.ReplaceAll(text, `\`, "/"))
		if strings.Contains(lower, "outrigger") || slices.ContainsFunc(j.Settings, func(s string) bool { return strings.Contains(lower, strings.ToLower(filepath.ToSlash(s))) }) {
			j.note(hook.Decision{Verdict: hook.Ask, Reason: "This command could not be understood, and it mentions Outrigger or an agent's settings."})
		}
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			j.input(n)
		case *syntax.CallExpr:
			words := make([]string, len(n.Args))
			for i, word := range n.Args {
				words[i] = j.literal(word)
			}
			j.command(words)
		case *syntax.Redirect:
			switch n.Op {
			case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
			case syntax.RdrIn:
				j.path(j.literal(n.Word), hook.Read)
			default:
				j.path(j.literal(n.Word), hook.Write)
			}
		}
		return j.decision.Verdict != hook.Deny
	})
}

// literal returns a word without its quotes, and with the variables that name our folders filled in.
func (j *shellJudge) literal(word *syntax.Word) string {
	known := map[string]string{"HOME": j.UserHome, "OUTRIGGER_HOME": j.Home, "PWD": j.folder, "IFS": " "}
	plain := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			plain = false
		}
		return plain
	})
	env := expand.FuncEnviron(func(name string) string {
		if value, ok := known[name]; ok {
			return value
		}
		return unknown
	})
	if lit := word.Lit(); lit != "" {
		return strings.ReplaceAll(lit, `\`, "") // unquoted, a backslash only quotes what follows
	} else if !plain {
		return unknown
	}
	text, err := expand.Literal(&expand.Config{Env: env}, word)
	if err != nil {
		return unknown
	}
	return text
}

// input judges a script that a shell is given on standard input.
func (j *shellJudge) input(stmt *syntax.Stmt) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !isOneOf(program(call.Args[0].Lit()), shells) {
		return
	}
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil {
			j.script(j.literal(redirect.Hdoc))
		} else if redirect.Op == syntax.WordHdoc {
			j.script(j.literal(redirect.Word))
		}
	}
}

func (j *shellJudge) path(path string, verb hook.Verb) {
	if key := j.folder + unknown + string(verb) + unknown + path; path != "" && !j.judged[key] {
		j.judged[key] = true
		j.note(j.judgePath(j.folder, strings.ReplaceAll(path, unknown, "*"), verb))
	}
}

func program(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

const (
	shells   = "sh bash zsh dash ksh fish pwsh powershell cmd eval"
	wrappers = "sudo doas env command builtin exec nohup time timeout nice setsid stdbuf xargs watch npx"
	readers  = "cat head tail less ls stat wc grep rg jq diff test [ file echo printf cd"
)

func (j *shellJudge) command(words []string) {
	if j.depth++; j.depth > deepestShell {
		j.note(hook.Decision{Verdict: hook.Ask, Reason: "This command nests others too deeply to be checked."})
	}
	defer func() { j.depth-- }()
	if len(words) == 0 || j.depth > deepestShell {
		return
	}
	switch name := program(words[0]); {
	case name == "outrigger":
		j.note(judgeOurs(words[1:]))
	case name == "eval":
		j.script(strings.Join(words[1:], " "))
	case isOneOf(name, shells):
		for _, word := range words[1:] {
			j.script(word)
		}
	case name == "find":
		if i := slices.IndexFunc(words, func(word string) bool { return isOneOf(word, "-exec -execdir -ok") }); i >= 0 {
			j.command(words[i+1:])
		}
	case isOneOf(name, wrappers), name == "go" && len(words) > 1 && words[1] == "run":
		inner := func(word string) bool { return isOneOf(program(word), "outrigger "+shells) }
		if i := slices.IndexFunc(words[1:], inner); i >= 0 {
			j.command(words[1+i:])
		}
	}
	var verb hook.Verb
	if isOneOf(program(words[0]), readers) || len(words) > 1 && words[0] == "git" && isOneOf(words[1], "add diff log show status blame") {
		verb = hook.Read
	}
	for _, word := range words[1:] {
		if _, value, assigns := strings.Cut(word, "="); assigns { // --output=FILE, of=FILE
			j.path(value, verb)
		}
		j.path(word, verb)
	}
	if words[0] == "cd" && len(words) == 2 && len(j.folder) < longestPath {
		j.folder = j.absolute(j.folder, words[1])
	}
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
