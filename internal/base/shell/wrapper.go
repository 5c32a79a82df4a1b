package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A wrapper is a program whose arguments end in another command.
type wrapper struct {
	programs, subcommands string
	valued                string // options that take a value
	operands              int    // of its own, before the command
	dir, output           string // options that name where it runs, and a file that it writes
	// launches means that it does work of its own, such as fetching the program.
	launches bool
}

var wrappers = []wrapper{
	{programs: "sudo doas pkexec run0", valued: "-u -g -h -p -C -D -R -T -U --user --group --chdir", dir: "-D --chdir"},
	{programs: "env", valued: "-u -C -S --unset --chdir --split-string", dir: "-C --chdir"},
	{programs: "command builtin nohup setsid busybox noglob caffeinate"},
	{programs: "exec", valued: "-a"},
	{programs: "time", valued: "-f -o --format --output", output: "-o --output"},
	{programs: "timeout gtimeout", valued: "-s -k --signal --kill-after", operands: 1},
	{programs: "nice ionice stdbuf watch", valued: "-n -c -i -o -e --interval"},
	{programs: "xargs", valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"},
	{programs: "flock", valued: "-w -E", operands: 1, launches: true},
	{programs: "npx bunx pnpx uvx", valued: "-p --package --from --with --python", launches: true},
	{programs: "npm pnpm yarn bun", subcommands: "exec dlx x", valued: "-p -w --package --workspace", launches: true},
	{programs: "uv poetry pipenv pdm hatch pipx conda", subcommands: "run", valued: "-n -p --with --python --extra --group --env-file", launches: true},
	{programs: "bundle", subcommands: "exec", launches: true},
	{programs: "python py", subcommands: "-m", launches: true},
	{programs: "go", subcommands: "run", valued: "-C -tags -ldflags", launches: true},
}

func findWrapper(name string, words []string) (wrapper, bool) {
	for _, w := range wrappers {
		if Among(name, w.programs) && (w.subcommands == "" || len(words) > 1 && Among(words[1], w.subcommands)) {
			return w, true
		}
	}
	return wrapper{}, false
}

// Whole returns a wrapper as it was written, with the words of the command that it runs.
func (c *Command) Whole() *Command {
	if len(c.Inner) == 0 {
		return c
	}
	whole := *c
	whole.Words = slices.Concat(c.Words, c.Inner)
	whole.Args = slices.Concat(c.Args, []Arg{{Value: c.Inner[0]}}, arguments(Program(c.Inner[0]), c.Inner[1:]))
	return &whole
}

// unwrap lists a wrapper with only its own words, and then the command that it runs.
func (r *reader) unwrap(w wrapper, c Command, in stream, fetched bool) (out stream) {
	inner := Command{Dir: c.Dir, Env: slices.Clip(c.Env)}
	words, placeholder, split := c.Words[1:], "", ""
	if c.Args = nil; w.subcommands != "" {
		c.Args, words = arguments(c.Name, words[:1]), words[1:]
	}
own:
	for len(words) > 0 {
		a := Arg{Value: words[0]}
		switch {
		case isOption(words[0]):
			a, words = option(words, w.valued)
		case Among(c.Name, "env sudo") && strings.Contains(words[0], "="):
			inner.Env, words = append(inner.Env, words[0]), words[1:]
			continue
		case w.operands > 0:
			w.operands, words = w.operands-1, words[1:]
		default:
			break own
		}
		switch c.Args = append(c.Args, a); {
		case Among(a.Option, w.dir) && len(inner.Dir) < longestValue:
			inner.Dir = Join(inner.Dir, a.Value)
		case Among(a.Option, w.output):
			c.write(a.Value)
		case c.Name == "xargs" && Among(a.Option, "-I -J -i --replace"):
			placeholder = cmp.Or(a.Value, "{}")
		case c.Name == "env" && Among(a.Option, "-S --split-string"):
			split = a.Value
		}
	}
	if !r.afford(len(words) * wordOverhead) {
		return out
	}
	c.Words, c.Inner, c.Wrapper = c.Words[:len(c.Words)-len(words)], words, !w.launches
	r.Commands = append(r.Commands, c)
	switch inner.Words = words; {
	case split != "" || c.Name == "watch":
		inner.Words = []string{"sh", "-c", split + " " + strings.Join(words, " ")}
	case len(words) == 0 && (Among(c.Name, "pkexec run0") || Among(c.Name, "sudo doas") && c.Has("-s -i --shell --login")):
		inner.Words = []string{"sh"} // which runs its input
	case c.Name == "xargs" && len(words) > 0:
		names := strings.Fields(in.text)
		if len(names) == 0 {
			names = []string{Unknown}
		}
		if inner.Words = slices.Concat(words, names); placeholder != "" {
			inner.Words = r.fill(words, placeholder, names)
		}
		in, fetched = stream{}, fetched || in.downloaded
	case w.launches && len(words) > 0 && strings.LastIndexByte(words[0], '@') > 0: // a version
		inner.Words = slices.Concat([]string{words[0][:strings.LastIndexByte(words[0], '@')]}, words[1:])
	}
	if len(inner.Words) == 0 {
		return out
	}
	r.nested(func() { out = r.run(inner, in, fetched) })
	return out
}
