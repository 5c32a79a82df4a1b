package cli

import (
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/front/eval"
)

func (p *program) evalCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "eval [CHECK...]", Short: "Check each capability of this program, in scratch repositories", Args: cobra.ArbitraryArgs,
		Long: "Check each capability of this program, in scratch repositories and against a scripted model.\nIt needs git, uses no provider, and touches nothing of yours. It exits 1 if a check fails.",
		RunE: func(cmd *cobra.Command, args []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			checks, names := eval.Checks(), []string{}
			for _, c := range checks {
				names = append(names, c.Name)
			}
			if i := slices.IndexFunc(args, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
				return usagef("there is no check %q: choose from %s", args[i], strings.Join(names, ", "))
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt) // so that nothing is left
			defer stop()
			type result struct {
				eval.Check
				Passed  bool   `json:"passed"`
				Problem string `json:"problem,omitempty"`
			}
			var results []result
			var rows [][]string
			for _, c := range checks {
				if len(args) > 0 && !slices.Contains(args, c.Name) {
					continue
				}
				r, verdict := result{Check: c, Passed: true}, "ok"
				if failure := c.Run(ctx, self); ctx.Err() != nil {
					return ctx.Err()
				} else if failure != nil {
					r.Passed, r.Problem, verdict, err = false, failure.Error(), "FAILED", exitCode(1)
					p.notef("%s failed at %v", c.Name, failure)
				}
				results, rows = append(results, r), append(rows, []string{verdict, c.Name, c.Shows})
			}
			if printErr := p.print(results, func(w io.Writer) { table(w, rows) }); printErr != nil {
				return printErr
			}
			return err
		},
	})
}
