package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"outrigger/internal/base/shell"
)

// An Effect is the most that a command may do to the user's files.
type Effect uint8

// The effects, from least to most.
const (
	Looks    Effect = iota
	Checks          // runs the project's tests or linters, which write only what can be made again
	Changes         // whatever is not known to be one of the others
	Destroys        // may lose work
)

func (e Effect) String() string { return [...]string{"looks", "checks", "changes", "destroys"}[e] }

// MarshalText implements [encoding.TextMarshaler].
func (e Effect) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// A form is a way of running a program whose effect is known.
type form struct {
	effect          Effect
	pattern, unless string
	only            func(*shell.Command) bool // a further condition
}

const (
	fixes   = "--fix --write --fix-only --unsafe-fixes --apply -u --update -update --updateSnapshot --update-snapshots --snapshot-update --inline-snapshot"
	outputs = "-o --output --output-file --outputFile"
	checks  = "test|test:*|lint|typecheck|type-check|check|vet"
)

// forms are tried in order.
var forms = []form{
	{Looks, "cat|head|tail|ls|stat|wc|du|df|pwd|cd|pushd|popd|echo|printf|true|false|:|test|[|sleep|read|set|unset|exit|return|break|continue|wait", "", nil},
	{Looks, "grep|egrep|fgrep|zgrep|ag|diff|cmp|comm|cut|tr|nl|tac|rev|fold|column|paste|join|expand|seq|expr|od|hexdump|strings|zcat|jq|bat", "--pager", nil},
	{Looks, "basename|dirname|realpath|readlink|which|whereis|type|command|whoami|id|uname|nproc|uptime|free|ps|pgrep|lsof|printenv|locale|cloc|tokei", "--out --report-file", nil},
	{Looks, "md5sum|sha1sum|sha256sum|sha512sum|shasum|cksum|nm|objdump|readelf", "", nil},
	{Looks, "sort|tree|base64|less", outputs + " --compress-program", nil},
	{Looks, "file", "-C --compile", nil},
	{Looks, "date", "-s --set", nil},
	{Looks, "rg", "--pre --hostname-bin", nil},
	{Looks, "fd|fdfind", "-x -X --exec --exec-batch", nil},
	{Looks, "find", "-fprint -fprint0 -fprintf -fls", nil},
	{Looks, "yq", "-i --inplace --in-place -s --split-exp", nil},
	{Looks, "uniq|xxd|json.tool", "", func(c *shell.Command) bool { return len(c.Operands()) < 2 }},
	{Looks, "tee", "", func(c *shell.Command) bool { return len(c.Operands()) == 0 }},
	{Looks, "sed", "-i -I --in-place -f --file", sedOnlyPrints},
	{Looks, "awk|gawk", "-i -f --file --include -o -p -E", awkOnlyPrints},
	{Looks, "tar -t|--list", "-x -c -I --to-command --use-compress-program --checkpoint-action", nil},
	{Looks, "unzip -l", "", nil},
	{Looks, "curl", outputs + " -O -D -c -d -F -T -X -K --remote-name --remote-name-all --dump-header --cookie-jar --config --trace --trace-ascii --stderr " +
		"--data --data-raw --data-binary --data-urlencode --json --form --upload-file --request -OutFile -Method -Body", nil},

	{Looks, "git status|log|diff|show|blame|grep|shortlog|describe|whatchanged|range-diff|rev-parse|rev-list|merge-base|name-rev|cherry|version", "--output -O --open-files-in-pager --ext-diff", plainGit},
	{Looks, "git ls-files|ls-tree|ls-remote|cat-file|show-ref|for-each-ref|diff-tree|diff-index|check-ignore|check-attr|count-objects", "--output --upload-pack", plainGit},
	{Looks, "git stash|worktree|remote|submodule|config|reflog|notes list|show|status|get|get-url", "--output", plainGit},
	{Looks, "git branch|tag|config -l|--list|--get|--get-all|--get-regexp", "-d -D --delete", plainGit},
	{Looks, "git branch|tag|remote|reflog", "-u --set-upstream-to --unset-upstream --edit-description", func(c *shell.Command) bool { return plainGit(c) && len(c.Operands()) == 1 }},
	{Looks, "git config", "--unset --unset-all --remove-section -e --edit", func(c *shell.Command) bool { return plainGit(c) && len(c.Operands()) == 2 }},
	{Looks, "git clean -n|--dry-run", "", plainGit},
	{Looks, "gh pr|issue|run|repo|release|workflow|auth view|list|diff|checks|status", "", nil},
	{Looks, "gh search", "", nil},
	{Looks, "gh api", "-X --method -f -F --field --raw-field --input", nil},
	{Looks, "go version|doc|env", "-w -u", nil},
	{Looks, "gofmt", "-w", nil},
	{Looks, "npm|pnpm|yarn|pip|cargo ls|list|view|info|show|why|outdated|freeze|search", "", nil},
	{Looks, "docker|podman|kubectl ps|images|logs|inspect|version|info|get|describe", "", nil},
	{Looks, "python|node|ruby|perl|php|java|deno|bun|go|git|gcc|clang|rustc|cargo|npm|pnpm|yarn|pip|uv|make|cmake|docker|tsc|dotnet --version|-version|-V", "", alone},
	{Looks, "node|npm|pnpm|yarn|ruby|php -v", "", alone},

	{Checks, "npx|bunx|uvx", "", nil}, // and then what it launches
	{Checks, "npm|pnpm|yarn|bun|bundle|uv|poetry|pipenv|pdm|hatch exec|run", "", func(c *shell.Command) bool { return len(c.Operands()) == 1 }},
	{Checks, "python|py -m", "", alone},
	{Checks, "go test|vet|list", "-o -c -w -exec -toolexec -vettool -coverprofile -cpuprofile -memprofile -trace -fuzz -mod " + fixes, nil},
	{Checks, "go build ... *...", "-o -toolexec -mod", nil}, // of several packages, it keeps nothing
	{Checks, "go mod graph|why|verify", "", nil},
	{Checks, "cargo test|check|clippy|nextest|tree|metadata", fixes, nil},
	{Checks, "cargo|deno fmt --check", "", nil},
	{Checks, "npm|pnpm|yarn|bun|deno|make|just|dotnet|swift|mix|mvn|mvnw|gradle|gradlew " + checks, fixes, onlyChecks},
	{Checks, "npm|pnpm|yarn|bun run " + checks, fixes, onlyChecks},
	{Checks, "pytest|unittest|mypy|pyright|pylint|flake8|jest|vitest|mocha|rspec|phpunit|ctest|shellcheck|staticcheck", fixes + " --junitxml --junit-xml --install-types", nil},
	{Checks, "eslint|stylelint", fixes + " --init " + outputs, nil},
	{Checks, "ruff|biome|golangci-lint check|lint|run", fixes + " --add-noqa " + outputs, nil},
	{Checks, "prettier|black|ruff|rustfmt|isort --check|--diff", "-w " + fixes, nil},
	{Checks, "tsc|vue-tsc|tsgo --noEmit", "", nil},
	{Checks, "node --test", "-e --eval --test-update-snapshots", nil},

	{Destroys, "rm|shred|truncate|mv|unlink", "", nil},
	{Destroys, "git reset|checkout|restore|clean|stash|rebase|rm|filter-branch|filter-repo", "-b", nil},
	{Destroys, "git switch|worktree -f|--force|--discard-changes", "", nil},
	{Destroys, "rsync --delete", "", nil},
}

// Plain reports whether a line can do no more than its commands do.
func Plain(line shell.Line) bool { return !line.Obscure && !line.Excess && !diverts(line) }

// Effect returns the most that c's program may do. Its redirections are apart.
func (j *Judge) Effect(c *shell.Command) Effect {
	if len(c.Words) == 0 || c.Wrapper && j.genuine(c) {
		return Looks
	}
	candidates, seen := j.forms[c.Name]
	if !seen {
		var users []form
		for _, text := range j.ReadOnly {
			users = append(users, form{pattern: text})
		}
		for _, list := range [][]form{users, forms} {
			for _, f := range list {
				if startsWith(f.pattern, c.Name) {
					candidates = append(candidates, f)
				}
			}
		}
		j.forms[c.Name] = candidates
	}
	for _, f := range candidates {
		rule := Rule{Pattern: f.pattern, Unless: f.unless}
		if _, fits := rule.fit(c, j.place); !fits || f.only != nil && !f.only(c) ||
			slices.ContainsFunc(c.Args, func(a shell.Arg) bool { return a.Abbreviates(f.unless) }) {
			continue
		}
		// A check runs the project's own code, wherever its program lies.
		if _, pinned := j.Executables[c.Name]; f.effect == Destroys || f.effect == Checks && !pinned || rule.namesPath(c) || j.genuine(c) {
			return f.effect
		}
	}
	return Changes
}

func alone(c *shell.Command) bool { return len(c.Args) == 1 }

// plainGit reports whether git is given no settings, which can name programs.
func plainGit(c *shell.Command) bool {
	global := c.Args[:slices.IndexFunc(c.Args, func(a shell.Arg) bool { return a.Option == "" })]
	return !slices.ContainsFunc(global, func(a shell.Arg) bool {
		return a.IsAmong("-c --config-env --exec-path") && !strings.HasPrefix(a.Value, "color.") && !strings.HasPrefix(a.Value, "core.quotepath")
	})
}

// onlyChecks keeps out "test:update", and "make test install".
func onlyChecks(c *shell.Command) bool {
	targets := c.Operands()
	if !shell.Among(c.Name, "make just mvn mvnw gradle gradlew") {
		return !slices.ContainsFunc(targets, func(t string) bool { return strings.HasPrefix(t, "test:") && strings.Contains(t, "update") })
	}
	return !slices.ContainsFunc(targets, func(t string) bool {
		return !strings.Contains(t, "=") && !slices.Contains(strings.Split(checks, "|"), t)
	})
}

// scripts returns the values of -e, or else the first operand.
func scripts(c *shell.Command) (all []string) {
	for _, a := range c.Args {
		if a.IsAmong("-e --expression") {
			all = append(all, a.Value)
		}
	}
	if all == nil {
		return []string{c.Subcommand()}
	}
	return all
}

// These are compiled only for a line that runs the program.
var (
	sedPrints = sync.OnceValue(func() *regexp.Regexp {
		text := func(mark string) string { return `(\\.|[^\\` + mark + `])*` + mark }
		substitute := func(mark string) string { return "s" + mark + text(mark) + text(mark) + "[gpiI0-9]*" }
		return regexp.MustCompile(`^([\s\d$,+~!;{}=pPdDqQlnNgGhHx]|/` + text("/") + `I?|(` +
			substitute("/") + "|" + substitute(`\|`) + "|" + substitute("#") + `)([;}\n]|$))*$`)
	})
	awkWrites = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)print.*[>|]|system|getline|@|` + shell.Unknown)
	})
)

func sedOnlyPrints(c *shell.Command) bool {
	return !slices.ContainsFunc(scripts(c), func(script string) bool { return !sedPrints().MatchString(script) })
}

func awkOnlyPrints(c *shell.Command) bool {
	return !slices.ContainsFunc(c.Words[1:], awkWrites().MatchString)
}
