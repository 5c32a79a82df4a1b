package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/policy"
	"outrigger/internal/base/shell"
	"outrigger/internal/host/cmdhook"
)

func (p *program) guardCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "guard", Short: "See what the guard makes of a command, and by which rules"}
	cmd.AddCommand(p.guardCheckCommand(), p.guardRulesCommand())
	return []*cobra.Command{cmd, p.planCommand(), p.trustCommand()}
}

func (p *program) guardCheckCommand() *cobra.Command {
	var powerShell bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "check COMMAND", Short: "Judge a command line without running it; - reads it from standard input",
		Example: `  outrigger guard check 'git status && git clean -fd'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: p.inFolder(func(_ *cobra.Command, args []string, l *app.Local, folder string) error {
			command := args[0]
			switch {
			case len(args) == 2 && args[1] == "--json": // after a quoted line it is ours
				p.json = true
			case len(args) > 1:
				command = cmdhook.Line(args...)
			}
			command, err := p.words([]string{command}, 2*shell.Longest)
			if err != nil {
				return err
			} else if strings.TrimSpace(command) == "" {
				return usagef("the command is empty: give one, in quotes")
			}
			j, err := l.CheckCommand(folder, command, powerShell)
			if err != nil {
				return err
			}
			p.noteSkipped(l, folder)
			return p.print(j, func(w io.Writer) {
				rows := [][]string{{"Decision", j.Decision}, {"Why", j.Why}}
				if j.Rule != "" {
					rows = append(rows, []string{"Rule", strings.TrimSuffix(j.Rule+" ("+j.Source+")", " ()")})
				}
				if j.Part != "" {
					rows = append(rows, []string{"Part", j.Part})
				}
				inPlan := map[bool]string{true: "passes", false: "is refused"}[j.Effect <= policy.Checks && j.Decision != policy.Forbidden]
				table(w, append(rows, []string{"Effect", fmt.Sprintf("%s; it %s in plan mode", j.Effect, inPlan)}))
			})
		}),
	})
	cmd.Flags().BoolVar(&powerShell, "powershell", false, "read the line as PowerShell")
	cmd.Flags().SetInterspersed(false) // the command's options are its own
	return cmd
}

func (p *program) guardRulesCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "rules", Short: "List the command policy's rules in this folder",
		RunE: p.inFolder(func(_ *cobra.Command, _ []string, l *app.Local, folder string) error {
			rules, err := l.Rules(folder)
			if err != nil {
				return err
			}
			p.noteSkipped(l, folder)
			return p.print(rules, func(w io.Writer) {
				if len(rules) == 0 {
					fmt.Fprintln(w, "The command policy is off. `outrigger config set features.command_policy true` switches it on.")
				}
				for _, r := range rules {
					fmt.Fprintf(w, "%-9s  %s  (%s)\n%11s%s\n", r.Decision, plain(r.Pattern), r.Source, "", plain(r.Justification))
					if r.Unless != "" {
						fmt.Fprintf(w, "%11sUnless: %s\n", "", plain(r.Unless))
					}
				}
			})
		}),
	})
}
