package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Lists of programs.
const (
	shells      = "sh bash zsh dash ksh ash fish"
	downloaders = "curl wget fetch http https aria2c"
	// Interpreters run code in languages that this package does not read.
	Interpreters = "python py node ruby perl php deno bun lua osascript"
)

// run lists a simple command, and whatever that runs in turn. It returns what the
// command prints. If fetched, its words hold something that was downloaded.
func (r *reader) run(c Command, in stream, fetched bool) (out stream) {
	if !r.afford(mostText / mostCommands) {
		return out
	} else if len(c.Words) == 0 {
		r.Commands = append(r.Commands, c)
		return out
	}
	if Program(c.Words[0]) == "rimraf" {
		c.Words = slices.Concat([]string{"rm", "-r"}, c.Words[1:])
	}
	c.Name, c.Input, c.Piped = Program(c.Words[0]), in.text, in.piped
	c.Args = arguments(c.Name, c.Words[1:])
	c.RunsDownload = fetched && strings.HasPrefix(c.Words[0], Unknown) || strings.Contains(c.Words[0], "/") && r.saved[path.Base(c.Words[0])]
	if w, wraps := findWrapper(c.Name, c.Words); wraps && (c.Name != "command" || !c.Has("-v -V")) {
		return r.unwrap(w, c, in, fetched)
	}
	switch {
	case Among(c.Name, shells+" su eval trap source . pwsh powershell cmd"):
		r.script(c, in, fetched)
		return out
	case c.Name == "find":
		return r.find(c)
	case Among(c.Name, Interpreters):
		script := cmp.Or(c.Subcommand(), "-")
		c.RunsDownload = in.downloaded && script == "-" && !c.Has("-c -e -E -p -r -m") || fetched && strings.HasPrefix(script, Unknown) || r.saved[path.Base(script)]
	case Among(c.Name, downloaders):
		r.download(&c)
	case c.Name == "git":
		r.git(c)
		return stream{text: r.prints(&c)}
	case Among(c.Name, "read unset"):
		for _, name := range c.Operands() {
			r.set(name, Unknown)
		}
	case c.Name == "popd", c.Name == "cd" && c.Subcommand() == "-":
		r.dir, r.previousDir = cmp.Or(r.previousDir, Unknown), r.dir
	case Among(c.Name, "cd pushd"):
		r.changeDir(cmp.Or(c.Subcommand(), r.variable("HOME")))
	}
	r.Commands = append(r.Commands, c)
	return stream{text: r.prints(&c)}
}

func (r *reader) download(c *Command) {
	r.downloads++
	for _, word := range slices.Concat(c.Words[1:], c.Writes) {
		if name := path.Base(word); !isOption(word) && !Among(name, "- . /") {
			r.saved[name] = true
		}
	}
}

// git moves where -C says, and lists the commands that it is told to run.
func (r *reader) git(c Command) {
	for _, a := range c.Args {
		if a.Option == "" {
			break
		} else if a.Option == "-C" && len(c.Dir) < longestValue {
			c.Dir = Join(c.Dir, a.Value)
		}
	}
	r.Commands = append(r.Commands, c)
	var scripts []string
	if i := slices.Index(c.Words, "foreach"); i > 0 && c.Subcommand() == "submodule" {
		words := c.Words[i+1:]
		for len(words) > 0 && isOption(words[0]) {
			words = words[1:]
		}
		scripts = append(scripts, strings.Join(words, " "))
	}
	for _, a := range c.Args {
		if a.IsAmong("-x --exec") && c.Subcommand() == "rebase" {
			scripts = append(scripts, a.Value)
		}
	}
	for _, text := range scripts {
		r.subshell(func() { r.dir = c.Dir; r.posix(text) })
	}
}

// prints returns what a command prints, in the few cases where its words tell.
func (r *reader) prints(c *Command) string {
	switch {
	case c.Name == "echo", Among(c.Name, "ls which") && len(c.Operands()) > 0:
		return strings.Join(c.Operands(), " ")
	case c.Name == "printf" && len(c.Words) == 2:
		return strings.ReplaceAll(c.Words[1], `\n`, "\n")
	case c.Name == "cat" && len(c.Args) == 0:
		return c.Input
	case c.Name == "ls" && len(c.Operands()) == 0:
		return "*"
	case c.Name == "pwd":
		return c.Dir
	case c.Name == "mktemp":
		return "/tmp/" + Unknown
	case len(c.Words) <= 4:
		return r.outputs[c.Name+" "+strings.Join(c.Words[1:], " ")]
	}
	return ""
}

// script follows a command whose arguments or input are themselves commands.
func (r *reader) script(c Command, in stream, fetched bool) {
	text, read, inline := scriptOf(&c)
	if !inline && text == "" && !Among(c.Name, "source .") {
		text, inline, c.RunsDownload = in.text, in.text != "", in.downloaded
	}
	c.RunsDownload = c.RunsDownload || (fetched || in.downloaded) && (strings.HasPrefix(text, Unknown) || text == "/dev/stdin")
	if !inline {
		c.RunsDownload = c.RunsDownload || r.saved[path.Base(text)]
		r.Commands = append(r.Commands, c)
		return
	}
	var positional []string
	if operands := c.Operands(); Among(c.Name, shells) {
		positional = operands[min(slices.Index(operands, text)+1, len(operands)):]
	}
	c.Wrapper, c.Words, c.Args, c.Input = true, c.Words[:1], nil, ""
	r.Commands = append(r.Commands, c)
	if c.Name == "eval" {
		r.nested(func() { read(r, text) })
		return
	}
	r.subshell(func() {
		r.dir = c.Dir
		for _, pair := range c.Env {
			name, value, _ := strings.Cut(pair, "=")
			r.set(name, value)
		}
		for i, value := range positional[:min(len(positional), 10)] {
			r.set(string(rune('0'+i)), value)
		}
		read(r, text)
	})
}

// scriptOf returns a shell's script and how to read it. Unless that is inline, it
// is the name of a file, or empty for standard input.
func scriptOf(c *Command) (text string, read func(*reader, string), inline bool) {
	words := c.Words[1:]
	switch c.Name {
	case "eval":
		return strings.Join(words, " "), (*reader).posix, len(words) > 0
	case "trap":
		return c.Subcommand(), (*reader).posix, true
	case "pwsh", "powershell", "cmd":
		text, inline = windowsScript(words)
		return text, (*reader).powerShell, inline
	}
	for len(words) > 0 {
		a := Arg{Value: words[0]}
		if isOption(words[0]) {
			a, words = option(words, "-o -O --rcfile --init-file")
		} else {
			words = words[1:]
		}
		switch {
		case a.Is("-s") && !inline && c.Name != "su":
			return "", (*reader).posix, false
		case a.IsAmong("-c --command"):
			inline = true
		case a.Option == "" && a.Value != "-" && (inline || c.Name != "su"):
			return a.Value, (*reader).posix, inline
		}
	}
	return "", (*reader).posix, false
}
