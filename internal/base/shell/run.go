package shell

import (
	"cmp"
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
	if len(c.Words) == 0 {
		r.Commands = append(r.Commands, c)
		return out
	}
	c.Name, c.Input = Program(c.Words[0]), in.text
	c.Args = arguments(c.Name, c.Words[1:])
	c.RunsDownload = fetched && strings.HasPrefix(c.Words[0], Unknown)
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
		c.RunsDownload = in.downloaded && script == "-" && !c.Has("-c -e -E -p -r -m") || fetched && strings.HasPrefix(script, Unknown)
	case Among(c.Name, downloaders):
		r.downloads++
	case c.Name == "git":
		for _, a := range c.Args {
			if a.Option == "" {
				break
			} else if a.Option == "-C" && len(c.Dir) < longestValue {
				c.Dir = Join(c.Dir, a.Value)
			}
		}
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

// prints returns what a command prints, in the few cases where its words tell.
func (r *reader) prints(c *Command) string {
	switch {
	case c.Name == "echo", Among(c.Name, "ls which") && len(c.Operands()) > 0:
		return strings.Join(c.Operands(), " ")
	case c.Name == "printf" && len(c.Words) == 2:
		return strings.ReplaceAll(c.Words[1], `\n`, "\n")
	case c.Name == "cat" && len(c.Args) == 0:
		return c.Input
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

// find lists the search, and what it does to each file as a command of its own.
func (r *reader) find(c Command) stream {
	var actions [][]string
	own := c.Words[:1:1]
	for words := c.Words[1:]; len(words) > 0; words = words[1:] {
		switch {
		case words[0] == "-delete":
			actions = append(actions, []string{"rm", "-r", "{}"})
		case Among(words[0], "-exec -execdir -ok -okdir"):
			end := slices.IndexFunc(words, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				end = len(words)
			}
			actions, words = append(actions, words[1:end]), words[min(end, len(words)-1):]
		default:
			own = append(own, words[0])
		}
	}
	c.Args = arguments(c.Name, own[1:])
	r.Commands = append(r.Commands, c)
	found := foundBy(own[1:])
	for _, action := range actions {
		r.subshell(func() { r.run(Command{Dir: c.Dir, Words: r.fill(action, "{}", found)}, stream{}, false) })
	}
	return stream{text: strings.Join(found, " ")}
}

// foundBy returns paths that stand for what find would find.
func foundBy(words []string) (found []string) {
	const most = 8 // roots, and names
	var roots, names []string
	for ; len(words) > 0 && (Among(words[0], "-H -L -P") || !isOption(words[0]) && !Among(words[0], "( !")); words = words[1:] {
		if !isOption(words[0]) && len(roots) < most {
			roots = append(roots, words[0])
		}
	}
	all := "*"
	for i, word := range words {
		switch {
		case i > 0 && Among(words[i-1], "! -not"):
		case Among(word, "-name -iname") && i+1 < len(words) && words[i+1] != "*" && len(names) < most:
			names = append(names, Unknown+"/"+words[i+1])
		case Among(word, "-path -ipath -regex -iregex -empty -size -newer -mtime -mmin -atime -ctime -user -perm -lname -xtype"):
			all = Unknown
		}
	}
	if roots == nil {
		roots = []string{"."}
	}
	if names == nil {
		names = []string{all}
	}
	for _, root := range roots {
		for _, name := range names {
			found = append(found, strings.TrimSuffix(root, "/")+"/"+name)
		}
	}
	return found
}

// fill puts values where words have a placeholder.
func (r *reader) fill(words []string, placeholder string, values []string) (filled []string) {
	for _, word := range words {
		switch {
		case word == placeholder && r.afford(len(strings.Join(values, " "))):
			filled = append(filled, values...)
		case r.afford(strings.Count(word, placeholder) * len(values[0])):
			filled = append(filled, strings.ReplaceAll(word, placeholder, values[0]))
		}
	}
	return filled
}
