package shell

import (
	"slices"
	"strings"
)

// An Arg is an option with its value, if it has one, or else an operand.
type Arg struct {
	Option string // as "--force", "-rf" or "--"; empty for an operand
	Value  string
	whole  bool // its program writes long options with one dash
}

// Is reports whether a is that option. A letter also counts within a run, as in "-rf".
func (a Arg) Is(option string) bool {
	if !a.whole && len(option) == 2 && option != "--" && len(a.Option) > 2 && a.Option[1] != '-' {
		return option[0] == '-' && strings.Contains(a.Option[1:], option[1:])
	}
	return a.Option == option && option != ""
}

// Abbreviates reports whether a is the start of one of a list of long options, which
// many programs take for the whole.
func (a Arg) Abbreviates(options string) bool {
	return len(a.Option) > 3 && strings.HasPrefix(a.Option, "--") && strings.Contains(" "+options, " "+a.Option)
}

// IsAmong reports whether a is one of a list of options.
func (a Arg) IsAmong(options string) bool {
	for option := range strings.SplitSeq(options, " ") {
		if a.Is(option) {
			return true
		}
	}
	return false
}

// Has reports whether c is given one of a list of options.
func (c *Command) Has(options string) bool {
	return slices.ContainsFunc(c.Args, func(a Arg) bool { return a.IsAmong(options) })
}

// Operands returns the arguments that are neither options nor their values.
func (c *Command) Operands() (operands []string) {
	for _, a := range c.Args {
		if a.Option == "" {
			operands = append(operands, a.Value)
		}
	}
	return operands
}

// Subcommand returns the first operand, or "".
func (c *Command) Subcommand() string {
	if i := slices.IndexFunc(c.Args, func(a Arg) bool { return a.Option == "" }); i >= 0 {
		return c.Args[i].Value
	}
	return ""
}

// valued lists the options that take the next word as their value, where mistaking
// that word for an operand would matter. Git's differ after its subcommand.
var valued = []struct{ programs, options string }{
	{"git", "-C -c --git-dir --work-tree --namespace --config-env"},
	{"git-commit git-tag git-merge git-stash git-notes", "-m -F --message --author"},
	{"git-rebase", "-x --exec"},
	{"git-clean", "-e --exclude"},
	{"git-push", "-o --push-option --repo"},
	{"git-checkout git-switch", "-b -B -c -C"},
	{"git-restore", "-s --source"},
	{"git-branch", "--contains --merged --no-merged --points-at --sort --format"},
	{"git-log git-show git-diff", "-S -G -L -n --grep --author"},
	{"grep egrep fgrep zgrep git-grep", "-e -f -m -A -B -C --regexp --file --include --exclude --exclude-dir --max-count --context --after-context --before-context"},
	{"rg ag", "-e -f -g -t -T -m -r -A -B -C -M -j -d --regexp --file --glob --iglob --type --type-not --ignore --color --sort --max-count --max-depth --max-columns --context"},
	{"sed", "-e -f --expression --file"},
	{"awk gawk", "-F -v -f"},
	{"jq yq", "-f --from-file --indent"},
	{"head tail", "-n -c"},
	{"sort", "-k -t -o"},
	{"uniq", "-f -s -w"},
	{"xxd", "-l -s -c -g"},
	{"cp mv ln install", "-t --target-directory"},
	{"tar rsync", "--exclude"},
	{"zip diff", "-x --exclude"},
	{"ssh scp sftp", "-i -o -F"},
	{"curl", "-X -H -o -w -E --request --header --output --key --cert --cacert --netrc-file"},
	{"npm", "-w -C --workspace --prefix --registry --loglevel --userconfig"},
	{"pnpm yarn bun", "-C -F --dir --filter --cwd"},
	{"cargo", "-Z --config --manifest-path --color"},
	{"make just", "-C -f"},
	{"go", "-C"},
	{"gh", "-R -X --repo --method --jq"},
	{"docker podman docker-compose", "-H --host --context --config --env-file --file --project-name --profile"},
	{"kubectl helm", "-n -o --namespace --context --kube-context --kubeconfig"},
	{"aws", "--profile --region --endpoint-url --output"},
	{"uv poetry", "--directory --project"},
}

func valuedOptions(program string) string {
	for _, row := range valued {
		if Among(program, row.programs) {
			return row.options
		}
	}
	return ""
}

// arguments sorts the words after a program's name.
func arguments(program string, words []string) (args []Arg) {
	options, ended := valuedOptions(program), false
	for len(words) > 0 {
		a := Arg{Value: words[0]}
		switch {
		case program == "cargo" && args == nil && strings.HasPrefix(words[0], "+"): // a toolchain
			a, words = Arg{Option: "--toolchain", Value: words[0]}, words[1:]
		case !ended && isOption(words[0]):
			a, words = option(words, options)
			ended = a.Option == "--" && !Among(program, "npm pnpm yarn bun cargo") // which pass options on
		case program == "git":
			program += "-" + a.Value
			options, words = valuedOptions(program), words[1:]
		default:
			words = words[1:]
		}
		a.whole = Among(program, "go gofmt find java terraform tofu")
		args = append(args, a)
	}
	return args
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// option reads the option that words begin with.
func option(words []string, valued string) (a Arg, rest []string) {
	word, rest := words[0], words[1:]
	takes := Among(word, valued)
	for i := 1; !takes && word[1] != '-' && i < len(word) && word[i] != '='; i++ {
		if takes = Among("-"+word[i:i+1], valued); takes && i+1 < len(word) {
			return Arg{Option: word[:i+1], Value: word[i+1:]}, rest
		}
	}
	if takes && len(rest) > 0 {
		return Arg{Option: word, Value: rest[0]}, rest[1:]
	}
	a.Option, a.Value, _ = strings.Cut(word, "=")
	return a, rest
}
