package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"outrigger/internal/base/shell"
)

// MostProbes bounds one verification.
const MostProbes = 16

// A Probe is a command that tries to break a change. All of it is declared before any runs.
// No field is required by the schema, so that a probe which lacks one is refused on the record.
type Probe struct {
	Command   string `json:"command,omitempty"`
	Expect    string `json:"expect,omitempty" jsonschema:"pass or fail"`
	Contains  string `json:"contains,omitempty" jsonschema:"expected in its output"`
	Rationale string `json:"rationale,omitempty" jsonschema:"what it would catch"`
}

// check returns the words of a probe that may run.
func (p Probe) check() ([]string, error) {
	if p.Expect != "pass" && p.Expect != "fail" {
		return nil, errors.New("its expectation must be pass or fail")
	} else if p.Rationale == "" {
		return nil, errors.New("it has no rationale, which must name the breakage that it would catch")
	}
	argv, err := words(p.Command)
	switch {
	case err != nil:
		return nil, err
	case shell.Among(shell.Program(argv[0]), "true false echo printf sleep pwd date exit :"):
		return nil, errors.New("its result cannot depend on the change")
	case handsToShell(argv):
		return nil, errors.New("it hands a command line to a shell: name the program, or a script in the project")
	}
	line := shell.Parse(p.Command, shell.Start{})
	for i := range line.Commands {
		if does := offence(&line.Commands[i]); does != "" {
			return nil, fmt.Errorf("%s %s, which a probe may not", line.Commands[i].Name, does)
		}
	}
	return argv, nil
}

// offence says what a command is known to do that no probe may. It goes by names, so the
// wall and the fingerprints stand behind it.
func offence(c *shell.Command) string {
	operands := c.Operands()
	if len(operands) > 1 && shell.Among(operands[0], "mod pip tool image") { // as in `go mod download`
		operands = operands[1:]
	}
	sub := func(programs, subcommands string) bool {
		return shell.Among(c.Name, programs) && len(operands) > 0 && shell.Among(operands[0], subcommands)
	}
	const managers = "npm pnpm yarn bun cargo pip pip3 pipx uv poetry gem go docker podman helm apt apt-get brew conda"
	switch {
	case shell.Among(c.Name, "rm rmdir unlink shred truncate"), c.Name == "find" && slices.Contains(c.Words, "-delete"), sub("git "+managers, "clean rm prune uninstall remove"):
		return "deletes"
	case sub("git twine "+managers, "push publish unpublish upload deploy release"), sub("make", "publish deploy release"):
		return "publishes"
	case shell.Among(c.Name, "curl wget ssh scp sftp ftp rsync nc ncat netcat socat telnet ping dig nslookup gh aws gcloud az kubectl"),
		sub("git", "fetch pull clone ls-remote"), sub(managers, "install i ci add get download fetch pull update upgrade login dlx"),
		strings.HasPrefix(c.Name, "python") && strings.Contains(strings.Join(c.Words, " "), "-m pip install"):
		return "reaches the network"
	}
	return ""
}

func handsToShell(argv []string) bool {
	for i, word := range argv {
		if name := shell.Program(word); shell.Among(name, "sh bash zsh dash ksh fish") && inline(argv[i+1:]) || shell.Among(name, "cmd powershell pwsh") && i == 0 {
			return true
		} else if !shell.Among(shell.Program(argv[0]), "env timeout nice nohup time xargs stdbuf setsid busybox") {
			break
		}
	}
	return false
}

// inline reports whether a shell's own options hold -c.
func inline(args []string) bool {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !strings.HasSuffix(args[i-1], "o")) { // -o takes a value
			break
		} else if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c") {
			return true
		}
	}
	return false
}

// words splits a command as a shell would, and refuses whatever only a shell could do.
func words(command string) ([]string, error) {
	const longest = 16 << 10
	if len(command) > longest {
		return nil, errors.New("its command is longer than 16 KiB")
	} else if strings.ContainsRune(command, 0) {
		return nil, errors.New("its command holds a NUL")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, fmt.Errorf("its command is malformed: %w", err)
	} else if len(file.Stmts) == 0 {
		return nil, errors.New("it has no command")
	}
	call, plain := file.Stmts[0].Cmd.(*syntax.CallExpr)
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil, *syntax.File, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Stmt:
			plain = plain && n == file.Stmts[0] && !n.Background && !n.Negated
		default:
			plain = false
		}
		return plain
	})
	if !plain {
		return nil, errors.New("no shell reads it, so it must be one program and its arguments, without pipes, redirections or variables")
	}
	var argv []string
	for _, word := range call.Args {
		var text strings.Builder
		for _, part := range word.Parts {
			if bare, ok := part.(*syntax.Lit); ok { // whose braces, tildes and stars stay as they are
				text.WriteString(unescaped(bare.Value))
				continue
			}
			quoted, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}}) // a nil config is shared, and written to
			if err != nil {
				return nil, err
			}
			text.WriteString(quoted)
		}
		argv = append(argv, text.String())
	}
	return argv, nil
}

func unescaped(bare string) string { return strings.NewReplacer(`\\`, `\`, `\`, "").Replace(bare) }
