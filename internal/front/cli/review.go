package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/review"
	"outrigger/internal/agent/review/report"
	"outrigger/internal/agent/review/selection"
	"outrigger/internal/app"
	"outrigger/internal/base/job"
)

func (p *program) reviewCommands() []*cobra.Command {
	var f reviewFlags
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "review",
		Short: "Have a model review uncommitted changes, a range or a commit",
		Long: `Have a model review all that is staged, unstaged or untracked, or else a range or a commit.

The exit code is 1 if a file could not be reviewed, or a finding reaches --fail-on.
A review that only its token budget cut short exits 0, unless --ci or --fail-on is given.`,
		Example: "  outrigger review --from main\n  outrigger review --ci --model deepseek/deepseek-chat --format sarif --output review.sarif",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			if f.preview {
				return p.inspect(cmd, l, &f)
			}
			return p.review(cmd, l, &f)
		}),
	})
	f.scopeFlags(cmd)
	f.outputFlags(cmd)
	f.runFlags(cmd)
	cmd.AddCommand(p.inspectCommand(), p.reviewRulesCommand(), p.reviewStatusCommand(), p.reviewReportCommand())
	return []*cobra.Command{cmd, p.inspectCommand(), p.advisorCommand()}
}

func (p *program) review(cmd *cobra.Command, l *app.Local, f *reviewFlags) error {
	if err := f.checkOutput(l, p.json); err != nil {
		return err
	}
	req, err := f.request(cmd, l)
	if err != nil {
		return err
	}
	j, err := l.StartReview(cmd.Context(), app.Commission{Request: req})
	if err != nil {
		return err
	}
	if j, err = p.followToEnd(cmd.Context(), l, j, f.audience != "agent"); err != nil {
		return err
	}
	record, err := review.Archive{Home: l.Home}.Find(j.Folder, j.ID)
	if err != nil || record.Report.Ended.IsZero() {
		return fmt.Errorf("the review %s has ended without a report: %s", j.ID, j.Problem)
	}
	return p.conclude(record.Report, f)
}

// followToEnd shows a job's progress. An interrupt ends the job, and not only the waiting.
func (p *program) followToEnd(ctx context.Context, l *app.Local, j job.Job, loud bool) (job.Job, error) {
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	ended, err := l.FollowJob(waiting, j.ID, func(line string) {
		if loud {
			p.tell(line)
		}
	})
	if waiting.Err() != nil {
		stop() // a second one ends this process
		return l.KillJob(ctx, j.ID)
	}
	return ended, err
}

// conclude prints a report, and gives the exit code that it deserves.
func (p *program) conclude(r *report.Report, f *reviewFlags) error {
	text, err := r.Render(f.format)
	if err == nil {
		err = p.writeReport(f.output, text)
	}
	if err != nil {
		return err
	}
	failed := r.In(report.Failed)
	if len(failed) > 0 {
		p.notef("%s First, %s: %s.\nWhat is finished is kept: run the same command again for the rest.", r.Message(), selection.Name(failed[0].Path), failed[0].Reason)
	}
	broken := slices.ContainsFunc(failed, func(file report.File) bool { return file.Class != report.ByBudget })
	if broken || len(failed) > 0 && (f.CI || f.failOn != "" || r.Coverage().Reviewed == 0) {
		return exitCode(1)
	}
	if n := len(r.Standing(report.Severity(f.failOn))); f.failOn != "" && n > 0 {
		return fmt.Errorf("findings that are %s or worse: %d", f.failOn, n)
	}
	return nil
}

func (p *program) writeReport(output, text string) error {
	if output == "" || output == "-" {
		_, err := io.WriteString(p.stdout, text)
		return err
	}
	return os.WriteFile(output, []byte(text), 0o666)
}

func (p *program) inspectCommand() *cobra.Command {
	var f reviewFlags
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "inspect",
		Short: "List what a review would read and skip, without a model",
		RunE:  p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error { return p.inspect(cmd, l, &f) }),
	})
	f.scopeFlags(cmd)
	return cmd
}

func (p *program) inspect(cmd *cobra.Command, l *app.Local, f *reviewFlags) error {
	if err := f.checkOutput(l, p.json); err != nil {
		return err
	} else if f.format != "text" && f.format != "json" || f.resume != "" {
		return usagef("a preview has no findings and resumes nothing: its format is text or json")
	}
	scope, err := f.scope()
	if err != nil {
		return err
	}
	ledger, err := l.Inspect(cmd.Context(), scope)
	if err != nil {
		return err
	}
	var text strings.Builder
	into := program{stdout: &text, json: f.format == "json"}
	if err := into.print(ledger, func(w io.Writer) { fmt.Fprint(w, ledger) }); err != nil {
		return err
	}
	return p.writeReport(f.output, text.String())
}

func (p *program) reviewRulesCommand() *cobra.Command {
	var f reviewFlags
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "rules FILE",
		Short: "Show the rule under which a file is reviewed, and where it comes from",
		Args:  cobra.ExactArgs(1),
		RunE: p.withLocal(func(_ *cobra.Command, args []string, l *app.Local) error {
			scope, err := f.scope()
			if err != nil {
				return err
			}
			rule, err := l.ReviewRule(scope.Folder, scope.Rule, args[0])
			if err != nil {
				return err
			}
			return p.print(rule, func(w io.Writer) { p.writeExact(w, rule.String()) })
		}),
	})
	f.repoFlag(cmd)
	f.ruleFlag(cmd)
	return cmd
}

func (p *program) reviewStatusCommand() *cobra.Command {
	var f reviewFlags
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "status",
		Short: "List this project's reviews, running and recent",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			all, err := l.Reviews(cmd.Context(), f.Folder)
			if err != nil {
				return err
			} else if len(all) == 0 {
				p.notef("Nothing here has been reviewed yet.")
			}
			return p.print(all, func(w io.Writer) {
				for _, s := range all {
					fmt.Fprintln(w, plain(s.String()))
				}
			})
		}),
	})
	f.repoFlag(cmd)
	return cmd
}

func (p *program) reviewReportCommand() *cobra.Command {
	var f reviewFlags
	cmd := p.jsonFlag(&cobra.Command{
		Use:   "report [ID]",
		Short: "Print a review again, in any format; by default the latest",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.withLocal(func(_ *cobra.Command, args []string, l *app.Local) error {
			if err := f.checkOutput(l, p.json); err != nil {
				return err
			}
			record, err := l.FindReview(f.Folder, append(args, "")[0])
			if err != nil {
				return err
			}
			f.CI = record.Request.CI
			return p.conclude(record.Report, &f)
		}),
	})
	f.repoFlag(cmd)
	f.outputFlags(cmd)
	return cmd
}
