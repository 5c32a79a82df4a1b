package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/job"
)

func (p *program) jobsCommand() *cobra.Command {
	cmd := p.jobsListCommand("jobs", "List, read and kill background jobs")
	cmd.AddCommand(p.jobsListCommand("list", "List jobs, those that run first"), p.jobsOutputCommand(), p.jobsKillCommand())
	return cmd
}

func (p *program) jobsListCommand(use, short string) *cobra.Command {
	var f job.Filter
	cmd := &cobra.Command{
		Use: use, Short: short,
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			jobs, err := l.ListJobs(cmd.Context(), f)
			if err != nil {
				return err
			}
			return p.print(jobs, func(w io.Writer) {
				rows := [][]string{{"ID", "STARTED", "STATE", "TITLE"}}
				for _, j := range jobs {
					rows = append(rows, []string{j.ID, when(j.Started), string(j.State), j.Title})
				}
				tableOr(w, rows, "There are no jobs.")
			})
		}),
	}
	cmd.Flags().IntVarP(&f.Most, "limit", "n", 50, "how many to list; 0 lists all")
	cmd.Flags().StringVar(&f.Kind, "kind", "", "only those of a kind, such as subagent or review")
	return p.jsonFlag(cmd)
}

func (p *program) jobsOutputCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use: "output ID", Short: "Print a job's progress and result", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) (err error) {
			var out job.Output
			if follow {
				out.Job, err = l.FollowJob(cmd.Context(), idOf(args[0]), p.tell)
			} else {
				out, err = l.ReadJob(cmd.Context(), job.Cursor{ID: idOf(args[0])})
			}
			if err != nil {
				return err
			}
			return p.print(out, func(w io.Writer) {
				for _, text := range append(out.Lines, out.Result, "["+strings.TrimSuffix(string(out.State)+": "+out.Problem, ": ")+"]") {
					if text != "" {
						p.writeExact(w, text+"\n")
					}
				}
			})
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait for its end, with its progress on standard error")
	return p.jsonFlag(cmd)
}

func (p *program) jobsKillCommand() *cobra.Command {
	return p.jsonFlag(&cobra.Command{
		Use: "kill ID", Short: "End a job", Args: cobra.ExactArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) error {
			j, err := l.KillJob(cmd.Context(), idOf(args[0]))
			if err != nil {
				return err
			}
			return p.print(j, func(w io.Writer) { fmt.Fprintf(w, "%s has ended: %s.\n", j.ID, j.State) })
		}),
	})
}
