package policy

import "slices"

// BuiltIn returns the built-in rules.
func BuiltIn() []Rule { return slices.Concat(builtIn...) }

// builtIn is laid out by the linker, so it costs a hook nothing to load. The tests
// hold each rule to its examples.
var builtIn = [][]Rule{fileRules, gitRules, releaseRules, serviceRules, secretRules}

const dryRun = "-n --dry-run"

// builtInFor returns the rules about one program.
func builtInFor(program string) (rules []*Rule) {
	for _, list := range builtIn {
		for i := range list {
			if startsWith(list[i].Pattern, program) {
				rules = append(rules, &list[i])
			}
		}
	}
	return rules
}
