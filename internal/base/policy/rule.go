package policy

import (
	"fmt"
	"slices"
	"strings"

	"outrigger/internal/base/shell"
)

// A Rule decides about the commands that its pattern fits.
//
// A pattern is a program and then its operands, in order. A word with a dash is an
// option, which counts wherever it stands. "|" divides alternatives, "*" is any
// text, "..." lets the next word be any later operand, and a word in angle
// brackets is one of the [classes].
type Rule struct {
	Pattern       string   `toml:"pattern" json:"pattern" en:"Pattern: A program and its first words, as in git push|pull --force." zh:"模式：程序及其开头的参数，如 git push|pull --force。"`
	Unless        string   `toml:"unless" json:"unless,omitempty" en:"Unless: Options with which the rule does not apply." zh:"例外：带有这些选项时，规则不适用。"`
	Decision      string   `toml:"decision" json:"decision" en:"Decision: allow, prompt or forbidden." zh:"决定：allow（允许）、prompt（询问）或 forbidden（禁止）。"`
	Justification string   `toml:"justification" json:"justification" en:"Justification: Why, and what to do instead." zh:"理由：原因及替代做法。"`
	Match         []string `toml:"match" json:"match,omitempty" en:"Must match: Commands that the rule is checked to fit." zh:"必须匹配：用于验证规则应当命中的命令。"`
	NotMatch      []string `toml:"not_match" json:"not_match,omitempty" en:"Must not match: Commands that it is checked not to fit." zh:"不得匹配：用于验证规则不应命中的命令。"`
}

// The decisions, from the most lenient.
const (
	Allow     = "allow" // no objection: a host's own rules still apply
	Prompt    = "prompt"
	Forbidden = "forbidden"
)

// Stricter reports whether decision a is stricter than b.
func Stricter(a, b string) bool {
	order := []string{Allow, Prompt, Forbidden}
	return slices.Index(order, a) > slices.Index(order, b)
}

// Check returns what is wrong with the rule, and the key of the field at fault. Its
// examples are judged as if typed in /home/user/project.
func (r *Rule) Check() (key string, err error) {
	words := strings.Fields(r.Pattern)
	if len(words) == 0 || words[0][0] == '-' || words[len(words)-1] == "..." {
		return "pattern", fmt.Errorf(`must be a program and its first words, such as "git push|pull --force"`)
	}
	for _, word := range words {
		for choice := range strings.SplitSeq(word, "|") {
			switch {
			case choice == "":
				return "pattern", fmt.Errorf(`%q has an empty alternative: write alternatives as a|b, with no spaces`, word)
			case choice[0] == '<' && !shell.Among(choice, classes):
				return "pattern", fmt.Errorf("%s is no class: those are %s", choice, classes)
			case (choice[0] == '-') != (word[0] == '-'):
				return "pattern", fmt.Errorf("%q mixes options and operands: write two rules", word)
			}
		}
	}
	for _, example := range r.Match {
		if !r.fitsExample(example) {
			return "match", fmt.Errorf("the pattern does not fit %q", example)
		}
	}
	for _, example := range r.NotMatch {
		if r.fitsExample(example) {
			return "not_match", fmt.Errorf("the pattern fits %q", example)
		}
	}
	return "", nil
}

func (r *Rule) fitsExample(example string) bool {
	place := examplePlace()
	line := shell.Parse(example, shell.Start{Dir: place.Project(), Variables: map[string]string{"HOME": place.Home}})
	return slices.ContainsFunc(parts(line), func(c *shell.Command) bool {
		_, fits := r.fit(c, place)
		return fits
	})
}

// parts returns what rules are held against: each program, and each redirection as
// the program ">".
func parts(line shell.Line) (all []*shell.Command) {
	for i := range line.Commands {
		c := &line.Commands[i]
		if c.Name != "" {
			all = append(all, c.Whole())
		}
		for _, target := range c.Writes {
			all = append(all, &shell.Command{Words: []string{">", target}, Name: ">", Args: []shell.Arg{{Value: target}}, Dir: c.Dir, Guessed: c.Guessed})
		}
	}
	return all
}
