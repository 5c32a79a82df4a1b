package guard

import (
	"regexp"
	"slices"
	"strings"

	"outrigger/internal/base/secret"
	"outrigger/internal/base/shell"
	"outrigger/internal/base/vault"
)

// standIn takes the place of a credential's value while a line is followed.
func standIn(name string) string { return shell.Unknown + "$" + name + shell.Unknown }

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// secretVariables returns those of the environment's credentials, as NAME=value, whose names pass.
func (t *trial) secretVariables(passes func(name string) bool) (pairs []string) {
	for _, pair := range t.Environment {
		name, value, _ := strings.Cut(pair, "=")
		if t.Credential != nil && passes(name) && !strings.HasPrefix(value, vault.AgentPrefix) && name != "OUTRIGGER_TOKEN" && secret.Find(pair) != nil {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// printsVariables asks if the first of some commands prints a credential of the environment,
// and those that it is piped to let that through. The line names those in mentioned.
func (t *trial) printsVariables(commands []shell.Command, mentioned []string) {
	c := &commands[0]
	var printed []string
	switch operands := c.Operands(); {
	case shell.Among(c.Name, "echo printf"):
		printed = slices.DeleteFunc(slices.Clone(mentioned), func(pair string) bool { return !strings.Contains(c.String(), standIn(nameOf(pair))) })
	case c.Name == "printenv" && len(operands) > 0:
		printed = t.secretVariables(func(name string) bool { return slices.Contains(operands, name) })
	case c.Name == "printenv", c.Name == "env" && len(c.Inner) == 0, c.Name == "set" && len(c.Args) == 0:
		printed = t.secretVariables(func(string) bool { return true })
	}
	last := c
	for i := 1; i < len(commands) && commands[i].Piped && len(printed) > 0; i++ {
		switch last = &commands[i]; {
		case showsNoLines(last):
			return
		case shell.Among(last.Name, searchers):
			if pattern, err := regexp.Compile(strings.Join(patternsOf(last), "|")); err == nil {
				printed = slices.DeleteFunc(printed, func(pair string) bool { return !pattern.MatchString(pair) })
			}
		case !shell.Among(last.Name, "cat sort uniq head tail tee less more tr base64"):
			return // it is given to a program, or cut down to its name
		}
	}
	if len(printed) > 0 && len(last.Writes) == 0 {
		name := nameOf(printed[0])
		t.Tighten(ask(credential, "This command prints the credential in $"+name+". `test -n \"$"+name+"\"` says whether it is set.").About(c))
	}
}
