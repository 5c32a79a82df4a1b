package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/app"
	"outrigger/internal/base/conversation"
)

func (p *program) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "Approve a plan, or permit once a call that an agent could not ask about; or list what waits",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.withLocal(func(cmd *cobra.Command, args []string, l *app.Local) (err error) {
			approvals := make([]conversation.Approval, 1)
			if len(args) > 0 {
				approvals[0], err = l.Approve(cmd.Context(), idOf(args[0]))
			} else {
				approvals, err = l.Approvals(cmd.Context())
			}
			if err != nil {
				return err
			}
			return p.print(approvals, func(w io.Writer) { printApprovals(w, approvals) })
		}),
	}
	p.jsonFlag(cmd)
	return cmd
}

func printApprovals(w io.Writer, approvals []conversation.Approval) {
	if len(approvals) == 0 {
		fmt.Fprintln(w, "No call is waiting for approval.")
	}
	for _, a := range approvals {
		state := "waits: `outrigger approve " + a.ID + "` permits it once"
		switch {
		case a.Host == "council" && a.Granted:
			state = "is approved: tell the agent to go ahead"
		case a.Plan && a.Granted:
			state = "is approved, and plan mode is off: tell the agent to go ahead"
		case a.Plan:
			state = "waits: `outrigger approve " + a.ID + "` approves this plan"
		case a.Granted:
			state = "is permitted once, until " + a.Expires.Format("15:04") + ": tell the agent to try again"
		}
		fmt.Fprintf(w, "%s %s\n  %s in %s\n", a.ID, state, a.Host, plain(a.Folder))
		for line := range strings.Lines(a.Call) {
			fmt.Fprintf(w, "  | %s\n", plain(strings.TrimSuffix(line, "\n")))
		}
		fmt.Fprintf(w, "  %s\n", plain(a.Reason))
	}
}
