package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"outrigger/internal/base/conversation"
)

func (p *program) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "Permit once a call that an agent could not ask about, or list those that wait",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := p.local()
			if err != nil {
				return err
			}
			defer l.Close() //nolint:errcheck // every write has been committed
			store, err := l.Conversations()
			if err != nil {
				return err
			}
			id := strings.ToLower(strings.TrimSpace(strings.Join(args, "")))
			if len(args) > 0 {
				if err := store.Grant(cmd.Context(), id); err != nil {
					return err
				}
			}
			approvals, err := store.Approvals(cmd.Context())
			if err != nil {
				return err
			}
			approvals = slices.DeleteFunc(approvals, func(a conversation.Approval) bool { return id != "" && a.ID != id })
			return p.print(approvals, func(w io.Writer) { printApprovals(w, approvals) })
		},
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
		if a.Granted {
			state = "is permitted once, until " + a.Expires.Format("15:04") + ": tell the agent to try again"
		}
		fmt.Fprintf(w, "%s %s\n  %s in %s\n", a.ID, state, a.Host, plain(a.Folder))
		for line := range strings.Lines(a.Call) {
			fmt.Fprintf(w, "  | %s\n", plain(strings.TrimSuffix(line, "\n")))
		}
		fmt.Fprintf(w, "  %s\n", plain(a.Reason))
	}
}
