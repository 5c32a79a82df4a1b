package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/council"
	"outrigger/internal/app"
	"outrigger/internal/base/config"
)

func (p *program) councilCommands() []*cobra.Command {
	cmd := p.councilListCommand("council", "Have a plan reviewed by several agents, approve it, and follow it to its verification")
	var reason, summary string
	reject := p.councilStep("reject ID", "Decline a plan", func(ctx context.Context, l *app.Local, id string) (council.Council, error) {
		return l.RejectCouncil(ctx, ".", id, reason)
	})
	reject.Flags().StringVar(&reason, "reason", "", "what to tell its agent")
	implemented := p.councilStep("implemented ID", "Record that an approved plan has been carried out", func(ctx context.Context, l *app.Local, id string) (council.Council, error) {
		return l.MarkImplemented(ctx, ".", id, summary)
	})
	implemented.Flags().StringVar(&summary, "summary", "", "what was done; required")
	cmd.AddCommand(p.councilReviewCommand(), p.councilListCommand("list", "List this project's councils"), p.councilShowCommand(),
		p.councilStep("approve ID", "Approve a plan, for the files and guards as they were reviewed", func(ctx context.Context, l *app.Local, id string) (council.Council, error) {
			return l.ApproveCouncil(ctx, ".", id)
		}),
		reject, implemented,
		p.councilStep("cancel ID", "Give a council up, and stop its members", func(ctx context.Context, l *app.Local, id string) (council.Council, error) {
			return l.CancelCouncil(ctx, ".", id)
		}),
		p.councilExportCommand())
	return []*cobra.Command{cmd, p.verifyCommand(), p.offlineCommand()}
}

func (p *program) councilReviewCommand() *cobra.Command {
	var s app.Summons
	var plan string
	var examine, background bool
	cmd := p.jsonFlag(&cobra.Command{
		Use: "review OBJECTIVE --plan FILE", Short: "Have a draft plan reviewed", Args: cobra.MinimumNArgs(1),
		Example: "  outrigger council review 'Add rate limits' --plan plan.md --member codex --member claude --member builtin:auto",
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) (err error) {
			if plan == "" {
				return usagef("give the draft plan with --plan FILE, or --plan - for standard input")
			} else if cmd.Flags().Changed("quorum") && (s.Quorum < 1 || s.Quorum > config.MostMembers) {
				return usagef("--quorum is from 1 to %d", config.MostMembers)
			} else if s.Plan, err = p.readText(plan, 1<<20); err != nil {
				return err
			} else if s.Caller.Folder, err = os.Getwd(); err != nil {
				return err
			}
			if s.Objective, s.Caller.Env = strings.Join(args, " "), os.Environ(); cmd.Flags().Changed("cross-examine") {
				s.CrossExamine = &examine
			}
			j, err := l.Convene(cmd.Context(), s)
			if err == nil && !background {
				err = p.followCouncil(cmd.Context(), l, j.ID)
			}
			if err != nil {
				return err
			}
			c, err := p.showCouncil(cmd.Context(), l, j.ID, false)
			if err == nil && !background && c.State != council.AwaitingApproval {
				return exitCode(1)
			}
			return err
		}),
	})
	cmd.Flags().StringVar(&plan, "plan", "", "the file with the plan, or - for standard input")
	cmd.Flags().StringArrayVar(&s.Members, "member", nil, "ENGINE or ENGINE:MODEL, once for each member, in place of council.members")
	cmd.Flags().IntVar(&s.Quorum, "quorum", 0, "the fewest members that must complete, in place of council.quorum")
	cmd.Flags().BoolVar(&examine, "cross-examine", false, "have each member answer the others")
	cmd.Flags().BoolVar(&background, "background", false, "return at once, and leave it running as a job")
	return cmd
}

// followCouncil shows a review's progress. An interrupt cancels it.
func (p *program) followCouncil(ctx context.Context, l *app.Local, id string) error {
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	p.notef("%s is sitting.", id)
	_, err := l.FollowJob(waiting, id, p.tell)
	if waiting.Err() != nil {
		stop() // a second one ends this process
		_, err = l.CancelCouncil(ctx, ".", id)
	}
	return err
}

func (p *program) showCouncil(ctx context.Context, l *app.Local, id string, withPlan bool) (council.Council, error) {
	c, err := l.Council(ctx, ".", id)
	if err != nil {
		return c, err
	}
	return c, p.print(c, func(w io.Writer) {
		if withPlan {
			for line := range strings.Lines(c.Objective + "\n\n" + c.Plan + "\n") {
				p.writeExact(w, "| "+line)
			}
			fmt.Fprintln(w)
		}
		p.writeExact(w, c.Text())
	})
}

func (p *program) councilShowCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "show [ID]", Short: "Print a council's plan, report and verdict as they stand now; by default the latest", Args: cobra.MaximumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			_, err := p.showCouncil(cmd.Context(), l, append(args, "")[0], true)
			return err
		}),
	})
}

func (p *program) councilListCommand(use, short string) *cobra.Command {
	var most int
	cmd := p.jsonFlag(&cobra.Command{
		Use: use, Short: short,
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			all, err := l.Councils(cmd.Context(), ".", most)
			if err != nil {
				return err
			}
			return p.print(all, func(w io.Writer) {
				rows := [][]string{{"ID", "STARTED", "OBJECTIVE", "STATE"}}
				for _, c := range all {
					rows = append(rows, []string{c.ID, when(c.Events[0].At), c.Title(), c.Standing()})
				}
				tableOr(w, rows, "No council has sat here: `outrigger council review` starts one.")
			})
		}),
	})
	cmd.Flags().IntVarP(&most, "limit", "n", 20, "how many to list; 0 lists all")
	return cmd
}

// councilStep makes a command of one step of the lifecycle. It takes no default for the id,
// since the latest council may not be the one that the user has read.
func (p *program) councilStep(use, short string, step func(context.Context, *app.Local, string) (council.Council, error)) *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			if idOf(args[0]) == "" {
				return usagef("name a council, as `outrigger council list` does")
			}
			c, err := step(cmd.Context(), l, args[0])
			if err != nil {
				return err
			}
			return p.print(c, func(w io.Writer) { fmt.Fprintf(w, "%s is %s.\n", c.ID, plain(c.Standing())) })
		}),
	})
}

func (p *program) councilExportCommand() *cobra.Command {
	var dir string
	cmd := p.jsonFlag(&cobra.Command{
		Use: "export [ID]", Short: "Write an approved plan into the project, as spec.md, plan.md and tasks.md", Args: cobra.MaximumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			paths, err := l.ExportCouncil(cmd.Context(), ".", append(args, "")[0], dir)
			if err != nil {
				return err
			}
			return p.print(paths, func(w io.Writer) { p.writeExact(w, strings.Join(paths, "\n")+"\n") })
		}),
	})
	cmd.Flags().StringVar(&dir, "to", "", "a folder, from the project's top (default specs/ID)")
	return cmd
}
