package guard

import (
	"cmp"
	"io"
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
	unknown = "\uFFFD"
)

// A shellJudge walks one command line. The strictest part decides.
type shellJudge struct {
	*Guard
	folder   string
	depth    int
	judged   map[judged]bool // since a long command repeats its words
	decision hook.Decision
}

type judged struct {
	folder, path string
	use          use
}

func (g *Guard) judgeShell(folder, command string) hook.Decision {
	if len(command) > longestCommand {
		return deny("The command is longer than 1 MiB, which is too long to check. Write it to a file in parts.")
	}
	j := shellJudge{Guard: g, folder: folder, judged: map[judged]bool{}}
	j.script(command)
	return j.decision
}

func (j *shellJudge) note(d hook.Decision) { j.decision = stricter(j.decision, d) }

func (j *shellJudge) script(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil { // PowerShell, perhaps
		lower := strings.ToLower(strings.ReplaceAll(text, `\`, "/"))
		if strings.Contains(lower, "outrigger") || slices.ContainsFunc(j.Settings, func(s string) bool { return strings.Contains(lower, strings.ToLower(filepath.ToSlash(s))) }) {
			j.note(ask("This command could not be understood, and it mentions Outrigger or an agent's settings."))
		}
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			j.input(n)
		case *syntax.Assign:
			j.path(j.literal(n.Value), reads)
		case *syntax.WordIter:
			for _, item := range n.Items {
				j.path(j.literal(item), reads)
			}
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
				j.path(j.literal(n.Word), reads)
			default:
				j.path(j.literal(n.Word), writes)
			}
		}
		return j.decision.Verdict != hook.Deny
	})
}

// literal returns a word without its quotes. Of what the shell would fill in, only
// the names of our own folders and files are known.
func (j *shellJudge) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	} else if lit := word.Lit(); lit != "" {
		return strings.ReplaceAll(lit, `\`, "") // unquoted, a backslash only quotes what follows
	}
	known := map[string]string{"HOME": j.UserHome, "OUTRIGGER_HOME": j.Home, "PWD": j.folder, "IFS": " "}
	text, err := expand.Literal(&expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return cmp.Or(known[name], unknown) }),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
		CmdSubst: func(w io.Writer, s *syntax.CmdSubst) error {
			_, err := io.WriteString(w, j.output(s))
			return err
		},
	}, word)
	if err != nil {
		return unknown
	}
	return text
}

// output knows what `outrigger config path` prints, and nothing of any other command.
func (j *shellJudge) output(s *syntax.CmdSubst) string {
	for _, stmt := range s.Stmts {
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 3 &&
			program(call.Args[0].Lit()) == "outrigger" && call.Args[1].Lit() == "config" && call.Args[2].Lit() == "path" {
			return filepath.Join(j.Home, "config.toml")
		}
	}
	return unknown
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

func (j *shellJudge) path(path string, u use) {
	if key := (judged{j.folder, path, u}); path != "" && !j.judged[key] {
		j.judged[key] = true
		j.note(j.judgePath(j.folder, strings.ReplaceAll(path, unknown, "*"), u))
	}
}
