package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/agent/advisor"
	"outrigger/internal/app"
	"outrigger/internal/base/job"
)

func (p *program) advisorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "advisor", Short: "See what the Advisor has said and spent, or ask it"}
	cmd.AddCommand(p.jsonFlag(&cobra.Command{
		Use:   "status",
		Short: "Show whether it is on, its model and today's spending",
		RunE: p.withLocal(func(cmd *cobra.Command, _ []string, l *app.Local) error {
			status, err := l.AdvisorStatus(cmd.Context())
			if err != nil {
				return err
			}
			return p.print(status, func(w io.Writer) { fmt.Fprint(w, status) })
		}),
	}), p.jsonFlag(&cobra.Command{
		Use:   "notes",
		Short: "Show its latest notes on work in this folder",
		RunE:  p.inFolder(p.advisorNotes),
	}), p.jsonFlag(&cobra.Command{
		Use:   "ask [QUESTION]",
		Short: "Get a second opinion on the latest conversation in this folder",
		Args:  cobra.ArbitraryArgs,
		RunE:  p.inFolder(p.askAdvisor),
	}))
	return cmd
}

func (p *program) advisorNotes(cmd *cobra.Command, _ []string, l *app.Local, folder string) error {
	const most = 50
	notes, err := l.AdvisorNotes(cmd.Context(), "", folder, most)
	if err != nil {
		return err
	} else if len(notes) == 0 {
		p.notef("The Advisor has no notes on work in this folder.")
	}
	return p.print(notes, func(w io.Writer) {
		for _, n := range slices.Backward(notes) {
			fmt.Fprint(w, n.Time.Format(time.DateTime), " ", n.Delivery, " ", n)
		}
	})
}

func (p *program) askAdvisor(cmd *cobra.Command, args []string, l *app.Local, folder string) error {
	j, err := l.AskAdvisor(cmd.Context(), advisor.Subject{Folder: folder, Question: strings.Join(args, " ")})
	if err == nil {
		j, err = p.followToEnd(cmd.Context(), l, j, true)
	}
	if err != nil {
		return err
	} else if j.State != job.Done {
		return errors.New(cmp.Or(j.Problem, "interrupted"))
	}
	return p.print(map[string]string{"opinion": j.Result}, func(w io.Writer) { fmt.Fprint(w, j.Result) })
}
