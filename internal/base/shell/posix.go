package shell

import (
	"io"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// posix reads a script of sh or bash. If it turns out to be PowerShell's, or
// nobody's, it is read that way too: a shell runs what comes before a mistake.
func (r *reader) posix(text string) {
	if !r.afford(len(text)) {
		return
	}
	first, outer, broken := len(r.Commands), r.scope, false
	r.borrowed = true
	for stmt, err := range syntax.NewParser().StmtsSeq(shallow{r, strings.NewReader(text)}) {
		// The sequence ends by itself, and may report an error twice.
		if broken = broken || err != nil; !broken {
			r.statement(stmt, stream{})
		}
	}
	if broken || slices.ContainsFunc(r.Commands[first:], func(c Command) bool { return isCmdlet(c.Name) }) {
		r.scope, r.borrowed, r.Obscure = outer, true, true
		r.powerShell(text)
	}
}

// shallow feeds the parser only while the stack is of a sane depth. The parser recurses
// without bound, and a line of brackets would otherwise end the process.
type shallow struct {
	*reader
	text io.Reader
}

func (s shallow) Read(p []byte) (int, error) {
	const mostFrames = 5000
	if runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		s.Excess = true
		return 0, io.ErrNoProgress
	}
	return s.text.Read(p)
}

func (r *reader) statements(list []*syntax.Stmt, in stream) (out stream) {
	for _, stmt := range list {
		out = r.statement(stmt, in)
	}
	if len(list) > 1 {
		out.text = ""
	}
	return out
}

// statement returns what the statement prints.
func (r *reader) statement(stmt *syntax.Stmt, in stream) (out stream) {
	before := r.downloads
	c := Command{Dir: r.dir}
	for _, redirect := range stmt.Redirs {
		r.redirect(redirect, &c, &in)
	}
	in.downloaded = in.downloaded || r.downloads > before
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if !simple && len(c.Reads)+len(c.Writes) > 0 {
		r.Commands = append(r.Commands, c)
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		out = r.call(call, c, in)
	case *syntax.BinaryCmd:
		out = r.chain(cmd, in)
	case *syntax.Subshell:
		r.subshell(func() { out = r.statements(cmd.Stmts, in) })
	case *syntax.Block:
		r.nested(func() { out = r.statements(cmd.Stmts, in) })
	default:
		r.nested(func() { r.compound(cmd, in) })
	}
	out.downloaded = in.downloaded || r.downloads > before
	return out
}

// chain follows a list or a pipeline, whose tree is as deep as it is long.
func (r *reader) chain(last *syntax.BinaryCmd, in stream) (out stream) {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || len(left.Redirs) > 0 {
			break
		}
		links = append(links, inner)
	}
	out = r.statement(links[len(links)-1].X, in)
	for _, link := range slices.Backward(links) {
		if link.Op == syntax.Pipe || link.Op == syntax.PipeAll {
			out.piped = true
			r.subshell(func() { out = r.statement(link.Y, out) })
		} else {
			r.nested(func() { out = r.statement(link.Y, in) })
		}
	}
	return out
}

// compound follows every branch of a condition, a loop, a function or a declaration.
func (r *reader) compound(root syntax.Node, in stream) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			r.statement(n, in)
		case *syntax.Assign:
			r.Commands = append(r.Commands, Command{Dir: r.dir, Env: []string{r.assign(n, true)}})
		case *syntax.WordIter:
			r.Commands = append(r.Commands, Command{Dir: r.dir, Mentions: r.fields(n.Items...)})
			r.set(n.Name.Value, Unknown)
		case *syntax.Word:
			r.substitutions(n)
		case *syntax.FuncDecl: // it can stand in for any program, and call itself
			r.Obscure = true
			return true
		default:
			return true
		}
		return false
	})
}

func (r *reader) call(call *syntax.CallExpr, c Command, in stream) stream {
	for _, a := range call.Assigns {
		c.Env = append(c.Env, r.assign(a, len(call.Args) == 0))
	}
	before := r.downloads
	c.Words = r.fields(call.Args...)
	return r.run(c, in, r.downloads > before)
}

// assign returns NAME=value. It lasts unless it only precedes a command.
func (r *reader) assign(a *syntax.Assign, lasts bool) string {
	value := r.text(a.Value, expand.Literal)
	if a.Array != nil || a.Index != nil || a.Append {
		value = Unknown
	}
	if a.Array != nil {
		r.compound(a.Array, stream{})
	}
	if a.Index != nil {
		r.compound(a.Index, stream{})
	}
	if a.Name == nil { // as in `export $(cat file)`
		return value
	}
	if lasts && !a.Naked {
		r.set(a.Name.Value, value)
	}
	return a.Name.Value + "=" + value
}

func (r *reader) redirect(redirect *syntax.Redirect, c *Command, in *stream) {
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		in.text = r.text(redirect.Hdoc, expand.Document)
	case syntax.WordHdoc:
		in.text = strings.Join(r.fields(redirect.Word), " ")
	case syntax.RdrIn, syntax.DplIn:
		c.Reads, in.text = append(c.Reads, r.fields(redirect.Word)...), ""
	default:
		for _, target := range r.fields(redirect.Word) {
			if descriptor := redirect.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == ""; !descriptor {
				c.write(target)
			}
		}
	}
}

// write notes a redirection, unless it leads to no file.
func (c *Command) write(target string) {
	if !Among(strings.ToLower(target), "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 $null") {
		c.Writes = append(c.Writes, target)
	}
}

// fields returns words as a program would get them, but for wildcards.
func (r *reader) fields(words ...*syntax.Word) (fields []string) {
	for _, word := range words {
		if plain := word.Lit(); plain != "" && !strings.ContainsAny(plain, `\{~`) {
			fields = append(fields, plain)
			continue
		}
		for field, err := range expand.FieldsSeq(r.substitutions(word), word) {
			if err != nil {
				fields = append(fields, Unknown)
				break
			}
			if fields = append(fields, field); !r.afford(len(field) + wordOverhead) {
				return nil
			}
		}
	}
	return fields
}

func (r *reader) text(word *syntax.Word, expansion func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	text, err := expansion(r.substitutions(word), word)
	if err != nil || !r.afford(len(text)) {
		return Unknown
	}
	return text
}

// substitutions follows the commands within a word, and returns how to expand it.
func (r *reader) substitutions(word *syntax.Word) *expand.Config {
	printed := map[*syntax.CmdSubst]string{}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			r.subshell(func() { printed[n] = r.statements(n.Stmts, stream{}).text })
		case *syntax.ProcSubst:
			r.subshell(func() { r.statements(n.Stmts, stream{}) })
		case *syntax.ParamExp: // after ${name:?} it is still unknown, but cannot be empty
			if n.Exp != nil && n.Exp.Op == syntax.ErrorUnsetOrNull && n.Param != nil && r.variable(n.Param.Value) == Unknown {
				r.set(n.Param.Value, Unknown+Unknown)
			}
			return true
		default:
			return true
		}
		return false
	})
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value := r.variable(name); r.afford(len(value)) {
				return value
			}
			return ""
		}),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return Unknown, nil },
		CmdSubst: func(w io.Writer, s *syntax.CmdSubst) error {
			text := printed[s]
			if text == "" {
				text = Unknown
			}
			_, err := io.WriteString(w, text)
			return err
		},
	}
}
