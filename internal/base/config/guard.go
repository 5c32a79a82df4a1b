package config

import (
	"cmp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
)

// Guard adds to the built-in guards.
type Guard struct {
	Rules          []policy.Rule       `toml:"rules" en:"Rules: Commands to allow, ask about or forbid." zh:"规则：要允许、询问或禁止的命令。"`
	Executables    map[string][]string `toml:"executables" en:"Pinned programs: The only paths at which a program's name is believed." zh:"固定程序：只有这些路径下的同名程序才被信任。"`
	Credentials    []string            `toml:"credentials" en:"More credential files: Patterns such as secrets/*.yaml." zh:"更多凭据文件：如 secrets/*.yaml 这样的模式。"`
	NotCredentials []string            `toml:"not_credentials" en:"Not credentials: Files that only look like them, such as .env.test." zh:"非凭据文件：只是看起来像凭据的文件，如 .env.test。"`
	ReadOnly       []string            `toml:"read_only" en:"Read-only commands: More commands that plan mode permits, such as bazel query." zh:"只读命令：计划模式额外允许的命令，如 bazel query。"`
	ReadOnlyTools  []string            `toml:"read_only_tools" en:"Read-only tools: Other tools that plan mode permits, such as mcp__docs__*." zh:"只读工具：计划模式允许的其他工具，如 mcp__docs__*。"`
}

func (r *reader) checkGuard(g *Guard) {
	r.checkRules(g.Rules)
	r.checkGlobs("credentials", g.Credentials)
	r.checkGlobs("not_credentials", g.NotCredentials)
	for i, text := range g.ReadOnly {
		g.ReadOnly[i] = strings.Join(strings.Fields(text), " ")
		if _, err := (&policy.Rule{Pattern: text}).Check(); err != nil {
			r.fail([]string{"guard", "read_only", position(i)}, "%v", err)
		}
	}
	pins := map[string][]string{}
	for name, paths := range g.Executables {
		for i, path := range paths {
			if !shell.IsAbs(path) {
				r.fail([]string{"guard", "executables", name, position(i)}, `must be an absolute path, such as "/usr/bin/git"`)
			}
		}
		pins[shell.Program(name)] = paths
		g.Executables = pins
	}
}

// checkRules holds each rule to its own examples.
func (r *reader) checkRules(rules []policy.Rule) {
	for i := range rules {
		rule, path := &rules[i], []string{"guard", "rules", position(i)}
		rule.Pattern = strings.Join(strings.Fields(rule.Pattern), " ")
		rule.Unless = strings.Join(strings.Fields(strings.ReplaceAll(rule.Unless, "|", " ")), " ")
		if rule.Decision = strings.ToLower(rule.Decision); !shell.Among(rule.Decision, "allow prompt forbidden") {
			r.fail(under(path, "decision"), `must be "allow", "prompt" or "forbidden", not %q`, rule.Decision)
		}
		rule.Justification = cmp.Or(rule.Justification, "A rule in the settings says so.")
		if key, err := rule.Check(); err != nil {
			r.fail(under(path, key), "%v", err)
		}
	}
}

func (r *reader) checkGlobs(key string, globs []string) {
	for i, glob := range globs {
		if globs[i] = strings.ReplaceAll(glob, `\`, "/"); strings.Trim(globs[i], "/") == "" || !doublestar.ValidatePattern(globs[i]) {
			r.fail([]string{"guard", key, position(i)}, `must be a pattern of paths, such as "secrets/*.yaml"`)
		}
	}
}
