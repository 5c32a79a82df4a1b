package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/conversation"
)

func (p *program) planCommand() *cobra.Command {
	cmd := p.jsonFlag(&cobra.Command{
		Use: "plan", Short: "List the conversations in plan mode, which may read but not change files",
		RunE: p.withLocal(func(_ *cobra.Command, _ []string, l *app.Local) error {
			plans, err := l.Plans().List()
			if err != nil {
				return err
			}
			return p.print(plans, func(w io.Writer) { printPlans(w, plans) })
		}),
	})
	cmd.AddCommand(p.jsonFlag(&cobra.Command{
		Use: "start [CONVERSATION]", Short: "Put a conversation in plan mode: by default, the latest in this folder", Args: cobra.MaximumNArgs(1),
		RunE: p.inFolder(func(cmd *cobra.Command, args []string, l *app.Local, folder string) error {
			plan, err := l.StartPlan(cmd.Context(), strings.TrimSpace(strings.Join(args, "")), folder)
			if err != nil {
				return err
			}
			return p.print(plan, func(w io.Writer) {
				fmt.Fprintf(w, "%s is in plan mode, until you approve its plan or run `outrigger plan end %s`.\n", plain(plan.Conversation), plan.ID())
			})
		}),
	}), p.jsonFlag(&cobra.Command{
		Use: "end [CONVERSATION]", Short: "Take a conversation out of plan mode: by default, the only one in this folder", Args: cobra.MaximumNArgs(1),
		RunE: p.inFolder(func(_ *cobra.Command, args []string, l *app.Local, folder string) error {
			plan, err := l.EndPlan(strings.TrimSpace(strings.Join(args, "")), folder)
			if err != nil {
				return err
			}
			plan.Held = false
			return p.print(plan, func(w io.Writer) { fmt.Fprintf(w, "%s has left plan mode.\n", plain(plan.Conversation)) })
		}),
	}))
	return cmd
}

func printPlans(w io.Writer, plans []conversation.Plan) {
	rows := [][]string{{"ID", "CONVERSATION", "HOST", "FOLDER", "STATE"}}
	for _, plan := range plans {
		state := "planning"
		if plan.Proposal != "" {
			state = "its plan waits: see `outrigger approve`"
		} else if !plan.Held {
			state = "in the host's own plan mode"
		}
		rows = append(rows, []string{plan.ID(), plan.Conversation, plan.Host, plan.Folder, state})
	}
	tableOr(w, rows, "No conversation is in plan mode.")
}
